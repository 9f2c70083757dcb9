"""The report and the log. Both only grow, line by line, so a run that is cut off keeps all that it has found."""

import threading
from collections.abc import Iterable
from pathlib import Path


class Report:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.path = folder / "report.md"
        self._lock = threading.Lock()

    def _append(self, path: Path, text: str) -> None:
        with self._lock, path.open("a", encoding="utf-8") as file:
            print(text, file=file)

    def _write(self, text: str) -> None:
        self._append(self.path, text)
        print(text, flush=True)

    def paragraph(self, text: str) -> None:
        self._write(f"\n{text}")

    def table(self, *head: str) -> None:
        """Begins a table, to which `row` adds."""
        self._write("")
        self.row(*head)
        self.row(*["---"] * len(head))

    def row(self, *cells: object) -> None:
        self._write(f"| {' | '.join(map(str, cells))} |")

    def log(self, command: Iterable[object], printed: str) -> None:
        """Keeps all that a command has printed, beside the report."""
        self._append(self.folder / "log.txt", f"$ {' '.join(map(str, command))}\n{printed}")


def code_block(text: str) -> str:
    return f"```\n{text.strip()}\n```"

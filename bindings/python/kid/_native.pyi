from collections.abc import Sequence
from typing import final

from kid._document import Sentence
from kid._parser import Settings

__all__ = ["VERSION", "Engine", "html", "main"]

VERSION: str

@final
class Engine:
    def __new__(cls, settings: Settings) -> Engine: ...
    def info(self) -> str: ...
    def parse(self, records: Sequence[tuple[str, bool]]) -> list[bytes | str]: ...

def html(sentences: Sequence[Sentence]) -> str: ...
def main(arguments: Sequence[str]) -> int: ...

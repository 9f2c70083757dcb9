"""Finds a BERT's files, and pins them so that the engine reads the same ones."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from ..files import Record, TrainingError

PINNED = ("model.safetensors", "vocab.txt")
CONFIG = "config.json"


@dataclass(frozen=True)
class Source:
    """A folder in Hugging Face's form. If it came from their hub, it is named after its commit."""

    folder: Path
    repository: str | None = None

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> "Source":
        """`name` is a folder, or else a repository on the hub."""
        try:
            if Path(name).is_dir():
                source = cls(Path(name))
            else:
                source = cls(Path(hf_hub_download(name, CONFIG, revision=revision)).parent, name)
                for file in PINNED:
                    hf_hub_download(name, file, revision=source.folder.name)
        except (OSError, ValueError) as error:
            raise TrainingError(f"{name} is no folder, and cannot be had from the hub: {error}") from error
        if missing := [file for file in (*PINNED, CONFIG) if not (source.folder / file).is_file()]:
            raise TrainingError(f"the BERT {name} lacks {' and '.join(missing)}")
        return source

    @classmethod
    def pinned(cls, pin: Record, folder: Path | None = None) -> "Source":
        """The BERT that a model file names, in `folder` or in that of `KID_BERT` if there is one."""
        return cls.find(str(folder or os.environ.get("KID_BERT") or pin.get("repository", "")), pin.get("revision"))

    def config(self) -> Record:
        config: Record = json.loads((self.folder / CONFIG).read_text(encoding="utf-8"))
        return config

    def pin(self) -> Record:
        """The model file's metadata `bert`."""

        def facts(path: Path) -> Record:
            with path.open("rb") as file:
                return {"sha256": hashlib.file_digest(file, "sha256").hexdigest(), "bytes": path.stat().st_size}

        origin = {"repository": self.repository, "revision": self.folder.name} if self.repository else {}
        files = {name: facts(self.folder / name) for name in PINNED}
        return origin | {"heads": self.config()["num_attention_heads"], "files": files}

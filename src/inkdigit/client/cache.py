"""Models kept on the client's disk, so that reading goes on without the server."""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from inkdigit.files import write_atomically
from inkdigit.model import Model

_IN_MEMORY = 8


class ModelCache:
    """Files named by their hash, and a note for each name of the hash that it last stood for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._hashes: dict[str | None, str] = {}
        self._load = lru_cache(_IN_MEMORY)(self._load_file)

    def last(self, name: str | None) -> Model | None:
        """The model that `name` (None: the promoted one) last stood for, if it is intact."""
        try:
            return self._load(self._hashes.get(name) or self._note(name).read_text())
        except OSError, ValueError:
            return None

    def fetch(self, name: str | None, sha256: str, download: Callable[[], bytes]) -> Model:
        """The model with this hash, downloaded only if there is no intact copy."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            model = self._load(sha256)
        except OSError, ValueError:
            write_atomically(self._file(sha256), download())
            model = self._load(sha256)
        if self._hashes.get(name) != sha256:
            self._hashes[name] = sha256
            self._remember(name, sha256)
        return model

    def _remember(self, name: str | None, sha256: str) -> None:
        note = self._note(name)
        former = note.read_text(errors="replace") if note.exists() else None
        if former != sha256:
            write_atomically(note, sha256.encode())
            wanted = {other.read_text(errors="replace") for other in self._folder.glob("*.name")}
            for file in self._folder.glob("*.safetensors"):
                if file.stem == former and former not in wanted:
                    file.unlink(missing_ok=True)

    def _load_file(self, sha256: str) -> Model:
        file = self._file(sha256)
        content = file.read_bytes()
        if hashlib.sha256(content).hexdigest() != sha256:
            raise ValueError(f"{file} does not match its hash")
        return Model.from_bytes(content, str(file))

    def _file(self, sha256: str) -> Path:
        return self._folder / f"{sha256}.safetensors"

    def _note(self, name: str | None) -> Path:
        stem = "promoted" if name is None else hashlib.sha256(name.encode()).hexdigest()
        return self._folder / f"{stem}.name"

"""The files that a pipeline is made from, the user's and the built-in ones."""

import logging
import os
from functools import cache
from pathlib import Path

from ..errors import CaslineError, located, suggest
from ..files.decoding import decode

BUILT_IN = Path(__file__).parents[2] / "descriptors"


@cache
def built_in(folder: str) -> dict[str, Path]:
    """The shipped files of one kind, by name."""
    paths = sorted((BUILT_IN / folder).iterdir())
    return {path.stem: path for path in paths if path.suffix in (".yaml", ".model")}


class Resources:
    """Every file that a pipeline has read: its fingerprint, and all that a worker needs of it."""

    def __init__(self) -> None:
        self.cwd = Path.cwd()
        self.contents: dict[Path, bytes] = {}
        self._found: dict[tuple[str, Path, str], Path] = {}

    def find(self, name: str | os.PathLike[str], base: Path | None = None, kind: str = "") -> Path:
        """The file that `name` means in the folder `base`, or else the built-in one of a kind."""
        key = os.fspath(name), base or self.cwd, kind
        if key not in self._found:
            path = Path(os.path.normpath(key[1] / Path(name).expanduser()))
            shipped = built_in(kind) if kind else {}
            if key[0].lower() in shipped:
                path = shipped[key[0].lower()]
            elif not path.exists() or (path.is_dir() and kind):
                nearby = [p.name for p in path.parent.glob(f"*{path.suffix or '.yaml'}")]
                choices = [*shipped, *nearby[:20]]
                hint = suggest(path.name, choices) if choices else "Check the path."
                raise CaslineError(f"there is no file '{name}' in {key[1]}. {hint}")
            self._found[key] = path
        return self._found[key]

    def read(self, path: Path) -> bytes:
        if path not in self.contents:
            try:
                self.contents[path] = path.read_bytes()
            except OSError as error:
                raise CaslineError(f"{path}: {error.strerror}. Check the path.") from None
        return self.contents[path]

    def text(self, path: Path) -> str:
        data = self.read(path)
        with located(path):
            text, notes = decode(data)
        for note in notes:
            logging.getLogger("casline").warning(f"{path}: {note.partition(';')[0]}")
        return text

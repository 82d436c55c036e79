"""Bytes to text, files that a pipeline is made from, and writing a file whole or not at all."""

import codecs
import os
import re
import uuid
from pathlib import Path

import casline.descriptors

from .errors import CaslineError, located, suggest

BUILT_IN = Path(casline.descriptors.__file__).parent
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19]")


def encoding_of(data: bytes, named: str | None = None) -> str:
    """A byte order mark outranks the encoding that the user named, which may be for other files."""
    marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    if named and (not data.startswith(marks) or "32" in named):
        return named
    try:
        # Not left to charset_normalizer, which takes short UTF-8 such as "the →" for Windows-1252.
        encoding, text = "utf_8", data.decode()
    except UnicodeDecodeError:
        import charset_normalizer

        match = charset_normalizer.from_bytes(data, cp_isolation=["utf_16", "cp1252"]).best()
        encoding, text = (match.encoding, str(match)) if match else ("", "")
    if not encoding or len(_CONTROLS.findall(text, 0, 1000)) > max(3, len(text[:1000]) // 20):
        raise CaslineError(
            "binary, or text in none of UTF-8, UTF-16 with a byte order mark and Windows-1252. "
            "If it is text, give its --encoding."
        )
    return encoding


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text, with its line ends as they are and no byte order mark."""
    try:
        return data.decode(encoding_of(data, encoding)).removeprefix("\ufeff")
    except UnicodeError as error:
        raise CaslineError(f"not {encoding}: {error}. Give the right --encoding.") from None


def lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, cuts only at LF, CRLF and CR."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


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
            return decode(data)

"""Bytes to text."""

import codecs
import re
import uuid
from pathlib import Path

from ..errors import CaslineError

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

"""Bytes to text."""

import codecs
import re

import chardet

from ..errors import CaslineError

JAVA_SERIALIZATION = b"\xac\xed\x00\x05"
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LEGACY = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("iso8859-2", "koi8-r", "mac-roman"),
    *("big5hkscs", "cp932", "cp949", "euc_jis_2004", "gb18030"),
)
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_SHORTEST_SAMPLE = 400
"""In a shorter one, a stray control character would count as the mark of a binary file."""
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def encoding_of(data: bytes, named: str | None = None, whole: bool = True) -> str:
    """A byte order mark outranks the encoding that the user named, which may be for other files."""
    if named and (not data.startswith(_MARKS) or "32" in named):
        return named
    sample = data if data.startswith(_MARKS) else data.ljust(_SHORTEST_SAMPLE, b"\n")
    found = chardet.detect(
        sample,
        max_bytes=len(sample) if whole else len(sample) - 1,  # which allows half a character
        include_encodings=_UNICODE + _LEGACY,
        no_match_encoding=None,
        compat_names=False,
    )
    if not found["encoding"]:
        control = _CONTROL.search(data)
        place = f" with a control character at offset {control.start()}" if control else ""
        raise CaslineError(
            f"binary ({found['mime_type']}){place}. If it is text, give its --encoding."
        )
    return found["encoding"]


def guess_notes(encoding: str, named: str | None) -> list[str]:
    """Any encoding but Unicode is a guess, which the user should know of."""
    if encoding == named or encoding in _UNICODE:
        return []
    return [f"is not Unicode, and was read as {encoding}; if that is wrong, give its --encoding"]


def decode(data: bytes, named: str | None = None) -> tuple[str, list[str]]:
    """The text, with its line ends as they are and no byte order mark; and notes on reading it."""
    encoding = encoding_of(data, named)
    return decode_as(data, encoding), guess_notes(encoding, named)


def decode_as(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise CaslineError(f"not {encoding}: {error}. Give the right --encoding.") from None


def lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, cuts only at LF, CRLF and CR."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")

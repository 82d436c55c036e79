"""Detects the encoding of a file, and decodes its bytes to text."""

import codecs
import re

from ..errors import CaslineError

JAVA_SERIALIZATION = b"\xac\xed\x00\x05"
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LEGACY = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("iso8859-2", "koi8-r", "mac-roman"),
    *("big5hkscs", "cp932", "cp949", "euc_jis_2004", "gb18030"),
)
_ENCODINGS = frozenset(_UNICODE + _LEGACY)
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_SHORTEST_SAMPLE = 400
"""In a shorter sample, chardet takes one stray control character for a binary file."""
_BINARY_SAMPLE = 4096
_STRAY_BYTES = 3
"""A text may have this many invalid bytes, plus one for every four valid non-ASCII characters."""
UNDECODED = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def detect_encoding(data: bytes, named: str | None = None, whole: bool = True) -> str:
    """Returns the encoding that the user `named`, or else the detected one. Refuses binary data.

    A byte order mark outranks `named`, which may be meant for other files. `whole` is False if
    `data` is only the start of a file.
    """
    if named and (not data.startswith(_BOMS) or "32" in named):
        return named
    encoding, media_type = _detect(data, whole)
    if not encoding:
        control = _CONTROL.search(data)
        place = f" with a control character at offset {control.start()}" if control else ""
        raise CaslineError(f"binary ({media_type}){place}. If it is text, give its --encoding.")
    return encoding


def _detect(
    data: bytes, whole: bool = True, encodings: frozenset[str] | None = _ENCODINGS
) -> tuple[str | None, str]:
    """Returns chardet's choice among the encodings or, for binary data, None and a media type."""
    # `chardet.detect` is this call and then a guess at the language, which takes ten times as long
    # and cannot be turned off. The name is private, so pyproject.toml holds chardet's version.
    from chardet import EncodingEra
    from chardet.pipeline.orchestrator import _run_pipeline_core

    sample = data if data.startswith(_BOMS) else data.ljust(_SHORTEST_SAMPLE, b"\n")
    best, *_ = _run_pipeline_core(
        sample,
        EncodingEra.ALL,
        max_bytes=len(sample) if whole else len(sample) - 1,  # which allows half a character
        include_encodings=encodings,
        no_match_encoding=None if encodings else "cp1252",
    )
    return best.encoding, best.mime_type or "application/octet-stream"


def encoding_warnings(encoding: str, named: str | None) -> list[str]:
    """Returns a warning if the encoding was only guessed: it is neither Unicode nor `named`."""
    if encoding == named or encoding in _UNICODE:
        return []
    return [f"is not Unicode, and was read as {encoding}; if that is wrong, give its --encoding"]


def decode(data: bytes, named: str | None = None) -> tuple[str, list[str]]:
    """Returns the text, with its line ends kept and no byte order mark, and any warnings."""
    encoding = detect_encoding(data, named)
    text, notes = decode_as(data, encoding)
    return text, encoding_warnings(encoding, named) + notes


def decode_as(data: bytes, encoding: str) -> tuple[str, list[str]]:
    """Returns the text in a known encoding, and a warning if invalid bytes were replaced."""
    try:
        return data.decode(encoding).removeprefix("\ufeff"), []
    except UnicodeError as error:
        problem = f"not {encoding}: {error}. Give the right --encoding."
    try:
        escaped = data.decode(encoding, "surrogateescape").removeprefix("\ufeff")
    except UnicodeError:  # as in UTF-16, where one byte shifts all that follow
        raise CaslineError(problem) from None
    return replace_stray_bytes(escaped, encoding)


def replace_stray_bytes(text: str, encoding: str, first_line: int = 1) -> tuple[str, list[str]]:
    """Returns the text with U+FFFD for each byte that `surrogateescape` kept, and a warning.

    A text with many of them is refused, since it is in another encoding.
    """
    first = None if text.isascii() else UNDECODED.search(text)
    if first is None:
        return text, []
    line = first_line - 1 + len(lines(text[: first.start()]))
    place = f"the byte 0x{ord(first[0]) - 0xDC00:02X} in line {line}"
    replaced, count = UNDECODED.subn("\ufffd", text)
    valid_beyond_ascii = len(text) - len(text.encode("ascii", "ignore")) - count
    place += f", and {count - 1} more" if count > 1 else ""
    if count > _STRAY_BYTES + valid_beyond_ascii // 4:
        raise CaslineError(f"not {encoding}: {place}. Give the right --encoding.")
    return replaced, [f"not {encoding}, and replaced by U+FFFD: {place}"]


def binary_type(data: bytes) -> str | None:
    """Returns the media type of a file that starts as a binary one; None for text."""
    if not _CONTROL.search(data, 0, _SHORTEST_SAMPLE):
        return None
    encoding, media_type = _detect(data[:_BINARY_SAMPLE], encodings=None)
    return None if encoding else media_type


def with_line_feeds(text: str) -> str:
    """Returns the text with LF for each CRLF and CR."""
    # Searching for one character is far faster than for two.
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def lines(text: str) -> list[str]:
    """Returns the lines of a text. Unlike `str.splitlines`, it splits only at LF, CRLF and CR."""
    return with_line_feeds(text).split("\n")

"""Files that hold several documents, and documents that are two files."""

import posixpath
import re
import zlib
from collections.abc import Container, Iterator
from dataclasses import replace

from .. import formats
from ..errors import CaslineError
from ..files.archives import safe_path
from ..formats.base import Format, ReadOptions
from ..formats.uima import REFUSED_IN_NAMES
from .items import Item
from .type_systems import Reader

_MAY_HAVE_PARTS = re.compile(rb"\s*<|.{0,2000}?(-DOCSTART-|#begin document)", re.S)


def row_name(folder: str, id: str | None, number: int) -> str:
    name = REFUSED_IN_NAMES.sub("_", safe_path((id or "").strip()).replace("/", "_"))[:60]
    return f"{folder}/{name or number}"


def parts_of(item: Item, options: ReadOptions) -> Iterator[Item]:
    """Each document of a file, which for most files is the file itself."""
    format = _with_parts(item, options)
    if format is None:
        yield item
        return
    parts = format.parts(item.input(options))
    folder, number = posixpath.splitext(item.name)[0], 0
    for number, part in enumerate(parts, 1):
        data = f"\ufeff{part.text}".encode(errors="replace")  # the mark outranks --encoding
        place = f"{item.place}, document {number}"
        if part.lines_above:
            place += f" (its line 1 is line {part.lines_above + 1})"
        own = replace(item, name=row_name(folder, part.id, number), place=place, data=data)
        own.format, own.size = format.name, len(data)
        own.share = item.share * len(data) / max(len(item.load()), 1)
        yield own
    if not number:
        yield item


def _with_parts(item: Item, options: ReadOptions) -> Format | None:
    """Its format, if its start shows that it may hold several documents."""
    named = formats.format_of_name(item.name)
    is_cas = named and named.name in ("xmi", "json") and not item.name.lower().endswith(".xml")
    if item.companion is not None or is_cas:
        return None
    try:
        start = item.start(options)
        format = formats.format_of(start) if _MAY_HAVE_PARTS.match(start.data) else None
    except (CaslineError, OSError, EOFError, zlib.error):  # which reading it will report
        return None
    if format and format.name not in options.whole and format.has_parts(start):
        return format
    return None


class Pairs:
    """A document in two files is read once, under its main file's name."""

    def __init__(self, options: ReadOptions) -> None:
        chosen = options.format and formats.format_named(options.format, writing=False)
        paired = [
            f for f in formats.installed_formats().values() if f.companion and chosen in (None, f)
        ]
        self._suffixes = [(format.suffixes[0], format.companion) for format in paired]
        self._seen: set[str] = set()

    def companion_of(self, path: str, read: Reader) -> bytes | None:
        for main, second in self._suffixes:
            if path.endswith(main):
                return read(path.removesuffix(main) + second)
        return None

    def is_second(self, path: str, others: Container[str]) -> bool:
        return self._main_of(path) in others

    def _main_of(self, path: str) -> str:
        fitting = (path.removesuffix(b) + a for a, b in self._suffixes if path.endswith(b))
        return next(fitting, "")

    def main_file(self, path: str, read: Reader, is_named: bool) -> tuple[str | None, bytes | None]:
        """With its companion; None if it was met already. In a folder the main file comes first."""
        main = self._main_of(path)
        if path in self._seen or main in self._seen:
            return None, None
        if main and is_named and read(main) is not None:
            path = main
        companion = self.companion_of(path, read)
        if companion is not None:
            self._seen.add(path)
        return path, companion

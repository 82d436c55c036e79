"""Finds the documents among the inputs, looking into folders, archives, exports and tables."""

import gzip
import logging
import posixpath
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, cast

from .. import formats
from ..errors import CaslineError, NotADocumentError, describe
from ..files.archives import ARCHIVE_SUFFIX, Archive, read_limited, safe_path
from ..files.decoding import UNDECODED
from ..files.storage import canonical_url, exists, is_local, open_storage
from ..formats.base import Format, Input, ReadOptions
from ..formats.uima import REFUSED_IN_NAMES
from ..typesystem.types import TypeSystem
from ..wording import listed
from .earlier_outputs import EarlierOutputs
from .exports import InceptionExport, VersionFilter, may_be_export
from .items import GZIP_MAGIC, InputItem
from .roots import UNREADABLE, InputRoot, is_hidden
from .sidecars import CompanionFinder, TypeSystemFinder, is_type_system

_SUFFIXES_WITH_TYPE_SYSTEM = (".xmi", ".xml", ".xcas", ".json", ".tsv")
_MAX_LOGGED_SKIPS = 5
_ROWS_PER_PROGRESS_STEP = 64
_DOCUMENT_MARKERS = (b"-DOCSTART-", b"#begin document")
_MARKER_BYTES = 2_020
"""How far into a file the first marker of a document may end."""
_GZIP_SUFFIX = re.compile(r"\.gz$", re.I)
FindTypeSystem = Callable[[], TypeSystem | None]


class InputScanner:
    """Yields an item for each document, in a fixed order. A missing input raises on creation."""

    def __init__(self, inputs: Iterable[str], options: ReadOptions, output: str | None = None):
        self.options, self.filter = options, VersionFilter(options)
        self.skipped = 0
        self.output = canonical_url(*open_storage(output)) if output else ""
        self._inputs = [None if name == "-" else InputRoot.of(name, self.output) for name in inputs]
        self.roots = [root for root in self._inputs if root]
        self._companions = CompanionFinder(options)
        self._type_system_finders: dict[int, TypeSystemFinder] = {}

    @property
    def title(self) -> str:
        """The first input's name without suffixes, after which the shards are named."""
        first = self._inputs[0] if self._inputs else None
        if first is None:
            return "stdin"
        start = first.paths[0] if first.is_file else first.base
        return posixpath.basename(start).partition(".")[0] or "corpus"

    def exclude_file(self, output: str) -> None:
        """Keeps the output file with this canonical URL from being read as an input."""
        for root in self.roots:
            if root.is_file and canonical_url(root.storage, root.paths[0]) == output:
                raise CaslineError(f"{root.paths[0]} is both input and output. Choose another -o.")
            root.excluded_file = output

    def inputs_in_output_folder(self) -> set[str]:
        """Returns the inputs that lie inside the output folder, by their paths within it."""
        inside = self.output + "/"
        paths = (canonical_url(root.storage, path) for root in self.roots for path in root.paths)
        return {path.removeprefix(inside) for path in paths if path.startswith(inside)}

    def total_bytes(self) -> int:
        """Returns the size of all input files, for showing progress. It lists every folder."""
        total = 0
        for root in self.roots:
            outputs = EarlierOutputs(root, self.options)
            total += sum(size for path, size in root.files() if not outputs.is_recorded(path))
        return total

    def covers(self, url: str) -> bool:
        """Returns whether a file is among the inputs, or was in an input folder until deleted."""
        paths = ((root, root.path_of(url)) for root in self.roots)
        is_input = any(path and root.includes(path) for root, path in paths)
        return is_input or self.was_deleted(url, beside_named_files=False)

    def was_deleted(self, url: str, beside_named_files: bool) -> bool:
        """Returns whether the URL lies in an input folder, but no longer exists.

        With `beside_named_files`, the folder of a file that was named singly counts too.
        """
        for root in self.roots:
            if (path := root.path_of(url)) and (beside_named_files or not root.is_file):
                return not exists(root.storage, path)
        return False

    def skip(self, place: str, reason: str) -> None:
        """Counts a file that is not a document, and logs the first few of them."""
        self.skipped += 1
        if self.skipped <= _MAX_LOGGED_SKIPS:
            logging.getLogger("casline").info(f"skipped {place}: {reason}")

    def __iter__(self) -> Iterator[InputItem]:
        for root in self._inputs:
            yield from self._scan_root(root) if root else self._scan_standard_input()
        self.filter.check_names()

    def _scan_standard_input(self) -> Iterator[InputItem]:
        data = read_limited(sys.stdin.buffer)
        item = InputItem("stdin", "stdin", "stdin", len(data), data, is_named=True)
        return self._scan_file(item, lambda: None)

    def _scan_root(self, root: InputRoot) -> Iterator[InputItem]:
        """Yields the documents of one input file, folder or glob."""
        # One for each storage, so that files which are named one by one share their type system.
        types = self._type_system_finders.setdefault(id(root.storage), TypeSystemFinder(root.read))
        export = self._export_in(root)
        for file, size in self._without_earlier_outputs(root):
            path, companion = self._companions.pair(file, root.read, root.is_file)
            name = root.name_of(path or "")
            if path is None or (export and name not in export.names):
                continue
            item = InputItem(
                export.names[name] if export else name, posixpath.join(root.display_name, name)
            )
            # Java and cassis cannot open a file whose name is not UTF-8.
            item.name = UNDECODED.sub("_", item.name)
            item.url, item.path, item.is_named = root.url_of(path), path, root.is_file
            item.storage = None if is_local(root.storage) else root.storage
            item.size = item.progress_bytes = max(size, 0)
            item.companion = companion
            if size == UNREADABLE:
                item.error = "cannot be read. Check its permissions, or where it links to."
            yield from self._scan_file(item, partial(types.find, path, root.base), export=export)

    def _without_earlier_outputs(self, root: InputRoot) -> Iterator[tuple[str, int]]:
        """Yields a root's files, but not the outputs of others among them."""
        outputs, count, first = EarlierOutputs(root, self.options), 0, ""
        for path, size in root.files():
            if outputs.is_duplicate(path):
                count += 1
                first = first or posixpath.join(root.display_name, root.name_of(path))
            else:
                yield path, size
        if count:
            logging.getLogger("casline").info(
                f"skipped {listed([first], count)}: casline's own output for inputs that are read "
                "too. To read outputs, name them or their folder"
            )

    def _export_in(self, root: InputRoot) -> InceptionExport | None:
        """Returns the export if the root is an unpacked INCEpTION export, or else None."""
        if root.is_file or root.pattern:
            return None
        if not may_be_export(
            [posixpath.basename(path) for path in root.list_folder(root.paths[0])]
        ):
            return None
        names = [root.name_of(path) for path, _ in root.files()]
        return InceptionExport.of(
            names, lambda name: root.read(f"{root.base}/{name}"), self.options
        )

    def _scan_file(
        self,
        item: InputItem,
        find_type_system: FindTypeSystem,
        outer: Archive | None = None,
        export: InceptionExport | None = None,
    ) -> Iterator[InputItem]:
        """Yields the documents of an archive or any other file. A fault yields a failed item."""
        is_archive = ARCHIVE_SUFFIX.search(item.name) or item.name.endswith("/")
        packing = ARCHIVE_SUFFIX if is_archive else _GZIP_SUFFIX
        item.name = packing.sub("", item.name)
        try:
            if item.error:
                yield item
            elif is_archive:
                yield from self._scan_archive(item, outer, export)
            elif not is_type_system(item.name) or item.is_named:
                item.is_version = export is not None and "/" in item.name
                if not export or not item.is_version or self.filter.accepts(export, item.name):
                    yield from self._scan_document_file(item, find_type_system)
        except (CaslineError, OSError, EOFError, zlib.error) as error:
            yield InputItem(item.name, item.place, item.url, error=describe(error))

    def _scan_document_file(
        self, item: InputItem, find_type_system: FindTypeSystem
    ) -> Iterator[InputItem]:
        """Yields the documents of a file that is no archive. An unknown format is skipped."""
        options, suffix = self.options, formats.suffix_of(item.name)
        format = formats.format_of_name(item.name)
        if options.format:
            format = formats.format_named(options.format, writing=False)
        may_be_table = not (options.format or options.tagged or options.columns)
        if suffix == ".tsv" and may_be_table and not item.preview().lstrip().startswith(b"#FORMAT"):
            try:
                yield from self._scan_table(item, formats.format_named("csv", writing=False))
                return
            except NotADocumentError:  # then it has one token a line
                if options.text_field:
                    raise
        if format and format.split and not options.tagged:
            yield from self._scan_table(item, format)
        elif item.is_named or options.tagged or suffix == ".ser" or (format and format.read):
            if suffix in _SUFFIXES_WITH_TYPE_SYSTEM or options.format:
                type_system = None if options.type_system else find_type_system()
                item.type_system_xml = type_system.xml if type_system else b""
            yield from _split_file(item, options)
        else:
            self.skip(item.place, formats.reason_to_skip(item.name))

    def _scan_archive(
        self, container: InputItem, outer: Archive | None, outer_export: InceptionExport | None
    ) -> Iterator[InputItem]:
        """Yields the documents in an archive, which may itself lie in an archive or an export."""
        with container.open() as stream:
            archive = Archive(stream, container.size, outer)
            members = [member for member in archive.members if not is_hidden(member.name)]
            export = InceptionExport.of(
                [path for path, _, _ in members], archive.find, self.options
            )
            types = TypeSystemFinder(archive.find)
            total = sum(member.size for member in members) or 1
            companions = CompanionFinder(self.options)
            names = {member.name for member in members}
            for path, size, handle in members:
                if (export and path not in export.names) or companions.is_companion(path, names):
                    continue
                name = posixpath.join(container.name, export.names[path] if export else path)
                item = InputItem(name, f"{container.place}/{path}", container.url, size)
                item.progress_bytes = container.progress_bytes * size / total
                try:
                    item.data = archive.read(size, handle)
                    item.companion = companions.read_companion(path, archive.find)
                except CaslineError as error:
                    item.error = str(error)
                is_source = export is not None and "/" not in export.names[path]
                member_export = None if is_source else export or outer_export
                yield from self._scan_file(
                    item, partial(types.find, path, ""), archive, member_export
                )

    def _scan_table(self, table: InputItem, format: Format) -> Iterator[InputItem]:
        """Yields an item for each record of a file of many texts, such as CSV or JSON Lines."""
        assert format.split
        with table.open() as raw:
            is_gzipped = raw.read(2) == GZIP_MAGIC
            raw.seek(0)
            stream = cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if is_gzipped else raw
            folder, reached = posixpath.splitext(table.name)[0], 0
            for count, row in enumerate(format.split(stream, self.options), 1):
                parent = _part_name(folder, row.sheet, 0) if row.sheet else folder
                place = f"{table.place}[{row.sheet}]" if row.sheet else table.place
                item = InputItem(
                    _part_name(parent, row.id, count), f"{place}:{row.line}", table.url
                )
                item.row, item.size, item.error = row, len(row.text), row.error
                if count % _ROWS_PER_PROGRESS_STEP == 1:
                    item.progress_bytes = (
                        table.progress_bytes * (raw.tell() - reached) / max(table.size, 1)
                    )
                    reached = raw.tell()
                yield item


def _part_name(folder: str, id: str | None, number: int) -> str:
    """Returns `folder/ID` for a part of a file, with the id made safe, or else `folder/NUMBER`."""
    name = id and REFUSED_IN_NAMES.sub("_", safe_path(id.strip()).replace("/", "_"))[:60]
    return f"{folder}/{name or number}"


def _split_file(item: InputItem, options: ReadOptions) -> Iterator[InputItem]:
    """Yields each document of a file, which for most files is the file itself."""
    format = _format_with_parts(item, options)
    if format is None:
        yield item
        return
    parts = format.parts(item.as_input(options))
    folder, number = posixpath.splitext(item.name)[0], 0
    for number, part in enumerate(parts, 1):
        data = f"\ufeff{part.text}".encode(errors="replace")  # the mark outranks --encoding
        place = f"{item.place}, document {number}"
        if part.lines_above:
            place += f" (its line 1 is line {part.lines_above + 1})"
        part_item = replace(item, name=_part_name(folder, part.id, number), place=place, data=data)
        part_item.format, part_item.size = format.name, len(data)
        part_item.progress_bytes = item.progress_bytes * len(data) / max(len(item.load()), 1)
        yield part_item
    if not number:
        yield item


def _format_with_parts(item: InputItem, options: ReadOptions) -> Format | None:
    """Returns a file's format if its start shows that it may hold several documents."""
    named = formats.format_of_name(item.name)
    is_cas = named and named.name in ("xmi", "json") and not item.name.lower().endswith(".xml")
    if item.companion is not None or is_cas:
        return None
    try:
        preview = item.preview()
        has_marker = any(map(preview[:_MARKER_BYTES].__contains__, _DOCUMENT_MARKERS))
        if not has_marker and not preview.lstrip().startswith(b"<"):
            return None
        start = Input(preview, item.name, replace(options, encoding="ascii"))
        format = formats.format_of(start)
    except (CaslineError, OSError, EOFError, zlib.error):  # which reading it will report
        return None
    if format.name not in options.whole and format.has_parts(start):
        return format
    return None

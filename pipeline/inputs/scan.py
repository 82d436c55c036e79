"""From what the user typed to a stream of items: files, folders, globs, archives, tables, URLs."""

import gzip
import io
import logging
import os
import posixpath
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import IO, Any, cast

import fsspec
import xxhash

from .. import formats
from ..errors import CaslineError, NotADocumentError, describe
from ..formats import text_rows as records
from ..formats.base import ReadOptions
from ..formats.uima import REFUSED_IN_NAMES
from ..typesystem.imports import resolve_imports
from ..typesystem.types import TypeSystem
from .archives import SUFFIX, Archive, safe_path
from .items import GZIP, Item, read_limited

_TYPE_SYSTEM_NAMES = ("TypeSystem.xml", "typesystem.xml", "Typesystem.xml", "typeSystem.xml")
_TYPED_SUFFIXES = (".xmi", ".xml", ".xcas", ".json")
_SKIPS_NAMED = 5
_GLOB = re.compile(r"[*?\[]")
TypesOf = Callable[[], TypeSystem | None]


def open_storage(url: str) -> tuple[Any, str]:
    """A file system and a path in it."""
    try:
        if "://" not in url:
            return fsspec.filesystem("file"), os.path.abspath(url).replace(os.sep, "/")  # noqa: PTH100
        return cast(tuple[Any, str], fsspec.url_to_fs(url))
    except (ImportError, ValueError) as error:
        hint = ' For s3://, run: pip install ".[s3]"' if url.startswith("s3:") else ""
        raise CaslineError(f"{url}: {error}.{hint}") from None


def _is_hidden(path: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.split("/"))


@lru_cache(16)
def _finder(storage: Any) -> Callable[[str], bytes | None]:
    """One for each storage, so that files which are named one by one share their type system."""
    return lambda path: storage.cat_file(path) if storage.isfile(path) else None


@dataclass
class _Root:
    storage: Any
    base: str
    """The folder that names are relative to."""
    typed: str
    """That folder as the user wrote it."""
    paths: list[str]
    named: bool = False
    pattern: str = ""


class Scanner:
    """Iterating yields each document in a fixed order. A bad input fails at once."""

    def __init__(self, inputs: Iterable[str], options: ReadOptions, output: str | None = None):
        self.options = options
        self.skipped = 0
        self.output = _identity(*open_storage(output)) if output else ""
        self.roots = [None if name == "-" else self._root(name) for name in inputs]
        paths = [f"{r.base}|{r.paths if r.named else r.pattern}" for r in self.roots if r]
        self.identity = xxhash.xxh3_128_hexdigest(repr(paths).encode())
        """Tells this set of inputs from another."""
        first = self.roots[0] if self.roots else None
        start = (first.paths[0] if first.named else first.base) if first else "stdin"
        self.title = posixpath.basename(start).partition(".")[0] or "corpus"
        self._types_at = lru_cache(64)(self._load_types)

    def _root(self, name: str) -> _Root:
        storage, path = open_storage(name)
        try:
            if storage.isdir(path):
                if _identity(storage, path) == self.output:
                    raise CaslineError(f"{name} is both input and output. Choose another -o.")
                return _Root(storage, path.rstrip("/"), name.rstrip("/"), [path])
            if storage.exists(path):
                return _Root(
                    storage, posixpath.dirname(path), posixpath.dirname(name), [path], True
                )
            matches = sorted(storage.glob(path)) if _GLOB.search(name) else []
        except CaslineError:
            raise
        except Exception as error:  # each kind of storage has errors of its own
            raise CaslineError(
                f"{name}: {describe(error)}. Check the URL and its access."
            ) from None
        if not matches:
            raise CaslineError(f"{name}: no such file or folder. Check the path.")
        base, typed = (posixpath.dirname(_GLOB.split(text)[0]) for text in (path, name))
        matches = [match for match in matches if not _is_hidden(match[len(base) :])]
        if self.output.startswith(_identity(storage, base) + "/"):
            matches = [
                m for m in matches if not _identity(storage, m).startswith(self.output + "/")
            ]
        folders = {match for match in matches if storage.isdir(match)}
        tops = [match for match in matches if posixpath.dirname(match) not in folders]
        return _Root(storage, base, typed, tops, pattern=path)

    def protected(self) -> set[str]:
        """The inputs that lie inside the output folder, by their path in it."""
        inside = self.output + "/"
        paths = (_identity(r.storage, p) for r in self.roots if r for p in r.paths)
        return {path.removeprefix(inside) for path in paths if path.startswith(inside)}

    def total_bytes(self) -> int:
        return sum(size for root in self.roots if root for _, size in self._files(root, root.paths))

    def __iter__(self) -> Iterator[Item]:
        for root in self.roots:
            if root is None:
                item = Item("stdin", "stdin", "stdin", named=True)
                item.data = read_limited(sys.stdin.buffer)
                item.size = len(item.data)
                yield from self._expand(item, lambda: None)
                continue
            for path, size in self._files(root, root.paths):
                name = path[len(root.base) :].lstrip("/")
                url = root.storage.unstrip_protocol(path)
                place = posixpath.join(root.typed, name)
                # Java and cassis cannot open a file whose name is not UTF-8.
                item = Item(re.sub("[\udc80-\udcff]", "_", name), place, url, max(size, 0))
                item.named, item.share = root.named, item.size
                if size < 0:
                    item.error = "cannot be read. Check its permissions, or where it links to."
                yield from self._expand(
                    item, partial(self._types_near, path, root.base, _finder(root.storage))
                )

    def _files(
        self, root: _Root, paths: list[str], above: tuple[str, ...] = ()
    ) -> Iterator[tuple[str, int]]:
        """Each file below these paths, with its size, or -1 if it cannot be read."""
        for path in paths:
            try:
                info = root.storage.info(path)
                if info["type"] != "directory":
                    if info["type"] == "file" or root.named:
                        yield path, info["size"] or 0
                    continue
                identity = _identity(root.storage, path)
                if identity == self.output or identity in above:
                    continue
                inside = [entry.rstrip("/") for entry in root.storage.ls(path, detail=False)]
            except OSError:
                yield path, -1
                continue
            shown = [p for p in inside if p != path and not _is_hidden(posixpath.basename(p))]
            yield from self._files(root, sorted(shown), (*above, identity))

    def _types_near(
        self, path: str, top: str, read: Callable[[str], bytes | None]
    ) -> TypeSystem | None:
        """The type system beside a file, or else in the nearest folder above it."""
        folder = posixpath.dirname(path)
        while (found := self._types_at(folder, read)) is None and folder not in (top, "", "/"):
            folder = posixpath.dirname(folder)
        return found

    @staticmethod
    def _load_types(folder: str, read: Callable[[str], bytes | None]) -> TypeSystem | None:
        names = (posixpath.join(folder, name) for name in _TYPE_SYSTEM_NAMES)
        return next((resolve_imports(name, read) for name in names if read(name)), None)

    def _expand(
        self, item: Item, types_of: TypesOf, outer: Archive | None = None
    ) -> Iterator[Item]:
        """The documents of one file."""
        is_archive = SUFFIX.search(item.name) or item.name.endswith("/")
        item.name = (
            SUFFIX.sub("", item.name) if is_archive else re.sub(r"\.gz$", "", item.name, flags=re.I)
        )
        suffix = formats.suffix_of(item.name)
        format = formats.format_of_name(item.name)
        if self.options.format:
            format = formats.format_named(self.options.format, writing=False)
        may_be_table = suffix == ".tsv" and not self.options.format
        is_table = format and (format.name in records.READERS or may_be_table)
        try:
            if item.error:
                yield item
            elif is_archive:
                yield from self._members(item, outer)
            elif posixpath.basename(item.name).lower() == "typesystem.xml" and not item.named:
                return
            elif format and is_table and not self.options.tagged:
                yield from self._records(item, "jsonl" if format.name == "jsonl" else "csv")
            elif item.named or self.options.tagged or suffix == ".ser" or (format and format.read):
                if not self.options.type_system and (
                    suffix in _TYPED_SUFFIXES or self.options.format
                ):
                    item.declared = types_of()
                yield item
            else:
                self.skipped += 1
                if self.skipped <= _SKIPS_NAMED:
                    logging.getLogger("casline").info(f"skipped {item.place}: an unknown format")
        except NotADocumentError as error:
            if may_be_table and not self.options.text_field:
                yield item  # TreeTagger's columns
            else:
                yield Item(item.name, item.place, item.origin, error=str(error))
        except (CaslineError, OSError, EOFError, zlib.error) as error:
            yield Item(item.name, item.place, item.origin, error=describe(error))

    def _open(self, item: Item) -> IO[bytes]:
        if item.data is not None:
            return io.BytesIO(item.data)
        storage, path = fsspec.url_to_fs(item.origin)
        return cast(IO[bytes], storage.open(path, "rb"))

    def _members(self, container: Item, outer: Archive | None) -> Iterator[Item]:
        with self._open(container) as stream:
            archive = Archive(stream, container.size, outer)
            project = archive.project_names(self.options.tagged)
            total = sum(size for _, size, _ in archive.members) or 1
            for path, size, handle in archive.members:
                if _is_hidden(path) or (project is not None and path not in project):
                    continue
                name = posixpath.join(container.name, project[path] if project else path)
                item = Item(name, f"{container.place}/{path}", container.origin, size)
                item.share = container.share * size / total
                try:
                    item.data = archive.read(size, handle)
                except CaslineError as error:
                    item.error = str(error)
                yield from self._expand(
                    item, partial(self._types_near, path, "", archive.find), archive
                )

    def _records(self, table: Item, kind: str) -> Iterator[Item]:
        with self._open(table) as raw:
            packed = raw.read(2) == GZIP
            raw.seek(0)
            stream = cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if packed else raw
            folder, reached = posixpath.splitext(table.name)[0], 0
            for count, record in enumerate(records.READERS[kind](stream, self.options), 1):
                id = (record.id or "").strip()
                name = REFUSED_IN_NAMES.sub("_", safe_path(id).replace("/", "_"))[:60] or str(count)
                item = Item(f"{folder}/{name}", f"{table.place}:{record.line}", table.origin)
                item.text, item.metadata, item.error = record.text, record.metadata, record.error
                item.size = len(record.text)
                if count % 64 == 1:
                    item.share = table.share * (raw.tell() - reached) / max(table.size, 1)
                    reached = raw.tell()
                yield item


def _identity(storage: Any, path: str) -> str:
    is_local = "file" in storage.protocol
    return str(storage.unstrip_protocol(os.path.realpath(path) if is_local else path)).rstrip("/")

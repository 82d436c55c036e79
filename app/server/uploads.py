"""Reads uploaded files the way `casline run` reads an archive of them."""

import gzip
import io
import itertools
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fastapi.responses import JSONResponse

from ...pipeline import CaslineError, Document
from ...pipeline.errors import located
from ...pipeline.files.archives import ARCHIVE_SUFFIX, Archive, safe_path
from ...pipeline.formats.base import ReadOptions
from ...pipeline.inputs.items import GZIP_MAGIC, InputItem
from ...pipeline.inputs.scan import InputScanner
from ...pipeline.inputs.sidecars import sidecar_type_system_path
from ...pipeline.typesystem.descriptors import parse_type_system
from ...pipeline.typesystem.types import TypeSystem
from .guard import MAX_BODY_BYTES, HttpError
from .page import reword_for_page

MAX_DOCUMENTS = 10_000
_ARCHIVE, _TYPE_SYSTEM_FILE = "upload", "TypeSystem.xml"
_TYPE_SYSTEM_START = re.compile(rb"(?=[^\w<]*<).*?<(\w+:)?typeSystemDescription[\s>]", re.S)
_START_BYTES = 16_384
File = tuple[str, bytes]
"""A file's name and its bytes."""


class DocumentError(HttpError):
    """The failure of one document. It says how many were sent, so that the page offers the rest."""

    def __init__(self, status: int, detail: str, count: int) -> None:
        super().__init__(status, detail)
        self.count = count

    def response(self, **extra_fields: str) -> JSONResponse:
        """Returns the JSON response, with the page's wording in `advice`, and with `count`."""
        advice = reword_for_page(self.detail)
        return super().response(advice=advice, count=str(self.count), **extra_fields)


@contextmanager
def one_of_several(count: int) -> Iterator[None]:
    """Turns a failure in the block into a `DocumentError` of a request with `count` documents."""
    try:
        yield
    except HttpError as error:
        raise DocumentError(error.status, error.detail, count) from None
    except CaslineError as error:
        raise DocumentError(400, str(error), count) from None


def read_upload(files: list[File], options: ReadOptions, index: int) -> tuple[Document, int]:
    """Returns the document at `index` (or the last one) in the uploaded files, and their count."""
    others, type_system_xml = _merge_type_systems(files)
    if files and not others:
        raise CaslineError(f"{files[0][0]} is a type system, not a document. Add its XMI file.")
    unpacked = dict(_limit_total_size(_unpack_files(others)))
    merged_types = {_TYPE_SYSTEM_FILE: type_system_xml} if type_system_xml else {}
    item, count = _find_document(unpacked | merged_types, options, index)
    if item is None and len(unpacked) == 1:  # like a file that is named, it goes by its content
        [(name, data)] = unpacked.items()
        item, count = InputItem(name, name, data=data, type_system_xml=type_system_xml), 1
    if item is None:
        names = ", ".join(name for name, _ in files[:3])
        raise CaslineError(
            f"{names}: no document in a known format. If it is one, name its 'format'."
        )
    with one_of_several(count), located(item.name):
        document = item.read(options)
    if document.source and document.source.cas.declared is None:
        document.notes += document.source.cas.notes_on_undeclared_types()
    return document, count


def _find_document(
    files: dict[str, bytes], options: ReadOptions, index: int
) -> tuple[InputItem | None, int]:
    """Returns the unread document at `index` (or the last one, or None), and how many there are.

    The files are put in a zip first, so that no type system import can reach the server's disk.
    """
    chosen, count = None, 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{_ARCHIVE}.zip")
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        for item in itertools.islice(InputScanner([str(path)], options), MAX_DOCUMENTS):
            if count <= index:
                chosen = item
                chosen.name = chosen.name.removeprefix(f"{_ARCHIVE}/")
            count += 1
    return chosen, count


def _merge_type_systems(files: list[File]) -> tuple[list[File], bytes]:
    """Returns the files that are no type systems, and the XML of all type systems merged, if any.

    Dropped files have lost their folders, so imports cannot be followed: each type system counts,
    whatever its name, and a later one wins a conflict. Files with folders are left as they are.
    """
    if any("/" in name for name, _ in files):
        return files, b""
    sidecars = {sidecar_type_system_path(name) for name, _ in files}
    others, merged = [], None
    for name, data in reversed(files):
        start = data[:_START_BYTES].replace(b"\0", b"")
        if name in sidecars or not _TYPE_SYSTEM_START.match(start):
            others.append((name, data))
            continue
        merged = merged or TypeSystem()
        with located(name):
            merged.merge(parse_type_system(data))
    return others[::-1], merged.xml if merged else b""


def _unpack_files(files: Iterable[File]) -> Iterator[File]:
    """Yields the name and bytes of each file, with archives expanded and gzip decompressed.

    This is not left to the input scanner, whose size limits are far above a request's.
    """
    for name, data in files:
        name = safe_path(name) or "document"
        if not ARCHIVE_SUFFIX.search(name):
            yield _gunzip(name, data)
            continue
        with located(name):
            archive = Archive(io.BytesIO(data), len(data))
        _check_size(sum(size for _, size, _ in archive.members))
        for member, size, handle in archive.members:
            if not ARCHIVE_SUFFIX.search(member):
                yield _gunzip(member, archive.read(size, handle))


def _gunzip(name: str, data: bytes) -> File:
    """Decompresses a gzipped file and drops `.gz` from its name. Other files pass unchanged."""
    if not data.startswith(GZIP_MAGIC):
        return name, data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise CaslineError(f"{name}: damaged gzip. Copy it again.") from None
    name = name.removesuffix(".gz")
    if data.startswith(GZIP_MAGIC) or ARCHIVE_SUFFIX.search(name):
        raise CaslineError(f"{name} is packed twice. Unpack it first.")
    return name, data


def _limit_total_size(files: Iterable[File]) -> Iterator[File]:
    """Yields the files unchanged, and raises HTTP 413 once their total size is over the limit."""
    total = 0
    for name, data in files:
        total += len(data)
        _check_size(total)
        yield name, data


def _check_size(size: int) -> None:
    """Raises HTTP 413 if an unpacked size in bytes is over the limit."""
    if size > MAX_BODY_BYTES:
        raise HttpError(413, f"the files unpack to over {MAX_BODY_BYTES >> 20} MB. Send less.")

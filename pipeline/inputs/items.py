"""An input item: one document of a corpus that has been found but not yet read."""

import gzip
import io
import operator
import zlib
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import IO, Any, cast

from .. import formats
from ..data.document import Document
from ..errors import CaslineError, describe
from ..files.archives import MAX_FILE_BYTES, read_limited, too_large
from ..formats.base import Input, ReadOptions, TextRow
from ..formats.jsonl import document_of
from ..typesystem.descriptors import parse_type_system
from ..typesystem.maps import with_type_system

_PREVIEW_BYTES = 16_384
_XMI_BYTES_PER_CHARACTER = 8
"""A low estimate, which bounds a batch's memory. Tokens and sentences alone take about 25."""
_NUL_AND_NOT_ASCII = bytes([0, *range(128, 256)])
GZIP_MAGIC = b"\x1f\x8b"
_parse_type_system_cached = lru_cache(8)(parse_type_system)
"""The files of a corpus share one type system object, and so all that is derived from it."""


@dataclass(slots=True)
class InputItem:
    """Says where a document's bytes are. It is sent to a worker, which loads and parses them."""

    name: str
    """The document's path relative to its input folder, which its output mirrors."""
    place: str
    """How messages name the document."""
    url: str = ""
    """The URL of its file, or of the archive or table that holds it."""
    size: int = 0
    data: bytes | None = None
    """Its bytes, unless a worker can fetch them from `path`."""
    path: str = ""
    storage: Any = None
    """The file system; None for the local one, which so need not be pickled."""
    row: TextRow | None = None
    type_system_xml: bytes = b""
    """The type system that came with the document."""
    companion: bytes | None = None
    """The bytes of the second file, for a format that has two."""
    format: str | None = None
    """The format's name, for a part of a file, whose own name does not tell it."""
    is_named: bool = False
    """Whether the user named this very file, so that it must not be skipped."""
    is_version: bool = False
    """Whether it is one user's version of a document in an export."""
    error: str | None = None
    """Why the document fails, if that is known before it is read."""
    progress_bytes: float = 0
    """How many bytes of the inputs it stands for, to show progress."""

    def __reduce__(self) -> tuple[Any, ...]:
        return InputItem, _field_values(self)  # several times as fast as pickling slots by name

    @property
    def must_be_read(self) -> bool:
        """Whether the file fails if it is no document. XML and JSON in a folder are skipped."""
        return self.is_named or formats.suffix_of(self.name) not in (".xml", ".json")

    @property
    def batch_size(self) -> int:
        """How much of a batch it fills: its size, but less for XMI, which is mostly markup."""
        return self.size // _XMI_BYTES_PER_CHARACTER if self.name.endswith(".xmi") else self.size

    def open(self) -> IO[bytes]:
        """Returns a seekable stream of the item's bytes, which may be compressed."""
        if self.data is not None:
            return io.BytesIO(self.data)
        if self.storage is None:
            return open(self.path, "rb")  # noqa: PTH123
        if "http" in self.storage.protocol:  # not every web server lets a reader seek
            with self.storage.open(self.path, "rb", block_size=0) as stream:
                return io.BytesIO(read_limited(stream))
        return cast(IO[bytes], self.storage.open(self.path, "rb"))

    def load(self) -> bytes:
        """Returns the item's bytes without gzip compression, and caches them."""
        if self.error:
            raise CaslineError(self.error)
        if self.row:
            return repr(self.row.annotated or (self.row.text, self.row.metadata)).encode()
        if self.size > MAX_FILE_BYTES:
            raise too_large()
        try:
            if self.data is None:
                with self.open() as stream:
                    self.data = stream.read() if self.size else read_limited(stream)
            if self.data.startswith(GZIP_MAGIC):
                self.data = read_limited(gzip.GzipFile(fileobj=io.BytesIO(self.data)))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise CaslineError(f"damaged gzip ({error}). Copy it again.") from None
        except OSError as error:
            raise CaslineError(f"cannot be read: {error.strerror or describe(error)}.") from None
        return self.data

    def as_input(self, options: ReadOptions) -> Input:
        """Returns the loaded bytes with all else that a format's reader needs."""
        xml = self.type_system_xml
        type_system = _parse_type_system_cached(xml) if xml else None
        if self.format:
            options = replace(options, format=self.format)
        return Input(self.load(), self.name, options, type_system, companion=self.companion)

    def preview(self) -> bytes:
        """Returns the ASCII characters of the file's start, to recognize its format from.

        If that start is the whole file, its bytes are kept, so that it is opened only once.
        """
        with self.open() as stream:
            data = stream.read(_PREVIEW_BYTES)
            if len(data) < _PREVIEW_BYTES:
                self.data = data
            if data.startswith(GZIP_MAGIC):
                stream.seek(0)
                data = gzip.GzipFile(fileobj=stream).read(_PREVIEW_BYTES)
        return data.translate(None, _NUL_AND_NOT_ASCII)

    def read(self, options: ReadOptions) -> Document:
        """Parses the item, and returns its document, or the view of it that the options name."""
        if self.row and not self.error:
            document = document_of(self.row, self.name)
        else:
            document = formats.read(self.as_input(options))
        if not document.source:
            document.types = with_type_system(document.types, options.type_system)
        return document.view(options.view) if options.view else document


_field_values = operator.attrgetter(*(field.name for field in fields(InputItem)))

"""One document of a corpus, before it is read."""

import gzip
import io
import zlib
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import IO, Any, cast

from .. import formats
from ..data.document import Document
from ..errors import CaslineError, describe
from ..files.archives import MAX_FILE_BYTES, read_limited, too_large
from ..formats.base import Input, ReadOptions, TextRow
from ..formats.jsonl import document_of
from ..typesystem.maps import with_types
from ..typesystem.xml_form import parse_type_system

_START_BYTES, _NOT_ASCII = 16_384, bytes(range(128, 256))
GZIP = b"\x1f\x8b"
_type_system = lru_cache(8)(parse_type_system)
"""The files of a corpus then share what is derived from it."""


@dataclass(slots=True)
class Item:
    name: str
    """Its path in the mirrored tree."""
    place: str
    """How messages name it."""
    url: str = ""
    """Of its file, or of the archive or table that holds it."""
    size: int = 0
    data: bytes | None = None
    """Its bytes, unless a worker can fetch them from `path`."""
    path: str = ""
    storage: Any = None
    """None for the local one, where fsspec would add a tenth to the time of a small file."""
    row: TextRow | None = None
    declared: bytes = b""
    """The type system that came with it, as XML."""
    companion: bytes | None = None
    format: str | None = None
    """For a part of a file, whose name does not tell."""
    named: bool = False
    """Whether the user named this very file, so that it must not be passed over."""
    is_version: bool = False
    """Whether it is one user's version of a document in an export."""
    error: str | None = None
    share: float = 0
    """How many bytes of the inputs it stands for, to show progress."""

    @property
    def must_be_read(self) -> bool:
        """Many kinds of file are XML or JSON, but an `.xmi` that is no XMI is a fault."""
        return self.named or formats.suffix_of(self.name) not in (".xml", ".json")

    def open(self) -> IO[bytes]:
        if self.data is not None:
            return io.BytesIO(self.data)
        if self.storage is None:
            return open(self.path, "rb")  # noqa: PTH123
        if "http" in self.storage.protocol:  # not every web server lets a reader seek
            with self.storage.open(self.path, "rb", block_size=0) as stream:
                return io.BytesIO(read_limited(stream))
        return cast(IO[bytes], self.storage.open(self.path, "rb"))

    def load(self) -> bytes:
        """Its content, unpacked."""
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
            if self.data.startswith(GZIP):
                self.data = read_limited(gzip.GzipFile(fileobj=io.BytesIO(self.data)))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise CaslineError(f"damaged gzip ({error}). Copy it again.") from None
        except OSError as error:
            raise CaslineError(f"cannot be read: {error.strerror or describe(error)}.") from None
        return self.data

    def input(self, options: ReadOptions) -> Input:
        declared = _type_system(self.declared) if self.declared else None
        if self.format:
            options = replace(options, format=self.format)
        return Input(self.load(), self.name, options, declared, companion=self.companion)

    def start(self, options: ReadOptions) -> Input:
        """The first lines, to tell from them what the file is."""
        with self.open() as stream:
            data = stream.read(_START_BYTES)
            if data.startswith(GZIP):
                stream.seek(0)
                data = gzip.GzipFile(fileobj=stream).read(_START_BYTES)
        # Only its ASCII matters, so the encoding need not be found.
        ascii = data.replace(b"\0", b"").translate(None, _NOT_ASCII)
        return Input(ascii, self.name, replace(options, encoding="ascii"))

    def read(self, options: ReadOptions) -> Document:
        if self.row and not self.error:
            document = document_of(self.row, self.name)
        else:
            document = formats.read(self.input(options))
        if not document.source:
            document.types = with_types(document.types, options.type_system)
        return document.view(options.view) if options.view else document

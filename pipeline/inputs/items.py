"""One document of a corpus, before it is read."""

import gzip
import io
import zlib
from dataclasses import dataclass
from typing import IO

import fsspec

from .. import formats
from ..data.document import Document
from ..errors import CaslineError, describe
from ..formats.base import Input, ReadOptions
from ..formats.text import text_document
from ..typesystem.types import TypeSystem

MAX_FILE_BYTES = 512 << 20
GZIP = b"\x1f\x8b"


def too_large() -> CaslineError:
    return CaslineError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MB, unpacked. Split it.")


def read_limited(stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    pieces, size = [], 0
    while piece := stream.read(1 << 24):
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_FILE_BYTES:
            raise too_large()
    return b"".join(pieces)


@dataclass(slots=True)
class Item:
    name: str
    """Its path in the mirrored tree."""
    place: str
    """How messages name it."""
    origin: str = ""
    """The URL of its file, or of the archive or table that holds it."""
    size: int = 0
    data: bytes | None = None
    """Its bytes, unless a worker can fetch them from `origin`."""
    text: str | None = None
    metadata: dict[str, str] | None = None
    declared: TypeSystem | None = None
    named: bool = False
    """Whether the user named this very file, so that it must not be passed over."""
    error: str | None = None
    share: float = 0
    """How many bytes of the inputs it stands for, to show progress."""

    def load(self) -> bytes:
        """Its content, unpacked."""
        if self.error:
            raise CaslineError(self.error)
        if self.text is not None:
            return repr((self.text, self.metadata)).encode()
        if self.size > MAX_FILE_BYTES:
            raise too_large()
        try:
            if self.data is None:
                protocol, _, path = self.origin.partition("://")
                if protocol == "file":  # fsspec would add a tenth to the time of a small file
                    with open(path, "rb") as stream:  # noqa: PTH123
                        self.data = read_limited(stream) if not self.size else stream.read()
                else:
                    filesystem, path = fsspec.url_to_fs(self.origin)
                    self.data = filesystem.cat_file(path)
            if self.data.startswith(GZIP):
                self.data = read_limited(gzip.GzipFile(fileobj=io.BytesIO(self.data)))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise CaslineError(f"damaged gzip ({error}). Copy it again.") from None
        except OSError as error:
            raise CaslineError(f"cannot be read: {error.strerror or describe(error)}.") from None
        return self.data

    def input(self, options: ReadOptions) -> Input:
        return Input(self.load(), self.name, options, options.type_system or self.declared)

    def read(self, options: ReadOptions) -> Document:
        if self.text is not None and not self.error:
            return text_document(self.text, self.name, dict(self.metadata or {}))
        document = formats.read(self.input(options))
        return document.view(options.view) if options.view else document

"""Reads and writes zip and tar archives, and tells what kind of document a container holds."""

import io
import lzma
import math
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from ..errors import CaslineError

ARCHIVE_SUFFIX = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz))?)$", re.I)
MAX_FILE_BYTES = 512 << 20
MAX_NESTING = 3
MAX_RATIO = 300
UNPACK_ALLOWANCE = 1 << 30
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_UNSUPPORTED = (RuntimeError, NotImplementedError, ValueError)
_BLANK_TAR_HEADER = tarfile.TarInfo().tobuf()
_TAR_SIZE, _TAR_CHECKSUM = slice(124, 135), slice(148, 154)
"""Where a header has these octal numbers. The checksum is the sum of its bytes."""
_OTHER_TAR_FIELDS_SUM = int(_BLANK_TAR_HEADER[_TAR_CHECKSUM], 8) - sum(_BLANK_TAR_HEADER[_TAR_SIZE])
_TAR_SIZE_LIMIT = 8**11
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_ZIP_MAGIC = b"PK\x03\x04"
_OLE_STREAMS = {
    "EncryptedPackage": "encrypted",
    "__properties_version1.0": "msg",
    "WordDocument": "doc",
    "PowerPoint Document": "slides",
    "Workbook": "workbook",
    "Book": "workbook",
}
"""The order matters, since a message or a Word file may have a workbook inside it."""
_ZIP_MEMBERS = {
    "xl/workbook.xml": "workbook",
    "xl/workbook.bin": "workbook",
    "word/document.xml": "docx",
    "ppt/presentation.xml": "slides",
    "META-INF/container.xml": "epub",
    "Index/Document.iwa": "iwork",
}
_OPEN_DOCUMENT_TYPES = {"spreadsheet": "workbook", "text": "odt", "presentation": "slides"}


def too_large() -> CaslineError:
    """Returns the error for a file of more than `MAX_FILE_BYTES`."""
    return CaslineError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MB, unpacked. Split it.")


def read_limited(stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    """Returns all the bytes of a stream, but raises once they exceed `MAX_FILE_BYTES`."""
    pieces, size = [], 0
    while piece := stream.read(1 << 24):
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_FILE_BYTES:
            raise too_large()
    return b"".join(pieces)


def safe_path(name: str) -> str:
    """Returns the name as a relative path that cannot lead out of its folder."""
    parts = re.sub(r"[\x00-\x1f:\ud800-\udfff]", "_", name).replace("\\", "/").split("/")
    return "/".join("_" if part == ".." else part for part in parts if part not in ("", "."))


class Member(NamedTuple):
    """A file in an archive."""

    name: str
    size: int
    handle: Any
    """The `ZipInfo` or `TarInfo` that opens it."""


class Archive:
    """A zip or tar file that is open for reading, within limits on nesting and unpacked size."""

    def __init__(self, stream: IO[bytes], size: int | None, outer: "Archive | None" = None) -> None:
        """Lists the members. A `size` of None lifts the size limit, for our own archives."""
        self.depth: int = outer.depth + 1 if outer else 1
        self._outermost: Archive = outer._outermost if outer else self
        self._limit = math.inf if size is None else UNPACK_ALLOWANCE + MAX_RATIO * size
        self._unpacked = 0
        if self.depth > MAX_NESTING:
            raise CaslineError(f"archives are nested over {MAX_NESTING} deep. Unpack it first.")
        self.members: list[Member] = []
        try:
            is_zip = stream.read(2) == b"PK"
            stream.seek(0)
            if is_zip:
                zip_file = zipfile.ZipFile(stream)
                self._open: Any = zip_file.open
                for entry in zip_file.infolist():
                    if not entry.is_dir():
                        self._add_member(entry.filename, entry.file_size, entry)
            else:
                tar_file = tarfile.open(fileobj=stream)  # noqa: SIM115
                self._open = tar_file.extractfile
                for member in tar_file:
                    if member.isfile():
                        self._add_member(member.name, member.size, member)
        except (*_DAMAGE, *_UNSUPPORTED) as error:
            raise CaslineError(f"damaged archive ({error}). Copy it again.") from None
        self._by_name = {name: (size, handle) for name, size, handle in self.members}

    def _add_member(self, name: str, size: int, handle: Any) -> None:
        self.members.append(Member(safe_path(name), size, handle))
        outermost = self._outermost
        outermost._unpacked += size
        if outermost._unpacked > outermost._limit:
            raise CaslineError(
                f"unpacks to more than the limit of 1 GB plus {MAX_RATIO} times its size. "
                "If that is right, unpack it first."
            )

    def read(self, size: int, handle: Any) -> bytes:
        """Returns the unpacked bytes of the member with this size and handle."""
        if size > MAX_FILE_BYTES:
            raise too_large()
        try:
            return read_limited(self._open(handle))
        except (*_DAMAGE, *_UNSUPPORTED) as error:
            raise CaslineError(f"cannot be unpacked ({error}). Pack it again.") from None

    def find(self, name: str) -> bytes | None:
        """Returns the unpacked bytes of the member with this name, or None if there is none."""
        return self.read(*self._by_name[name]) if name in self._by_name else None


@contextmanager
def archive_writer(stream: Any, kind: str) -> Iterator[Callable[[str, bytes], None]]:
    """Yields a function that adds a named file to a new `zip` or `tar` archive on the stream.

    The archive's bytes depend only on the files' names and contents.
    """

    def add_to_zip(name: str, data: bytes) -> None:
        entry = zipfile.ZipInfo(name)
        entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, len(data)
        with zip_file.open(entry, "w") as member:
            # ISA-L is faster than zlib, and zipfile has no public way to choose a compressor.
            vars(member)["_compressor"] = isal_zlib.compressobj(level=1, wbits=-zlib.MAX_WBITS)
            member.write(data)

    def add_to_tar(name: str, data: bytes) -> None:
        stream.write(_tar_header(name, len(data)))
        stream.write(data)
        stream.write(bytes(-len(data) % tarfile.BLOCKSIZE))

    if kind == "zip":
        from isal import isal_zlib

        with zipfile.ZipFile(stream, "w") as zip_file:
            yield add_to_zip
    else:
        yield add_to_tar
        stream.write(bytes(2 * tarfile.BLOCKSIZE))  # marks the end
        stream.write(bytes(-stream.tell() % tarfile.RECORDSIZE))


def _tar_header(name: str, size: int) -> bytes | bytearray:
    """Returns the header of a file in a tar archive, as `tarfile` makes it.

    That library takes longer over a header than the tagger over a sentence, so it is asked only
    for what does not fit the fields of its blank one.
    """
    if not name.isascii() or len(name) > tarfile.LENGTH_NAME or size >= _TAR_SIZE_LIMIT:
        member = tarfile.TarInfo(name)
        member.size = size
        return member.tobuf()
    name_field, size_field = name.encode(), b"%011o" % size
    header = bytearray(_BLANK_TAR_HEADER)
    header[: len(name_field)], header[_TAR_SIZE] = name_field, size_field
    header[_TAR_CHECKSUM] = b"%06o" % (_OTHER_TAR_FIELDS_SUM + sum(name_field + size_field))
    return header


def container_kind(data: bytes) -> str | None:
    """Returns what a zip or OLE file holds, such as `workbook` or `docx`; None for other files."""
    if data.startswith(_OLE_MAGIC):
        for stream, kind in _OLE_STREAMS.items():
            # A stream's entry has its name in UTF-16, padded to 64 bytes.
            if stream.encode("utf-16-le").ljust(64, b"\0") in data:
                return kind
    return _zip_kind(data) if data.startswith(_ZIP_MAGIC) else None


def _zip_kind(data: bytes) -> str | None:
    try:
        archive = Archive(io.BytesIO(data), len(data))
        media_type = (archive.find("mimetype") or b"").decode("ascii", "replace")
    except CaslineError:  # which the file's reader will report
        return None
    if "opendocument" in media_type:
        return _OPEN_DOCUMENT_TYPES.get(media_type.strip().rpartition(".")[2])
    names = {member.name for member in archive.members}
    return next((kind for name, kind in _ZIP_MEMBERS.items() if name in names), "zip")

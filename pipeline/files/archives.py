"""Zip and tar files as folders."""

import io
import lzma
import math
import re
import tarfile
import zipfile
import zlib
from typing import IO, Any

from ..errors import CaslineError

SUFFIX = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz))?)$", re.I)
MAX_FILE_BYTES = 512 << 20
MAX_NESTING = 3
MAX_RATIO = 300
UNPACK_ALLOWANCE = 1 << 30
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_UNSUPPORTED = (RuntimeError, NotImplementedError, ValueError)


def too_large() -> CaslineError:
    return CaslineError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MB, unpacked. Split it.")


def read_limited(stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    pieces, size = [], 0
    while piece := stream.read(1 << 24):
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_FILE_BYTES:
            raise too_large()
    return b"".join(pieces)


def safe_path(name: str) -> str:
    """A relative path that cannot leave its folder."""
    parts = re.sub(r"[\x00-\x1f:\ud800-\udfff]", "_", name).replace("\\", "/").split("/")
    return "/".join("_" if part == ".." else part for part in parts if part not in ("", "."))


class Archive:
    def __init__(self, stream: IO[bytes], size: int | None, outer: "Archive | None" = None) -> None:
        """Without its `size` it is our own, and may unpack to any."""
        self.depth: int = outer.depth + 1 if outer else 1
        self._outermost: Archive = outer._outermost if outer else self
        self._limit = math.inf if size is None else UNPACK_ALLOWANCE + MAX_RATIO * size
        self._unpacked = 0
        if self.depth > MAX_NESTING:
            raise CaslineError(f"archives are nested over {MAX_NESTING} deep. Unpack it first.")
        self.members: list[tuple[str, int, Any]] = []
        """The safe path, size and handle of each file."""
        try:
            is_zip = stream.read(2) == b"PK"
            stream.seek(0)
            if is_zip:
                packed = zipfile.ZipFile(stream)
                self._open: Any = packed.open
                for entry in packed.infolist():
                    if not entry.is_dir():
                        self._list(entry.filename, entry.file_size, entry)
            else:
                tape = tarfile.open(fileobj=stream)  # noqa: SIM115
                self._open = tape.extractfile
                for member in tape:
                    if member.isfile():
                        self._list(member.name, member.size, member)
        except (*_DAMAGE, *_UNSUPPORTED) as error:
            raise CaslineError(f"damaged archive ({error}). Copy it again.") from None
        self._by_name = {name: (size, handle) for name, size, handle in self.members}

    def _list(self, name: str, size: int, handle: Any) -> None:
        self.members.append((safe_path(name), size, handle))
        top = self._outermost
        top._unpacked += size
        if top._unpacked > top._limit:
            raise CaslineError(
                f"unpacks to more than the limit of 1 GB plus {MAX_RATIO} times its size. "
                "If that is right, unpack it first."
            )

    def read(self, size: int, handle: Any) -> bytes:
        if size > MAX_FILE_BYTES:
            raise too_large()
        try:
            return read_limited(self._open(handle))
        except (*_DAMAGE, *_UNSUPPORTED) as error:
            raise CaslineError(f"cannot be unpacked ({error}). Pack it again.") from None

    def find(self, name: str) -> bytes | None:
        return self.read(*self._by_name[name]) if name in self._by_name else None

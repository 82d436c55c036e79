"""Many outputs in one archive, whose bytes depend only on their names and contents."""

import io
import tarfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from .folder import new_digest

SHARDS = ("zip", "tar")
SHARD_DOCUMENTS = 5_000
SHARD_BYTES = 2_000_000
"""Of input. XMI is some sixty times as large."""


class _Sink:
    """Sums up what it writes. It cannot seek, so zipfile does not go back to mend each header."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._size, self.digest = stream, 0, new_digest()

    def write(self, data: bytes) -> int:
        self.digest.update(data)
        self._size += len(data)
        return self._stream.write(data)

    def tell(self) -> int:
        return self._size

    def flush(self) -> None:
        self._stream.flush()


def write_shard(path: Path, kind: str, members: Iterable[tuple[str, bytes]]) -> str:
    """Returns the archive's checksum."""
    with path.open("wb", 1 << 20) as stream:
        sink: Any = _Sink(stream)
        if kind == "zip":
            with zipfile.ZipFile(sink, "w") as packed:
                for name, data in members:
                    packed.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 1)
        else:
            with tarfile.open(fileobj=sink, mode="w") as tape:
                for name, data in members:
                    header = tarfile.TarInfo(name)
                    header.size = len(data)
                    tape.addfile(header, io.BytesIO(data))
    return str(sink.digest.hexdigest())

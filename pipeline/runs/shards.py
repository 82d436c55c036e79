"""Many outputs in one archive, whose bytes depend only on their names and contents."""

import io
import tarfile
import zipfile
from collections.abc import Iterable
from typing import Any

SHARDS = ("zip", "tar")
SHARD_DOCUMENTS = 5_000
SHARD_BYTES = 2_000_000
"""Of input. XMI is some sixty times as large."""


def write_shard(stream: Any, kind: str, members: Iterable[tuple[str, bytes]]) -> None:
    if kind == "zip":
        with zipfile.ZipFile(stream, "w") as packed:
            for name, data in members:
                packed.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 1)
    else:
        with tarfile.open(fileobj=stream, mode="w") as tape:
            for name, data in members:
                header = tarfile.TarInfo(name)
                header.size = len(data)
                tape.addfile(header, io.BytesIO(data))

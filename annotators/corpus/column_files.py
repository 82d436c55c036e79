"""A file of named arrays that is mapped into memory, and checked block by block as it is read.

It holds the arrays, then a checksum for each block of them, then a JSON header. The index's
manifest has the checksum of those two last parts, so no damaged byte is ever used.
"""

import json
import mmap
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
from xxhash import xxh3_64_intdigest

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array
from ...pipeline.files.folder import OutputFolder
from ...pipeline.files.journal import checksum

BLOCK_BYTES = 1 << 14
FILE_NAME = re.compile(r"[a-z]+-[0-9a-f]{32}\.columns")
_ALIGNMENT = 64
_BYTES_WORTH_A_ROW = 256
"""Checking about this many bytes takes as long as finding the block of one row."""


class DamagedIndexError(CaslineError):
    """A file of an index is missing, cut off or changed."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(
            f"{path} {problem}, so the index is damaged. "
            "Copy it again, or repair it with the `casline index` command that made it."
        )


class FileRecord(NamedTuple):
    """What the manifest says of a file. It is stored as a list, so the fields' order is fixed."""

    name: str
    size: int
    trailer: int
    """The offset of the blocks' checksums."""
    checksum: str
    """Of the bytes from there on."""


def write_column_file(
    folder: OutputFolder, kind: str, arrays: Mapping[str, Array], description: Any
) -> FileRecord:
    """Writes integer arrays and a JSON description to a file that is named after its content."""
    places, checksums, pending = {}, list[int](), bytearray()

    def add_checksums(data: memoryview) -> None:
        """Hashes the blocks that these bytes complete, and keeps the rest as `pending`."""
        missing = -len(pending) % BLOCK_BYTES
        pending.extend(data[:missing])
        if len(pending) == BLOCK_BYTES:
            checksums.append(xxh3_64_intdigest(bytes(pending)))
            pending.clear()
        stop = len(data) - max(len(data) - missing, 0) % BLOCK_BYTES
        starts = range(missing, stop, BLOCK_BYTES)
        checksums.extend(xxh3_64_intdigest(data[start : start + BLOCK_BYTES]) for start in starts)
        pending.extend(data[stop:])

    with folder.stage_stream(kind) as staged:
        for name, array in arrays.items():
            stored = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
            places[name] = stored.dtype.str, staged.tell(), len(stored)
            padding = memoryview(bytes(-stored.nbytes % _ALIGNMENT))
            for data in (stored.view(np.uint8).data, padding):
                staged.write(data)
                add_checksums(data)
        checksums += [xxh3_64_intdigest(bytes(pending))] if pending else []
        offset, header = staged.tell(), json.dumps({"arrays": places, "description": description})
        trailer = np.array(checksums, "<u8").tobytes() + header.encode()
        staged.write(trailer)
    digest = checksum([trailer])
    record = FileRecord(f"{kind}-{digest}.columns", offset + len(trailer), offset, digest)
    folder.publish(staged, record.name)
    return record


class ColumnFile:
    """An open file of arrays. It stays readable even if an update of the index removes it."""

    def __init__(self, folder: Path, record: FileRecord) -> None:
        self.record, self.path = record, folder / record.name
        try:
            with self.path.open("rb") as stream:
                self._map = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        except FileNotFoundError:
            self._fail("is missing")
        except ValueError:
            self._fail("is empty")
        self.check_size()
        self._is_checked = bytearray(-(-record.trailer // BLOCK_BYTES))
        self._view = memoryview(self._map)

    def _fail(self, problem: str) -> NoReturn:
        raise DamagedIndexError(self.path, problem) from None

    def check_size(self) -> None:
        """Raises an error if the file is cut off, since reading past its end would be fatal."""
        if (size := self._map.size()) != self.record.size:
            self._fail(f"has {size:,} bytes instead of {self.record.size:,}")

    @cached_property
    def _trailer(self) -> tuple[Array, dict[str, Any]]:
        """The blocks' checksums, and the header."""
        trailer, count = self._map[self.record.trailer :], len(self._is_checked)
        if checksum([trailer]) != self.record.checksum:
            self._fail("has a wrong checksum in its header")
        return np.frombuffer(trailer, "<u8", count), json.loads(trailer[8 * count :])

    @property
    def description(self) -> Any:
        """The JSON data that was written with the arrays."""
        return self._trailer[1]["description"]

    def array(self, name: str) -> "CheckedArray":
        """Returns one of the arrays, without reading it."""
        dtype, offset, length = self._trailer[1]["arrays"][name]
        return CheckedArray(self, np.frombuffer(self._map, dtype, length, offset), offset)

    def check_bytes(self, start: int, stop: int) -> None:
        """Raises an error if a block that holds any of this range of bytes is damaged."""
        block, limit = start // BLOCK_BYTES, -(-stop // BLOCK_BYTES)
        while (block := self._is_checked.find(0, block, limit)) >= 0:
            self._check_block(block)

    def check_offsets(self, offsets: Array) -> None:
        """Raises an error if a block that holds any of these bytes is damaged."""
        blocks = offsets // BLOCK_BYTES
        is_checked = np.frombuffer(self._is_checked, np.bool_)[blocks]
        if not is_checked.all():
            for block in np.flatnonzero(np.bincount(blocks[~is_checked])).tolist():
                self._check_block(block)

    def _check_block(self, block: int) -> None:
        start = block * BLOCK_BYTES
        data = self._view[start : min(start + BLOCK_BYTES, self.record.trailer)]
        if xxh3_64_intdigest(data) != self._trailer[0].item(block):
            self._fail(f"has a wrong checksum at byte {start:,}")
        self._is_checked[block] = 1

    def check_all(self) -> None:
        """Raises an error if any part of the file is damaged."""
        self.description  # noqa: B018  (which checks the trailer)
        self.check_bytes(0, self.record.trailer)
        self.release_memory()

    def release_memory(self) -> None:
        """Lets the system take back the pages that were read. They are mapped again on demand."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)


class CheckedArray:
    """A stored array, indexed by a slice or by an array of rows that are not negative."""

    def __init__(self, file: ColumnFile, array: Array, offset: int) -> None:
        self._file, self._array, self._offset = file, array, offset
        self._is_checked = False

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, rows: slice | Array) -> Array:
        if not self._is_checked:
            self._check(rows)
        return self._array[rows] if isinstance(rows, slice) else self._array.take(rows)

    def _check(self, rows: slice | Array) -> None:
        """Checks the blocks of these rows, or the whole array if that costs little more."""
        array, offset = self._array, self._offset
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(array))
        elif len(rows) * _BYTES_WORTH_A_ROW < array.nbytes and array.nbytes > BLOCK_BYTES:
            self._file.check_offsets(rows.astype(np.int64) * array.itemsize + offset)
            return
        else:
            start, stop = 0, len(array)
        self._file.check_bytes(offset + start * array.itemsize, offset + stop * array.itemsize)
        self._is_checked = stop - start == len(array)

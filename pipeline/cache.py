"""The user's cache of run-time tables: arrays that are derived once, and then mapped into memory.

A cache file is a checksum, a line of JSON that lists the arrays, and the arrays' bytes. It is
checked whenever it is opened, so a missing, damaged or read-only cache costs only time.
"""

import contextlib
import json
import math
import mmap
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs
import xxhash

from .arrays.kernels import Array

Tables = dict[str, Array]
MAX_BYTES = 2 << 30
"""Above this size, about twice what all bundled models need, the least recently used files go."""
_ALIGNMENT = 64
_CHECKSUM_BYTES = 8
_SUFFIX = ".tables"
_DERIVING_CODE = (
    *(f"annotators/{folder}/**/*.py" for folder in ("learning", "segment", "tag", "lemma")),
    "pipeline/arrays/*.py",
    "pipeline/model.py",
)


def cache_folder() -> Path:
    """Returns the folder that `CASLINE_CACHE_DIR` names, or else the platform's usual one."""
    return Path(os.environ.get("CASLINE_CACHE_DIR") or platformdirs.user_cache_dir("casline"))


def cached_tables(name: str, key: str | None, build: Callable[[], Mapping[str, Array]]) -> Tables:
    """Returns the named arrays that `build` makes, from the cache if they are there.

    `key` must identify all that they depend on, apart from casline's code. It must be None if
    they are derived from a user's texts or models: they are then built, and not stored.
    """
    if (path := _path_of(name, key)) is None:
        return _contiguous(build())
    if (stored := _read(path)) is not None:
        return stored
    tables = _contiguous(build())
    with contextlib.suppress(OSError):
        _write(path, tables)
        _evict(path.parent)
    return _read(path) or tables


def optional_tables(
    name: str, key: str | None, build: Callable[[], Mapping[str, Array]]
) -> Tables | None:
    """Returns what `cached_tables` does, or None if the arrays would be built but not stored.

    It is for work done in advance, which does not pay off within one run.
    """
    if (path := _path_of(name, key)) is None:
        return None
    if (stored := _read(path)) is not None:
        return stored
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError:
        return None
    return cached_tables(name, key, build)


@cache
def _code_version() -> str:
    """Returns a hash of the source files that derive and store tables."""
    package, digest = Path(__file__).parents[1], xxhash.xxh3_128(np.__version__.encode())
    sources = sorted(path for pattern in _DERIVING_CODE for path in package.glob(pattern))
    for path in [*sources, Path(__file__)]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _path_of(name: str, key: str | None) -> Path | None:
    """Returns the cache file of these tables, or None if they have no key or there is no cache."""
    if key is None:
        return None
    digest = xxhash.xxh3_128_hexdigest(repr((key, _code_version())).encode())
    try:
        return cache_folder() / f"{name}-{digest}{_SUFFIX}"
    except RuntimeError:  # the user has no home folder
        return None


def _contiguous(tables: Mapping[str, Array]) -> Tables:
    """Returns the arrays laid out as mapped ones are, so that one compiled kernel serves both."""
    return {name: np.require(array, requirements=["C", "W"]) for name, array in tables.items()}


def _file_contents(tables: Tables) -> Iterator[bytes]:
    """Yields what follows the checksum, with each array at a multiple of `_ALIGNMENT`."""
    listing = [[name, array.dtype.str, array.shape] for name, array in tables.items()]
    header = json.dumps(listing).encode() + b"\n"
    yield header
    offset = _CHECKSUM_BYTES + len(header)
    for array in tables.values():
        padding = -offset % _ALIGNMENT
        yield bytes(padding)
        yield array.tobytes()
        offset += padding + array.nbytes


def _write(path: Path, tables: Tables) -> None:
    """Writes a cache file under a temporary name, and renames it when it is whole."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(_SUFFIX, "partial-", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            checksum = xxhash.xxh3_64(path.name.encode())
            file.seek(_CHECKSUM_BYTES)
            for chunk in _file_contents(tables):
                checksum.update(chunk)
                file.write(chunk)
            file.seek(0)
            file.write(checksum.digest())
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _read(path: Path) -> Tables | None:
    """Returns the arrays of a cache file, mapped into memory; None if it is missing or damaged."""
    try:
        with path.open("rb", buffering=0) as file:
            # Read, not mapped, so that pages which are never used take no resident memory.
            expected, checksum = file.read(_CHECKSUM_BYTES), xxhash.xxh3_64(path.name.encode())
            while chunk := file.read(1 << 16):
                checksum.update(chunk)
            if checksum.digest() != expected:
                return None
            contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # marks it as recently used
    contents.seek(_CHECKSUM_BYTES)
    listing, offset, tables = json.loads(contents.readline()), contents.tell(), {}
    for name, dtype, shape in listing:
        offset += -offset % _ALIGNMENT
        tables[name] = np.frombuffer(contents, dtype, math.prod(shape), offset).reshape(shape)
        offset += tables[name].nbytes
    return tables


def _evict(folder: Path) -> None:
    """Deletes the least recently used cache files, until the others fit in `MAX_BYTES`."""
    statuses = {path: path.stat() for path in folder.glob(f"*-*{_SUFFIX}")}
    total = 0
    for path in sorted(statuses, key=lambda path: statuses[path].st_mtime_ns, reverse=True):
        total += statuses[path].st_size
        if total > MAX_BYTES:
            with contextlib.suppress(OSError):  # Windows keeps a file that is mapped
                path.unlink()

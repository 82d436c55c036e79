"""The output folder. A file is staged, then recorded, and only then given its final name."""

import errno
import itertools
import json
import os
import posixpath
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import xxhash

from ..errors import CaslineError, describe
from ..inputs.scan import open_storage
from ..typesystem.types import TypeSystem

STATE = ".casline"
FORMAT_VERSION = 1
new_digest = xxhash.xxh3_128


class StoreError(CaslineError):
    """The output cannot be written at all, so the run must stop."""


class Entry(NamedTuple):
    """One version of one output file, as the journal records it."""

    name: str
    checksum: str
    fingerprint: str = ""
    """Of the input, the pipeline and the options. Empty if the file must be made again."""
    content: str = ""
    """Of the input alone."""
    origin: str = ""
    """Of the input's URL."""
    types: str = ""
    """The checksums of the type systems that it needs, separated by spaces."""


def checksum(pieces: Iterable[bytes | memoryview]) -> str:
    digest = new_digest()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


class Store:
    def __init__(self, url: str) -> None:
        self.typed = url.removeprefix("file://")
        self.storage, self.path = open_storage(url)
        self.is_local = "file" in self.storage.protocol
        self.url = self.storage.unstrip_protocol(self.path)
        self.staging = (
            Path(self.path, STATE, "tmp") if self.is_local else Path(tempfile.gettempdir())
        )
        self._folders: set[str] = set()
        self._prefix, self._staged = f"casline-{uuid.uuid4().hex}", itertools.count()
        self._stored_types: set[str] = set()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except CaslineError:
            raise
        except Exception as error:  # each kind of storage has errors of its own
            reason = getattr(error, "strerror", None) or describe(error)
            raise StoreError(
                f"cannot write to {self.typed}: {reason}. "
                "Free some space or mend the access, then run the same command to resume."
            ) from None

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keeps other runs out. Object stores have no locks, but each write to one is whole."""
        if not self.is_local:
            with self.writing():
                self.storage.makedirs(self._full(STATE), exist_ok=True)
            yield
            return
        import filelock

        with self.writing():
            self.staging.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self._full(f"{STATE}/lock"))
            try:
                lock.acquire(timeout=2)
            except filelock.Timeout:
                raise CaslineError(
                    f"another run is writing to {self.typed}. Wait for it, or choose another -o."
                ) from None
        try:
            self._sweep()
            yield
        finally:
            self._sweep()
            lock.release()

    def _sweep(self) -> None:
        for leftover in self.staging.glob("*"):
            leftover.unlink(missing_ok=True)

    def _full(self, name: str) -> str:
        return f"{self.path}/{name}"

    def checksum_of(self, name: str) -> str | None:
        """None if there is no such file, or an empty one, which a power cut can leave."""
        path = self._full(name)
        if not (os.path.isfile(path) if self.is_local else self.storage.isfile(path)):  # noqa: PTH113
            return None
        with self.storage.open(path, "rb") as stream:
            found = checksum(iter(lambda: stream.read(1 << 20), b""))
        return None if found == checksum([]) else found

    def read(self, name: str) -> bytes:
        return bytes(self.storage.cat_file(self._full(name)))

    def temporary(self) -> Path:
        return self.staging / f"{self._prefix}-{os.getpid()}-{next(self._staged)}.tmp"

    def stage(self, pieces: Iterable[bytes | memoryview]) -> Path:
        path = self.temporary()
        with self.writing(), path.open("wb", 1 << 16) as stream:
            stream.writelines(pieces)
        return path

    def publish(self, staged: Path, name: str) -> None:
        path = self._full(name)
        with self.writing():
            try:
                if (folder := posixpath.dirname(path)) not in self._folders:
                    self.storage.makedirs(folder, exist_ok=True)
                    self._folders = {folder, *list(self._folders)[:100]}
                if self.is_local:
                    staged.replace(path)
                else:
                    self.storage.put_file(str(staged), path)
                    staged.unlink()
            except OSError as error:
                staged.unlink(missing_ok=True)
                if error.errno not in _ABOUT_ONE_NAME:
                    raise
                raise CaslineError(f"cannot write {name}: {error.strerror}. Rename it.") from None

    def put(self, name: str, data: bytes) -> None:
        self.publish(self.stage([data]), name)

    def put_types(self, types: TypeSystem) -> None:
        if types.checksum not in self._stored_types:
            self.put(f"{STATE}/types/{types.checksum}.xml", types.xml)
            self._stored_types.add(types.checksum)

    def remove(self, name: str) -> None:
        self.storage.rm_file(self._full(name))

    def record(self, entries: list[Entry]) -> None:
        data = json.dumps({"format": FORMAT_VERSION, "entries": entries}).encode()
        self.put(f"{STATE}/journal/{checksum([data])}.json", data)

    def entries(self) -> Iterator[Entry]:
        folder = self._full(f"{STATE}/journal")
        self.storage.invalidate_cache()
        for path in self.storage.ls(folder, detail=False) if self.storage.exists(folder) else ():
            try:
                page = json.loads(self.storage.cat_file(path))
                if page["format"] > FORMAT_VERSION:
                    raise CaslineError(f"{self.typed} was written by a newer casline. Upgrade.")
                yield from (Entry(*entry) for entry in page["entries"])
            except (ValueError, KeyError, TypeError):
                continue  # its outputs count as someone else's, so nothing is overwritten


_ABOUT_ONE_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EINVAL)

"""An output folder. A file is staged, then recorded, and only then given its final name."""

import errno
import itertools
import os
import posixpath
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import locket

from ..errors import CaslineError, describe, located
from .journal import (
    FORMAT_VERSION,
    JournalEntry,
    checksum,
    new_digest,
    parse_page,
    serialize_page,
    upgrade_format_1,
)
from .storage import is_local, open_storage

STATE_FOLDER = ".casline"
RUN_RECORD = f"{STATE_FOLDER}/run.json"
_BAD_NAME_ERRORS = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EINVAL)
_REMEMBERED_FOLDERS = 100
_WRITE_BYTES = 1 << 20
"""Most files fit, and the system takes a file in one write a fourth faster than in three."""


class OutputError(CaslineError):
    """The output cannot be written at all, so the run must stop."""


class StagedFile:
    """A temporary file that will be renamed to an output. It keeps a checksum of its bytes.

    It cannot seek, so zipfile does not go back to patch each header.
    """

    closed = False

    def __init__(self, path: str, stream: IO[bytes]) -> None:
        self.path = path
        self._stream, self._size, self._digest = stream, 0, new_digest()

    def write(self, data: bytes | memoryview) -> int:
        self._digest.update(data)
        self._size += len(data)
        return self._stream.write(data)

    def tell(self) -> int:
        return self._size

    def flush(self) -> None:
        self._stream.flush()

    @property
    def checksum(self) -> str:
        return self._digest.hexdigest()

    def discard(self) -> None:
        """Removes the temporary file, unless it has been renamed."""
        with suppress(FileNotFoundError):
            os.remove(self.path)


class OutputFolder:
    """The file operations on a local or remote output folder, and on its journal."""

    def __init__(self, url: str, storage: Any = None) -> None:
        """If an open file system is given as `storage`, `url` is a path within it."""
        self.display_name = url.removeprefix("file://")
        self.storage, self.path = (storage, url) if storage else open_storage(url)
        self.is_local = is_local(self.storage)
        self._bucket = "" if self.is_local else self.path.partition("/")[0]
        """Empty unless this is an object store, whose paths start with no slash."""
        self.url = self.path if self.is_local else url
        """The absolute path or the URL, which holds in any working folder."""
        self.staging = Path(self.path, STATE_FOLDER, "tmp")
        if not self.is_local:
            self.staging = Path(tempfile.gettempdir())
        self._folders: set[str] = set()
        self._prefix, self._staged_count = f".casline-{uuid.uuid4().hex}", itertools.count()

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Turns any storage error inside the block into an `OutputError` with a remedy."""
        try:
            yield
        except CaslineError:
            raise
        except Exception as error:  # each kind of storage has errors of its own
            reason = getattr(error, "strerror", None) or describe(error)
            raise OutputError(
                f"cannot write to {self.display_name}: {reason}. "
                "Free some space or fix the permissions, then run the same command again."
            ) from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Creates the folder, and locks it against other runs during the block.

        Object stores have no locks, but each write to one is atomic.
        """
        if not self.is_local:
            with self.reporting_errors():
                self._make_folder(self._full_path(STATE_FOLDER))
                if self._bucket:
                    self._check_bucket()
            yield
            return
        with self.reporting_errors():
            self.staging.mkdir(parents=True, exist_ok=True)
            lock = locket.lock_file(self._full_path(f"{STATE_FOLDER}/lock"), timeout=2)
            try:
                lock.acquire()
            except locket.LockError:
                raise CaslineError(
                    f"another run is writing to {self.display_name}. "
                    "Wait for it, or choose another -o."
                ) from None
        try:
            self._remove_staged_files()
            yield
        finally:
            self._remove_staged_files()
            lock.release()

    def _check_bucket(self) -> None:
        """Raises an error if the bucket does not exist."""
        # It tries a write, since credentials for one prefix may not ask about the bucket itself.
        try:
            self.storage.pipe_file(self._full_path(f"{STATE_FOLDER}/lock"), b"")
        except FileNotFoundError:
            raise CaslineError(
                f"{self.display_name}: there is no bucket '{self._bucket}'. Check it, or create it."
            ) from None

    def _remove_staged_files(self) -> None:
        for leftover in self.staging.glob("*"):
            leftover.unlink(missing_ok=True)

    def _full_path(self, name: str) -> str:
        return f"{self.path}/{name}"

    def _make_folder(self, path: str) -> None:
        # An object store has no folders, and fsspec would try to create the bucket.
        if path not in self._folders and not self._bucket:
            self.storage.makedirs(path, exist_ok=True)
            self._folders = {path, *list(self._folders)[:_REMEMBERED_FOLDERS]}

    def has_file(self, name: str) -> bool:
        path = self._full_path(name)
        return os.path.isfile(path) if self.is_local else bool(self.storage.isfile(path))

    def checksum_of(self, name: str) -> str | None:
        """Returns a file's checksum; None if it is missing, or empty as after a power cut."""
        if not self.has_file(name):
            return None
        with self.open(name) as stream:
            digest = checksum(iter(lambda: stream.read(1 << 20), b""))
        return None if digest == checksum([]) else digest

    def is_unedited(self, entry: JournalEntry) -> bool:
        """Returns whether the entry's file exists with the bytes that were written to it."""
        with self.reporting_errors():
            is_there = self.has_file(entry.name)
            return is_there and (self.checksum_of(entry.name) or checksum([])) == entry.checksum

    def open(self, name: str) -> IO[bytes]:
        stream: IO[bytes] = self.storage.open(self._full_path(name), "rb")
        return stream

    def read(self, name: str) -> bytes:
        return bytes(self.storage.cat_file(self._full_path(name)))

    def temporary_path(self) -> str:
        """Returns a new, unused local path for a staged file."""
        return f"{self.staging}/{self._prefix}-{os.getpid()}-{next(self._staged_count)}.tmp"

    @contextmanager
    def stage_stream(self, name: str) -> Iterator[StagedFile]:
        """Yields a temporary file to write `name` to, with the permissions of the old `name`."""
        path = self.temporary_path()
        with self.reporting_errors(), open(path, "wb", _WRITE_BYTES) as stream:
            if self.is_local and self.has_file(name):
                old = os.stat(self._full_path(name))
                os.chmod(path, stat.S_IMODE(old.st_mode))
                with suppress(OSError, AttributeError):  # not our group, or no groups here
                    os.chown(path, -1, old.st_gid)
            yield StagedFile(path, stream)

    def stage(self, name: str, data: bytes) -> StagedFile:
        """Writes the data to a temporary file, which `publish` can rename to `name`."""
        with self.stage_stream(name) as staged:
            staged.write(data)
        return staged

    def publish(self, staged: StagedFile, name: str) -> None:
        """Gives a staged file its final name atomically, replacing any file of that name."""
        path = self._full_path(name)
        with self.reporting_errors():
            try:
                self._make_folder(posixpath.dirname(path))
                if self.is_local:
                    os.replace(staged.path, path)
                else:
                    self.storage.put_file(staged.path, path)
                    staged.discard()
            except OSError as error:
                staged.discard()
                if error.errno not in _BAD_NAME_ERRORS:
                    raise
                raise CaslineError(f"cannot write {name}: {error.strerror}. Rename it.") from None

    def write_state(self, name: str, data: bytes) -> None:
        """Writes a bookkeeping file into the hidden `.casline` folder, atomically."""
        self.publish(self.stage(f"{STATE_FOLDER}/{name}", data), f"{STATE_FOLDER}/{name}")

    def move(self, name: str, new_name: str) -> None:
        with self.reporting_errors():
            self._make_folder(posixpath.dirname(self._full_path(new_name)))
            if self.is_local:
                Path(self._full_path(name)).replace(self._full_path(new_name))
            else:
                self.storage.cp_file(self._full_path(name), self._full_path(new_name))
                self.remove(name)

    def remove(self, name: str) -> None:
        with self.reporting_errors():
            self.storage.rm_file(self._full_path(name))

    def remove_tree(self, name: str) -> None:
        with self.reporting_errors():
            self.storage.rm(self._full_path(name), recursive=True)
        self._folders.clear()

    def list_names(self, name: str) -> list[str]:
        """Returns the names in a subfolder, which need not exist."""
        path = self._full_path(name).rstrip("/")
        self.storage.invalidate_cache()
        try:
            paths = {entry.rstrip("/") for entry in self.storage.ls(path, detail=False)}
        except FileNotFoundError:
            return []
        return sorted(map(posixpath.basename, paths - {path}))

    def write_journal(self, entries: list[JournalEntry], page: str | None = None) -> None:
        """Writes the entries as one page of the journal, by default a new page."""
        data = serialize_page(entries)
        self.write_state(f"journal/{page or checksum([data])}.json", data)

    def page_names(self) -> list[str]:
        """Returns the names of the journal's pages, each of which is one JSON file."""
        return [name.removesuffix(".json") for name in self.list_names(f"{STATE_FOLDER}/journal")]

    def read_page(self, page: str) -> tuple[int, list[JournalEntry]]:
        """Returns the format version and the entries of a page of the journal."""
        name = f"{STATE_FOLDER}/journal/{page}.json"
        if not self.has_file(name):
            return FORMAT_VERSION, []
        with located(self.display_name):
            version, entries = parse_page(self.read(name))
        if version == 1:
            entries = upgrade_format_1(
                entries, self.read(RUN_RECORD) if self.has_file(RUN_RECORD) else b""
            )
        return version, entries

    def entries(self) -> Iterator[JournalEntry]:
        """Yields every entry of the journal."""
        for name in self.page_names():
            yield from self.read_page(name)[1]

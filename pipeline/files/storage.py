"""Opens local paths and URLs alike, behind the interface of fsspec's file systems."""

import os
import posixpath
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, Literal, cast

from ..errors import CaslineError, describe

_TYPES = {stat.S_IFREG: "file", stat.S_IFDIR: "directory"}


class LocalStorage:
    """Those methods of fsspec's local file system that casline calls, for absolute paths.

    Importing fsspec loads asyncio and ssl, which would add a twentieth to every command's start.
    """

    protocol = "file"
    exists = staticmethod(os.path.exists)
    isfile = staticmethod(os.path.isfile)
    isdir = staticmethod(os.path.isdir)
    makedirs = staticmethod(os.makedirs)
    rm_file = staticmethod(os.remove)

    def unstrip_protocol(self, path: str) -> str:
        """Returns the URL of a path."""
        return f"file://{path.replace(os.sep, '/').rstrip('/') or '/'}"

    def info(self, path: str) -> dict[str, Any]:
        """Returns the `size` and the `type` of what a path leads to: file, directory or other."""
        status = os.stat(path)
        return {"size": status.st_size, "type": _TYPES.get(stat.S_IFMT(status.st_mode), "other")}

    def ls(self, folder: str, detail: Literal[False]) -> list[str]:
        """Returns the paths of a folder's files and subfolders."""
        prefix = posixpath.join(folder, "")
        return [prefix + name for name in os.listdir(folder)]

    def glob(self, pattern: str) -> list[str]:
        """Returns the paths that match a pattern, by the same rules as on any other storage."""
        import fsspec

        return list(fsspec.filesystem("file").glob(pattern))

    def open(self, path: str, mode: Literal["rb"]) -> IO[bytes]:
        return open(path, mode)

    def cat_file(self, path: str) -> bytes:
        """Returns a file's bytes."""
        with open(path, "rb") as file:
            return file.read()

    def rm(self, folder: str, recursive: Literal[True]) -> None:
        """Removes a folder with all that it holds, or a file or link in its place."""
        if os.path.isdir(folder) and not os.path.islink(folder):
            shutil.rmtree(folder)
        else:
            os.remove(folder)

    def invalidate_cache(self) -> None:
        """Does nothing, since no listing is kept."""


_LOCAL_STORAGE = LocalStorage()


def open_storage(url: str) -> tuple[Any, str]:
    """Returns the file system of a URL or local path, and the path within it."""
    if "://" not in url:
        return _LOCAL_STORAGE, os.path.abspath(url).replace(os.sep, "/")
    import fsspec

    try:
        return cast(tuple[Any, str], fsspec.url_to_fs(url))
    except (ImportError, ValueError) as error:
        hint = ' For s3://, run: pip install ".[s3]"' if url.startswith("s3:") else ""
        raise CaslineError(f"{url}: {error}.{hint}") from None
    except Exception as error:  # each kind of storage has errors of its own
        raise unreachable_error(url, error) from None


def unreachable_error(url: str, error: Exception) -> CaslineError:
    return CaslineError(f"{url}: {describe(error)}. Check the URL and its access.")


def exists(storage: Any, path: str) -> bool:
    """Returns whether a file or folder exists."""
    try:
        return bool(storage.exists(path))
    except PermissionError:
        # S3 refuses to look up a missing key if the credentials may list only one prefix.
        with suppress(FileNotFoundError):
            return path in storage.ls(posixpath.dirname(path), detail=False)
        return False


def is_local(storage: Any) -> bool:
    return "file" in storage.protocol


def is_web(storage: Any) -> bool:
    return "http" in storage.protocol


def canonical_url(storage: Any, path: str) -> str:
    """Returns the URL of a path with its links resolved, which is the same for all its names."""
    real = os.path.realpath(path) if is_local(storage) else path
    return str(storage.unstrip_protocol(real)).rstrip("/")


def ancestors(url: str) -> Iterator[str]:
    """Yields the URL of each folder above a file or folder, the nearest first."""
    while (url := url.rpartition("/")[0]) and not url.endswith(":/"):
        yield url

"""Lists the files of one input argument: a file, a folder or a glob, on any storage."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import CaslineError
from ..files.storage import (
    ancestors,
    canonical_url,
    exists,
    is_local,
    is_web,
    open_storage,
    unreachable_error,
)

_GLOB = re.compile(r"[*?\[]")
UNREADABLE = -1


def is_hidden(path: str) -> bool:
    """Returns whether a path is, or lies in, a dot file, an Office lock file or `__MACOSX`."""
    return any(part.startswith((".", "~$")) or part == "__MACOSX" for part in path.split("/"))


def _in_reading_order(paths: Iterable[str]) -> list[str]:
    """Sorts paths as if their suffixes were in lower case, so that `a.ann` precedes `a.TXT`."""

    def key(path: str) -> tuple[str, str]:
        stem, suffix = posixpath.splitext(path)
        return stem + suffix.lower(), path

    return sorted(paths, key=key)


@dataclass
class InputRoot:
    """One file, folder or glob that the user gave as input."""

    storage: Any
    base: str
    """The folder that names are relative to."""
    display_name: str
    """That folder as the user wrote it."""
    paths: list[str]
    """The file, the folder, or the glob's matches."""
    output: str
    """The canonical URL of the output folder, which is never read."""
    is_file: bool = False
    """Whether the user named one file."""
    pattern: str = ""
    excluded_file: str = ""
    """The canonical URL of an output file, which is never read either."""

    @staticmethod
    def of(name: str, output: str) -> "InputRoot":
        """Returns the root for a path, URL or glob. Raises if it has no match or is the output."""
        storage, path = open_storage(name)
        try:
            if _is_folder(storage, path):
                if canonical_url(storage, path) == output:
                    raise CaslineError(f"{name} is both input and output. Choose another -o.")
                return InputRoot(storage, path.rstrip("/"), name.rstrip("/"), [path], output)
            if exists(storage, path):
                base, display_name = posixpath.dirname(path), posixpath.dirname(name)
                return InputRoot(storage, base, display_name, [path], output, is_file=True)
            matches = _in_reading_order(storage.glob(path)) if _GLOB.search(name) else []
        except CaslineError:
            raise
        except Exception as error:  # each kind of storage has errors of its own
            raise unreachable_error(name, error) from None
        if not matches:
            raise CaslineError(f"{name}: no such file or folder. Check the path.")
        base, display_name = (posixpath.dirname(_GLOB.split(text)[0]) for text in (path, name))
        matches = [match for match in matches if not is_hidden(match[len(base) :])]
        if output.startswith(canonical_url(storage, base) + "/"):
            matches = [
                match
                for match in matches
                if not canonical_url(storage, match).startswith(output + "/")
            ]
        folders = {match for match in matches if _is_folder(storage, match)}
        top_matches = [match for match in matches if posixpath.dirname(match) not in folders]
        return InputRoot(storage, base, display_name, top_matches, output, pattern=path)

    @cached_property
    def url(self) -> str:
        """The URL of `base`, with no final slash."""
        return self.url_of(f"{self.base}/x").removesuffix("/x")  # fsspec takes "" for the cwd

    @property
    def is_web(self) -> bool:
        return is_web(self.storage)

    @property
    def selection(self) -> str:
        """The named file or the glob, relative to `base`; empty for a whole folder."""
        return self.name_of(self.paths[0] if self.is_file else self.pattern)

    def path_of(self, url: str) -> str | None:
        """Returns the path in `storage` of a URL that lies under `base`."""
        return self.base + url.removeprefix(self.url) if url.startswith(f"{self.url}/") else None

    def includes(self, path: str) -> bool:
        """Returns whether a path under `base` is one of `paths` or lies in one, unhidden."""
        return not is_hidden(self.name_of(path)) and not self._path_set.isdisjoint(
            [path, *ancestors(path)]
        )

    @cached_property
    def _path_set(self) -> set[str]:
        return set(self.paths)

    def subfolders(self) -> set[str]:
        """Returns the URLs of the folders under `base` that lead to an input file."""
        parents = {posixpath.dirname(path) for path, _ in self.files()}
        urls = {url for parent in parents for url in ancestors(self.url_of(f"{parent}/x"))}
        return set(filter(self.path_of, urls))

    def name_of(self, path: str) -> str:
        """Returns a path relative to `base`."""
        return path[len(self.base) :].lstrip("/")

    def url_of(self, path: str) -> str:
        """Returns the URL of a path, without any query string, which may hold a secret."""
        url = str(self.storage.unstrip_protocol(path))
        return url.partition("?")[0] if is_web(self.storage) else url

    def files(self) -> Iterator[tuple[str, int]]:
        """Yields each file's path and size in a fixed order. The size may be `UNREADABLE`."""
        return self._files(self.paths, ())

    def _files(self, paths: list[str], visited: tuple[str, ...]) -> Iterator[tuple[str, int]]:
        for path in paths:
            try:
                info = self.storage.info(path)
                if not _is_folder_info(info):
                    is_output = (
                        self.excluded_file
                        and canonical_url(self.storage, path) == self.excluded_file
                    )
                    if (info["type"] == "file" or self.is_file) and not is_output:
                        yield path, info["size"] or 0
                    continue
                folder_url = canonical_url(self.storage, path)
                if folder_url == self.output or folder_url in visited:
                    continue
                children = self.list_folder(info.get("url", path))
            except OSError:
                yield path, UNREADABLE
                continue
            yield from self._files(children, (*visited, folder_url))

    def list_folder(self, folder: str) -> list[str]:
        """Returns the sorted paths of the files and folders in a folder, but hidden ones."""
        if is_local(self.storage):  # where details would cost a call for each file
            paths = set(self.storage.ls(folder, detail=False))
        else:
            paths = {entry["name"].rstrip("/") for entry in self.storage.ls(folder, detail=True)}
        if is_web(self.storage):  # an index page also links to other orders of itself
            paths = {path for path in paths if "?" not in path and "#" not in path}
        paths.discard(folder.rstrip("/"))
        return _in_reading_order(path for path in paths if not is_hidden(posixpath.basename(path)))

    def read(self, path: str) -> bytes | None:
        """Returns the bytes of a file, or None if there is no such file."""
        return bytes(self.storage.cat_file(path)) if self.storage.isfile(path) else None


def _is_folder(storage: Any, path: str) -> bool:
    if is_web(storage):  # where fsspec takes any page with links for a folder
        return bool(storage.exists(path)) and _is_folder_info(storage.info(path))
    return bool(storage.isdir(path))


def _is_folder_info(info: dict[str, Any]) -> bool:
    """Returns whether fsspec's `info` is of a folder, or of a web page whose URL ends in `/`."""
    return bool(info["type"] == "directory" or info.get("url", "").endswith("/"))

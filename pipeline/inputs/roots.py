"""What one input of the user's names: a file, a folder or a glob, on any storage."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..errors import CaslineError
from ..files.storage import identity, is_local, open_storage, unreachable

_GLOB = re.compile(r"[*?\[]")
UNREADABLE = -1


def is_hidden(path: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.split("/"))


@dataclass
class Root:
    storage: Any
    base: str
    """The folder that names are relative to."""
    typed: str
    """That folder as the user wrote it."""
    paths: list[str]
    output: str
    """The identity of the output folder, which is never read."""
    named: bool = False
    pattern: str = ""
    left_out: str = ""
    """The identity of an output file."""

    @staticmethod
    def of(name: str, output: str) -> "Root":
        storage, path = open_storage(name)
        try:
            if _is_folder(storage, path):
                if identity(storage, path) == output:
                    raise CaslineError(f"{name} is both input and output. Choose another -o.")
                return Root(storage, path.rstrip("/"), name.rstrip("/"), [path], output)
            if storage.exists(path):
                base, typed = posixpath.dirname(path), posixpath.dirname(name)
                return Root(storage, base, typed, [path], output, named=True)
            matches = sorted(storage.glob(path)) if _GLOB.search(name) else []
        except CaslineError:
            raise
        except Exception as error:  # each kind of storage has errors of its own
            raise unreachable(name, error) from None
        if not matches:
            raise CaslineError(f"{name}: no such file or folder. Check the path.")
        base, typed = (posixpath.dirname(_GLOB.split(text)[0]) for text in (path, name))
        matches = [match for match in matches if not is_hidden(match[len(base) :])]
        if output.startswith(identity(storage, base) + "/"):
            matches = [m for m in matches if not identity(storage, m).startswith(output + "/")]
        folders = {match for match in matches if _is_folder(storage, match)}
        tops = [match for match in matches if posixpath.dirname(match) not in folders]
        return Root(storage, base, typed, tops, output, pattern=path)

    def name_of(self, path: str) -> str:
        return path[len(self.base) :].lstrip("/")

    def url_of(self, path: str) -> str:
        """Without a query, which may hold a secret."""
        url = str(self.storage.unstrip_protocol(path))
        return url.partition("?")[0] if _is_web(self.storage) else url

    def files(self) -> Iterator[tuple[str, int]]:
        """Each file's path and size, in a fixed order."""
        return self._files(self.paths, ())

    def _files(self, paths: list[str], above: tuple[str, ...]) -> Iterator[tuple[str, int]]:
        for path in paths:
            try:
                info = self.storage.info(path)
                if not _is_folder_by(info):
                    is_output = self.left_out and identity(self.storage, path) == self.left_out
                    if (info["type"] == "file" or self.named) and not is_output:
                        yield path, info["size"] or 0
                    continue
                place = identity(self.storage, path)
                if place == self.output or place in above:
                    continue
                inside = self.entries(info.get("url", path))
            except OSError:
                yield path, UNREADABLE
                continue
            yield from self._files(inside, (*above, place))

    def entries(self, folder: str) -> list[str]:
        if is_local(self.storage):  # where details would cost a call for each file
            paths = set(self.storage.ls(folder, detail=False))
        else:
            paths = {entry["name"].rstrip("/") for entry in self.storage.ls(folder, detail=True)}
        if _is_web(self.storage):  # an index page also links to other orders of itself
            paths = {path for path in paths if "?" not in path and "#" not in path}
        paths.discard(folder.rstrip("/"))
        return sorted(path for path in paths if not is_hidden(posixpath.basename(path)))

    def read(self, path: str) -> bytes | None:
        return bytes(self.storage.cat_file(path)) if self.storage.isfile(path) else None


def _is_web(storage: Any) -> bool:
    return "http" in storage.protocol


def _is_folder(storage: Any, path: str) -> bool:
    if _is_web(storage):  # where fsspec takes any page with links for a folder
        return bool(storage.exists(path)) and _is_folder_by(storage.info(path))
    return bool(storage.isdir(path))


def _is_folder_by(info: dict[str, Any]) -> bool:
    """A web server's folder is a page whose address, after redirects, ends in a slash."""
    return bool(info["type"] == "directory" or info.get("url", "").endswith("/"))

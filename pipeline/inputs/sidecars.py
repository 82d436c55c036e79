"""Finds the files that belong with an input: its type system, and a format's second file."""

import posixpath
from collections.abc import Callable, Container, Mapping
from functools import lru_cache

from .. import formats
from ..formats.base import ReadOptions
from ..typesystem.descriptors import resolve_imports
from ..typesystem.types import TypeSystem

_TYPE_SYSTEM_NAMES = ("TypeSystem.xml", "typesystem.xml", "Typesystem.xml", "typeSystem.xml")
ReadFile = Callable[[str], bytes | None]
"""Returns the bytes of the file at a path, or None if there is no such file."""


def sidecar_type_system_path(path: str) -> str:
    """Returns `NAME.TypeSystem.xml` for `NAME.xmi`: where that one file's own types are kept."""
    stem = posixpath.splitext(path.removesuffix(".gz"))[0]
    return f"{stem}.{_TYPE_SYSTEM_NAMES[0]}"


def is_type_system(path: str) -> bool:
    """Returns whether a file is named `TypeSystem.xml` or `NAME.TypeSystem.xml`, in any case."""
    return f".{posixpath.basename(path)}".lower().endswith(".typesystem.xml")


class TypeSystemFinder:
    """Finds and caches the type systems in one file system or archive."""

    def __init__(self, read: ReadFile) -> None:
        self._read = read
        self._in_folder = lru_cache(64)(self._load_from_folder)

    def find(self, path: str, top: str) -> TypeSystem | None:
        """Returns a file's own type system, or else that of the nearest folder up to `top`."""
        sidecar = sidecar_type_system_path(path)
        if self._read(sidecar):
            return resolve_imports(sidecar, self._read)
        folder = posixpath.dirname(path)
        while (type_system := self._in_folder(folder)) is None and folder not in (top, "", "/"):
            folder = posixpath.dirname(folder)
        return type_system

    def _load_from_folder(self, folder: str) -> TypeSystem | None:
        for name in _TYPE_SYSTEM_NAMES:
            path = posixpath.join(folder, name)
            if self._read(path):
                return resolve_imports(path, self._read)
        return None


class CompanionFinder:
    """Pairs up the files of a format that has two, as brat has, so that they are read as one."""

    def __init__(self, options: ReadOptions) -> None:
        forced = options.format and formats.format_named(options.format, writing=False)
        self._companion_suffixes = {
            format.suffixes[0]: format.companion
            for format in formats.installed_formats().values()
            if format.companion and forced in (None, format)
        }
        self._main_suffixes = {second: main for main, second in self._companion_suffixes.items()}
        self._paired: set[str] = set()
        """The paths of both files of each pair that has been returned."""

    def read_companion(self, path: str, read: ReadFile) -> bytes | None:
        """Returns the bytes of the second file that belongs with a main file, if there is one."""
        contents = map(read, self._companion_paths(path))
        return next((content for content in contents if content is not None), None)

    def is_companion(self, path: str, other_paths: Container[str]) -> bool:
        """Returns whether a file is the second file of a main file among `other_paths`."""
        return any(main_path in other_paths for main_path in self._main_paths(path))

    def pair(self, path: str, read: ReadFile, is_named: bool) -> tuple[str | None, bytes | None]:
        """Returns the path of a document's main file, and the bytes of its second file, if any.

        The path is None if this pair was returned before. In a folder the main file comes first.
        """
        if path in self._paired:
            return None, None
        if is_named:
            path = next((main for main in self._main_paths(path) if read(main) is not None), path)
        companion = self.read_companion(path, read)
        if companion is not None:
            self._paired.update([path, *self._companion_paths(path)])
        return path, companion

    def _companion_paths(self, path: str) -> list[str]:
        """Returns the paths that a main file's second file may have; none for another file."""
        return _with_other_suffix(path, self._companion_suffixes)

    def _main_paths(self, path: str) -> list[str]:
        """Returns the paths that a second file's main file may have; none for another file."""
        return _with_other_suffix(path, self._main_suffixes)


def _with_other_suffix(path: str, replacements: Mapping[str, str]) -> list[str]:
    """Returns the path with its suffix replaced, in lower and in upper case, if it is listed."""
    for old, new in replacements.items():
        if path.lower().endswith(old):
            return [path[: -len(old)] + suffix for suffix in (new, new.upper())]
    return []

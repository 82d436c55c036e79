"""Finding the type system that belongs to an input."""

import posixpath
from collections.abc import Callable
from functools import lru_cache

from ..typesystem.imports import resolve_imports
from ..typesystem.types import TypeSystem

_NAMES = ("TypeSystem.xml", "typesystem.xml", "Typesystem.xml", "typeSystem.xml")
Reader = Callable[[str], bytes | None]
"""Gives a file's bytes, or None if there is no such file."""


def own_type_system_of(path: str) -> str:
    """Where a file's types are if its folder's type system does not declare them."""
    return f"{posixpath.splitext(path.removesuffix('.gz'))[0]}.{_NAMES[0]}"


def is_type_system(path: str) -> bool:
    return f".{posixpath.basename(path)}".lower().endswith(".typesystem.xml")


class TypeSystems:
    """Those of one file system or archive, each read once."""

    def __init__(self, read: Reader) -> None:
        self._read = read
        self._in_folder = lru_cache(64)(self._load)

    def near(self, path: str, top: str) -> TypeSystem | None:
        """The file's own, else the one beside it, else that of the nearest folder up to `top`."""
        if self._read(own := own_type_system_of(path)):
            return resolve_imports(own, self._read)
        folder = posixpath.dirname(path)
        while (found := self._in_folder(folder)) is None and folder not in (top, "", "/"):
            folder = posixpath.dirname(folder)
        return found

    def _load(self, folder: str) -> TypeSystem | None:
        names = (posixpath.join(folder, name) for name in _NAMES)
        return next((resolve_imports(name, self._read) for name in names if self._read(name)), None)

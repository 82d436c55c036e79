"""Following the `<import>` elements of UIMA descriptors."""

import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..config.resources import Resources
from ..errors import CaslineError, located
from ..files.xml import parse_tree
from .types import TypeSystem
from .xml_form import declared_in, description_in


def import_candidates(element: Any) -> list[str]:
    """The relative paths that an `<import>` may mean, the likeliest first."""
    location = element.get("location")
    if location is None:
        # Java would search its class path. Projects keep that tree beside or above the file.
        path = element.get("name", "").replace(".", "/") + ".xml"
        return [*("../" * up + path for up in range(path.count("/") + 3)), path.rpartition("/")[2]]
    if "://" in location and not location.startswith("file:"):
        raise CaslineError(
            f"line {element.sourceline}: '{location}' is not fetched. Import a local copy."
        )
    return [unquote(location.removeprefix("file:"))]


def unresolved(element: Any) -> CaslineError:
    return CaslineError(
        f"line {element.sourceline}: the import '{element.get('location') or element.get('name')}' "
        f"was not found. Put it at {import_candidates(element)[0]}, relative to this file."
    )


def resolve_imports(
    name: str, read: Callable[[str], bytes | None], description: Any = None
) -> TypeSystem:
    """The type system at `name` with all that it imports. `read` gives None for a missing file."""
    system, seen = TypeSystem(), {name}
    pending = [(name, description)]
    while pending:
        name, description = pending.pop(0)
        with located(name):
            if description is None:
                description = description_in(parse_tree(read(name) or b""))
            if conflicts := system.merge(declared_in(description)):
                raise CaslineError(f"conflicts with a file that imports it: {conflicts[0]}.")
            for element in description.iterfind("{*}imports/{*}import"):
                paths = [beside(name, path) for path in import_candidates(element)]
                found = next((path for path in paths if read(path) is not None), None)
                if found is None and not element.get("name", "").startswith("desc.type."):
                    raise unresolved(element)  # DKPro's `desc.type` files are known without one
                if found is not None and found not in seen:
                    seen.add(found)
                    pending.append((found, None))
    return system


def beside(name: str, relative: str) -> str:
    scheme, separator, path = name.rpartition("://")
    joined = posixpath.join(posixpath.dirname(path.replace("\\", "/")), relative)
    return scheme + separator + posixpath.normpath(joined)


def load_type_system(path: Path, resources: Resources, description: Any = None) -> TypeSystem:
    def read(name: str) -> bytes | None:
        return resources.read(Path(name)) if Path(name).is_file() else None

    return resolve_imports(str(path), read, description)


def imported_file(element: Any, importer: Path) -> Path:
    with located(importer):
        for candidate in import_candidates(element):
            if (path := Path(beside(str(importer), candidate))).is_file():
                return path
        raise unresolved(element)

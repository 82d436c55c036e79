"""How the lower layers reach code above them without importing it.

Annotators, taggers, formats and model readers are plug-ins, found through entry points. Methods
such as `Document.read` call the `Services` that the package registers when it is imported.
"""

import importlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from .data.document import Document


@cache
def _casline_entry_points() -> EntryPoints:
    """Returns the entry points of all `casline.*` groups. Listing them opens every package."""
    all_points = entry_points()
    groups = [group for group in all_points.groups if group.startswith("casline.")]
    return EntryPoints(point for group in groups for point in all_points.select(group=group))


def installed(kind: str) -> dict[str, EntryPoint]:
    """Returns the entry points of the group `casline.KIND` by name, without loading them."""
    return {point.name: point for point in _casline_entry_points().select(group=f"casline.{kind}")}


def lazy_exports(
    package: str, **modules: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Returns `__getattr__`, `__dir__` and `__all__` for a package that imports names on first use.

    `modules` has the relative module of each public name. So `casline --help` loads no NumPy, and
    the command can set up its environment before NumPy reads it.
    """

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return getattr(importlib.import_module(modules[name], package), name)

    return get, lambda: sorted(modules), sorted(modules)


class Services(Protocol):
    """The operations that `Document` and `Pipeline` offer, and that higher layers implement."""

    def read_document(self, path: str, **options: Any) -> "Document": ...

    def write_document(
        self, document: "Document", path: str, format: str | None, types: str | None, force: bool
    ) -> None: ...

    def to_cas(self, document: "Document") -> Any: ...

    def from_cas(self, cas: Any, **options: Any) -> "Document": ...

    def notebook_frame(self, document: "Document") -> str: ...

    def run_corpus(self, pipeline: Any, inputs: Any, output: Any, **options: Any) -> Any: ...

    def map_in_processes(
        self, function: Callable[[Any], Any], batches: Iterable[Any], count: int
    ) -> Iterator[Any]: ...


_services: Services


def register_services(implementation: Services) -> None:
    global _services
    _services = implementation


def services() -> Services:
    """Returns the implementation that `casline.pipeline` registered when it was imported."""
    return _services

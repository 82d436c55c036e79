"""An annotation pipeline in the manner of Apache UIMA.

The repository's root is the package, so that editors can follow imports between its folders.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .annotators.extract.search import search
    from .pipeline import (
        Annotation,
        Annotator,
        CaslineError,
        CassisAnnotator,
        Context,
        Document,
        Layer,
        Model,
        Pipeline,
        Structure,
    )

    __version__: str

__all__ = [
    "Annotation",
    "Annotator",
    "CaslineError",
    "CassisAnnotator",
    "Context",
    "Document",
    "Layer",
    "Model",
    "Pipeline",
    "Structure",
    "__version__",
    "search",
]


def __getattr__(name: str) -> Any:
    """Lazily, since the command sets up its environment before NumPy is imported."""
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    if name == "search":
        return importlib.import_module(".annotators.extract.search", __name__).search
    if name in __all__:
        return getattr(importlib.import_module(".pipeline", __name__), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")

"""An annotation pipeline in the manner of Apache UIMA.

The repository's root is the package, so that editors can follow imports between its folders.
"""

from typing import TYPE_CHECKING

from . import pipeline
from .pipeline.plugins import lazy_exports

if TYPE_CHECKING:
    from .annotators.extract.search import search as search
    from .pipeline import *  # noqa: F403

    __version__: str
else:
    _import_name, __dir__, __all__ = lazy_exports(
        __name__,
        search=".annotators.extract.search",
        **dict.fromkeys(pipeline.__all__, ".pipeline"),
    )

    def __getattr__(name: str) -> object:
        if name == "__version__":
            from importlib.metadata import version

            return version(__name__)
        return _import_name(name)

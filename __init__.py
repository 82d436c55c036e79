"""An annotation pipeline in the manner of Apache UIMA.

The repository's root is the package, so that editors can follow imports between its folders.
"""

from typing import TYPE_CHECKING

from . import pipeline
from .pipeline.plugins import lazy_exports

if TYPE_CHECKING:
    from .annotators.corpus.api import Corpus as Corpus
    from .annotators.corpus.search import search as search
    from .pipeline import *  # noqa: F403

    __version__: str
else:
    _import_name, __dir__, __all__ = lazy_exports(
        __name__,
        Corpus=".annotators.corpus.api",
        search=".annotators.corpus.search",
        **dict.fromkeys(pipeline.__all__, ".pipeline"),
    )

    def __getattr__(name: str) -> object:
        if name == "__version__":
            from importlib.metadata import version

            return version(__name__)
        return _import_name(name)

"""The framework: documents, the annotator contract, descriptors, formats and corpus runs."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from .plugins import lazy_exports, register_services

# The public names, which the package `casline` exports too.
if TYPE_CHECKING:
    from .annotator import Annotator as Annotator
    from .annotator import Context as Context
    from .data.annotation import Annotation as Annotation
    from .data.annotation import Structure as Structure
    from .data.document import Document as Document
    from .data.layer import Layer as Layer
    from .data.tokens import Span as Span
    from .data.tokens import Token as Token
    from .engine import Pipeline as Pipeline
    from .errors import CaslineError as CaslineError
    from .formats.cassis_bridge import CassisAnnotator as CassisAnnotator
    from .model import Model as Model
else:
    __getattr__, __dir__, __all__ = lazy_exports(
        __name__,
        Annotation=".data.annotation",
        Annotator=".annotator",
        CaslineError=".errors",
        CassisAnnotator=".formats.cassis_bridge",
        Context=".annotator",
        Document=".data.document",
        Layer=".data.layer",
        Model=".model",
        Pipeline=".engine",
        Span=".data.tokens",
        Structure=".data.annotation",
        Token=".data.tokens",
    )


class _Services:
    """Implements `plugins.Services`. Local imports keep their cost out of start-up."""

    def read_document(self, path: str, **options: Any) -> "Document":
        from .inputs.reading import read_document

        return read_document(path, **options)

    def write_document(
        self, document: "Document", path: str, format: str | None, types: str | None, force: bool
    ) -> None:
        from .runs.saving import write_document

        write_document(document, path, format, types, force)

    def to_cas(self, document: "Document") -> Any:
        from .formats.cassis_bridge import to_cas

        return to_cas(document)

    def from_cas(self, cas: Any, **options: Any) -> "Document":
        from .formats.cassis_bridge import from_cas

        return from_cas(cas, **options)

    def notebook_frame(self, document: "Document") -> str:
        from .formats.page import notebook_frame

        return notebook_frame(document)

    def run_corpus(self, pipeline: "Pipeline", inputs: Any, output: Any, **options: Any) -> Any:
        from .runs.run import run_corpus

        return run_corpus(pipeline, inputs, output, **options)

    def map_in_processes(
        self, function: Callable[[Any], Any], batches: Iterable[Any], count: int
    ) -> Iterator[Any]:
        from .runs.processes import map_in_processes

        return map_in_processes(function, batches, count)


register_services(_Services())

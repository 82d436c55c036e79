"""Annotating a stream of texts that are in memory, in batches, here or in worker processes."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from .aggregate import Aggregate
from .batch import batches
from .data.document import UNNAMED, Document
from .errors import CaslineError
from .loading.choosing import NO_PARSER_ADVICE
from .loading.language_detection import NO_MODEL_ADVICE
from .plugins import services
from .routing import Router

T = TypeVar("T")
Engine = Aggregate | Router
OnError = Callable[[Document, CaslineError], Document | None]
Result = tuple[Document, CaslineError | None]
"""A document, and its error if it failed."""

_BATCH_DOCUMENTS = 256
_PYTHON_ADVICE = {
    NO_MODEL_ADVICE: "Pipeline.load() and Pipeline.load('full') choose among the bundled models "
    "by language; model= names another model, and language= sets the language of all texts.",
    NO_PARSER_ADVICE: "No parser is bundled for it. If that is not its language, set the language "
    "of all texts with Pipeline.load('full', language=...), or pass Document(text, language=...).",
}
"""What to say in place of advice about command-line options."""
_GO_ON_ADVICE = "To go on past a failure, give pipe an on_error function, or use to_dataframe."


class MissingTextError(CaslineError):
    """The error of an item that is None, NaN or pandas' NA."""


def as_document(item: object) -> Document:
    """Returns a new document for a text, and a document as it is."""
    if isinstance(item, str):
        return Document(item)
    if isinstance(item, Document):
        return item
    is_nan = isinstance(item, float) and math.isnan(item)
    if item is None or is_nan or type(item).__name__ in ("NAType", "NaTType"):
        raise MissingTextError(f"the text is missing ({item!r}).")
    refuse_data_frame(item)
    advice = "For a file, use Document.read."
    if isinstance(item, list | tuple):
        advice = "For several texts, use pipe; for pairs with a context, its as_tuples=True."
    raise CaslineError(f"{item!r:.60} is no text or Document. {advice}")


def is_data_frame(texts: object) -> bool:
    """Returns whether this is a table of pandas, Polars or their like, without importing them."""
    return hasattr(type(texts), "columns")


def refuse_data_frame(texts: object) -> None:
    """Raises an error for a data frame, since iterating over one gives its column names."""
    if is_data_frame(texts):
        raise CaslineError(
            "this is a whole data frame. Name its column of texts: pipeline.pipe(frame['text']) "
            "gives documents, and pipeline.to_dataframe(frame['text']) gives a data frame, which "
            "its to_parquet or to_csv method writes."
        )


def as_items(texts: Any) -> Iterable[Any]:
    """Returns texts as an iterable, in which a single text or document is the only item."""
    refuse_data_frame(texts)
    if isinstance(texts, Mapping):  # iterating over it would annotate its keys
        raise CaslineError(
            "this is a dict. Pass its values(), or a pandas Series with its keys as the index."
        )
    return [texts] if isinstance(texts, str | Document) else texts


def annotate_batch(engine: Engine, items: list[object]) -> list[Result]:
    """Annotates texts and documents. An item that is neither gets an empty document."""
    documents, errors = [], {}
    for item in items:
        try:
            documents.append(as_document(item))
        except CaslineError as error:
            documents.append(Document(""))
            errors[documents[-1]] = error
    errors |= engine.attempt([document for document in documents if document not in errors])
    return [(document, errors.get(document)) for document in documents]


def map_batches(
    function: Callable[[list[object]], T], items: Iterable[object], workers: int
) -> Iterator[T]:
    """Yields the function's result for each batch of the texts or documents, in order."""
    if not isinstance(workers, int) or workers < 1:
        raise CaslineError(f"workers={workers!r}: give the number of processes, 1 or more.")
    groups = batches(((item, _length(item)) for item in items), count=_BATCH_DOCUMENTS)
    if workers == 1:
        return map(function, groups)
    return services().map_in_processes(function, groups, workers)


def _length(item: object) -> int:
    """Returns the number of characters of a text or document, and 0 for anything else."""
    text = item.text if isinstance(item, Document) else item
    return len(text) if isinstance(text, str) else 0


def describe_failure(error: CaslineError) -> str:
    """Returns an error's message with advice for Python instead of for the command line."""
    message = str(error)
    for advice, python_advice in _PYTHON_ADVICE.items():
        message = message.replace(advice, python_advice)
    return message


def annotate_stream(
    engine: Engine, pairs: Iterable[Any], on_error: OnError | None, workers: int
) -> Iterator[tuple[Document, Any]]:
    """Annotates (text, context) pairs as `Pipeline.pipe` describes, and yields them in order."""
    contexts: deque[Any] = deque()  # they stay in this process, so they need not be picklable

    def texts() -> Iterator[object]:
        for pair in pairs:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise CaslineError(
                    f"as_tuples: {pair!r:.60} is no pair of a text and its context. "
                    "Give pipe something like zip(texts, ids)."
                )
            contexts.append(pair[1])
            yield pair[0]

    results = map_batches(partial(annotate_batch, engine), texts(), workers)
    has_warned = False
    for number, (document, error) in enumerate(_handed_out(results), 1):
        context = contexts.popleft()
        if error is None:
            yield document, context
        elif on_error:
            stand_in = on_error(document, _numbered(error, number, document))
            if isinstance(stand_in, Document):
                yield stand_in, context
        elif isinstance(error, MissingTextError):
            if not has_warned:
                logging.getLogger("casline").warning(
                    f"text {number} is missing, so it gives an empty document, as any others will"
                )
            has_warned, document.pipeline_layers = True, frozenset(engine.provides)
            yield document, context
        else:
            raise CaslineError(f"{_numbered(error, number, document)} {_GO_ON_ADVICE}") from error


def _handed_out(result_batches: Iterable[list[Result]]) -> Iterator[Result]:
    """Yields the results in order, and takes each out of its batch.

    A document that the caller drops is then collected young. If its batch kept it, it would reach
    the garbage collector's oldest generation, and bring on the next slow, full collection.
    """
    for results in result_batches:
        results.reverse()
        while results:
            yield results.pop()


def _numbered(error: CaslineError, number: int, document: Document) -> CaslineError:
    """Returns the error with the document's number in the stream, and its name or first words."""
    name = repr(document.text[:30]) if document.name == UNNAMED else document.name
    return CaslineError(f"document {number} ({name}): {describe_failure(error)}")

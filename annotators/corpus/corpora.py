"""What a query runs on: an index, files or documents, each as a series of segments."""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...pipeline import CaslineError, Document
from ...pipeline.data.document import UNNAMED, PathLike
from ...pipeline.wording import listed
from .index import CorpusIndex, is_index
from .needs import Needs, needs_annotation
from .segment import Segment, SegmentedCorpus, join_segments, new_vocabulary

if TYPE_CHECKING:
    from ...pipeline import Pipeline
    from ...pipeline.runs.record import RunRecord

Inputs = PathLike | Document | Iterable[PathLike] | Iterable[Document]


class StreamedCorpus:
    """Files or documents, which become segments as they are searched. It is read only once."""

    def __init__(self, title: str, batches: Iterator[Segment], record: "RunRecord | None" = None):
        self.title, self._batches, self.record = title, batches, record
        self.documents = self.tokens = 0
        self.names = Counter[str]()
        self.failures = record.failures if record else []
        self.table_fields: list[str] = []

    def segments(self) -> Iterator[Segment]:
        vocabulary = new_vocabulary()
        for batch in self._batches:
            batch.use_vocabulary(vocabulary)
            segment = join_segments([batch])  # which makes each lexicon's strings distinct
            self.documents += len(segment.documents)
            self.tokens += segment.size
            self.names += segment.name_counts()
            yield segment


@dataclass
class _Extractor:
    """The CAS consumer that makes a segment of each batch of documents, in the workers."""

    needs: Needs
    pipeline: "Pipeline"

    def needs_annotation(self, document: Document) -> bool:
        return needs_annotation(document, self.pipeline, self.needs)

    def consume(self, documents: Sequence[Document]) -> list[Segment | None]:
        """Returns the batch's segment for its first document, and None for the others."""
        from .extraction import extract_segment

        if not documents:
            return []
        return [extract_segment(documents, self.needs.types)[0], *[None] * (len(documents) - 1)]


def as_pipeline(pipeline: "Pipeline | PathLike | None" = None) -> "Pipeline":
    """Returns a pipeline as it is, and loads a named one or the default."""
    from ...pipeline import Pipeline

    if isinstance(pipeline, Pipeline):
        return pipeline
    if pipeline is not None and not isinstance(pipeline, str | os.PathLike):
        raise CaslineError(f"{pipeline!r:.60} is no pipeline. Give a name, or Pipeline.load(...).")
    return Pipeline.load(pipeline)


def open_corpus(
    inputs: Inputs,
    needs: Needs,
    load_pipeline: "Callable[[], Pipeline]" = as_pipeline,
    **options: Any,
) -> SegmentedCorpus:
    """Returns an index, files or documents as a corpus.

    Files and documents that lack any of the needs are annotated, and only then is the pipeline
    loaded for documents. The options are those of `Pipeline.run`.
    """
    items: Iterator[Any] = iter(
        [inputs] if isinstance(inputs, str | os.PathLike | Document) else inputs
    )
    head = list(itertools.islice(items, 1))
    items = itertools.chain(head, items)
    if not head or isinstance(head[0], Document):
        return StreamedCorpus("documents", _document_segments(items, needs, load_pipeline))
    paths = list(items)
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise CaslineError(f"{path!r:.60} is no path. Give either paths or Documents.")
        if is_index(path):
            if len(paths) > 1:
                raise CaslineError(
                    f"{path} is an index, and is searched alone. Index all the inputs together."
                )
            return CorpusIndex(path)
    from ...pipeline.runs.run import map_corpus

    pipeline = load_pipeline()
    values, record = map_corpus(pipeline, paths, _Extractor(needs, pipeline), **options)
    names = [os.fspath(path).partition("?")[0].rstrip("/").rpartition("/")[2] for path in paths]
    title = listed(names[:3], len(names))
    return StreamedCorpus("standard input" if title == "-" else title, filter(None, values), record)


def _document_segments(
    documents: Iterable[Document], needs: Needs, load_pipeline: "Callable[[], Pipeline]"
) -> Iterator[Segment]:
    """Yields the documents as segments. Those that lack a need are first annotated in place.

    One without a name goes by its position, so that its hits lead back to it.
    """
    from ...pipeline.batch import batches
    from .extraction import extract_segment

    def with_length(document: Document) -> tuple[Document, int]:
        if not isinstance(document, Document):
            raise CaslineError(f"{document!r:.60} is no Document. Give either paths or Documents.")
        return document, len(document.text)

    pipeline, positions = None, itertools.count()
    for batch in batches(map(with_length, documents)):
        if unready := [document for document in batch if not needs.are_met_by(document)]:
            pipeline = pipeline or load_pipeline()
            pipeline.process(unready)
        titles = [
            str(position) if document.name == UNNAMED else document.name
            for document, position in zip(batch, positions)
        ]
        yield extract_segment(batch, needs.types, titles)[0]

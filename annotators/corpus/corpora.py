"""What a query runs on: an index, files or documents, each as a series of segments."""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from ...pipeline import CaslineError, Document
from ...pipeline.data.document import UNNAMED, PathLike
from ...pipeline.data.lookup import names_like
from ...pipeline.data.roles import LAYERS, ROLES, ZONES
from ...pipeline.errors import suggest
from ...pipeline.wording import listed
from ..extract.cql.sources import COVERED_TEXT, MARKUP, spans_named
from ..extract.scopes import WHOLE_TEXT, is_whole_text
from .index import CorpusIndex, is_index
from .segment import Segment, join_segments, markup_name, new_vocabulary

if TYPE_CHECKING:
    from ...pipeline import Pipeline
    from ...pipeline.runs.record import RunRecord

Inputs = PathLike | Document | Iterable[PathLike] | Iterable[Document]
_OPTIONAL_LAYERS = ("token", "sentence", "multiword", *ZONES)
"""A document without any of these simply has no match."""
_ROLES_OF_FULL = ("head", "deprel", "morph", "name", "chunk")


class Needs:
    """The layers and features that a query reads, which a corpus must have."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        """`pairs` are of a layer and its feature, which is empty for the layer itself."""
        pairs = [pair for pair in dict.fromkeys(pairs) if pair[1] not in COVERED_TEXT]
        roles = (feature if layer == "token" else layer for layer, feature in pairs)
        self.roles = [
            role
            for role in dict.fromkeys(roles)
            if role and role not in _OPTIONAL_LAYERS and not is_whole_text(role)
        ]
        """The token features and the layers."""
        self.types = [role for role in self.roles if "." in role]
        """Those layers that are named by their UIMA type."""
        self._possible_markup = {layer for layer, _ in pairs if layer not in LAYERS}
        """Those layers that may as well be elements or regions, such as `speaker`."""
        self.span_features = [
            (WHOLE_TEXT if is_whole_text(layer) else layer, feature)
            for layer, feature in pairs
            if feature and layer != "token"
        ]

    def are_met_by(self, document: Document) -> bool:
        """Returns whether a document has all the roles, and so needs no annotating."""
        from ...pipeline.stage import has_role

        return all(
            has_role(document, role)
            or (role in self._possible_markup and len(spans_named(document, role)))
            for role in ("token", *self.roles)
        )

    def _names_in(self, corpus: "SegmentedCorpus") -> Counter[str]:
        """Returns a corpus's `names`, where markup counts as the needed layer of its name."""
        marked = {layer: corpus.names[markup_name(layer)] for layer in self._possible_markup}
        return corpus.names + Counter(marked)

    def check(self, corpus: "SegmentedCorpus") -> None:
        """Raises an error if the corpus has no document with one of the layers or features."""
        names = self._names_in(corpus)
        for role in self.roles:
            if role not in names:
                raise CaslineError(f"there is no '{role}'. {_remedy(role, corpus)}")
        for layer, feature in self.span_features:
            features = _features_of([layer], names)
            if not features and layer in names and layer not in ROLES:
                features = _features_of(MARKUP, names)
            is_known = names_like(feature, features) if layer == WHOLE_TEXT else feature in features
            if features and not is_known:
                hint = suggest(feature, features)
                if layer == WHOLE_TEXT and markup_name(feature) in names:
                    hint = _remedy(feature, corpus)
                raise CaslineError(f"no {layer} has '{feature}'. {hint}")

    def lacking(self, corpus: "SegmentedCorpus") -> Counter[str]:
        """Returns how many of the corpus's documents are without each layer or feature."""
        names = self._names_in(corpus)
        features = (f"{layer}.{feature}" for layer, feature in self.span_features)
        needs = [*self.roles, *filter(names.__contains__, features)]
        return +Counter({need: corpus.documents - names[need] for need in needs})


INDEX_NEEDS = Needs([("token", "upos"), ("token", "lemma")])
"""What an index gives each document whose language has a model."""


def _remedy(missing: str, corpus: "SegmentedCorpus") -> str:
    """Returns what to do about a layer or a token feature that a corpus does not have."""
    names = corpus.names
    if missing in ROLES:
        action = "Index again with" if isinstance(corpus, CorpusIndex) else "Name"
        example = "as in -p full" if missing in _ROLES_OF_FULL else "after -p"
        return f"{action} a pipeline that gives it, {example}."
    if markup_name(missing) in names:
        return f"For the markup, write <{missing}/>, or {missing}.ATTRIBUTE."
    field = missing.removeprefix(f"{WHOLE_TEXT}_")  # as CQP spells metadata
    if f"{WHOLE_TEXT}.{field}" in names:
        return f"For the metadata, write {WHOLE_TEXT}.{field}."
    known = (name for name in names if name.rpartition(".")[0] not in (*names, WHOLE_TEXT))
    return suggest(missing, known)


def _features_of(layers: Sequence[str], names: Iterable[str]) -> list[str]:
    """Returns the features of these layers among names such as `text.year`."""
    return [name.rpartition(".")[2] for name in names if name.rpartition(".")[0] in layers]


class SegmentedCorpus(Protocol):
    """A corpus as segments that share a vocabulary. For files, the counts grow as they are read."""

    title: str
    documents: int
    tokens: int
    names: Counter[str]
    """How many documents have each layer and feature."""
    failures: list[dict[str, str]]
    """The inputs that could not be read or annotated, as in a `RunRecord`."""

    @property
    def table_fields(self) -> list[str]:
        """The fields of the user's metadata table."""

    def segments(self) -> Iterator[Segment]:
        """Yields the segments in the order of the inputs."""


def checked_segments(corpus: SegmentedCorpus, needs: Needs) -> Iterator[Segment]:
    """Yields the segments, and checks the needs as soon as all the corpus's names are known."""
    if isinstance(corpus, CorpusIndex):
        needs.check(corpus)
        yield from corpus.segments()
        return
    yield from corpus.segments()
    if corpus.documents:
        needs.check(corpus)
    elif corpus.failures:
        raise CaslineError("{input}: {error}".format_map(corpus.failures[0]))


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


def needs_annotation(document: Document, pipeline: "Pipeline", needs: Needs) -> bool:
    """Returns whether a file's document is annotated before it is searched or indexed.

    Both follow this one rule, since annotating can add sentences and a language, which change hits.
    """
    if needs.are_met_by(document) and INDEX_NEEDS.are_met_by(document):
        return False
    if len(document.tokens):
        try:
            pipeline.for_document(document)
        except CaslineError:  # its language has no model, but its own annotations can be searched
            return False
    return True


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

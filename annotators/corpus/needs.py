"""The layers and features that a query needs, and what to tell the user if a corpus lacks them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ...pipeline import CaslineError, Document
from ...pipeline.data.lookup import names_like
from ...pipeline.data.roles import LAYERS, ROLES, ZONES
from ...pipeline.errors import suggest
from ..extract.cql.sources import COVERED_TEXT, MARKUP, spans_named
from ..extract.scopes import WHOLE_TEXT, is_whole_text
from .index import CorpusIndex
from .segment import Segment, SegmentedCorpus, markup_name

if TYPE_CHECKING:
    from ...pipeline import Pipeline

_OPTIONAL_LAYERS = ("token", "sentence", "multiword", *ZONES)
"""A document without any of these simply has no match."""
_ROLES_OF_FULL = ("head", "deprel", "morph", "name", "chunk")
"""What `-p full` adds to the default pipeline."""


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

    def _names_in(self, corpus: SegmentedCorpus) -> Counter[str]:
        """Returns a corpus's `names`, where markup counts as the needed layer of its name."""
        marked = {layer: corpus.names[markup_name(layer)] for layer in self._possible_markup}
        return corpus.names + Counter(marked)

    def check(self, corpus: SegmentedCorpus) -> None:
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

    def lacking(self, corpus: SegmentedCorpus) -> Counter[str]:
        """Returns how many of the corpus's documents are without each layer or feature."""
        names = self._names_in(corpus)
        features = (f"{layer}.{feature}" for layer, feature in self.span_features)
        needs = [*self.roles, *filter(names.__contains__, features)]
        return +Counter({need: corpus.documents - names[need] for need in needs})


INDEX_NEEDS = Needs([("token", "upos"), ("token", "lemma")])
"""What an index gives each document whose language has a model."""


def _remedy(missing: str, corpus: SegmentedCorpus) -> str:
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

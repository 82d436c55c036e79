"""The annotators that find spans, such as names and chunks, by tagging tokens with BIO labels."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ...pipeline import Annotator, Context, Document
from ...pipeline.annotator import Labelling
from ...pipeline.arrays import kernels
from ...pipeline.arrays.kernels import Array
from ...pipeline.formats.tokens import bio_spans
from ..learning.words import Sequences
from ..segment.gaps import overlapping
from .registry import load_tagger
from .tagger import Tagger

_PERSON = "PER"


class Found(NamedTuple):
    spans: Array
    values: list[str | None]
    confidences: list[float]


def find_spans(tagger: Tagger, document: Document, with_confidence: bool = False) -> Found:
    """Any sequence of labels reads as well-formed spans: a stray `I-` starts one."""
    tokens, sequences = document.tokens, Sequences.of(document, tagger.uses_context)
    names = [label for (label,) in tagger.labels]
    spans, values, confidences = [], [], []
    for rows, part in sequences.slices(kernels.WINDOW):
        chosen, begin, end = tagger.tag(part), tokens.begin[rows], tokens.end[rows]
        found = bio_spans([names[label] for label in chosen.tolist()], part.starts)
        spans += [(begin[first], end[last]) for first, last, _ in found]
        values += [None if value == "_" else value for *_, value in found]
        if with_confidence:
            each = tagger.candidates(part).share(np.arange(len(names)), chosen)
            confidences += [float(each[first : last + 1].min()) for first, last, _ in found]
    return Found(np.array(spans, np.int64).reshape(-1, 2), values, confidences)


def _of_one_kind(names: list[str], kinds: list[str | None]) -> list[str | None]:
    """Each name gets its commonest kind. Half of a person's name, by itself, is that person."""
    votes: dict[str, Counter[str | None]] = defaultdict(Counter)
    for name, kind in zip(names, kinds):
        votes[" ".join(name.split())][kind] += 1
    chosen = {name: counts.most_common(1)[0][0] for name, counts in votes.items()}
    for name in [name for name, kind in chosen.items() if kind == _PERSON]:
        words = name.split()
        chosen[words[0]] = chosen[words[-1]] = _PERSON
    return [chosen[" ".join(name.split())] for name in names]


class NameTagger(Annotator):
    """Finds names, or the spans of any layer that a model learned. Spans that exist are kept."""

    model: str | None = Field(default=None, description="A model file. By default the pipeline's.")
    layer: str = Field(default="name", description="The layer that the model learned.")
    one_kind: bool = Field(
        default=False, description="Whether a name keeps one kind throughout a document."
    )
    requires = ("token", "sentence")
    provides = ("name",)

    @property
    def tagger(self) -> Tagger:
        return self._tagger

    def load(self, context: Context) -> None:
        model = context.model(self.layer, self.model)
        self._tagger = model.build(self.layer, load_tagger)
        self._feature = model.parts[self.layer].get("feature", "value")

    def needs(self) -> tuple[str, ...]:
        return (*self.requires, "pos") if self._tagger.uses_context else self.requires

    def gives(self) -> tuple[str, ...]:
        return (self.layer,)

    def labelling(self) -> Labelling:
        return Labelling(self.layer, self._feature, self._tagger.known_words)

    def process(self, document: Document) -> None:
        if len(document.tokens):
            spans, values, _ = find_spans(self._tagger, document)
            if self.one_kind:
                values = _of_one_kind([document.text[a:b] for a, b in spans.tolist()], values)
            free = ~overlapping(document.select(self.layer), spans)
            kept = [value for value, is_free in zip(values, free) if is_free]
            document.add(self.layer, spans[free], **{self._feature: kept})


class Chunker(NameTagger):
    """Finds chunks, such as noun phrases. Chunks that exist are kept."""

    layer: str = Field(default="chunk", description="The layer that the model learned.")
    provides = ("chunk",)
    joinable = True

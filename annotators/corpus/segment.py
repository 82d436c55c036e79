"""A segment: the columns of some consecutive documents, which is the unit that queries run on.

An index is a series of stored segments. Files and documents become segments as they are searched.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import regex

from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column
from ...pipeline.data.lookup import names_like
from ...pipeline.data.roles import LAYERS
from ..extract.cql.conditions import evaluator
from ..extract.cql.lexicon import ArrayLike, Lexicon
from ..extract.cql.sources import COVERED_TEXT, MARKUP, Spans, Tokens, token_numbers
from ..extract.cql.syntax import Comparison
from ..extract.scopes import WHOLE_TEXT, is_whole_text
from .postings import Postings
from .text import Text

BREAKS = "%breaks"
"""The pseudo-layer of the tokens that start a sentence, or a run of tokens outside any."""
NAMES = "%names"
"""The feature of a document that lists its layers and features, separated by tabs."""
Vocabulary = defaultdict[str, Lexicon]
"""The lexicon of each token feature, which all segments of a corpus share."""
_INTEGER_RANGES = {
    kind: range(np.iinfo(kind).min, np.iinfo(kind).max + 1)
    for kind in (np.uint8, np.int8, np.uint16, np.int16, np.int32, np.int64)
}


def new_vocabulary() -> Vocabulary:
    """Returns a vocabulary in which every feature has an empty lexicon."""
    return defaultdict(Lexicon.of)


def markup_name(name: str) -> str:
    """Returns how `NAMES` lists an element or a region, so that TEI's `<head>` is no `head`."""
    return f"<{name}>"


def narrowed(values: Array) -> Array:
    """Returns integers in the smallest type that holds them."""
    low, high = int(values.min(initial=0)), int(values.max(initial=0))
    fitting = (kind for kind, held in _INTEGER_RANGES.items() if low in held and high in held)
    return values.astype(next(fitting), copy=False)


class Feature(NamedTuple):
    """A feature's value for each row, as a code into a lexicon; -1 is unset."""

    codes: ArrayLike
    lexicon: Lexicon

    def recoded(self, lexicon: Lexicon) -> "Feature":
        """Returns the same values as codes into another lexicon, to which it adds the new ones."""
        if lexicon is self.lexicon:
            return self
        if self.lexicon.size > len(self.codes):  # an excerpt, which uses few of the strings
            return Feature(narrowed(lexicon.recode(Column(self.codes[:], self.lexicon))), lexicon)
        new_codes = narrowed(np.append(lexicon.intern(self.lexicon), -1))
        return Feature(new_codes.take(self.codes[:]), lexicon)


@dataclass
class LayerColumns:
    """The rows of one layer of a segment, in text order."""

    numbers: dict[str, ArrayLike]
    """`begin` and `length` count characters, and `first` and `size` tokens. A token's `head` is
    the distance to it, or 0. A document has its `offset` in its file's text. The first document of
    an input has that input's `checksum`, and its number of documents as `parts`."""
    features: dict[str, Feature] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.numbers.values())))

    def read(self, name: str, rows: Tokens = slice(None)) -> Array:
        """Returns some rows of one of the `numbers` as 64-bit integers."""
        return np.asarray(self.numbers[name][rows], np.int64)

    def bounds(self, rows: Array) -> tuple[Array, Array]:
        """Returns the begin and end offsets of some rows in the segment's text."""
        begin = self.read("begin", rows)
        return begin, begin + self.read("length", rows)


class Segment:
    """Consecutive documents as a `ColumnSource`. The layer `text` has a row for each document."""

    def __init__(
        self,
        text: Text,
        layers: dict[str, LayerColumns],
        vocabulary: Vocabulary,
        postings: dict[str, Postings] | None = None,
    ) -> None:
        self.text, self.layers, self.vocabulary = text, layers, vocabulary
        self.postings = postings or {}
        """Where each value of each token feature occurs. Only a stored segment has these."""
        self.tokens, self.documents = layers["token"], layers[WHOLE_TEXT]
        self.size = len(self.tokens)
        self.table_features: dict[str, Feature] = {}
        """The documents' features from the user's metadata table, which outrank their own."""

    @cached_property
    def sentence_starts(self) -> Array:
        return np.append(self.layers[BREAKS].read("first"), self.size)

    @cached_property
    def document_starts(self) -> Array:
        return np.append(self.documents.read("first")[self.documents.read("size") > 0], self.size)

    @property
    def metadata(self) -> dict[str, Feature]:
        """The documents' name, language and other metadata, by field."""
        features = self.documents.features | self.table_features
        return {name: feature for name, feature in features.items() if name != NAMES}

    def metadata_field(self, name: str) -> str:
        """Returns the field that a name means, which may be typed as its table's heading is."""
        return next(iter(names_like(name, self.metadata)), name)

    def has_feature(self, name: str) -> bool:
        return name in self.tokens.features

    def has_layer(self, name: str) -> bool:
        return name in self.layers and name != WHOLE_TEXT

    def column(self, feature: str, tokens: Tokens) -> Column:
        feature = "word" if feature in COVERED_TEXT else feature
        if stored := self.tokens.features.get(feature):
            return Column(stored.codes[tokens], stored.lexicon)
        return Column(np.full(len(token_numbers(self, tokens)), -1), Lexicon.of())

    def heads(self, tokens: Tokens) -> Array:
        numbers = token_numbers(self, tokens)
        if "head" not in self.tokens.numbers:
            return np.full(len(numbers), -1)
        distances = self.tokens.read("head", tokens)
        return np.where(distances == 0, -1, numbers + distances)

    def spans(self, name: str) -> Spans:
        if is_whole_text(name):
            return self._layer_spans(WHOLE_TEXT)
        parts = [self._layer_spans(name)] if name in self.layers else []
        for layer in () if name in LAYERS else filter(self.has_layer, MARKUP):
            marked = self._layer_spans(layer)
            has_name = evaluator(Comparison("name", "=", regex.escape(name)))
            parts.append(marked.take(has_name(marked.column("name"))))
        nothing = np.zeros(0, np.int64)
        empty = Spans(nothing, nothing, nothing, lambda _, rows: Column.unset(len(rows)))
        return Spans.merged([part for part in parts if len(part.rows)] or [empty])

    def _layer_spans(self, name: str) -> Spans:
        """Returns all rows of one of the `layers`."""
        layer = self.layers[name]
        features = self.metadata if name == WHOLE_TEXT else layer.features
        first = np.arange(self.size) if name == "token" else layer.read("first")
        stop = first + (1 if name == "token" else layer.read("size"))

        def read(feature: str, rows: Array) -> Column:
            feature = self.metadata_field(feature) if name == WHOLE_TEXT else feature
            if stored := features.get(feature):
                return Column(stored.codes[rows].astype(np.int64), stored.lexicon)
            if feature in COVERED_TEXT:
                return Column.of_text(self.text.slices(*layer.bounds(rows)))
            return Column.unset(len(rows))

        return Spans(first, stop, np.arange(len(first)), read)

    def documents_at(self, tokens: Array) -> Array:
        """Returns the row of each token's document."""
        return self.documents.read("first").searchsorted(tokens, "right") - 1

    def sentences_at(self, tokens: Array) -> tuple[Array, Array]:
        """Returns the first token and the stop of each token's sentence."""
        following = self.sentence_starts.searchsorted(tokens, "right")
        return self.sentence_starts[following - 1], self.sentence_starts[following]

    def name_counts(self) -> Counter[str]:
        """Returns how many documents have each layer and feature, such as `text.year`."""
        codes, lexicon = self.documents.features[NAMES]
        counts = Counter[str]()
        for names, count in zip(lexicon.values, np.bincount(codes[:]).tolist()):
            counts.update(dict.fromkeys(names.split("\t") if count else (), count))
        return counts

    def excerpt(self, start: int, stop: int) -> "Segment":
        """Returns the documents of a range of rows as a segment."""
        if (start, stop) == (0, len(self.documents)):
            return self
        edges = np.array([start, stop - 1])
        first, (begin, end) = self.documents.read("first", edges), self.documents.bounds(edges)
        tokens = first[0], first[1] + self.documents.read("size", edges)[1]
        shifts, layers = {"first": -tokens[0], "begin": -begin[0]}, {}
        for name, layer in self.layers.items():
            if name in (WHOLE_TEXT, "token"):
                rows = slice(*tokens) if name == "token" else slice(start, stop)
            else:
                rows = slice(*layer.read("first").searchsorted(tokens))
            numbers: dict[str, ArrayLike] = {
                key: narrowed(layer.read(key, rows) + shifts.get(key, 0)) for key in layer.numbers
            }
            features = {
                key: Feature(codes[rows], lexicon)
                for key, (codes, lexicon) in layer.features.items()
            }
            layers[name] = LayerColumns(numbers, features)
        return Segment(Text.of(self.text.slices(begin[:1], end[1:])), layers, self.vocabulary)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        """Recodes the token features into a corpus's vocabulary, and adds their new values."""
        features = self.tokens.features
        features |= {name: feature.recoded(vocabulary[name]) for name, feature in features.items()}
        self.vocabulary = vocabulary


def join_segments(segments: Sequence[Segment]) -> Segment:
    """Returns one segment of the documents of several, which must share their vocabulary."""
    vocabulary = segments[0].vocabulary
    shifts = {
        "first": np.cumsum([0, *(segment.size for segment in segments)]),
        "begin": np.cumsum([0, *(segment.text.length for segment in segments)]),
    }
    layers = {}
    for name in dict.fromkeys(name for segment in segments for name in segment.layers):
        parts = {
            n: segment.layers[name] for n, segment in enumerate(segments) if name in segment.layers
        }
        joined = layers[name] = LayerColumns({})
        for key in dict.fromkeys(key for part in parts.values() for key in part.numbers):
            pieces = [
                part.numbers[key][:] if key in part.numbers else np.zeros(len(part), np.int8)
                for part in parts.values()
            ]
            if key in shifts:
                pieces = [narrowed(piece + shifts[key][n]) for n, piece in zip(parts, pieces)]
            joined.numbers[key] = narrowed(np.concatenate(pieces))
        for key in dict.fromkeys(key for part in parts.values() for key in part.features):
            lexicon = vocabulary[key] if name == "token" else Lexicon.of()
            joined.features[key] = _joined_feature(list(parts.values()), key, lexicon)
    return Segment(Text.joined([segment.text for segment in segments]), layers, vocabulary)


def _joined_feature(parts: Sequence[LayerColumns], name: str, lexicon: Lexicon) -> Feature:
    """Returns a feature of the rows of several layers, as codes into `lexicon`."""
    pieces = [
        part.features[name].recoded(lexicon).codes[:]
        if name in part.features
        else np.full(len(part), -1, np.int8)
        for part in parts
    ]
    return Feature(narrowed(np.concatenate(pieces)), lexicon)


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

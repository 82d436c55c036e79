"""A layer of annotations as columns, and views of its rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from ..arrays.kernels import Array
from ..errors import CaslineError, suggest
from .column import Column, Value

TOKEN_ROLES = (
    "pos",
    "upos",
    "lemma",
    "stem",
    "confidence",
    "alternatives",
    "candidates",
    "form",
    "morph",
)
ANCHORS_PER_CHARACTER = 100
Values = Column | Iterable[Value | None]


class Layer(Sequence["Annotation"]):
    """Spans in text order, the longer first, with one column for each feature.

    `origins` holds the structure that each row was read from, or None for a new row.
    """

    __slots__ = ("begin", "end", "features", "origins", "text", "words")

    def __init__(
        self,
        text: str,
        begin: Array,
        end: Array,
        features: dict[str, Column] | None = None,
        origins: Array | None = None,
    ) -> None:
        self.text = text
        self.begin = begin
        self.end = end
        self.features = features or {}
        self.origins = origins
        self.words: Column | None = None

    @classmethod
    def empty(cls, text: str) -> "Layer":
        return cls(text, np.empty(0, np.int64), np.empty(0, np.int64))

    @classmethod
    def concatenate(cls, text: str, layers: Sequence["Layer"]) -> "Layer":
        """The rows of all the layers, in the order given."""
        names = dict.fromkeys(name for layer in layers for name in layer.features)
        origins = None
        if any(layer.origins is not None for layer in layers):
            origins = np.concatenate([layer.row_origins() for layer in layers])
        return cls(
            text,
            np.concatenate([layer.begin for layer in layers]),
            np.concatenate([layer.end for layer in layers]),
            {name: Column.concatenate([part.column(name) for part in layers]) for name in names},
            origins,
        )

    def __len__(self) -> int:
        return len(self.begin)

    @overload
    def __getitem__(self, row: int) -> "Annotation": ...
    @overload
    def __getitem__(self, row: slice) -> list["Annotation"]: ...
    def __getitem__(self, row: int | slice) -> "Annotation | list[Annotation]":
        if isinstance(row, slice):
            return [Annotation(self, number) for number in range(len(self))[row]]
        return Annotation(self, range(len(self))[row])

    def __iter__(self) -> Iterator["Annotation"]:
        return (Annotation(self, row) for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<Layer of {len(self)} annotations, features {list(self.features)}>"

    def column(self, name: str) -> Column:
        return self.features[name] if name in self.features else Column.unset(len(self))

    def row_origins(self) -> Array:
        return np.full(len(self), None) if self.origins is None else self.origins

    def anchors(self) -> Array:
        """A rising number for each row, which new rows leave alone: its begin and rank there."""
        rank = np.arange(len(self)) - np.searchsorted(self.begin, self.begin)
        return np.asarray(self.begin * ANCHORS_PER_CHARACTER + rank)

    def texts(self) -> list[str]:
        return [self.text[b:e] for b, e in zip(self.begin.tolist(), self.end.tolist())]

    def is_filled(self, name: str) -> bool:
        return name in self.features and bool((self.features[name].codes >= 0).all())

    def fill(self, name: str, values: Values) -> None:
        """Gives a value to each row that has none. Values that exist are kept."""
        column = values if isinstance(values, Column) else Column.of(values)
        if len(column) != len(self):
            raise CaslineError(
                f"feature '{name}' has {len(column)} values for {len(self)} annotations. "
                "Give one each, with None for no value."
            )
        old = self.features.get(name)
        self.features[name] = column if old is None else old.filled_from(column)

    def take(self, rows: Array | slice) -> "Layer":
        features = {name: column.take(rows) for name, column in self.features.items()}
        origins = None if self.origins is None else self.origins[rows]
        return Layer(self.text, self.begin[rows], self.end[rows], features, origins)

    def in_text_order(self) -> "Layer":
        if (self.begin[1:] > self.begin[:-1]).all():
            return self
        return self.take(np.lexsort((-self.end, self.begin)))

    def covered_by(self, span: "Annotation") -> list["Annotation"]:
        """The annotations that lie within `span`."""
        first = np.searchsorted(self.begin, span.begin)
        last = np.searchsorted(self.begin, span.end, "right")
        return self._others(first + np.flatnonzero(self.end[first:last] <= span.end), span)

    def covering(self, span: "Annotation") -> list["Annotation"]:
        """The annotations that `span` lies within."""
        last = np.searchsorted(self.begin, span.begin, "right")
        return self._others(np.flatnonzero(self.end[:last] >= span.end), span)

    def _others(self, rows: Array, span: "Annotation") -> list["Annotation"]:
        return [found for row in rows.tolist() if (found := Annotation(self, row)) != span]


class Annotation:
    """One row of a layer. Its features are attributes, to read and to set."""

    __slots__ = ("_layer", "_row")
    _layer: Layer
    _row: int

    def __init__(self, layer: Layer, row: int) -> None:
        object.__setattr__(self, "_layer", layer)
        object.__setattr__(self, "_row", row)

    @property
    def begin(self) -> int:
        return int(self._layer.begin[self._row])

    @property
    def end(self) -> int:
        return int(self._layer.end[self._row])

    @property
    def text(self) -> str:
        return self._layer.text[self.begin : self.end]

    @property
    def type_name(self) -> str | None:
        """The UIMA type that this annotation was read as; None for a new one."""
        origin = None if self._layer.origins is None else self._layer.origins[self._row]
        return None if origin is None else str(origin.type)

    __iter__ = None

    def __getitem__(self, name: str) -> Any:
        column = self._layer.features.get(name)
        return None if column is None else column[self._row]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._layer.features and name not in TOKEN_ROLES:
            raise AttributeError(
                f"no feature '{name}'. {suggest(name, [*self._layer.features, 'text'])}"
            )
        return self[name]

    def __setattr__(self, name: str, value: Value | None) -> None:
        if name in ("begin", "end", "text"):
            raise AttributeError(f"'{name}' is fixed. Add a new annotation with Document.add.")
        self._layer.features.setdefault(name, self._layer.column(name))[self._row] = value
        if name == "form":
            self._layer.words = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Annotation) and (
            other._layer is self._layer and other._row == self._row
        )

    def __hash__(self) -> int:
        return hash((id(self._layer), self._row))

    def __repr__(self) -> str:
        features = "".join(f" {name}={self[name]!r}" for name in self._layer.features)
        return f"<{self.begin}-{self.end} {self.text!r}{features}>"

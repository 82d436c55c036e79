"""The document: a text, and layers of annotations over it."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ..arrays.characters import NOT_XML, fits_xml
from ..arrays.kernels import Array, code_points
from ..errors import CaslineError
from .column import Column, vocabulary
from .layer import Layer, Values

if TYPE_CHECKING:
    from ..typesystem.maps import TypeMap

PathLike = str | os.PathLike[str]
_LAYER_NAME = re.compile(r"[a-z][A-Za-z0-9_]*|[^\W\d]\w*(\.[^\W\d]\w*)+")
_FEATURE_NAME = re.compile(r"(?!(begin|end|sofa)$)[A-Za-z][A-Za-z0-9_]*")


class Source(Protocol):
    """The CAS that a document was read from, which holds all that its layers do not."""

    def select(self, name: str) -> Layer: ...
    def view(self, name: str) -> "Document": ...
    def view_names(self) -> list[str]: ...
    def unlifted_types(self) -> list[str]: ...
    def unlifted_features(self) -> list[str]: ...
    def forget(self, role: str) -> None: ...


class Document:
    """Offsets count code points, so `text[a.begin:a.end]` is an annotation's text."""

    def __init__(
        self,
        text: str,
        name: str = "document",
        language: str | None = None,
        metadata: dict[str, str] | None = None,
    ) -> None:
        self.name = name
        self.language = language
        self.metadata = metadata or {}
        self._layers: dict[str, Layer] = {}
        self._added: dict[str, list[Layer]] = {}
        self.notes: list[str] = []
        self.types: TypeMap | None = None
        self.source: Source | None = None
        self.file_checksum = ""
        """Of the file that `read` made it from."""
        self.incidental: frozenset[str] = frozenset()
        """The roles that nobody asked for, which a format may drop without a note."""
        self._points: Array | None = None
        self.text = text
        if not fits_xml(text) and (first := NOT_XML.search(text)):
            self.text, count = NOT_XML.subn(" ", text)
            self.notes.append(
                f"{count} character(s) that XML cannot hold became spaces; "
                f"the first is U+{ord(first[0]):04X} at offset {first.start()}"
            )

    def __repr__(self) -> str:
        counts = {name: len(layer) for name, layer in self.layers.items()}
        return f"<Document {self.name!r}: {len(self.text)} characters, {counts}>"

    @property
    def layers(self) -> dict[str, Layer]:
        for name in list(self._added) if self._added else ():
            self.select(name)
        return self._layers

    @layers.setter
    def layers(self, layers: dict[str, Layer]) -> None:
        self._layers, self._added = layers, {}

    @property
    def points(self) -> Array:
        """The text as an array of code points."""
        if self._points is None:
            self._points = code_points(self.text)
        return self._points

    @property
    def tokens(self) -> Layer:
        return self.select("token")

    @property
    def sentences(self) -> Layer:
        return self.select("sentence")

    @property
    def words(self) -> Column:
        """Each token's text, or its `form`, as a code into this thread's vocabulary."""
        tokens = self.tokens
        if tokens.words is None:
            table = vocabulary("words")
            codes = table.intern(self.text, self.points, tokens.begin, tokens.end)
            if "form" in tokens.features:
                rows = np.flatnonzero(tokens.features["form"].codes >= 0)
                codes[rows] = table.intern_strings(tokens.features["form"].take(rows).texts())
            tokens.words = Column(codes, table)
        return tokens.words

    def sentence_starts(self) -> Array:
        """The first token of each sentence that has any, then the number of tokens."""
        tokens, sentences = self.tokens, self.sentences
        edges = np.searchsorted(tokens.begin, np.concatenate([sentences.begin, sentences.end]))
        is_start = np.zeros(len(tokens) + 1, np.bool_)
        is_start[edges] = is_start[0] = is_start[-1] = True
        return np.flatnonzero(is_start)

    def select(self, name: str) -> Layer:
        """A layer by its role, such as `token`, or by any UIMA type name, subtypes included."""
        if "." in name and self.types:
            name = self.types.role_of(name)
        layer = self._layers.get(name)
        if layer is None and "." in name and name not in self._added:
            from ..cas.reread import select_written  # which is built on documents

            if (written := select_written(self, name)) is not None:
                return written
        if layer is None:
            layer = self.source.select(name) if self.source else Layer.empty(self.text)
            if not len(layer) and name not in self._added:
                return layer
        # Merged only now, so that adding annotations one at a time takes linear time.
        if parts := self._added.pop(name, None):
            parts = [layer, *parts] if len(layer) else parts
            layer = (Layer.concatenate(self.text, parts) if parts[1:] else parts[0]).in_text_order()
        self._layers[name] = layer
        return layer

    def add(
        self, name: str, spans: Iterable[tuple[int, int]] | Array, /, **features: Values
    ) -> None:
        """Adds annotations to a layer, with one value of each feature for each span."""
        if not _LAYER_NAME.fullmatch(name):
            raise CaslineError(
                f"'{name}' cannot name a layer. Use one like 'hashtag' or 'org.example.Hashtag'."
            )
        name = self.types.role_of(name) if self.types else name
        rows = spans if isinstance(spans, np.ndarray) else np.array(list(spans), np.int64)
        begin, end = np.array(rows.reshape(-1, 2).T, np.int64, order="C")
        if len(wrong := np.flatnonzero((begin < 0) | (end < begin) | (end > len(self.text)))):
            raise CaslineError(
                f"{name} {begin[wrong[0]]}-{end[wrong[0]]} is not a span of the text. "
                f"Keep 0 <= begin <= end <= {len(self.text)}."
            )
        new = Layer(self.text, begin, end)
        for feature, values in features.items():
            if not _FEATURE_NAME.fullmatch(feature):
                raise CaslineError(f"'{feature}' cannot name a feature. Use one like 'value'.")
            new.fill(feature, values)
        if len(new):
            self._added.setdefault(name, []).append(new)

    def copy(self) -> "Document":
        """The text and the layers, to change freely, without the rest of the CAS."""
        other = Document("", self.name, self.language, dict(self.metadata))
        other.text, other.types, other._points = self.text, self.types, self._points
        other.layers = {name: layer.take(slice(None)) for name, layer in self.layers.items()}
        return other

    def remove(self, role: str) -> None:
        """Empties a layer, or unsets a feature of the tokens."""
        if self.source:
            self.source.forget(role)
        if role in self.tokens.features:
            del self.tokens.features[role]
        elif len(self.select(role)):
            self.layers[role] = Layer.empty(self.text)

    @property
    def views(self) -> list[str]:
        return self.source.view_names() if self.source else ["_InitialView"]

    def view(self, name: str) -> "Document":
        """Another view of the same CAS. Writing any view writes them all."""
        if self.source:
            return self.source.view(name)
        if name != "_InitialView":
            raise CaslineError(f"there is no view '{name}'; plain text has only '_InitialView'.")
        return self

    # The formats are built on documents, so these conveniences import them when called.

    @staticmethod
    def read(path: PathLike, **options: Any) -> "Document":
        """Reads one file. The options are the fields of `ReadOptions`."""
        from ..inputs.reading import read_document

        return read_document(os.fspath(path), **options)

    def write(
        self,
        path: PathLike,
        format: str | None = None,
        types: str | None = None,
        force: bool = False,
    ) -> None:
        """Writes the format that the name implies. XMI gets a `TypeSystem.xml` beside it."""
        from ..runs.saving import write_document

        write_document(self, os.fspath(path), format, types, force)

    def to_cas(self) -> Any:
        """This document as a `cassis.Cas`."""
        from ..formats.cassis_bridge import to_cas

        return to_cas(self)

    @staticmethod
    def from_cas(cas: Any, **options: Any) -> "Document":
        from ..formats.cassis_bridge import from_cas

        return from_cas(cas, **options)

    def _repr_html_(self) -> str:
        from ..formats.page import notebook_frame

        return notebook_frame(self)

"""The document: a text, and layers of annotations over it."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ..arrays.characters import NOT_XML, fits_xml
from ..arrays.kernels import Array, code_points, windows
from ..arrays.strings import vocabulary
from ..errors import CaslineError, require
from ..plugins import services
from ..typesystem.maps import TypeMap
from ..typesystem.schema import Schema, schema_of
from ..typesystem.types import TypeSystem
from .adding import add_rows, lay_out, offsets_of
from .annotation import Structure
from .by_type import check_name, of_type
from .checker import Checker
from .cleanup import drop_orphans, remove_named, remove_structures
from .column import Column
from .copying import copy_references, scalar_table
from .layer import Layer, TokenLayer
from .masking import Replacements, TextEdit, carry_over
from .roles import LAYERS, ZONES, missing_step_error
from .source import Source
from .table import NO_ORIGINS, NO_ROWS, InputSnapshot, Table
from .tabular import as_lists, columns_of
from .tokens import Span, Token, structure_class

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]

PathLike = str | os.PathLike[str]
INITIAL_VIEW = "_InitialView"
UNNAMED = "document"
"""The name of a document that was given none."""
_NOUN_CHUNK_LABELS = {"NP", "NC"}


def _renamed(spacy_name: str, name: str) -> property:
    """Returns a property that only points spaCy's users to our name for it.

    A `__getattr__` could say the same, but would slow every attribute of a document.
    """

    def fail(_: object) -> None:
        raise AttributeError(f"a Document has no '{spacy_name}'. Here it is '{name}'.")

    return property(fail)


class Document:
    """A text with layers of annotations: one view of a UIMA CAS.

    It is a sequence of its tokens. Offsets count code points, so `text[a.begin:a.end]` is an
    annotation's text.
    """

    # Most documents keep these defaults, so that making one costs little.
    types: TypeMap | None = None
    declared: TypeSystem | None = None
    """The type system that came with its file."""
    source: Source | None = None
    original: Any = None
    """The marked-up file that it was read from, for a writer that adds to that."""
    file_checksum = ""
    """The checksum of the file that `read` made it from."""
    pipeline_layers: frozenset[str] = frozenset()
    """The layers and features that its pipeline provides, even where it found none."""
    unrequested_roles: frozenset[str] = frozenset()
    """The roles that nobody asked for, which a format may drop without a note."""
    batch_boundaries: Array = NO_ORIGINS
    """In a batch that was joined into one document, the offsets between its members."""
    batch_members: Sequence["Document"] = ()
    """In such a batch, the documents that were joined."""
    input_snapshot: InputSnapshot | None = None
    """The annotations that it had before its first pipeline, for the viewer to mark."""
    _assumed_language: str | None = None
    _points: Array | None = None

    def __init__(
        self,
        text: str,
        name: str = UNNAMED,
        language: str | None = None,
        metadata: dict[str, str] | None = None,
    ) -> None:
        self.name, self.declared_language = name, language
        """The language that its file or the user declared, as opposed to a detected one."""
        self.metadata = metadata or {}
        self.notes: list[str] = []
        self.omitted: Counter[str] = Counter.__new__(Counter)  # empty; `__init__` is slow
        """The number of visible words that the reader left out, by kind, such as `navigation`."""
        self.tables: dict[str, Table] = {}
        self._text = self._checked(text)

    @cached_property
    def replaced_words(self) -> Replacements:
        """The words that edits took out of the text, for a writer that copies from `original`."""
        return Replacements()

    def _checked(self, text: str) -> str:
        """Returns the text with a space for each character that XML cannot hold."""
        if not isinstance(text, str):
            raise CaslineError(f"{text!r:.60} is no text. For words, use Document.from_words.")
        if not fits_xml(text) and (first := NOT_XML.search(text)):
            text, count = NOT_XML.subn(" ", text)
            self.notes.append(
                f"{count} character(s) that XML cannot hold became spaces; "
                f"the first is U+{ord(first[0]):04X} at offset {first.start()}"
            )
        return text

    @property
    def text(self) -> str:
        """The text. Setting it also replaces the edited words wherever they are repeated."""
        return self._text

    @text.setter
    def text(self, text: str) -> None:
        if text == self._text:
            return
        text = self._checked(text)
        if len(text) != len(self._text):
            if self.tables or self.source or self.original:
                raise CaslineError(
                    f"{self.name}: the new text has {len(text):,} characters and the old one "
                    f"{len(self._text):,}, so the annotations would not fit. Keep the length, as "
                    "with 'XXXX' for 'Anna', or make a new Document."
                )
            self.load_text(text)
            return
        edit = TextEdit(self._text, text)
        if self.source:
            self.source.check_replaceable(edit.vanished)
        self.load_text(text)
        carry_over(edit, self)

    def load_text(self, text: str) -> None:
        """Sets the text without validating it or updating any feature, as a reader does."""
        self._text, self._points = text, None
        for table in self.tables.values():
            table.words = None
            table.report_edit()

    @property
    def language(self) -> str | None:
        """The language that a pipeline settled on, or else the one that was declared."""
        return self._assumed_language or self.declared_language

    @language.setter
    def language(self, language: str | None) -> None:
        self.declared_language, self._assumed_language = language, None

    def assume_language(self, language: str | None) -> None:
        """Sets the language for a pipeline. A declaration in the document's file stays as it is."""
        self._assumed_language = language

    @staticmethod
    def from_words(
        words: Iterable[str] | Iterable[Iterable[str]], name: str = UNNAMED, **features: Any
    ) -> "Document":
        """Returns a pre-tokenized document from one sentence's words, or from a list for each
        sentence.

        `features` are set on the tokens.
        """
        items: list[Any] = list(words)
        sentences = [items] if all(isinstance(item, str) for item in items) else items
        text, tokens, spans = lay_out([list(sentence) for sentence in sentences])
        document = Document(text, name)
        document.add("token", tokens, **features)
        document.add("sentence", spans)
        return document

    def __repr__(self) -> str:
        counts = {name: len(layer) for name, layer in self.layers.items()}
        start = self.text[:40] + "..." * (len(self.text) > 40)
        return f"<Document {self.name!r} {start!r}: {len(self.text)} characters, {counts}>"

    def __str__(self) -> str:
        return self.text

    def __len__(self) -> int:
        return self.count("token")

    def __bool__(self) -> bool:
        """Returns True even without tokens, so that `if document:` tells it from None."""
        return True

    def __iter__(self) -> Iterator[Token]:
        return iter(self.tokens)

    def __contains__(self, token: object) -> bool:
        """Returns whether it has this token, or a token with this text."""
        return token in (self.tokens.texts() if isinstance(token, str) else self.tokens)

    @overload
    def __getitem__(self, at: int) -> Token: ...
    @overload
    def __getitem__(self, at: slice) -> Span: ...
    def __getitem__(self, at: int | slice) -> Token | Span:
        if isinstance(at, str):
            raise TypeError(f"a document is indexed by token. For a layer, use select({at!r}).")
        return self.tokens[at]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_points": None}

    @property
    def schema(self) -> Schema:
        """The type system and type map that apply to this document."""
        return schema_of(self.declared, self.types)

    @property
    def checker(self) -> Checker:
        """Validates the layers and feature values that are added to this document."""
        return Checker(self)

    def type_of(self, table: Table) -> str:
        """Returns the UIMA type of a table's rows that don't set their own."""
        if table.reader and table.mapping:
            return table.mapping.type
        return self.schema.types.type_of(table.name)

    def structure_at(self, table: Table, row: int) -> Any:
        """Returns a table's row as an `Annotation`, or as a `Structure` if it has no offsets."""
        return structure_class(table)(self, table, row)

    def shares_cas_with(self, other: "Document") -> bool:
        """Returns whether the other document is this one or another view of the same CAS."""
        if self.source and other.source:
            return self.source.cas is other.source.cas
        return self is other

    @property
    def points(self) -> Array:
        """The text as an array of code points."""
        if self._points is None:
            self._points = code_points(self.text)
        return self._points

    def free_points(self) -> None:
        """Frees the cached `points`, which take four bytes a character."""
        self._points = None

    @property
    def tokens(self) -> TokenLayer:
        """The layer `token`: the words and punctuation marks."""
        table = self.tables.get("token")
        return (
            TokenLayer(self, [], NO_ROWS)
            if table is None
            else TokenLayer(self, [table], table.order())
        )

    @property
    def sentences(self) -> Layer:
        """The layer `sentence`."""
        return self.select("sentence")

    @property
    def entities(self) -> Layer:
        """The layer `name`, with types such as `PER` as `value`. Raises if no step has made it."""
        return self._layer_of_step("name")

    @property
    def noun_chunks(self) -> Layer:
        """The noun phrases in the layer `chunk`. Raises an error if no step has made that."""
        chunks = self._layer_of_step("chunk")
        labels = chunks.column("value")
        if _NOUN_CHUNK_LABELS.issuperset(labels.strings.values):
            return chunks
        is_noun_chunk = [not label or label in _NOUN_CHUNK_LABELS for label in labels.texts()]
        return chunks.take(np.array(is_noun_chunk, np.bool_))

    def _layer_of_step(self, name: str) -> Layer:
        """Returns a layer, which may be empty only if a step has looked for its annotations."""
        if name not in self.tables and name not in self.pipeline_layers:
            raise missing_step_error(name)
        return self.select(name)

    @property
    def words(self) -> Column:
        """Each token's text, or its `form`, as a code into this thread's vocabulary."""
        table = self.tables.get("token")
        if table is None or table.words is None:
            tokens, strings = self.tokens, vocabulary("words")
            codes = np.empty(len(tokens), np.int32)
            for rows in windows(len(tokens)):
                begin, end = tokens.begin[rows], tokens.end[rows]
                codes[rows] = strings.intern(self.text, self.points, begin, end)
            if "form" in tokens.features:
                forms = tokens.column("form")
                codes[forms.is_set()] = strings.intern_strings(forms.take(forms.is_set()).texts())
            if table is None:
                return Column(codes, strings)
            table.words = Column(codes, strings)
        return table.words

    def sentence_starts(self) -> Array:
        """Returns the index of each sentence's first token, then the number of tokens.

        Empty sentences are skipped, and a run of tokens outside any sentence counts as one.
        """
        tokens, sentences = self.tokens, self.sentences
        is_start = np.zeros(len(tokens) + 1, np.bool_)
        is_start[0] = is_start[-1] = True
        for edges in (sentences.begin, sentences.end):
            is_start[tokens.begin.searchsorted(edges)] = True
        return is_start.nonzero()[0]

    def zones(self) -> list[Layer]:
        """Returns the layers, such as paragraphs and headings, whose edges no token or sentence
        crosses.
        """
        types = self.source.zone_types() if self.source else self.schema.types.zones
        if not self.tables and not self.source:
            return []
        zone_layers = [name for name in ZONES if name in self.tables]
        return [*map(self.select, zone_layers), *(of_type(self, name) for name in types)]

    @property
    def layers(self) -> dict[str, Layer]:
        """All non-empty layers, by role name or else by UIMA type, without the metadata."""
        headers = {self.schema.types.document}
        if self.source:
            self.source.load("uima.cas.TOP")
            headers |= self.source.header_types()
        drop_orphans(self)
        layers = {name: Layer(self, [table], table.order()) for name, table in self.tables.items()}
        return {name: layer for name, layer in layers.items() if len(layer) and name not in headers}

    def select(self, name: str) -> Layer:
        """Returns a layer by its name, such as `token`, or by a UIMA type, subtypes included."""
        if name == "token":
            return self.tokens
        table = self.tables.get(name)
        if table is not None and "." not in name:
            return Layer(self, [table], table.order())
        if name in LAYERS:
            return Layer(self, [], NO_ROWS)
        layer = of_type(self, name)
        if not len(layer):
            check_name(self, name)
        return layer

    def count(self, name: str) -> int:
        """Returns `len(select(name))`, without sorting the layer."""
        table = self.tables.get(name)
        if table is None or table.has_flags or "." in name:
            return len(self.select(name))
        return len(table.begin)

    def add(self, name: str, spans: Any, /, **features: Any) -> Layer:
        """Adds annotations, and returns them. A feature has a value for each, or one for all."""
        self.checker.layer(name, has_offsets=True)
        return add_rows(self, name, offsets_of(spans, name, len(self.text)), features)

    def create(self, type_name: str, /, **features: Any) -> Structure:
        """Adds and returns a feature structure that is not an annotation, such as a concept."""
        self.checker.layer(type_name, has_offsets=False)
        values = {name: [value] for name, value in features.items()}
        return add_rows(self, type_name, None, values)[0]

    def remove(self, what: str | Structure | Iterable[Structure]) -> None:
        """Removes a layer, a token feature, or annotations, and unsets references to them.

        Removing a layer or a list also removes the structures without offsets, such as concepts,
        that nothing else refers to.
        """
        if isinstance(what, str):
            remove_named(self, what)
        else:
            remove_structures(what)

    def copy(
        self,
        layers: Mapping[str, Layer],
        features: Collection[str] | None = None,
        with_references: bool = False,
    ) -> "Document":
        """Returns an independent document with the same text and only these layers.

        They have all their features, or those among `features`. References and arrays, such as
        heads and the ends of relations, come along only `with_references`.
        """
        copy = Document("", self.name, self.language, dict(self.metadata))
        copy._text, copy._points = self._text, self._points
        copy.types, copy.declared = self.types, self.declared
        copy.pipeline_layers = self.pipeline_layers
        for name, layer in layers.items():
            if len(layer):
                copy.tables[name] = scalar_table(name, layer, features)
        if with_references:
            copy_references(layers, copy, features)
        return copy

    def to_dataframe(self, layer: str = "token") -> "DataFrame":
        """Returns a layer as a pandas data frame, with offsets, text, features and metadata."""
        return require("pandas", "pandas").DataFrame(as_lists(columns_of(self, layer)))

    def close(self) -> None:
        """Frees the annotations at once, by breaking reference cycles.

        The document is unusable after.
        """
        if self.source:
            self.source.cas.close()
        for table in self.tables.values():
            table.columns.clear()  # references lead back to the tables and the document
            table.tree = None
        self.tables.clear()
        self.source = None

    @property
    def views(self) -> list[str]:
        """The names of all views of the CAS."""
        return self.source.view_names() if self.source else [INITIAL_VIEW]

    def view(self, name: str) -> "Document":
        """Returns another view of the same CAS. Writing any view writes them all."""
        if self.source:
            return self.source.view(name)
        if name != INITIAL_VIEW:
            raise CaslineError(f"there is no view '{name}'; plain text has only '{INITIAL_VIEW}'.")
        return self

    # The formats are built on documents, so these methods reach them through `services`.

    @staticmethod
    def read(path: PathLike, **options: Any) -> "Document":
        """Reads one file. The options are the fields of `ReadOptions`."""
        return services().read_document(os.fspath(path), **options)

    def write(
        self,
        path: PathLike,
        format: str | None = None,
        types: str | None = None,
        force: bool = False,
    ) -> None:
        """Writes the format that the name implies. XMI gets a `TypeSystem.xml` beside it."""
        services().write_document(self, os.fspath(path), format, types, force)

    def to_cas(self) -> Any:
        """Returns a copy of this document as a `cassis.Cas`."""
        return services().to_cas(self)

    @staticmethod
    def from_cas(cas: Any, **options: Any) -> "Document":
        """Returns a `cassis.Cas` as a document. The options are `name` and `types`."""
        return services().from_cas(cas, **options)

    if not TYPE_CHECKING:
        ents, sents = _renamed("ents", "entities"), _renamed("sents", "sentences")

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in ("ents", "sents")]

    def _repr_html_(self) -> str:
        return services().notebook_frame(self)

"""Feature structures and annotations: views of one table row, with features as attributes."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from ..errors import suggest
from .column import Column, indexable
from .roles import is_feature_of
from .table import TYPE, Table

if TYPE_CHECKING:
    from .document import Document
    from .tokens import Span, Token

T = TypeVar("T")
_FIXED_ATTRIBUTES = ("begin", "end", "text", "type_name")
_NAMES_FOR_SPACYS = {
    **{"lemma_": "lemma", "tag_": "pos", "pos_": "upos", "dep_": "deprel", "label_": "value"},
    **{"i": "index", "idx": "begin", "start_char": "begin", "end_char": "end", "sent": "sentence"},
}
"""For error messages, our name for each of spaCy's attributes."""


def text_feature(name: str, description: str) -> Any:
    """Returns a property that reads a string feature as `__getattr__` would, but far faster."""

    def read(annotation: Any) -> Any:
        try:
            codes, strings = annotation._table.columns[name].lookup
            code = codes[annotation._row]
        except (LookupError, AttributeError, TypeError):  # not read yet, too short, or no text
            return annotation.__getattr__(name)
        if code >= 0:
            return strings[code]
        return None if name in annotation._table.changed else annotation.__getattr__(name)

    return property(read, doc=description)


class computed(Generic[T]):
    """Decorates an attribute that is computed unless the annotation has a feature of that name.

    UIMA types and users' annotators may well have features such as `sentence` or `is_stop`.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    @overload
    def __get__(self, annotation: None, owner: type) -> Self: ...
    @overload
    def __get__(self, annotation: "Annotation", owner: type) -> T: ...
    def __get__(self, annotation: "Annotation | None", owner: type) -> Any:
        if annotation is None:
            return self
        table, name = annotation._table, self._name
        if (name in table.changed or table.reader) and (value := annotation[name]) is not None:
            return value
        return self.compute(annotation)

    def __set__(self, annotation: "Annotation", value: T) -> None:
        annotation[self._name] = value


class RowFields:
    """The fields of a `Structure`, without its slow `__setattr__`."""

    __slots__ = ("_document", "_lemma", "_pos", "_row", "_table", "_text")
    _document: "Document"
    _table: Table
    _row: int
    # Set only on the tokens of `prefetching.py`.
    _text: str
    _pos: str | None
    _lemma: str | None


class Structure(RowFields):
    """A UIMA feature structure. Unless it is an `Annotation`, it has no place in the text."""

    __slots__ = ()

    def __init__(self, document: "Document", table: Table, row: int) -> None:
        _set(self, "_document", document)
        _set(self, "_table", table)
        _set(self, "_row", row)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._document, self._table, self._row)

    @property
    def type_name(self) -> str:
        """The full name of its UIMA type."""
        subtype: str | None = self._table.column(TYPE)[self._row]
        if not subtype and (mapping := self._document.schema.subtype_mapping(self._table.name)):
            return mapping.subtype_for(self[mapping.subtype_by or ""])
        return subtype or self._document.type_of(self._table)

    def __getitem__(self, name: str) -> Any:
        """Returns a feature's value, or None if it is unset or there is no such feature.

        Unlike attribute access, this also reaches a feature with a name such as `text`.
        """
        table, role = self._table.locate(name)
        column = table.column(role)
        value = column[self._row]
        if isinstance(column, Column):
            return value
        if isinstance(value, list):
            value = table.editable_list(role, self._row)
            value[:] = [item for item in value if not is_removed_structure(item)]
        elif is_removed_structure(value) or (
            name == "head" and table.name == "token" and value == self
        ):
            return None  # a root is held as its own head, as DKPro has it
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        table, role = self._table.locate(name)
        table.set(role, self._row, self._document.checker.value(self, name, value))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        table, role = self._table.locate(name)
        if role in table.changed or is_feature_of(table.name, role):
            return self[name]
        value = self[name]
        if value is None and name not in (known := self._known_names()):
            if name in _NAMES_FOR_SPACYS:
                raise AttributeError(
                    f"no feature '{name}'. Here it is '{_NAMES_FOR_SPACYS[name]}'."
                )
            raise AttributeError(f"no feature '{name}'. {suggest(name, {*known, 'text'})}")
        return value

    def __dir__(self) -> list[str]:
        """Returns its attributes and its features, for completion in notebooks."""
        return sorted({*super().__dir__(), *self._table.feature_names()})

    def _known_names(self) -> list[str]:
        """Returns the features that its table has or its type declares."""
        declared = self._document.schema.features(self.type_name)
        return [*self._table.feature_names(), *declared]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED_ATTRIBUTES and hasattr(type(self), name):
            raise AttributeError(f"'{name}' is fixed. Add a new annotation with Document.add.")
        self[name] = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Structure) and (
            other._table is self._table and other._row == self._row
        )

    def __hash__(self) -> int:
        return hash((id(self._table), self._row))

    def _label(self) -> str:
        """Returns the short name that stands for it where another structure refers to it."""
        return self.type_name.rpartition(".")[2]

    def _features(self) -> str:
        """Returns its set features as ` name=value` pairs, for `repr`."""
        values = ((name, self[name]) for name in self._table.feature_names())
        return "".join(f" {name}={_brief(value)}" for name, value in values if value is not None)

    def __repr__(self) -> str:
        return f"<{self._label()}{self._features()}>"

    __iter__: Any = None


class Annotation(Structure):
    """A span of the text. It iterates over the tokens within it."""

    __slots__ = ()

    value: Any = text_feature("value", "The label, such as a named entity's `PER`.")

    @property
    def begin(self) -> int:
        """The offset of its first character, in code points."""
        return self._table.begin.item(self._row)  # type: ignore[no-any-return]

    @property
    def end(self) -> int:
        """The offset after its last character."""
        return self._table.end.item(self._row)  # type: ignore[no-any-return]

    @property
    def text(self) -> str:
        """The part of the document's text that it covers."""
        begin, end = self._table.offset_views
        row = self._row
        try:
            return self._document._text[begin[row] : end[row]]
        except IndexError:
            self._table.offset_views = indexable(self._table.begin), indexable(self._table.end)
            return self._document._text[self.begin : self.end]

    @computed
    def sentence(self) -> "Annotation | None":
        """The sentence in which it begins, if any."""
        sentences, begin = self._document.sentences, self.begin
        at = bisect_right(sentences.begin.data, begin) - 1
        return sentences[at] if at >= 0 and begin < sentences.end[at] else None

    @computed
    def root(self) -> "Token":
        """Its token that is nearest to the root of the dependency tree."""
        return self._tokens().root

    def _tokens(self) -> "Span":
        """Returns the tokens that it covers; a token returns only itself."""
        return self._document.tokens.covered_by(self)

    def __iter__(self) -> Iterator["Token"]:
        return iter(self._tokens())

    def __len__(self) -> int:
        return len(self._tokens())

    def __bool__(self) -> bool:
        return True

    def __contains__(self, token: object) -> bool:
        """Returns whether it covers this token, or a token with this text."""
        return any(token in (covered, covered.text) for covered in self)

    @overload
    def __getitem__(self, key: str) -> Any: ...
    @overload
    def __getitem__(self, key: int) -> "Token": ...
    @overload
    def __getitem__(self, key: slice) -> "Span": ...
    def __getitem__(self, key: str | int | slice) -> Any:
        """Returns a feature by its name, a token by its position, or a span of tokens."""
        return super().__getitem__(key) if isinstance(key, str) else self._tokens()[key]

    def _label(self) -> str:
        return self.text

    def __str__(self) -> str:
        return self._label()

    def __repr__(self) -> str:
        return f"<{self.begin}-{self.end} {self.text!r}{self._features()}>"


_set = object.__setattr__


def structures_of_class(
    structure_class: type[Structure], document: "Document", table: Table, rows: Iterable[int]
) -> Iterator[Any]:
    """Yields rows of a table as objects of this class."""
    for row in rows:
        # Filling a plain object and then giving it its class is four times as fast as `__init__`.
        structure = RowFields()
        structure._document = document
        structure._table = table
        structure._row = row
        structure.__class__ = structure_class
        yield structure


def is_removed_structure(value: object) -> bool:
    """Returns whether a value is a feature structure that was removed from its document."""
    return isinstance(value, Structure) and value._table.is_removed(value._row)


def _brief(value: Any) -> str:
    """Formats a feature value for `repr`, without following references, which may be cyclic."""
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    return f"<{value._label()}>" if isinstance(value, Structure) else repr(value)

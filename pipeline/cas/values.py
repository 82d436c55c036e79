"""A file's values as columns: scalars, references and arrays, by their features' ranges."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays.kernels import Array
from ..arrays.strings import Strings
from ..data.column import AnyColumn, Column, Objects, from_text, overlaid, packed
from ..data.roles import ROLES, is_feature_of
from ..data.table import TYPE, Attachment, Table
from ..typesystem.maps import CASLINE_PACKAGE, LayerMap, TypeMapping
from ..typesystem.types import (
    ARRAYS,
    BYTE_ARRAY,
    INFERRED,
    LISTS,
    RELATION_ENDS,
    STRING,
    TOP,
    Feature,
    element_range,
)
from .declaring import guessed_feature
from .structures import PLAIN_ID

if TYPE_CHECKING:
    from .cas import Cas

PLACE = ("sofa", "begin", "end")
_NEVER_EMPTY = ("pos", "upos", "lemma", "stem")
_OWN_REFERENCES = {
    "Event": ("trigger", "arguments"),
    "Equivalence": ("members",),
    **dict.fromkeys(("Attribute", "Normalization", "Note"), ("target",)),
    **dict.fromkeys(("Enhanced", "Empty_edge"), ("governor", "dependent")),
}
"""The reference features of the types that we write for brat's and CoNLL-U's layers."""
_NEGLIGIBLE_CHANCE = 1e-9
_TEXT = Feature(STRING)
_GUESSED_REFERENCE = Feature(TOP, description=INFERRED)


class ColumnReader:
    """Reads the columns of tables that came from a CAS file."""

    def __init__(self, cas: "Cas") -> None:
        self.cas, self.structures = cas, cas.structures
        self._guessed: dict[tuple[str, str], Feature] = {}
        self._used: dict[Table, tuple[Array, list[str]]] = {}
        self._names: dict[Table, tuple[int, list[str]]] = {}

    def feature_names(self, table: Table) -> list[str]:
        """Returns a table's features in the file, by role name where they are mapped."""
        loaded = len(self.cas.tables)  # which grows whenever a table gains structures
        if table not in self._names or self._names[table][0] != loaded:
            self._names[table] = loaded, self._find_feature_names(table)
        return self._names[table][1]

    def _find_feature_names(self, table: Table) -> list[str]:
        mapping, used = table.mapping, self._features_used(table)
        assert mapping
        names = []
        if not isinstance(table, Attachment):
            names = self._roles_used(table, mapping)
        for attached in table.attachments.values():
            names += self._roles_used(attached, attached.mapping)
        mapped_names = {*mapping.roles.values(), *mapping.constants, mapping.dependent}
        if isinstance(mapping, LayerMap):
            mapped_names.update(part.link for part in mapping.attached)
        others = [name for name in used if name not in mapped_names]
        return names + [name for name in others if not is_feature_of(table.name, name)]

    def _roles_used(self, table: Table, mapping: TypeMapping) -> list[str]:
        """Returns the roles of a type mapping for which the table's structures have values."""
        used = self._features_used(table)
        roles = [role for role, name in mapping.roles.items() if name in used]
        if mapping.itemized and used:
            roles.append(mapping.itemized)
        if mapping.subtype_by in ROLES and mapping.subtype_by not in roles:
            types = self.structures.types_among(table.origins)
            roles += [mapping.subtype_by] if set(types) & set(mapping.subtypes.values()) else []
        return roles

    def _features_used(self, table: Table) -> list[str]:
        """Returns the UIMA features that the types of a table's structures use, without sofa and
        offsets.
        """
        if table not in self._used or self._used[table][0] is not table.origins:
            types = self.structures.types_among(table.origins)
            used = {name for type_name in types for name in self.structures.used.get(type_name, ())}
            place = PLACE if table.has_offsets else PLACE[:1]
            self._used[table] = table.origins, sorted(used.difference(place))
        return self._used[table][1]

    def read(self, table: Table, name: str) -> AnyColumn:
        """Parses one feature of a table from the file. The column may be shorter than the table."""
        if name == TYPE:
            return self.structures.types(table.origins)
        for attached in table.attachments.values():
            if name in attached.mapping.roles:
                return self._role(attached.origins, attached.mapping, name)
        assert table.mapping
        if name in table.mapping.roles and not isinstance(table, Attachment):
            return self._role(table.origins, table.mapping, name)
        if name not in self.feature_names(table):
            return Column.unset(0)
        return self.column(table.origins, name)

    def _role(self, numbers: Array, mapping: TypeMapping, role: str) -> AnyColumn:
        """Parses a role, such as `upos`, from these structures, filling gaps from subtypes or other
        features.
        """
        feature = mapping.roles[role]
        if role not in ROLES or ROLES[role].kind is object:
            return self.column(numbers, feature)
        column = self.structures.column(numbers, feature)
        if role in _NEVER_EMPTY:
            column = _without_empty(column)
        if role == mapping.subtype_by:
            implied = {name: value for value, name in reversed(mapping.subtypes.items())}
            gaps = np.flatnonzero(~column.is_set() & (numbers >= 0))
            if len(gaps):
                types = self.structures.types(numbers[gaps]).texts()
                column = _filled(column, gaps, list(map(implied.get, types)))
        if role == "upos":
            column = Column(column.codes, column.strings.mapped(_with_cconj, _with_cconj))
        if role == mapping.itemized:
            gaps = np.flatnonzero(~column.is_set() & (numbers >= 0))
            column = _filled(column, gaps, self._joined_items(numbers[gaps], feature))
        return _as_kind(column, ROLES[role].kind)

    def _joined_items(self, numbers: Array, but: str) -> list[str | None]:
        """Returns each structure's features, except `but`, as a CoNLL-U FEATS string, or None."""
        types = self.structures.types_among(numbers)
        used = {name for type_name in types for name in self.structures.used[type_name]}
        used -= {*PLACE, but}
        items: list[list[str]] = [[] for _ in numbers]
        for name in sorted(used, key=str.lower):
            for row_items, text in zip(items, self.structures.column(numbers, name).texts()):
                row_items += [f"{name[0].upper()}{name[1:]}={text}"] if text else []
        return ["|".join(row_items) or None for row_items in items]

    def feature(self, type_name: str, name: str) -> Feature:
        """Returns a feature's declaration, or one inferred from its values if there is none."""
        declared = self.cas.schema.features(type_name).get(name)
        if declared and declared.description != INFERRED:
            return declared
        if (type_name, name) not in self._guessed:
            guess = declared or guessed_feature(self.structures, type_name, name)
            is_number = guess == _GUESSED_REFERENCE and not self._must_be_ids(type_name, name)
            self._guessed[type_name, name] = _TEXT if is_number else guess
        return self._guessed[type_name, name]

    def _must_be_ids(self, type_name: str, name: str) -> bool:
        """Returns whether an undeclared feature's integers can only be references.

        A number such as `polarity="1"` may equal an id by chance. Many numbers do not, where ids
        are sparse. Nor is a structure that no view indexes in a file unless something refers to it.
        """
        package, _, short_name = type_name.rpartition(".")
        is_ours = package == f"{CASLINE_PACKAGE}.layer"
        if name in RELATION_ENDS or (is_ours and name in _OWN_REFERENCES.get(short_name, ())):
            return True
        structures = self.structures
        targets = structures.targets(structures.of_types([type_name]), name)
        targets = np.unique(targets[targets >= 0])
        id_density = min(len(structures) / max(int(structures.ids.max()), 1), 1)
        if id_density ** len(targets) < _NEGLIGIBLE_CHANCE:
            return True
        if all(map(self._is_collection, structures.types_among(targets))):
            return True  # old versions of UIMA index arrays too
        members = np.concatenate([self.cas.members(view) for view in self.cas.sofas])
        return not np.isin(structures.ids[targets], members).any()

    def column(self, numbers: Array, name: str) -> AnyColumn:
        """Parses a feature of these structures as scalars, references or arrays, according to its
        range.
        """
        schema, structures = self.cas.schema, self.structures
        types = [
            candidate
            for candidate in structures.types_among(numbers)
            if name in structures.used.get(candidate, ())
        ]
        features = {type_name: self.feature(type_name, name) for type_name in types}
        kinds = {schema.describe(feature.range).kind for feature in features.values()}
        if None not in kinds:
            # Without a declaration, only the reader knows whether "007" is a number.
            is_declared = all(name in schema.features(type_name) for type_name in types)
            kind = kinds.pop() if len(kinds) == 1 and is_declared else str
            return _as_kind(structures.column(numbers, name), kind or str)
        is_there = structures.find(numbers, name) >= 0
        if not any(map(element_range, features.values())) and kinds == {None}:
            targets = structures.targets(numbers, name)
            if not any(map(self._is_collection, structures.types_among(targets))):
                return self.cas.references(targets)
            return packed(Objects(map(self._target, targets.tolist())))
        values = (
            self._value(number, name, features[structures.type_of(number)]) if has_value else None
            for number, has_value in zip(numbers.tolist(), is_there.tolist())
        )
        return packed(Objects(values))

    def _is_collection(self, type_name: str) -> bool:
        """Returns whether a type is one of UIMA's arrays or lists."""
        lineage = self.cas.schema.describe(type_name).lineage
        return type_name in ARRAYS or not LISTS.keys().isdisjoint(lineage)

    def _value(self, number: int, name: str, feature: Feature) -> Any:
        """Parses one structure's value of a feature: a scalar, a reference or a list."""
        element = element_range(feature)
        if element and not feature.shared:
            return self._items(self.items(number, name, feature.range), element)
        return self._item(self.structures.text(number, name) or "", feature.range)

    def items(self, number: int, name: str, collection: str) -> list[str]:
        """Returns the items of an inline array or list as text, decoding hexadecimal bytes."""
        if collection != BYTE_ARRAY:
            return self.structures.items(number, name) or []
        try:
            data = bytes.fromhex(self.structures.text(number, name) or "")
        except ValueError:
            return self.structures.items(number, name) or []
        return list(map(str, np.frombuffer(data, np.int8).tolist()))

    def _items(self, texts: list[str], element: str) -> list[Any]:
        """Parses the items of an array whose element type is `element`."""
        return [self._item(text, element) for text in texts]

    def _item(self, text: str, range_name: str) -> Any:
        """Parses a scalar or a reference, or returns the text if it does not fit the range."""
        kind = self.cas.schema.describe(range_name).kind
        try:
            if kind:
                return from_text(text, kind)
            return self._target(self.structures.with_ids(np.array([int(text or 0)]))[0])
        except (ValueError, OverflowError):  # a value that does not fit its range is still text
            return text

    def _target(self, number: int) -> Any:
        """Returns what a reference to this structure reads as: a list for an array or list, None
        for -1.
        """
        if number < 0:
            return None
        type_name = self.structures.type_of(number)
        if type_name in ARRAYS and ARRAYS[type_name] != TOP:
            return self._items(self.items(number, "elements", type_name), ARRAYS[type_name])
        is_collection = self._is_collection(type_name)
        return self._collection(number) if is_collection else self.cas.structure(number)

    def _collection(self, number: int) -> list[Any]:
        """Returns the items of an FSArray or a UIMA list.

        Nested ones are not expanded, since it may hold itself.
        """
        structures, schema = self.structures, self.cas.schema
        texts, element, seen = structures.items(number, "elements") or [], TOP, set()
        while number >= 0 and number not in seen and "NonEmpty" in structures.type_of(number):
            seen.add(number)
            element = schema.features(structures.type_of(number)).get("head", _TEXT).range
            texts.append(structures.text(number, "head") or "")
            number = int(structures.targets(np.array([number]), "tail")[0])
        if schema.describe(element).kind:
            return self._items(texts, element)
        ids = [int(text) if PLAIN_ID.fullmatch(text.strip()) else 0 for text in texts]
        targets = structures.with_ids(np.array(ids, np.int64))
        return [None if target < 0 else self.cas.structure(target) for target in targets.tolist()]


def _with_cconj(tags: list[str]) -> list[str]:
    """Returns UPOS tags with CONJ, which DKPro keeps from Universal Dependencies 1, as CCONJ."""
    return ["CCONJ" if tag == "CONJ" else tag for tag in tags]


def _is_empty(values: list[str]) -> tuple[Array]:
    return (np.array([not value for value in values], np.bool_),)


def _without_empty(column: Column) -> Column:
    """Returns the column with its empty strings unset."""
    if not column.strings.values:
        return column
    [is_empty] = column.strings.arrays(_is_empty, _is_empty)
    return Column(np.where(is_empty[column.codes], -1, column.codes), column.strings)


def _filled(column: Column, gaps: Array, texts: list[str | None]) -> Column:
    """Returns the column with `texts` at the rows `gaps`."""
    if not any(texts):
        return column
    filled = overlaid(column, gaps, Column.of_text(texts))
    assert isinstance(filled, Column)
    return filled


def _as_kind(column: Column, kind: type) -> Column:
    """Returns a column of text as `kind`, or still as text if any value cannot be parsed."""
    if kind is str:
        return column
    column = column.compacted()
    try:
        for value in column.strings.values:
            kind(value)
    except ValueError:
        return column
    return Column(column.codes, Strings(column.strings.values, kind))

"""Validating new types, features and values against the type system."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import CaslineError, suggest
from ..typesystem.types import ANNOTATION, BUILT_IN, INFERRED, STRING, TOP, Feature, element_range
from .annotation import Annotation, Structure
from .column import SCALARS, AnyColumn, Column, Objects, kind_of, packed
from .layer import Layer
from .references import ReferenceArrays, References
from .roles import ROLES, is_feature_of
from .table import TYPE, Table

if TYPE_CHECKING:
    from .document import Document

_LAYER_NAME = re.compile(r"[a-z][A-Za-z0-9_]*|[^\W\d]\w*(\.[^\W\d]\w*)+")
_FEATURE_NAME = re.compile(r"(?!(begin|end|sofa)$)(?!(?i:xmlns)$)[A-Za-z][A-Za-z0-9_]*")
_BITS = {"uima.cas.Byte": 8, "uima.cas.Short": 16, "uima.cas.Integer": 32, "uima.cas.Long": 64}


class Checker:
    """Raises `CaslineError` for what a document's type system does not allow to be added or set."""

    def __init__(self, document: "Document") -> None:
        self.document, self.schema = document, document.schema

    def layer(self, name: str, has_offsets: bool) -> None:
        """Raises an error unless annotations, or structures without offsets, may be added under
        this name.
        """
        type_info = self.schema.describe(name)
        if name in ROLES and not type_info.is_declared:
            return
        if not type_info.is_declared and not _LAYER_NAME.fullmatch(name):
            raise CaslineError(
                f"'{name}' cannot name a layer. Use one like 'hashtag' or 'org.example.Hashtag'."
            )
        if "." in name and not type_info.is_declared and self.schema.is_strict:
            raise self.schema.unknown_type(name)
        if name in BUILT_IN and name != ANNOTATION:
            raise CaslineError(f"'{name}' is UIMA's own type. Use one of yours.")
        if type_info.is_declared and has_offsets != (ANNOTATION in type_info.lineage):
            what, call = ("no", "create") if has_offsets else ("an", "add")
            raise CaslineError(f"{name} is {what} annotation type. Use Document.{call} for it.")

    def column(self, layer: Layer, name: str, values: Any) -> AnyColumn:
        """Returns `values` as a column, after checking that the layer's feature can hold them."""
        column = as_column(values, len(layer), name)
        for table, rows, places in layer.parts():
            if not self._is_plain_role(table, name, column):
                types, table_values = table.column(TYPE).take(rows), column.take(places)
                assert isinstance(types, Column)
                for code in np.unique(types.codes).tolist():
                    type_name = types.strings.values[code] if code >= 0 else None
                    self.check(table, type_name, name, table_values.take(types.codes == code))
        return column

    def value(self, structure: Structure, name: str, value: Any) -> Any:
        """Returns the value as it is stored, after checking that the structure's feature can hold
        it.
        """
        value, table = _as_value(value, name), structure._table
        if not (isinstance(value, str) and is_feature_of(table.name, name) and name != "head"):
            self._check_all(table, table.column(TYPE)[structure._row], name, [value])
        return value

    def check(self, table: Table, type_name: str | None, name: str, column: AnyColumn) -> None:
        """Raises an error unless the feature can hold all values of the column.

        A `type_name` of None means the table's default type.
        """
        if self._is_plain_role(table, name, column):
            return
        if self._is_text(table, type_name, name, column):
            return
        self._check_all(table, type_name, name, _representative_values(column))

    def _is_text(self, table: Table, subtype: str | None, name: str, column: AnyColumn) -> bool:
        """Returns whether the column holds strings and the feature accepts any string."""
        feature = self._feature(table, subtype or self.document.type_of(table), name)
        takes_any = feature is None or feature.range == STRING
        return takes_any and isinstance(column, Column) and column.kind is str

    @staticmethod
    def _is_plain_role(table: Table, name: str, column: AnyColumn) -> bool:
        """Returns whether these are scalars for a built-in feature, such as `pos`, which need no
        check.
        """
        is_role = is_feature_of(table.name, name) and ROLES[name].kind is not object
        return is_role and isinstance(column, Column)

    def _check_all(
        self, table: Table, subtype: str | None, name: str, values: Iterable[Any]
    ) -> None:
        """Raises an error at the first value that the feature cannot hold."""
        type_name = subtype or self.document.type_of(table)
        feature = self._feature(table, type_name, name)
        for value in values:
            problem = None if value is None else self._problem(feature, value)
            if problem:
                raise CaslineError(f"{type_name}:{name} cannot be {value!r:.80}: {problem}.")

    def _feature(self, table: Table, type_name: str, name: str) -> Feature | None:
        """Returns a feature's declaration, or None if it may hold anything.

        Raises an error if the name is invalid, or if a type that the user declared lacks it.
        """
        if is_feature_of(table.name, name):
            is_reference = ROLES[name].kind is object
            return Feature(self.document.type_of(table) if is_reference else STRING)
        uima_name = table.mapping.roles.get(name, name) if table.mapping else name
        declared = self.schema.features(type_name)
        if uima_name in declared and uima_name not in ("begin", "end", "sofa"):
            return None if declared[uima_name].description == INFERRED else declared[uima_name]
        if not _FEATURE_NAME.fullmatch(name) and name not in table.feature_names():
            raise CaslineError(f"'{name}' cannot name a feature. Use one like 'value'.")
        if self.schema.is_users(type_name) and table.name not in ("token", "sentence"):
            feature_names = declared.keys() - {"begin", "end", "sofa"}
            raise CaslineError(
                f"{type_name} has no feature '{name}'. {suggest(name, feature_names)}"
            )
        return None

    def _problem(self, feature: Feature | None, value: Any) -> str | None:
        """Returns why a feature cannot hold a value or a list of values, or None if it can."""
        items = value if isinstance(value, list) else [value]
        for item in items:
            if isinstance(item, Structure) and not self.document.shares_cas_with(item._document):
                return "it belongs to another document"
        if feature is None:
            return None
        element = element_range(feature)
        if (element is not None) != isinstance(value, list):
            return f"its range is {feature.range}, so give {'a' if element else 'no'} list"
        for item in items:
            if problem := self._range_problem(element or feature.range, item):
                return problem
        return None

    def _range_problem(self, range_name: str, value: Any) -> str | None:
        """Returns why a single value is outside a UIMA range type, or None if it fits."""
        range_type = self.schema.describe(range_name)
        if range_type.kind is None:
            if value is None:
                return None
            lineage = self.schema.lineage_of(value) if isinstance(value, Structure) else ()
            is_fit = range_name in lineage or (range_name == TOP and bool(lineage))
        elif isinstance(value, Structure):
            is_fit = False
        else:
            kind = kind_of([value])
            # Any scalar can be written as a string.
            is_text = range_type.kind is str and not self.schema.is_strict
            is_fit = kind is range_type.kind or (kind, range_type.kind) == (int, float) or is_text
        if not is_fit:
            return f"its range is {range_name}"
        if range_type.allowed and value not in range_type.allowed:
            return f"{range_name} allows only {', '.join(range_type.allowed)}"
        if range_name in _BITS and not -(limit := 1 << _BITS[range_name] - 1) <= value < limit:
            return f"it is too large for {range_name}"
        return None


def _representative_values(column: AnyColumn) -> Iterable[Any]:
    """Returns enough of a column's values that all are valid if these are."""
    if isinstance(column, ReferenceArrays):
        return [list(_representative_values(column.items))] if column.is_set().any() else []
    if not isinstance(column, References):
        return set(column.values()) if isinstance(column, Column) else column.values()
    structures = []
    for (document, table), _, rows in column.by_target():
        types = table.column(TYPE)
        assert isinstance(types, Column)
        one_of_each_type = rows[:1]
        if types.strings.values:
            one_of_each_type = rows[np.unique(types.codes[rows], return_index=True)[1]]
        structures += [document.structure_at(table, row) for row in one_of_each_type.tolist()]
    return structures


def as_column(values: Any, size: int, name: str) -> AnyColumn:
    """Converts a user's feature values to a column of `size` rows, or raises an error.

    A single string, number or structure is repeated for all the rows.
    """
    if isinstance(values, Column) and len(values) == size:
        return values
    if isinstance(values, Objects):
        values = values.rows
    if values is None or isinstance(values, (*SCALARS, Structure)):
        values = [values] * size
    if isinstance(values, list) and values and _are_all(values, Annotation):
        values = References.of(values)
    elif not isinstance(values, Column | References | ReferenceArrays):
        if isinstance(values, Mapping | bytes) or not isinstance(values, Iterable):
            raise _unsupported(values, name)
        rows = [_as_value(value, name) for value in values]
        shapes = {_shape(value) for value in rows if value is not None}
        if len(shapes) > 1:
            raise CaslineError(
                f"feature '{name}' has both {' and '.join(sorted(shapes))}. Give one kind."
            )
        values = Column.of(rows) if shapes <= {"scalars"} else packed(Objects(rows))
    if len(values) != size:
        raise CaslineError(
            f"feature '{name}' has {len(values)} values for {size} annotations. "
            "Give one each, with None for no value, and a list in the list for an array."
        )
    column: AnyColumn = values
    return column


def _are_all(values: list[Any], classes: type | tuple[type, ...]) -> bool:
    """Returns whether all values are of these classes, testing each distinct class once."""
    return all(issubclass(value_class, classes) for value_class in set(map(type, values)))


def _shape(value: Any) -> str:
    """Returns the kind of a value for an error message: arrays, references or scalars."""
    if isinstance(value, list):
        return "arrays"
    return "references" if isinstance(value, Structure) else "scalars"


def _as_value(value: Any, name: str) -> Any:
    """Returns a feature value with any sequence made a list; raises an error if UIMA cannot hold
    it.
    """
    if value is None or isinstance(value, (*SCALARS, Structure)):
        return value
    if not isinstance(value, list | tuple | np.ndarray | Layer):
        raise _unsupported(value, name)
    items = value.tolist() if isinstance(value, np.ndarray) else list(value)
    are_references = _are_all(items, (Structure, type(None)))
    if not are_references and not all(isinstance(item, SCALARS) for item in items):
        raise _unsupported(value, name)
    return items


def _unsupported(value: Any, name: str) -> CaslineError:
    return CaslineError(
        f"feature '{name}' cannot be {value!r:.80}. Give a string, a number, a boolean, "
        "an annotation, or a list of one of these."
    )

"""A layer's columns as the cells that are written, with the declarations that those need."""

import numpy as np

from ..arrays.kernels import Array, starts_of
from ..data.column import AnyColumn, Column, as_text, packed
from ..data.references import ReferenceArrays
from ..data.table import TYPE, subtypes_of
from ..typesystem.maps import OWNER_FEATURE
from ..typesystem.schema import add_feature, add_type
from ..typesystem.types import (
    ANNOTATION,
    INFERRED,
    Feature,
    TypeSystem,
    element_range,
    widen_feature,
)
from .blocks import Cells, Lists, NumberLists, StructureBlock, as_separate_structures
from .declaring import check_fit, feature_for
from .ids import StructureIds
from .rows import TypePart, items_of


class CellBuilder:
    """Converts the features and links of a `TypePart` to cells, and declares them in `system`.

    A shared array is a structure of its own, so it gets an id from `ids` and a block in `blocks`.
    """

    def __init__(self, system: TypeSystem, ids: StructureIds, blocks: list[StructureBlock]) -> None:
        self._system, self._ids, self._blocks = system, ids, blocks
        self._features: dict[str, dict[str, Feature]] = {}

    def subtypes(self, part: TypePart, rows: Array | slice) -> Column | None:
        """Returns the UIMA type of each of these rows, or None if all have the part's own type."""
        given = self._given_types(part, rows) if part.is_main else None
        role = part.mapping.subtype_by
        if role not in part.features:
            return given
        return subtypes_of(part.mapping, part.rows.column(role).take(rows), given)

    def _given_types(self, part: TypePart, rows: Array | slice) -> Column | None:
        """Returns and declares the types that these rows were read or added as, if any fit."""
        types = part.rows.column(TYPE).take(rows)
        if not isinstance(types, Column) or not types.strings.values:
            return None
        names = types.distinct()
        for name in names:
            add_type(self._system, name, part.mapping.type)
        is_foreign = any(part.mapping.type not in self._system.lineage(name) for name in names)
        return None if is_foreign and not part.rows.keeps_origins else types

    def links(self, part: TypePart, siblings: list[TypePart]) -> dict[str, Array]:
        """Returns, by feature, the ids that link a part to its siblings, such as a Token to its
        POS.
        """
        rows, main, mapping = part.rows, siblings[0], part.mapping
        links: dict[str, tuple[Array, str]] = {}
        if part.is_main:
            links = {
                sibling.mapping.link: (sibling.ids, sibling.mapping.type)
                for sibling in siblings[1:]
                if sibling.mapping.link
            }
            if rows.ranks is not None and "order" in self.declared(mapping.type):
                return {name: ids for name, (ids, _) in links.items()} | {"order": rows.ranks}
        elif mapping.dependent == OWNER_FEATURE and rows.shares_offsets.any():
            links[OWNER_FEATURE] = np.where(rows.shares_offsets, main.ids, -1), ANNOTATION
        elif mapping.dependent and mapping.dependent != OWNER_FEATURE:
            links[mapping.dependent] = main.ids, main.mapping.type
        for name, (_, target) in links.items():
            self._declare(mapping.type, name, Feature(target))
        return {name: ids for name, (ids, _) in links.items()}

    def fields(
        self, part: TypePart, name: str, column: AnyColumn, rows: Array | slice
    ) -> dict[str, Cells]:
        """Returns the cells to write for a feature of these rows, and for any features derived from
        it.
        """
        mapping, column = part.mapping, packed(column)
        if name == mapping.governor:
            return {name: self._ids.target_ids(column)}
        feature = self._feature(part, name, column, rows)
        fields = {name: self._cells(column, feature, part, rows)}
        if mapping.itemized and name == mapping.roles[mapping.itemized]:
            declared = self.declared(mapping.type).keys() - {name, "sofa", "begin", "end"}
            fields |= items_of(column, declared)
        return fields

    def _feature(
        self, part: TypePart, name: str, column: AnyColumn, rows: Array | slice
    ) -> Feature:
        """Returns the declaration under which a column is written, adding it to the type system if
        needed.
        """
        type_name, needed = part.mapping.type, feature_for(column, name)
        if name not in self.declared(type_name) and part.is_main:
            subtypes = set(part.rows.column(TYPE).take(rows).texts()) - {None}
            type_name = next(
                (subtype for subtype in sorted(subtypes) if name in self.declared(subtype)),
                type_name,
            )
        return self._declare(type_name, name, needed)

    def declared(self, type_name: str) -> dict[str, Feature]:
        """Returns the features that the output's type system declares for a type; none for an
        unknown one.
        """
        if type_name not in self._features:
            if type_name not in self._system:
                return {}
            self._features[type_name] = self._system.features(type_name)
        return self._features[type_name]

    def _declare(self, type_name: str, name: str, needed: Feature) -> Feature:
        """Declares a feature, or widens an inferred one, and returns the declaration that applies.

        Raises an error if the user's declaration conflicts.
        """
        declared = self.declared(type_name).get(name)
        if declared and declared.description != INFERRED:
            check_fit(self._system, f"{type_name}:{name}", declared, needed)
            return declared
        if declared:  # from the file's other values, which it must hold too
            needed = widen_feature(declared, needed) if needed.description != INFERRED else declared
        add_feature(self._system, type_name, name, needed)
        self.declared(type_name)[name] = needed
        return needed

    def _cells(
        self, column: AnyColumn, feature: Feature, part: TypePart, rows: Array | slice
    ) -> Cells:
        """Converts a column to cells: scalars, ids or inline arrays.

        A shared array becomes a new block, and its cell holds its id.
        """
        if isinstance(column, Column):
            return column
        element = element_range(feature)
        if element is None and self._system.kind(feature.range):
            return Column.of(column.values())
        if element is None:
            return self._ids.target_ids(column)
        lists = Lists(feature.range, self._array_items(column))
        if not feature.shared:
            return lists
        numbers, edges = np.arange(part.rows.size)[rows], part.rows.edges

        def new_ids(owners: Array) -> Array:
            return self._ids.new_ids(np.diff(np.searchsorted(numbers[owners], edges)))

        ids, blocks = as_separate_structures(lists, new_ids)
        for block, owners in blocks:
            block.edges = np.searchsorted(numbers[owners], edges).tolist()
            self._blocks.append(block)
        return ids

    def _array_items(self, column: AnyColumn) -> list[list[str] | None] | NumberLists:
        """Returns each row's array items as XMI spells them, without any that were removed."""
        if not isinstance(column, ReferenceArrays):
            arrays = column.values()
            return [None if array is None else list(map(as_text, array)) for array in arrays]
        is_present = ~column.items.is_dangling()
        ids = np.maximum(self._ids.target_ids(column.items)[is_present], 0)  # 0 is UIMA's null
        return NumberLists(ids, np.append(starts_of(is_present), -1)[column.bounds])

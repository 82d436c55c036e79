"""A file's own structures as blocks, for a format that cannot copy their bytes."""

import numpy as np

from ..arrays.kernels import Array
from ..data.column import Column, overlaid
from ..typesystem.types import Feature, element_range
from .blocks import Block, Cells, Lists, cells_at
from .changes import Changes
from .scanner import UNUSUAL


def blocks_of_file(changes: Changes) -> list[Block]:
    """With the changes made. Types whose features are the same share a block."""
    structures, system = changes.structures, changes.system
    alike: dict[object, list[str]] = {}
    declared: dict[str, dict[str, Feature]] = {}
    for name, used in structures.used.items():
        known = changes.cas.schema.features(name)
        is_complete = used <= known.keys() and name not in system.types
        declared[name] = known if is_complete else system.features(name)
        is_own_kind = name.startswith("uima.cas.")
        shape = frozenset((key, each.range, each.shared) for key, each in declared[name].items())
        alike.setdefault(name if is_own_kind else shape, []).append(name)
    blocks = []
    for names in alike.values():
        numbers = np.flatnonzero(structures.mask_of(names) & ~changes.is_deleted)
        used = {feature for name in names for feature in structures.used[name]}
        used.update(patch.feature for patch in changes.patches)
        features = system.features(names[0]) if changes.patches else declared[names[0]]
        fields = {
            name: _patched(changes, numbers, name, _read(changes, numbers, name, feature))
            for name, feature in features.items()
            if name in used
        }
        types = structures.types(numbers)
        if changes.retyped:
            pairs = zip(numbers.tolist(), types.texts())
            types = Column.of_text([changes.retyped.get(number, name) for number, name in pairs])
        blocks.append(Block(names[0], structures.ids[numbers], fields, types))
    return blocks


def _read(changes: Changes, numbers: Array, name: str, feature: Feature) -> Cells:
    structures = changes.structures
    if element_range(feature) and not feature.shared:
        pairs = zip(numbers.tolist(), (structures.find(numbers, name) >= 0).tolist())
        rows = [
            changes.cas.values.items(n, name, feature.range) if has else None for n, has in pairs
        ]
        return Lists(feature.range, rows)
    kind = changes.cas.schema.describe(feature.range).kind
    if kind is int or kind is None:
        values = structures.plain_numbers(numbers, name)
        if not (values == UNUSUAL).any():
            return values if kind else np.where(values == 0, -1, values)
    return structures.column(numbers, name)


def _patched(changes: Changes, numbers: Array, name: str, cells: Cells) -> Cells:
    for patch in changes.patches:
        if patch.feature != name:
            continue
        own = np.flatnonzero(np.isin(patch.numbers, numbers))
        rows, new = np.searchsorted(numbers, patch.numbers[own]), cells_at(patch.cells, own)
        if isinstance(cells, Lists):
            for row, items in zip(
                rows.tolist(), new.rows if isinstance(new, Lists) else [None] * len(rows)
            ):
                cells.rows[row] = items
        elif isinstance(cells, np.ndarray) and isinstance(new, np.ndarray):
            cells[rows] = new
        elif not isinstance(new, Lists):
            changed = overlaid(_as_column(cells), rows, _as_column(new))
            assert isinstance(changed, Column)
            cells = changed
    return cells


def _as_column(cells: Array | Column) -> Column:
    if isinstance(cells, Column):
        return cells
    return Column.of_text([str(value) if value >= 0 else None for value in cells.tolist()])

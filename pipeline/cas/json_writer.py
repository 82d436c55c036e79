"""Writing documents as UIMA JSON CAS 0.4."""

import base64
import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays.kernels import Array
from ..arrays.strings import Strings
from ..data.column import Column, as_text, from_text, overlaid
from ..data.document import INITIAL_VIEW, Document
from ..errors import CaslineError
from ..typesystem.descriptors import parse_type_system
from ..typesystem.maps import CASLINE_PACKAGE
from ..typesystem.types import (
    ARRAYS,
    BYTE_ARRAY,
    SOFA,
    STRING,
    Feature,
    Type,
    TypeSystem,
    element_range,
)
from .blocks import Cells, Lists, StructureBlock, as_separate_structures, cells_at
from .changes import Changes
from .grouping import write_planned
from .ids import SOFA_ID
from .output import Output, Piece, in_pieces
from .plan import Plan
from .render import Field, Markup, markup_column, number_list, render
from .scanner import UNUSUAL

_quoted = json.JSONEncoder(ensure_ascii=False).encode


def write_json(documents: Sequence[Document]) -> list[Output]:
    """Serializes each document as a JSON CAS that includes its type system."""
    outputs = [output for document in documents for output in write_planned([document], _write)]
    for output in outputs:
        output.types = None  # they are in the file
    return outputs


def _write(plan: Plan) -> list[Output]:
    """Returns the JSON CAS of a plan for one document, as a list of one output."""
    writer = _JsonWriter(plan.system, int(plan.ids.next_ids[0]))
    views: dict[str, tuple[int, Array | range]]
    if plan.changes:
        cas, changed = plan.changes.cas, plan.changed_members()
        # The spec wants a sofa before what refers to it, and its array of bytes before the sofa.
        blocks = sorted(
            blocks_of_file(plan.changes), key=lambda b: (b.type != BYTE_ARRAY, b.type != SOFA)
        )
        first: Iterable[Piece] = []
        views = {
            name: (
                cas.structures.ids[sofa],
                changed[name] if name in changed else cas.members(name),
            )
            for name, sofa in cas.sofas.items()
        }
    else:
        blocks, first = [], _sofa(plan.batches[0].documents[0].text)
        views = {INITIAL_VIEW: (SOFA_ID, plan.ids.new_members(plan.batches[0]))}
    typed = [json_block for block in (*blocks, *plan.blocks) for json_block in writer.typed(block)]
    structures = itertools.chain(
        first, (writer.render(window) for b in typed for window in b.windows())
    )
    if our_types := sorted({b.type for b in typed if b.type.startswith(f"{CASLINE_PACKAGE}.")}):
        plan.notes.append(
            f"has types of casline's own ({', '.join(our_types)}), which INCEpTION refuses in JSON "
            "and passes over in XMI"
        )
    return [Output(_file(plan.system, structures, views))]


def _file(
    system: TypeSystem, structures: Iterator[Piece], views: Mapping[str, tuple[int, Array | range]]
) -> Iterator[Piece]:
    """Yields the bytes of a JSON CAS. Each of `structures` must start with a comma."""
    yield (
        b'{"%TYPES":'
        + _types(system.base, system.xml if system.types else b"")
        + b',\n"%FEATURE_STRUCTURES":['
    )
    yield next(structures)[1:]
    yield from structures
    yield b'\n],\n"%VIEWS":{'
    for number, (name, (sofa, members)) in enumerate(views.items()):
        yield f'{"," if number else ""}{_quoted(name)}:{{"%SOFA":{sofa},"%MEMBERS":['.encode()
        yield from number_list(members, ",")
        yield b"]}"
    yield b"}}\n"


def _sofa(text: str) -> Iterator[Piece]:
    """Yields the JSON of a new document's sofa, with a comma before it."""
    yield (
        f',\n{{"%ID":{SOFA_ID},"%TYPE":"{SOFA}","sofaNum":1,"sofaID":"{INITIAL_VIEW}",'
        '"mimeType":"text","sofaString":"'
    ).encode()
    yield from (_escape(piece).encode() for piece in in_pieces(text))
    yield b'"}'


def _escape(text: str) -> str:
    """Returns text escaped for a JSON string, without the quotes."""
    return _quoted(text)[1:-1]


@lru_cache(8)
def _types(base: TypeSystem | None, added_xml: bytes) -> bytes:
    """Returns the JSON of `%TYPES` for a base type system and the types added to it.

    Those are given as XML so that the result can be cached, since most documents have none or the
    same.
    """
    merged = TypeSystem(base)
    if added_xml:
        merged.merge(parse_type_system(added_xml))
    definitions = sorted(merged.flattened().types.items())
    return _quoted(
        {name: _type_json(name, definition) for name, definition in definitions}
    ).encode()


def _type_json(name: str, definition: Type) -> dict[str, Any]:
    result: dict[str, Any] = {"%NAME": name, "%SUPER_TYPE": definition.supertype}
    if definition.description:
        result["%DESCRIPTION"] = definition.description
    for key, feature in definition.features.items():
        entry: dict[str, Any] = {"%NAME": key, "%RANGE": feature.range}
        if feature.range in ARRAYS:
            entry["%RANGE"] = f"{feature.element or ARRAYS[feature.range]}[]"
        elif feature.element:
            entry["%ELEMENT_TYPE"] = feature.element
        if feature.shared:
            entry["%MULTIPLE_REFERENCES_ALLOWED"] = True
        if feature.description:
            entry["%DESCRIPTION"] = feature.description
        result[key] = entry
    return result


class _JsonWriter:
    """Converts blocks to JSON, and gives ids to the arrays that XMI would write inline."""

    def __init__(self, system: TypeSystem, next_id: int) -> None:
        self.system, self.next_id = system, next_id

    def _new_ids(self, rows: Array) -> Array:
        """Returns an unused id for each of these rows."""
        self.next_id += len(rows)
        return np.arange(self.next_id - len(rows), self.next_id)

    def typed(self, block: StructureBlock) -> Iterator[StructureBlock]:
        """Yields a block for each of this block's inline arrays, then the block with JSON keys and
        values.
        """
        features = self.system.features(block.type)
        if not block.fields.keys() <= features.keys():
            features = {
                key: feature
                for name in block.type_names()
                for key, feature in self.system.features(name).items()
            }
        fields: dict[str, Cells] = {}
        for name, cells in block.fields.items():
            try:
                if isinstance(cells, Lists) and block.type in ARRAYS:
                    fields["%ELEMENTS"] = markup_column(
                        [self._array(cells.collection, part or []) for part in cells.rows]
                    )
                elif isinstance(cells, Lists):
                    fields[f"@{name}"], inner = as_separate_structures(cells, self._new_ids)
                    yield from (json_block for part, _ in inner for json_block in self.typed(part))
                else:
                    fields |= self._scalars(name, features.get(name, Feature(STRING)), cells)
            except (ValueError, OverflowError):
                raise CaslineError(
                    f"a value of {block.type}:{name} does not fit its declared range. "
                    "Give the right --type-system."
                ) from None
        ids = block.ids
        if (ids < 0).any():  # XMI can do without an id
            ids = ids.copy()
            ids[ids < 0] = self._new_ids(ids[ids < 0])
        yield StructureBlock(block.type, ids, fields, block.subtypes)

    def _scalars(self, name: str, feature: Feature, cells: Array | Column) -> dict[str, Cells]:
        """Returns a feature's cells by JSON key, which starts with `@` for references and `#` for
        NaN and infinities.
        """
        kind = self.system.kind(feature.range)
        if not isinstance(cells, Column):
            return {name if kind else f"@{name}": cells}
        if kind is str:
            return {name: cells}
        cells = cells.compacted()
        by_key: dict[str, list[str | None]] = {}
        for code, text in enumerate(cells.strings.values):
            value, key = _value(kind, text), name if kind else f"@{name}"
            if isinstance(value, str):  # JSON has no number for NaN and the infinities
                key = f"#{name}"
            if key not in by_key:
                by_key[key] = [None] * (len(cells.strings.values) + 1)
            by_key[key][code] = None if value is None else _quoted(value)
        return {key: markup_column(texts).take(cells.codes) for key, texts in by_key.items()}

    def _array(self, collection: str, items: list[str]) -> str:
        """Returns the JSON of an array's items; a byte array is Base64."""
        if collection == BYTE_ARRAY:
            return _quoted(base64.b64encode(bytes(int(item) & 255 for item in items)).decode())
        kind = self.system.kind(ARRAYS[collection])
        return _quoted([_value(kind, item) for item in items])

    def render(self, block: StructureBlock) -> Piece:
        """Returns the JSON objects of a block from `typed`, each with a comma before it."""
        fields: list[Field] = [(',\n{"%ID":', block.ids)]
        subtypes = (block.subtypes or Column.unset(len(block.ids))).compacted()
        names = Strings([_quoted(name) for name in (block.type, *subtypes.strings.values)], Markup)
        fields.append((',"%TYPE":', Column(subtypes.codes + 1, names)))
        for key, cells in block.fields.items():
            assert not isinstance(cells, Lists)
            fields.append((f",{_quoted(key)}:", cells))
        return render(fields, "}", _quoted)[0]


def _value(kind: type | None, text: str) -> Any:
    """Converts XMI text to the value that JSON holds. A `kind` of None means a reference's id."""
    if kind is None:
        return int(text or 0) or None
    value = from_text(text, kind)
    return as_text(value) if kind is float and not math.isfinite(value) else value


def blocks_of_file(changes: Changes) -> list[StructureBlock]:
    """Returns the structures of the file that was read as blocks, with the edits applied.

    Types with the same features share a block.
    """
    structures, system = changes.structures, changes.system
    types_by_shape: dict[object, list[str]] = {}
    declared: dict[str, dict[str, Feature]] = {}
    for name, used in structures.used.items():
        schema_features = changes.cas.schema.features(name)
        is_complete = used <= schema_features.keys() and name not in system.types
        declared[name] = schema_features if is_complete else system.features(name)
        is_built_in = name.startswith("uima.cas.")
        shape = frozenset(
            (key, declaration.range, declaration.shared)
            for key, declaration in declared[name].items()
        )
        types_by_shape.setdefault(name if is_built_in else shape, []).append(name)
    blocks = []
    for names in types_by_shape.values():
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
        blocks.append(StructureBlock(names[0], structures.ids[numbers], fields, types))
    return blocks


def _read(changes: Changes, numbers: Array, name: str, feature: Feature) -> Cells:
    """Returns a feature's cells for these structures, as the file has them."""
    structures = changes.structures
    if element_range(feature) and not feature.shared:
        pairs = zip(numbers.tolist(), (structures.find(numbers, name) >= 0).tolist())
        rows = [
            changes.cas.values.items(number, name, feature.range) if is_set else None
            for number, is_set in pairs
        ]
        return Lists(feature.range, rows)
    kind = changes.cas.schema.describe(feature.range).kind
    if kind is int or kind is None:
        values = structures.plain_numbers(numbers, name)
        if not (values == UNUSUAL).any():
            return values if kind else np.where(values == 0, -1, values)
    return structures.column(numbers, name)


def _patched(changes: Changes, numbers: Array, name: str, cells: Cells) -> Cells:
    """Returns a feature's cells for these structures, with the edits applied."""
    for patch in changes.patches:
        if patch.feature != name:
            continue
        affected = np.flatnonzero(np.isin(patch.numbers, numbers))
        rows, new = (
            np.searchsorted(numbers, patch.numbers[affected]),
            cells_at(patch.cells, affected),
        )
        if isinstance(cells, Lists):
            lists = list(cells.rows)
            for row, items in zip(
                rows.tolist(), new.rows if isinstance(new, Lists) else [None] * len(rows)
            ):
                lists[row] = items
            cells = Lists(cells.collection, lists)
        elif isinstance(cells, np.ndarray) and isinstance(new, np.ndarray):
            cells[rows] = new
        elif not isinstance(new, Lists):
            changed = overlaid(_as_column(cells), rows, _as_column(new))
            assert isinstance(changed, Column)
            cells = changed
    return cells


def _as_column(cells: Array | Column) -> Column:
    """Returns cells as a column of text; a negative number becomes unset."""
    if isinstance(cells, Column):
        return cells
    return Column.of_text([str(value) if value >= 0 else None for value in cells.tolist()])

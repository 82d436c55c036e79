"""The structures that new rows and values become, for a batch of documents at once."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays.characters import BLANKS, plane_table
from ..arrays.kernels import Array, code_points, ranges, starts_of
from ..data.column import Column, Table
from ..data.document import Document
from ..data.layer import Layer
from ..files.xml import Namespaces, escape
from ..typesystem.maps import HEAD, LayerMap, Spelling, TypeMap
from ..typesystem.types import TypeSystem
from .declare import declare, declare_link
from .offsets import Offsets
from .render import Field, render

_IS_BLANK = plane_table(BLANKS)


@dataclass
class Rows:
    """One layer of the batch, ready to be written."""

    spelling: LayerMap
    layer: Layer
    edges: Array
    """Each document's first row, then the number of rows."""
    units: Array
    """The rows' begins, and their ends, each in its own document."""
    ids: dict[str, Array] = field(default_factory=dict)
    """For the layer's type and each attached one, the id of each row's structure, or -1."""


class Additions:
    def __init__(self, documents: Sequence[Document], types: TypeMap, first_ids: Array) -> None:
        self.documents, self.types = documents, types
        self.first_ids, self.next_ids = first_ids, first_ids.copy()
        self.pieces: list[list[memoryview]] = [[] for _ in documents]
        self._text = "".join([document.text for document in documents])
        self._points = documents[0].points if len(documents) == 1 else code_points(self._text)
        self._offsets = Offsets(self._points)
        self._starts = starts_of([len(document.text) for document in documents])
        self._unit_starts = self._offsets.units(self._starts)
        self.lengths = np.diff(self._unit_starts).tolist()

    def gather(self, name: str, as_new: bool) -> Rows:
        """One layer of all the documents. `as_new` forgets where its rows were read from."""
        parts = [document.layers[name] for document in self.documents]
        layer = Layer.concatenate(self._text, parts)
        edges = starts_of([len(part.begin) for part in parts])
        shift = np.repeat(self._starts[:-1], np.diff(edges))
        layer.begin += shift
        layer.end += shift
        if as_new:
            layer.origins = None
        if self.types.trim and name in self.types.layers:
            kept = self._trim(layer, disjoint=name in ("token", "sentence"))
            if not kept.all():
                layer, edges = layer.take(kept), starts_of(kept)[edges]
        units = self._offsets.units(np.array([layer.begin, layer.end]))
        units -= np.repeat(self._unit_starts[:-1], np.diff(edges))
        return Rows(self.types.spell(name, list(layer.features)), layer, edges, units)

    def _trim(self, layer: Layer, disjoint: bool) -> Array:
        """Takes blanks off new rows. Returns the rows that INCEpTION accepts."""
        begin, end = layer.begin, layer.end
        new = (
            np.ones(len(layer), np.bool_) if layer.origins is None else ~layer.origins.astype(bool)
        )
        if not self._text:
            return ~new
        first, last = (self._points.take(at, mode="clip") for at in (begin, end - 1))
        is_blank = _IS_BLANK.take(first, mode="clip") | _IS_BLANK.take(last, mode="clip")
        for row in np.flatnonzero(is_blank & new).tolist():
            text = self._text[begin[row] : end[row]].lstrip(BLANKS)
            begin[row] = end[row] - len(text)
            end[row] = begin[row] + len(text.rstrip(BLANKS))
        if not disjoint or ((begin < end).all() and (end[:-1] <= begin[1:]).all()):
            return np.ones(len(layer), np.bool_)
        reached = np.concatenate([[0], np.maximum.accumulate(end)[:-1]])
        return np.asarray(~new | ((begin < end) & (begin >= reached[: len(begin)])))

    def write(self, rows: Rows, sofa: str, namespaces: Namespaces, system: TypeSystem) -> None:
        """Gives ids to the structures that rows still lack, renders them and declares them."""
        main, layer = rows.spelling, rows.layer
        parts = [p for p in main.attached if any(role in layer.features for role in p.features)]
        new: dict[str, Array] = {}
        for part in (main, *parts):
            ids = rows.ids.setdefault(part.type, np.full(len(layer), -1))
            wanted = ids < 0
            if part is not main:
                columns = [layer.features[role] for role in part.features if role in layer.features]
                wanted &= np.any([column.codes >= 0 for column in columns], axis=0)
            if part.governor:
                wanted &= governors(rows) >= 0
            chosen = new[part.type] = np.flatnonzero(wanted)
            counts = np.diff(np.searchsorted(chosen, rows.edges))
            ids[chosen if len(chosen) < len(ids) else slice(None)] = ranges(self.next_ids, counts)
            self.next_ids += counts
        for part in (main, *parts):
            chosen = new[part.type]
            if len(chosen) or layer.origins is None:
                declare(system, part, {role: c.table.kind for role, c in layer.features.items()})
                if part.link:
                    declare_link(system, main.type, part.link, part.type, True)
                for name in filter(None, (part.governor, part.dependent)):
                    declare_link(system, part.type, name, main.type, True)
                fields = self._fields(rows, part, chosen, sofa, namespaces)
                constants = "".join(f' {k}="{escape(v)}"' for k, v in part.constants.items())
                counts = np.diff(np.searchsorted(chosen, rows.edges))
                for pieces, piece in zip(self.pieces, _cut(fields, f'"{constants}/>\n', counts)):
                    pieces.append(piece)

    def _fields(
        self, rows: Rows, part: Spelling, chosen: Array, sofa: str, namespaces: Namespaces
    ) -> list[Field]:
        layer, main = rows.layer, rows.spelling
        which = slice(None) if len(chosen) == len(layer) else chosen
        opening = f"<{namespaces.tag(part.type)}"
        fields: list[Field] = []
        if part.subtype_by in layer.features:
            tags = {value: namespaces.tag(name) for value, name in part.subtypes.items()}
            column = layer.column(part.subtype_by or "").take(which)
            names = Table([opening[1:], *(tags.get(v, opening[1:]) for v in column.table.values)])
            fields.append(("<", Column(column.codes + 1, names)))
            opening = ""
        fields += [
            (f'{opening} xmi:id="', rows.ids[part.type][which]),
            (f'" sofa="{sofa}" begin="', rows.units[0, which]),
            ('" end="', rows.units[1, which]),
        ]
        values: dict[str, Array | Column] = {
            name: layer.features[role].take(which)
            for role, name in part.features.items()
            if role in layer.features
        }
        if part is main:
            linked = [other for other in main.attached if other.link and other.type in rows.ids]
            values |= {other.link or "": rows.ids[other.type][which] for other in linked}
        if part.governor and part.dependent:
            values[part.governor] = governors(rows)[which]
            values[part.dependent] = rows.ids[main.type][which]
        # Each field closes the quotes of the one before.
        return fields + [(f'" {name}="', cells) for name, cells in values.items()]

    def members(self) -> list[memoryview]:
        """For each document, the ids that were given out, each after a space."""
        first = self.first_ids.min()
        data, starts = render([(" ", np.arange(first, self.next_ids.max()))], "")
        edges = zip(starts[self.first_ids - first].tolist(), starts[self.next_ids - first].tolist())
        return [data[start:end] for start, end in edges]


def governors(rows: Rows) -> Array:
    """The id of each row's syntactic head, or -1."""
    column, begin = rows.layer.column(HEAD), rows.layer.anchors()
    distances = np.array([*map(int, column.table.values), 0], np.int64)[column.codes]
    heads = np.searchsorted(begin, begin + distances).clip(max=len(begin) - 1)
    found = (column.codes >= 0) & (begin[heads] == begin + distances)
    return np.where(found, rows.ids[rows.spelling.type][heads], -1)


def _cut(fields: list[Field], ending: str, counts: Array) -> list[memoryview]:
    data, row_starts = render(fields, ending)
    edges = row_starts[starts_of(counts)].tolist()
    return [data[start:end] for start, end in itertools.pairwise(edges)]

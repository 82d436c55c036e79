"""Writing XMI. What was read is copied byte for byte, and what is new follows it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, repeat
from typing import Any

import numpy as np

from ..arrays.kernels import Array
from ..arrays.strings import Strings
from ..data.column import Column
from ..data.document import INITIAL_VIEW, Document
from ..files.xml import Namespaces, escape
from ..typesystem.types import SOFA
from .blocks import Cells, ItemColumn, Lists, NumberLists, Patch, StructureBlock, has_value
from .changes import Changes
from .elements import CLOSING, inline_value, opening
from .grouping import write_planned
from .ids import SOFA_ID
from .output import Output, Piece, in_pieces
from .plan import Plan
from .render import Field, Markup, Renderer, RowLayout, markup_column, number_list, render
from .scanner import START
from .splices import Splices
from .structures import NULL, VIEW

_PLAIN_ASCII = bytes(byte for byte in range(128) if escape(chr(byte)) == chr(byte))
_SHORT_TEXT = 1_000
"""The XMI of a shorter text is one piece, since copying it costs less than more writes."""
_ROWS_AT_ONCE = 200_000
"""A document with more new structures is prepared window by window, to bound the memory."""


def write_xmi(documents: Sequence[Document]) -> list[Output]:
    """Serializes each document as XMI, with the type system that it needs."""
    return write_planned(documents, _write)


def _write(plan: Plan) -> list[Output]:
    """Returns the XMI of each document of a plan."""
    if plan.changes:
        return [Output(_rewritten(plan, plan.changes))]
    [batch], namespaces = plan.batches, Namespaces()
    null, sofa, view = (namespaces.tag(name) for name in (NULL, SOFA, VIEW))
    _register_namespaces(plan.blocks, namespaces)
    start = (
        f'{opening("1.0", namespaces, {})}<{null} xmi:id="0"/>\n<{sofa} xmi:id="{SOFA_ID}" '
        f'sofaNum="1" sofaID="{INITIAL_VIEW}" mimeType="text" sofaString="'
    ).encode()
    listing, end = f'<{view} sofa="{SOFA_ID}" members="'.encode(), b'"/>\n' + CLOSING

    def stream_single(text: str) -> Iterator[Piece]:
        yield start
        yield from map(_escaped_utf8, in_pieces(text))
        yield b'"/>\n'
        yield from _streamed(plan.blocks, namespaces)
        yield listing
        yield from number_list(plan.ids.new_members(batch), " ")
        yield end

    def stream_member(text: str, body: Iterable[Piece], members: Piece) -> Iterator[Piece]:
        head, tail = (start, _escaped_utf8(text), b'"/>\n'), (listing, members, end)
        if len(text) < _SHORT_TEXT:
            yield b"".join([*head, *body, *tail])
        else:
            yield from chain([b"".join(head)], body, [b"".join(tail)])

    if len(batch.texts) == 1:
        return [Output(stream_single(batch.texts[0]))]
    bodies = _bodies(plan.blocks, [block.edges for block in plan.blocks], namespaces)
    return list(
        map(Output, map(stream_member, batch.texts, bodies, plan.ids.member_lists(batch, " ")))
    )


def _escaped_utf8(text: str) -> bytes:
    """Returns `escape(text)` in UTF-8, several times faster for a long text."""
    data = text.encode("utf-8", "surrogatepass")
    if not (unusual := data.translate(None, _PLAIN_ASCII)):
        return data
    characters = set(unusual.decode("utf-8", "surrogatepass"))
    for character in sorted(characters, key="&".__ne__):  # `&` first, since the others add more
        if (escaped := escape(character)) != character:
            data = data.replace(character.encode("utf-8", "surrogatepass"), escaped.encode())
    return data


def _register_namespaces(blocks: list[StructureBlock], namespaces: Namespaces) -> None:
    """Registers a namespace prefix for each of the blocks' types, as the root declares them all."""
    for block in blocks:
        for name in sorted(block.type_names()):
            namespaces.tag(name)


def _streamed(blocks: list[StructureBlock], namespaces: Namespaces) -> Iterator[Piece]:
    """Yields the XMI elements of the blocks in pieces of bounded size."""
    groups: Iterable[list[StructureBlock]] = [blocks] if blocks else []
    if sum(len(block.ids) for block in blocks) > _ROWS_AT_ONCE:
        groups = ([window] for block in blocks for window in block.windows())
    for group in groups:
        yield from next(_bodies(group, [[0, len(block.ids)] for block in group], namespaces))


def _bodies(
    blocks: list[StructureBlock], edges: list[list[int]], namespaces: Namespaces
) -> Iterator[Iterable[Piece]]:
    """Returns each document's XMI elements. `edges` divides each block's rows by document."""
    renderer = Renderer([_layout(block, namespaces) for block in blocks])
    return renderer.parts(np.array(edges).T)


def _layout(block: StructureBlock, namespaces: Namespaces) -> RowLayout:
    """Returns the layout that writes each of a block's structures as an XMI element."""
    tag = namespaces.tag(block.type)
    fields: list[Field] = [(f'<{tag} xmi:id="', block.ids)]
    tags = None
    if block.subtypes is not None:
        item = block.subtypes.compacted()
        tags = Column(
            item.codes + 1, Strings([tag, *map(namespaces.tag, item.strings.values)], Markup)
        )
        fields = [("<", tags), (' xmi:id="', block.ids)]
    children: list[str] = []
    used = [(name, cells) for name, cells in block.fields.items() if not _is_unset(cells)]
    for whole, group in groupby(used, lambda pair: _whole_of(pair[1])):
        if whole is not None:
            fields.append(("", _joined_items(whole, dict(group))))
            continue
        for name, cells in group:
            attributes, markup = _attributes_and_children(name, cells)
            fields.append((f'" {name}="', attributes))  # it closes the quotes of the one before
            if markup:
                children = [earlier + item for earlier, item in zip(children or repeat(""), markup)]
    if not any(children):
        return RowLayout(fields, '"/>\n')
    names = [tag] * len(children) if tags is None else tags.texts()
    endings = [f">{item}</{name}>" if item else "/>" for item, name in zip(children, names)]
    return RowLayout([*fields, ('"', markup_column(endings))], "\n")


def _is_unset(cells: Cells) -> bool:
    return isinstance(cells, Column) and not cells.strings.values


def _whole_of(cells: Cells) -> Column | None:
    """Returns the column whose values these cells are items of, if there is one."""
    return cells.whole if isinstance(cells, ItemColumn) else None


def _joined_items(whole: Column, columns: dict[str, Any]) -> Column:
    """Returns the attributes of these `ItemColumn`s of `whole`, as one string for each row."""
    attributes = [
        ["" if item is None else f'" {name}="{escape(item)}' for item in column.items]
        for name, column in columns.items()
    ]
    return Column(whole.codes, Strings(map("".join, zip(*attributes)), Markup))


def _attributes_and_children(
    name: str, cells: Cells
) -> tuple[Array | Column | NumberLists, list[str]]:
    """Returns a feature's attribute values, and each row's child elements for a string array."""
    if not isinstance(cells, Lists):
        return cells, []
    if isinstance(cells.rows, NumberLists):
        return cells.rows, []
    values = [
        None if items is None else inline_value(cells.collection, items) for items in cells.rows
    ]
    attributes = Column.of_text([value if isinstance(value, str) else None for value in values])
    return attributes, [
        "".join(f"<{name}>{escape(item)}</{name}>" for item in value)
        if isinstance(value, list)
        else ""
        for value in values
    ]


def _rewritten(plan: Plan, changes: Changes) -> Iterator[Piece]:
    """Yields the file that was read, with the edits and the new structures spliced in."""
    cas, structures = changes.cas, changes.structures
    namespaces, splices = Namespaces(structures.uris), Splices(structures)
    _register_namespaces(plan.blocks, namespaces)
    patches, listings = list(changes.patches), []
    for name, members in plan.changed_members().items():
        listed = str(b"".join(number_list(members, " ")), "ascii")
        if (listing := cas.view_element(name)) is not None:
            patches.append(Patch(np.array([listing]), "members", markup_column([listed])))
        elif listed:
            sofa = structures.ids[cas.sofas[name]]
            listings.append(
                f'<{namespaces.tag(VIEW)} sofa="{sofa}" members="{listed}"/>\n'.encode()
            )
    if not (plan.blocks or patches or listings or changes.retyped or changes.is_deleted.any()):
        yield structures.data
        return
    splices.delete(np.flatnonzero(changes.is_deleted))
    _apply(patches, splices)
    retyped = {n: name for n, name in changes.retyped.items() if not changes.is_deleted[n]}
    splices.finish({number: namespaces.tag(name) for number, name in retyped.items()})
    splices.put_texts([structures.head_end], [structures.head_end], [namespaces.declarations()])
    views = structures.elements[structures.of_types([VIEW]), START]
    before, after = splices.around(int(views[0]) if len(views) else structures.end)
    yield before
    yield from _streamed(plan.blocks, namespaces)
    yield from listings
    yield after


def _apply(patches: list[Patch], splices: Splices) -> None:
    """Adds the splices that replace features' old values with those of the patches."""
    runs: list[tuple[Array, list[Field]]] = []  # consecutive patches of the same structures
    for numbers, feature, cells in patches:
        splices.unset(numbers, feature)
        attributes, children = _attributes_and_children(feature, cells)
        for number, markup in zip(numbers.tolist() if children else (), children):
            if markup:
                splices.add_children(number, markup)
        rows = has_value(attributes).nonzero()[0]
        if len(rows) < len(numbers):
            numbers, attributes = numbers[rows], attributes.take(rows)
        if runs and np.array_equal(runs[-1][0], numbers):
            runs[-1][1].append((f'" {feature}="', attributes))
        elif len(rows):
            runs.append((numbers, [(f' {feature}="', attributes)]))
    for numbers, fields in runs:
        splices.add_attributes(numbers, render(fields, '"'))

"""Wraps spans of a tree's text in new elements, split into pieces where they cross markup."""

import bisect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .tree import Node, TextNode

_CHUNK = re.compile(r"[^\s\x00-\x1f]+")
_NOWHERE = 1 << 62


class ContentModel(NamedTuple):
    """The children that the schema allows in a new element, and the parents that it forbids."""

    allowed_children: frozenset[str]
    forbidden_parents: frozenset[str]


class TextRun(NamedTuple):
    """A stretch of text, with its offsets in the extracted text and in the file."""

    begin: int
    end: int
    source_begin: int
    source_end: int
    is_literal: bool


@dataclass(slots=True)
class AlignedElement:
    """An element with its offsets in the file and the extracted text."""

    key: str
    children: "list[AlignedElement | TextRun]"
    source_begin: int
    source_end: int
    begin: int = _NOWHERE
    end: int = -1
    """Offsets in the extracted text. `end` is -1 if the element has no text."""
    has_own_blocks: bool = False
    """Whether it is or contains a note, block or sentence, which no new element may enclose."""
    new_element: "NewElement | None" = None
    """The new element that this is a piece of; None for one from the file."""


@dataclass(slots=True)
class NewElement:
    """An element to insert around a span of text, and the pieces that it is written in."""

    begin: int
    end: int
    name: str
    attributes: str = ""
    inner: str = ""
    """Empty elements to stand at its end."""
    pieces: list[AlignedElement] = field(default_factory=list)


def runs_by_leaf(leaves: Sequence[TextNode], text: str) -> dict[int, list[TextRun]]:
    """Aligns text nodes with the extracted text, and returns their runs by file offset."""
    runs: dict[int, list[TextRun]] = {}
    position = 0
    for leaf in leaves:
        leaf_runs = runs[leaf.begin] = []
        for chunk in _CHUNK.finditer(leaf.text):
            begin = text.index(chunk[0], position)
            position = begin + len(chunk[0])
            leaf_runs.append(
                TextRun(begin, position, leaf.begin + chunk.start(), leaf.begin + chunk.end(), True)
            )
        if leaf_runs and not leaf.is_literal:
            leaf_runs[:] = [TextRun(leaf_runs[0].begin, position, leaf.begin, leaf.end, False)]
    return runs


def align_tree(
    root: Node, runs: dict[int, list[TextRun]], block_ids: set[int], unwrapped: set[Node]
) -> AlignedElement:
    """Returns the tree with text runs for its text nodes, and `unwrapped` replaced by children."""

    def convert(node: Node) -> AlignedElement:
        children: list[AlignedElement | TextRun] = []
        for child in node.children:
            if isinstance(child, TextNode):
                children += runs.get(child.begin, ())
            else:
                children += convert(child).children if child in unwrapped else [convert(child)]
        element = _enclosing_element(node.key, children, node.begin, node.end)
        element.has_own_blocks |= id(node) in block_ids and element.end >= 0
        return element

    return convert(root)


def _enclosing_element(
    key: str, children: list[AlignedElement | TextRun], source_begin: int, source_end: int
) -> AlignedElement:
    """Returns an element around the children, whose text offsets cover theirs."""
    begin = min((child.begin for child in children), default=_NOWHERE)
    end = max((child.end for child in children), default=-1)
    has_own_blocks = any(
        isinstance(child, AlignedElement) and child.has_own_blocks for child in children
    )
    return AlignedElement(key, children, source_begin, source_end, begin, end, has_own_blocks)


class SpanWrapper:
    """Inserts the new elements for one layer, whose spans are sorted and do not overlap."""

    def __init__(self, spans: list[NewElement], content_models: dict[str, ContentModel]) -> None:
        self._spans, self._content_models = spans, content_models
        self._begins = [span.begin for span in spans]
        self._edges = sorted({edge for span in spans for edge in (span.begin, span.end)})

    def wrap(self, element: AlignedElement) -> None:
        """Inserts the new elements into an element and its descendants, in place."""
        children: list[AlignedElement | TextRun] = []
        group: list[AlignedElement | TextRun] = []
        group_span = None
        for child in self._split_runs(element.children):
            span = self._covering_span(child, element.key)
            is_empty = (
                child.end < 0 and group_span is not None and self._may_hold(group_span, child)
            )
            if span is not group_span and not is_empty:
                children += self._wrap_group(group, group_span)
                group, group_span = [], span
            group.append(child)
        element.children = children + self._wrap_group(group, group_span)

    def _split_runs(
        self, children: list[AlignedElement | TextRun]
    ) -> Iterator[AlignedElement | TextRun]:
        """Yields the children, with text runs split wherever a span begins or ends."""
        for child in children:
            if isinstance(child, TextRun) and child.is_literal:
                index = bisect.bisect_right(self._edges, child.begin)
                while index < len(self._edges) and self._edges[index] < child.end:
                    edge = self._edges[index]
                    middle = child.source_begin + edge - child.begin
                    yield TextRun(child.begin, edge, child.source_begin, middle, True)
                    child, index = (
                        TextRun(edge, child.end, middle, child.source_end, True),
                        index + 1,
                    )
            yield child

    def _covering_span(self, child: AlignedElement | TextRun, parent: str) -> NewElement | None:
        """Returns the span that covers all of a child and may wrap it under `parent`, or None."""
        index = bisect.bisect_right(self._begins, child.begin) - 1
        if index < 0 or child.end < 0 or child.end > self._spans[index].end:
            return None
        span = self._spans[index]
        is_allowed = parent not in self._content_models[span.name].forbidden_parents
        return span if is_allowed and self._may_hold(span, child) else None

    def _may_hold(self, span: NewElement, child: AlignedElement | TextRun) -> bool:
        """Returns whether the schema allows the child inside the span's element."""
        if isinstance(child, TextRun):
            return True
        return (
            child.key in self._content_models[span.name].allowed_children
            and not child.has_own_blocks
        )

    def _wrap_group(
        self, group: list[AlignedElement | TextRun], span: NewElement | None
    ) -> list[AlignedElement | TextRun]:
        """Wraps siblings in one piece of the span's element, or else wraps inside each of them."""
        trailing_empty: list[AlignedElement | TextRun] = []
        while span and group[-1].end < 0:
            trailing_empty.append(group.pop())
        if span and not self._belongs_inside(group, span):
            piece = _enclosing_element(
                span.name, group, group[0].source_begin, group[-1].source_end
            )
            piece.new_element = span
            span.pieces.append(piece)
            return [piece, *reversed(trailing_empty)]
        for child in group:
            if isinstance(child, AlignedElement) and child.end >= 0:
                self.wrap(child)
        return [*group, *reversed(trailing_empty)]

    def _belongs_inside(self, group: list[AlignedElement | TextRun], span: NewElement) -> bool:
        """Returns whether a token's element goes inside the only element in `group`, as in `hi`."""
        first = group[0]
        if span.name in ("s", "name", "phr") or group[1:] or isinstance(first, TextRun):
            return False
        return first.key not in self._content_models[span.name].forbidden_parents


def _part_attribute(piece: AlignedElement, new_element: NewElement) -> str:
    """Returns TEI's `part` attribute for a piece of a split element, or "" if it needs none."""
    if len(new_element.pieces) == 1 or new_element.name == "name":
        return ""
    if piece is new_element.pieces[0]:
        return ' part="I"'
    return ' part="F"' if piece is new_element.pieces[-1] else ' part="M"'


def insertions(element: AlignedElement, prefix: str) -> Iterator[tuple[int, str]]:
    """Yields the start and end tags to insert, each with its file offset, in document order."""
    new_element = element.new_element
    if new_element:
        attributes = new_element.attributes + _part_attribute(element, new_element)
        yield element.source_begin, f"<{prefix}{new_element.name}{attributes}>"
    for child in element.children:
        if isinstance(child, AlignedElement):
            yield from insertions(child, prefix)
    if new_element:
        inner = new_element.inner if new_element.pieces[0] is element else ""
        yield element.source_end, f"{inner}</{prefix}{new_element.name}>"

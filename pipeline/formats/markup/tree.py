"""Parses XML and SGML into a tree that records each node's offsets in the file.

Writing into a user's own file needs those offsets. lxml cannot give them, nor read SGML.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...errors import CaslineError
from .entities import REFERENCE, Entities

MAX_DEPTH = 300

_NAME = r"[^\W\d][^\s/<>]*+"
ATTRIBUTES = r"""(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+"""
NON_CONTENT = (
    r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
    r"|<!(?i:DOCTYPE)[^\[>]*+(?:>|\[.*?(?:\]\s*>|\Z)|\Z)"
)
_MARKUP = re.compile(
    rf"(?P<text>[^<&]*+)"
    rf"(?:<(?P<close>/?)(?P<name>{_NAME})(?P<rest>{ATTRIBUTES})>|(?P<entity>{REFERENCE})"
    rf"|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|(?P<unread>{NON_CONTENT})|(?P<stray><)|&|\Z)",
    re.S,
)
"""Text and the markup after it. Searching for the markup alone would try it at every character."""
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(\S*)))?""")


@dataclass(slots=True)
class TextNode:
    """A stretch of character data, with its offsets in the file, or -1 where they are unknown."""

    text: str
    begin: int = -1
    end: int = -1
    is_literal: bool = True
    """False for an entity or CDATA, whose characters do not map one to one to file offsets."""


class Node:
    """An element. `key` is its lower-case local name. A new node is appended to its parent."""

    __slots__ = ("attributes", "begin", "children", "content_begin", "end", "key", "name", "parent")

    def __init__(self, name: str, attributes: dict[str, str], parent: "Node | None") -> None:
        self.name, self.attributes, self.parent = name, attributes, parent
        self.key = name.rpartition(":")[2].lower()
        self.children: list[Node | TextNode] = []
        self.begin = self.content_begin = self.end = -1
        """Offsets in the file. `content_begin` is the end of the start tag."""
        if parent:
            parent.children.append(self)

    def elements(self) -> "Iterator[Node]":
        """Yields this element and all its descendant elements, in document order."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += [child for child in reversed(node.children) if isinstance(child, Node)]


def attributes_in(text: str, entities: Entities) -> dict[str, str]:
    """Parses the attributes in a start tag's text, and resolves the entities in their values."""
    attributes = {
        name: double_quoted or single_quoted or bare
        for name, double_quoted, single_quoted, bare in _ATTRIBUTE.findall(text)
    }
    if "&" in text:
        return {name: entities.resolve_all(value) for name, value in attributes.items()}
    return attributes


class MalformedXmlError(CaslineError):
    """A file is not well-formed XML, though it may be SGML or HTML."""


class TooDeepError(CaslineError):
    """Elements are nested too deeply, as they seem to be where end tags are left out."""


def nesting_error(place: str, limit: int = MAX_DEPTH) -> CaslineError:
    """Returns the error for elements nested too deeply. `place` is the message's prefix."""
    return TooDeepError(f"{place}elements are nested over {limit:,} deep. Close or flatten them.")


class MarkupParser:
    """Parses `source` on construction: strictly as XML, or leniently as SGML.

    `root` is a nameless node, since an SGML file may have many top-level elements.
    """

    def __init__(self, source: str, is_xml: bool) -> None:
        self.source, self.is_xml, self.entities = source, is_xml, Entities(len(source))
        self.root = Node("", {}, None)
        self._stack = [self.root]
        self._parse()

    def _parse(self) -> None:
        source, stack, position = self.source, self._stack, 0
        for match in _MARKUP.finditer(source):
            begin, end, kind = match.end("text"), match.end(), match.lastgroup
            if kind == "text":  # a bare `&` is part of the text, which goes on
                continue
            children = stack[-1].children
            if begin > position:
                children.append(TextNode(source[position:begin], position, begin))
            position = end
            if kind == "rest":
                slash, name, rest = match.group("close", "name", "rest")
                if not slash:
                    self._open_element(name, rest, begin, end)
                elif name == stack[-1].name:
                    stack.pop().end = end
                else:
                    self._close_outer_element(name, begin, end)
            elif kind == "entity":
                children.append(TextNode(self.entities.resolve(match["entity"]), begin, end, False))
            elif kind == "data":
                children.append(TextNode(match["data"], begin, end, False))
            elif kind == "unread":
                is_doctype = match["unread"][2] in "Dd"
                self.entities.declare(match["unread"] if is_doctype else "")
            elif self.is_xml:
                raise self._malformed_error(begin, "a '<' starts no tag. Write it as &lt;")
            else:
                children.append(TextNode("<", begin, end))
        self._stack[-1].children.append(TextNode(source[position:], position, len(source)))
        if self.is_xml and self._stack[1:]:
            last = self._stack[-1]
            raise self._malformed_error(
                last.begin, f"<{last.name}> is never closed. Is the file whole?"
            )

    def _open_element(self, name: str, rest: str, begin: int, end: int) -> None:
        """Adds the element for a start tag, and makes it the current one unless it is empty.

        `rest` is the tag's text after the name, and `begin` and `end` are the tag's offsets.
        """
        stack = self._stack
        if not self.is_xml and stack[-1].name == name:  # SGML may leave out an end tag
            stack.pop().end = begin
        node = Node(name, attributes_in(rest, self.entities) if rest else {}, stack[-1])
        node.begin, node.content_begin = begin, end
        if rest[-1:] == "/":
            node.end = end
            return
        node.end = len(self.source)
        stack.append(node)
        if len(stack) > MAX_DEPTH:
            raise nesting_error(self._line_prefix(begin))

    def _close_outer_element(self, name: str, begin: int, end: int) -> None:
        """Handles an end tag that is not the current element's. XML does not allow it.

        In SGML it closes the nearest element of that name, and the unclosed ones inside.
        """
        if self.is_xml:
            current = self._stack[-1].name
            expected = f"</{current}>" if current else "no end tag"
            raise self._malformed_error(begin, f"</{name}> where {expected} was due. Correct it")
        names = [node.name.lower() for node in self._stack]
        while name.lower() in names and names:
            self._stack.pop().end = end
            if names.pop() == name.lower():
                break

    def _line_prefix(self, offset: int) -> str:
        """Returns `line N: ` for an offset in the file, to start an error message."""
        return f"line {self.source.count(chr(10), 0, offset) + 1}: "

    def _malformed_error(self, offset: int, problem: str) -> CaslineError:
        place = self._line_prefix(offset)
        return MalformedXmlError(f"{place}not well-formed XML: {problem.rstrip('.')}.")

"""Changes to the elements of a TEI file, and the ranges of the file that they replace."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...arrays.characters import NOT_XML
from ...errors import CaslineError
from ...files.xml import escape
from .reading import ElementSpan
from .tree import Node
from .wrapping import TextRun

Replacement = tuple[int, int, str]
"""A range of the file, and what stands there instead."""

ATTRIBUTE = re.compile(r"""(\s+)([^\s=]+)(\s*=\s*)("[^"]*"|'[^']*')""")
REMEDY = "Write another format, or set document.original = None for a minimal TEI document."


def escape_text(text: str) -> str:
    """Escapes text for XML element content. Characters that XML forbids become spaces."""
    return NOT_XML.sub(" ", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


class MarkupChanges:
    """The changes that are to be made to the elements of one file."""

    def __init__(self, source: str, text: str) -> None:
        self.source, self.text = source, text
        self.unwrapped: set[Node] = set()
        """The elements whose tags go, while their content stays."""
        self.attributes: dict[Node, dict[str, str | None]] = defaultdict(dict)
        """For each element, its attributes' new values. None removes an attribute."""
        self.renamed: dict[Node, str] = {}
        self.contents: dict[Node, str] = {}
        """The new content of elements that lie outside the text, such as a title."""
        self.lost: list[str] = []
        """The additions that have no place in the file."""
        self._replacements: list[Replacement] = []

    def unwrap(self, piece: ElementSpan) -> None:
        """Records the removal of an element's start and end tags. Its content stays."""
        node, text = piece.node, self.text
        if node in self.unwrapped:
            return
        self.unwrapped.add(node)
        self._replacements.append((node.begin, node.content_begin, ""))
        if node.end > node.content_begin:
            # Between two `w`, the reader sees a space that the file need not have.
            needs_space = text[piece.end : piece.end + 1] == " " and self.source[node.end] == "<"
            self._replacements.append((self._end_tag_offset(node), node.end, " " * needs_space))

    def _end_tag_offset(self, node: Node) -> int:
        return self.source.rindex("<", 0, node.end)

    def set_attributes(self, nodes: Sequence[Node], changes: Mapping[str, str | None]) -> None:
        """Records attribute changes for an element's pieces. Only the first gains new ones."""
        for node in nodes:
            for key, value in changes.items():
                if key in node.attributes or (node is nodes[0] and value is not None):
                    self.attributes[node][key] = value

    def insert_after(self, node: Node, markup: str) -> None:
        """Records new markup to follow an element's end tag."""
        self._replacements.append((node.end, node.end, markup))

    def replacements(self, runs: list[TextRun]) -> Iterator[Replacement]:
        """Yields the changes as ranges of the file. `runs` align the extracted text with it."""
        yield from self._replacements
        for node in (self.attributes.keys() | self.renamed.keys()) - self.unwrapped:
            name = self.renamed.get(node, node.name)
            rest = self.source[node.begin + 1 + len(node.name) : node.content_begin]
            yield (
                node.begin,
                node.content_begin,
                f"<{name}{_rewrite_attributes(rest, self.attributes[node])}",
            )
            if node in self.renamed and node.end > node.content_begin:
                yield self._end_tag_offset(node), node.end, f"</{name}>"
        text_offsets = sorted(run.source_begin for run in runs) if self.contents else []
        for node, content in self.contents.items():
            if bisect.bisect_left(text_offsets, node.content_begin) < bisect.bisect_left(
                text_offsets, node.end
            ):
                raise CaslineError(f"the edited metadata in <{node.name}> is also text. {REMEDY}")
            if node.end > node.content_begin:
                yield node.content_begin, self._end_tag_offset(node), escape_text(content)


def _rewrite_attributes(rest: str, values: Mapping[str, str | None]) -> str:
    """Returns what follows a start tag's name, with attributes changed, removed or added."""
    pending = dict(values)

    def replaced(attribute: re.Match[str]) -> str:
        space, key, equals, _ = attribute.groups()
        if key not in pending:
            return attribute[0]
        value = pending.pop(key)
        return "" if value is None else f'{space}{key}{equals}"{escape(value)}"'

    rest = ATTRIBUTE.sub(replaced, rest)
    added = "".join(
        f' {key}="{escape(value)}"' for key, value in pending.items() if value is not None
    )
    ending = "/>" if rest.endswith("/>") else ">"
    return rest.removesuffix(ending) + added + ending

"""From a tree to the text that a reader would read, with the elements as spans of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .profile import Profile
from .tree import Leaf, Node

NONE, SPACE, LINE, BLOCK = range(4)
_GAPS = ("", " ", "\n", "\n\n")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_ENDS_WORD = re.compile(r"[\w,.;:!?)]")
_LINE_END_HYPHENS = ("-", "¬", "\u00ad", "‐")


class Span(NamedTuple):
    begin: int
    end: int
    node: Node


class Block(NamedTuple):
    begin: int
    end: int
    is_heading: bool


def outermost(root: Node, profile: Profile, role: str) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node is not root and role in profile.roles.labels(node):
            yield node
        else:
            waiting += [child for child in reversed(node.children) if isinstance(child, Node)]


class Reading:
    """White space is collapsed, and a note follows the block that it interrupts."""

    def __init__(self, tops: list[Node], profile: Profile) -> None:
        self.profile = profile
        self.leaves: list[Leaf] = []
        """Those that were read, in the order of the text."""
        self.elements: list[Span] = []
        self.tokens: list[Span] = []
        self.sentences: list[Span] = []
        self.blocks: list[Block] = []
        self._pieces: list[str] = []
        self._length = self._block_begin = self._last_end = 0
        self._gap, self._is_joined = BLOCK, False
        self._notes: list[Node] = []
        self._within: frozenset[str] = frozenset()
        """The roles of the elements around the place that is being read."""
        self._is_heading = self._is_next_word = self._tokens_hold_spaces = False
        for top in tops:
            self._visit(top, stands_alone=True)
            self._end_block()
        self.text = "".join(self._pieces)

    def _visit(self, node: Node, stands_alone: bool, is_due: bool = False) -> None:
        roles = self.profile.roles.labels(node)
        if "joins" in roles:
            self._join()
        if "skip" in roles and "keep" not in roles:
            return
        if "notes" in roles and not is_due:
            self._notes.append(node)
            return
        is_guessed = stands_alone and self.profile.guess_blocks and "tokens" not in roles
        is_block = is_guessed or "blocks" in roles or "headings" in roles or is_due
        self._part(roles, is_block)
        glue = node.attributes.get("join") if "tokens" in roles else None
        if glue in ("left", "both") and self._gap < BLOCK:
            self._gap = NONE
        elif "tokens" in roles and not self._tokens_hold_spaces:
            follows_token = self.tokens and self.tokens[-1].end == self._length
            self._is_next_word = bool(follows_token) and node.attributes.get("part") in (None, "I")
        outer, begin, place = self._within, self._length, len(self.elements)
        self._within = outer | roles
        self.elements.append(Span(begin, begin, node))
        if "joins" not in roles:
            self._visit_children(node, bool(is_guessed))
        self._within = outer
        self._close(node, begin, place, roles - outer)
        is_last_part = node.attributes.get("part") in (None, "F")
        self._is_joined = self._is_joined or (glue in ("right", "both") and is_last_part)
        self._part(roles, is_block)

    def _visit_children(self, node: Node, is_block: bool) -> None:
        children = node.children
        if node.key in self.profile.choices:
            children = _chosen(node, self.profile.choices[node.key])
        # Where a profile guesses, elements with no text between them are blocks.
        stand_alone = is_block and not any(
            isinstance(child, Leaf) and child.text.strip() for child in children
        )
        for child in children:
            if isinstance(child, Leaf):
                self._read(child)
            else:
                self._visit(child, stand_alone)

    def _close(self, node: Node, begin: int, place: int, new_roles: frozenset[str]) -> None:
        span = self.elements[place] = Span(min(begin, self._length), self._length, node)
        if span.begin < span.end:
            self._last_end = span.end
            if "tokens" in new_roles:
                self.tokens.append(span)
            if "sentences" in new_roles:
                self.sentences.append(span)

    def _part(self, roles: frozenset[str], is_block: bool) -> None:
        if "tokens" in self._within:
            return
        if is_block and "sentences" not in self._within:
            self._end_block()
        elif is_block or "lines" in roles:
            self._widen(LINE)
        elif "spaces" in roles:
            self._widen(SPACE)

    def _widen(self, gap: int) -> None:
        if gap > self._gap and not self._is_joined:
            self._gap = gap

    def _end_block(self) -> None:
        if self._gap < BLOCK:
            self.blocks.append(Block(self._block_begin, self._length, self._is_heading))
        self._gap, self._is_joined = BLOCK, False
        notes, self._notes = self._notes, []
        outer, self._within = self._within, frozenset()
        for note in notes:
            self._visit(note, stands_alone=False, is_due=True)
        self._within = outer

    def _join(self) -> None:
        """The word goes on after a line's end, so a hyphen there is not part of it."""
        if self._gap == BLOCK:
            return
        self._gap, self._is_joined = NONE, True
        last, ending = self._pieces[-1], "".join(self._pieces[-2:])[-2:]
        is_hyphenated = ending.endswith(_LINE_END_HYPHENS) and ending[0].isalpha()
        if is_hyphenated and self._last_end < self._length:
            self._pieces[-1], self._length = last[:-1], self._length - 1
            self.leaves[-1] = self.leaves[-1]._replace(text=self.leaves[-1].text.rstrip()[:-1])

    def _read(self, leaf: Leaf) -> None:
        text, is_verbatim = leaf.text, "verbatim" in self._within
        if not text.isspace() and text:
            self.leaves.append(leaf)
        if not is_verbatim and (not self.profile.guess_blocks or text.isspace()):
            self._add(text)
            return
        for number, paragraph in enumerate(_BLANK_LINE.split(text.replace("\r\n", "\n"))):
            if number:
                self._break_within_leaf()
            for count, line in enumerate(paragraph.split("\n")):
                self._widen((LINE if is_verbatim else SPACE) if count else NONE)
                self._add(line)

    def _break_within_leaf(self) -> None:
        """The notes wait, so that the leaves stay in the order of the text."""
        notes, self._notes = self._notes, []
        self._part(frozenset(), is_block=True)
        self._notes = notes

    def _add(self, text: str) -> None:
        if text[:1].isspace():
            self._widen(SPACE)
        if not (words := " ".join(text.split())):
            return
        # Many files list their tokens with no space between, and no `join` to tell where one is.
        if self._is_next_word and words[0].isalnum() and _ENDS_WORD.search(self._pieces[-1][-1:]):
            self._widen(SPACE)
        self._is_next_word = False
        self._tokens_hold_spaces |= text[-1] == " " and "tokens" in self._within
        gap = _GAPS[self._gap] if self._pieces else ""
        if self._gap == BLOCK:
            self._block_begin = self._length + len(gap)
            self._is_heading = "headings" in self._within
        self._pieces.append(gap + words)
        self._length += len(gap) + len(words)
        self._gap, self._is_joined = SPACE if text[-1].isspace() else NONE, False


def _chosen(node: Node, preferred: list[str]) -> list[Node | Leaf]:
    options = [child for child in node.children if isinstance(child, Node)]
    for key in preferred:
        for option in options:
            if option.key == key.lower():
                return [option]
    return list(options[:1])

"""Decides which elements are left out of the text, and counts their words by kind."""

from collections import Counter
from typing import NamedTuple

from ..text import count_words
from .profile import Profile
from .tree import Node, TextNode

ALTERNATIVES = "alternative readings"
_NAVIGATION = "navigation"
_SKIPPED = "text that the profile skips"
_OUTSIDE = "text outside the body"
_OMITTING_RULES = frozenset(("ignore", "hidden", "skip", "omit", "boilerplate", "link_lists"))
_MIN_ARTICLE_WORDS = 40


class _VisibleWords(NamedTuple):
    """The counts of an element's visible words, and whether it contains main content."""

    plain_words: int
    link_words: int
    has_content: bool


class Omissions:
    """Decides which elements of one tree are left out, and counts their words.

    With `is_lenient`, only what is invisible or what the user asked to skip is left out.
    """

    def __init__(self, root: Node, profile: Profile, is_lenient: bool = False) -> None:
        self.counts: Counter[str] = Counter()
        self.has_visible_words = False
        """Whether any of the counted words can be seen in the file."""
        self._root, self._profile, self._is_lenient = root, profile, is_lenient
        self._word_counts: dict[Node, _VisibleWords] = {}

    def count_left_out(self, node: Node, rule: str) -> None:
        """Counts the words of an element that `rule` leaves out."""
        if rule != "ignore":
            self.count(node, self._kind(node, rule), is_visible=rule != "hidden")

    def count(self, part: Node | TextNode, kind: str, is_visible: bool = True) -> None:
        """Adds the words of an omitted element or text to the count for `kind`."""
        if words := count_words(part.text if isinstance(part, TextNode) else self._text_of(part)):
            self.counts[kind] += words
            self.has_visible_words |= is_visible

    def count_outside(self, text_roots: list[Node]) -> None:
        """Counts as omitted the words that lie outside the elements whose text was extracted."""
        extracted_roots, pending = set(text_roots), [(self._root, _OUTSIDE)]
        while pending:
            node, kind = pending.pop()
            if node in extracted_roots:
                continue
            rule = self.rule(node, self._profile.roles.labels(node))
            if rule != "ignore":
                kind = self._kind(node, rule) if rule else kind
                texts = (
                    child.text if isinstance(child, TextNode) else " " for child in node.children
                )
                self.count(TextNode("".join(texts)), kind)
                pending += [(child, kind) for child in node.children if isinstance(child, Node)]

    def _text_of(self, node: Node) -> str:
        """Returns an element's text, with a space around each child element."""
        pieces = []
        for child in node.children:
            if isinstance(child, TextNode):
                pieces.append(child.text)
            elif "ignore" not in self._profile.roles.labels(child):
                pieces.append(f" {self._text_of(child)} ")
        return "".join(pieces)

    def rule(self, node: Node, roles: frozenset[str]) -> str | None:
        """Returns the key of the profile that leaves an element out; None if it is read."""
        if roles.isdisjoint(_OMITTING_RULES) or "keep" in roles:
            return None
        for rule in ("ignore", "hidden", "skip"):
            if rule in roles:
                return rule
        if self._is_lenient:
            return None
        if "omit" in roles:
            return "omit"
        size = self._visible_words(node)
        is_most_of_page = 2 * size.plain_words > self._visible_words(self._root).plain_words
        if size.has_content or (is_most_of_page and size.plain_words >= _MIN_ARTICLE_WORDS):
            return None
        if "boilerplate" in roles:
            return "boilerplate"
        return "link_lists" if size.link_words > 2 * size.plain_words else None

    def _kind(self, node: Node, rule: str) -> str:
        """Returns the category, such as `navigation`, that an omitted element is counted under."""
        if rule in self._profile.kinds:
            return min(self._profile.kinds[rule].labels(node))
        return _SKIPPED if rule == "skip" else _NAVIGATION

    def _visible_words(self, node: Node) -> _VisibleWords:
        """Counts the visible words in an element, inside and outside links."""
        if node in self._word_counts:
            return self._word_counts[node]
        roles = self._profile.roles.labels(node)
        plain_words, link_words, has_content = 0, 0, False
        if roles.isdisjoint(("ignore", "hidden")) or "keep" in roles:
            has_content = "content" in roles
            for child in node.children:
                if isinstance(child, TextNode):
                    plain_words += count_words(child.text)
                else:
                    size = self._visible_words(child)
                    plain_words += size.plain_words
                    link_words += size.link_words
                    has_content |= size.has_content
        if "links" in roles:
            plain_words, link_words = 0, plain_words + link_words
        self._word_counts[node] = _VisibleWords(plain_words, link_words, has_content)
        return self._word_counts[node]

"""Reads HTML, which lxml repairs as a browser would, and Markdown by rendering it as HTML."""

import re
from contextlib import suppress
from typing import Any

import yaml
from lxml import etree

from ...data.document import Document
from ..base import Input
from ..text import count_words
from .annotating import tree_to_document
from .profile import Profile, built_in_profile
from .tree import (
    MAX_DEPTH,
    MalformedXmlError,
    MarkupParser,
    Node,
    TextNode,
    TooDeepError,
    nesting_error,
)

MAX_UNCLOSED = 10_000
MAX_MARKDOWN_DEPTH = 60
_KEPT_LEVELS = 100
_HEAD_ELEMENTS = ("title", "meta", "link", "base", "style", "script")
_VALUE_NOT_SHOWN = ("hidden", "password", "checkbox", "radio", "image", "file")
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(.{0,100000}?\n)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.S)
_METADATA_KEYS = {"authors": "author", "lang": "language"}


class _HtmlTreeBuilder:
    """A target for lxml's parser. As in a browser, all that is shown ends up in one `body`."""

    def __init__(self) -> None:
        self.root = Node("", {}, None)
        self.depth = 0
        self._html = Node("html", {}, self.root)
        self._head, self._body = Node("head", {}, self._html), Node("body", {}, self._html)
        self._skeleton = {node.name: node for node in (self._html, self._head, self._body)}
        self._open = [self._body]

    def start(self, name: str, attributes: Any) -> None:
        if node := self._skeleton.get(name):
            node.attributes = dict(attributes) | node.attributes
            self._open.append(self._open[-1])
            return
        is_in_head = name in _HEAD_ELEMENTS and not self._body.children
        node = Node(name, dict(attributes), self._head if is_in_head else self._open[-1])
        if name == "input" and node.attributes.get("type", "").lower() not in _VALUE_NOT_SHOWN:
            node.children.append(TextNode(node.attributes.get("value", "")))
        self._open.append(node)
        self.depth = max(self.depth, len(self._open))
        if self.depth > MAX_UNCLOSED:
            raise nesting_error("", MAX_UNCLOSED)

    def end(self, _: str) -> None:
        self._open.pop()

    def data(self, text: str) -> None:
        if self._open[-1] is not self._body or self._body.children or text.strip():
            self._open[-1].children.append(TextNode(text))

    def close(self) -> Node:
        return self.root


def _flatten(root: Node, profile: Profile) -> None:
    """Unwraps the middle of long chains of plain elements, such as unclosed `font` tags leave.

    An unwrapped block leaves an empty element at each end, so its text is still a block.
    """
    heights: dict[Node, int] = {}
    for node in reversed(list(root.elements())):
        child_heights = (heights[child] for child in node.children if isinstance(child, Node))
        heights[node] = 1 + max(child_heights, default=0)
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise nesting_error("")
        children, node.children = node.children[::-1], []
        while children:
            child = children.pop()
            if isinstance(child, Node):
                child.parent = node
                is_in_middle = min(depth, heights.get(child, 0)) > _KEPT_LEVELS
                if is_in_middle and profile.roles.labels(child) <= {"blocks"}:
                    children += [Node(child.name, {}, None), *reversed(child.children)]
                    child.children = []
                pending.append((child, depth + 1))
            node.children.append(child)


def parse_html(html: str, profile: Profile, is_xhtml: bool = False) -> Node:
    """Returns the tree of a page. XHTML that is not well-formed is read as HTML."""
    if is_xhtml:
        with suppress(MalformedXmlError, TooDeepError):
            return MarkupParser(html, is_xml=True).root
    builder = _HtmlTreeBuilder()
    if html.strip():
        parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True, no_network=True)
        etree.fromstring(html.encode(errors="replace"), parser)
    if builder.depth > 2 * _KEPT_LEVELS:
        _flatten(builder.root, profile)
    return builder.root


def html_profile(source: Input) -> Profile:
    """Returns the user's profile, or else the built-in one for HTML."""
    profile: Profile = source.options.profile or built_in_profile("html")
    return profile


def _html_document(html: str, source: Input) -> Document:
    """Parses HTML into a document, with the name and the profile of `source`."""
    profile = html_profile(source)
    is_xhtml = source.name.lower().endswith(".xhtml") or html.startswith("<?xml")
    return tree_to_document(parse_html(html, profile, is_xhtml), profile, source.name)


def _with_title_counted(document: Document) -> Document:
    """Counts a page's title as left out if it is all there is, so the page isn't just empty."""
    if not document.text and (words := count_words(document.metadata.get("title", ""))):
        document.omitted["metadata"] += words
    return document


def read_html(source: Input) -> Document:
    return _with_title_counted(_html_document(source.text, source))


def read_markdown(source: Input) -> Document:
    """Reads Markdown as a document, with its YAML front matter as metadata."""
    text, metadata = source.text, {}
    if (front_matter := _FRONT_MATTER.match(text)) and (
        fields := _parse_front_matter(front_matter[1])
    ):
        text = text[front_matter.end() :]
        values = {
            _METADATA_KEYS.get(key.lower(), key.lower()): _metadata_string(value)
            for key, value in fields.items()
        }
        metadata = {key: value for key, value in values.items() if value}
    document = _html_document(_render_markdown(text), source)
    document.metadata |= metadata
    document.language = metadata.get("language")
    return _with_title_counted(document)


def _render_markdown(markdown: str) -> str:
    """Returns Markdown as HTML."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin

    parser = MarkdownIt("commonmark", {"maxNesting": MAX_MARKDOWN_DEPTH})
    parser.enable(["table", "strikethrough"]).use(footnote_plugin)
    parser.core.ruler.before("footnote_tail", "uncited_footnotes", _keep_uncited_footnotes)
    environment: dict[str, Any] = {}
    tokens = parser.parse(markdown, environment)
    if any(token.level + 1 >= MAX_MARKDOWN_DEPTH for token in tokens):
        raise nesting_error("", MAX_MARKDOWN_DEPTH)  # the parser drops all that lies deeper
    html: str = parser.renderer.render(tokens, parser.options, environment)
    return html


def _keep_uncited_footnotes(state: Any) -> None:
    """Lists the footnotes that nothing refers to, which the footnote plugin would drop."""
    footnotes = state.env.get("footnotes", {})
    for label, number in footnotes.get("refs", {}).items():
        if number < 0:
            listed = footnotes.setdefault("list", {})
            listed[len(listed)] = {"label": label.removeprefix(":"), "count": 0}


def _parse_front_matter(front_matter: str) -> dict[str, Any]:
    """Returns the YAML mapping, or `{}` if the lines were only text between two rules."""
    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _metadata_string(value: Any) -> str:
    """Converts a front matter value to a string, joining a list of strings or names by `; `."""
    items = value if isinstance(value, list) else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return "; ".join(name.strip() for name in names if isinstance(name, str))

"""HTML, which lxml mends as a browser would, and Markdown by way of it."""

import re
from typing import Any

import yaml
from lxml import etree

from ...data.document import Document
from ..base import Format, Input
from .annotating import document_of
from .profile import built_in_profile
from .tree import MAX_DEPTH, Leaf, Node, too_deep

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(.{0,100000}?\n)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.S)
_OUR_KEYS = {"authors": "author", "lang": "language"}


class _Builder:
    """A target for lxml's parser."""

    def __init__(self) -> None:
        self.root = Node("", {}, None)
        self._open = [self.root]

    def start(self, name: str, attributes: Any) -> None:
        self._open.append(Node(name, dict(attributes), self._open[-1]))
        if len(self._open) > MAX_DEPTH:
            raise too_deep("")

    def end(self, _: str) -> None:
        self._open.pop()

    def data(self, text: str) -> None:
        self._open[-1].children.append(Leaf(text))

    def close(self) -> Node:
        return self.root


def html_document(html: str, source: Input) -> Document:
    builder = _Builder()
    if html.strip():
        parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True, no_network=True)
        etree.fromstring(html.encode(errors="replace"), parser)
    return document_of(
        builder.root, source.options.profile or built_in_profile("html"), source.name
    )


def read_html(source: Input) -> Document:
    return html_document(source.text, source)


def _read_markdown(source: Input) -> Document:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin

    text, metadata = source.text, {}
    if (front := _FRONT_MATTER.match(text)) and (fields := _fields(front[1])):
        text = text[front.end() :]
        values = {_OUR_KEYS.get(k.lower(), k.lower()): _plain(v) for k, v in fields.items()}
        metadata = {key: value for key, value in values.items() if value}
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)
    document = html_document(parser.render(text), source)
    document.metadata |= metadata
    document.language = metadata.get("language")
    return document


def _fields(front_matter: str) -> dict[str, Any]:
    """Nothing, if the lines were only text between two rules."""
    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _plain(value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return "; ".join(name.strip() for name in names if isinstance(name, str))


MARKDOWN = Format("markdown", "Markdown", (".md", ".markdown"), _read_markdown, aliases=("md",))

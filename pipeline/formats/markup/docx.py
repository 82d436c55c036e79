"""Converting the XML of a Word file to a tree of HTML elements.

Elements are matched by their local names, which the strict and the transitional schema share.
Unknown elements are entered, so the text inside them stays.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Container
from functools import cached_property, lru_cache
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, NamedTuple

from ...errors import CaslineError, located
from ...files.xml import parse_tree
from ..text import count_words
from .package import ZipPackage
from .tree import Node, TextNode, nesting_error

HEADERS, EMBEDDED = "headers and footers", "charts and embedded objects"

_MAX_DEPTH = 120
_HEADING = re.compile(r"heading ?([1-9])|(title)|subtitle")
_CONTAINERS = {"tbl": "table", "tr": "tr", "tc": "td", "txbxContent": "aside"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "\u2011"}
_LEFT_OUT = {"del": "deletions", "moveFrom": "deletions", "rt": "ruby annotations"}
_PARTS_LEFT_OUT = {
    "header": HEADERS,
    "footer": HEADERS,
    "comments": "comments",
    "chart": EMBEDDED,
    "diagramData": EMBEDDED,
}
_EMPHASIS = {"b": "strong", "i": "em", "strike": "s"}
_RUN_PROPERTIES = {*_EMPHASIS, "rStyle", "vanish", "vertAlign"}
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_MATH_OPERATORS = {"num": "", "den": "/", "sup": "^", "sub": "_", "deg": "", "lim": "_"}
_OFF = ("0", "false", "off")
_SAME_IN_SYMBOL_FONT = f"{digits} !#%&()+,./:;<=>?[]_{{|}}"
_SYMBOL_FONTS = {
    "symbol": {
        **dict(zip(_SAME_IN_SYMBOL_FONT, _SAME_IN_SYMBOL_FONT)),
        **dict(zip(ascii_lowercase, "αβχδεφγηιϕκλμνοπθρστυϖωξψζ")),
        **dict(zip(ascii_uppercase, "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ")),
        **dict(zip("-~\xa2\xa3\xa5\xab\xac\xad\xae\xaf", "−∼′≤∞↔←↑→↓")),
        **dict(zip("\xb0\xb1\xb2\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4\xd6", "°±″≥×•÷≠≈®©™√")),
    },
    "wingdings": dict(zip("JLo\xa8\xdf\xe0\xfb\xfc\xfd\xfe", "☺☹☐☐←→✗✓☒☑")),
}


@lru_cache(1024)
def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _attribute(element: Any, name: str = "val") -> str:
    """Returns the value of an attribute by its local name, or "" if it is missing."""
    for key, value in element.items():
        if _local_name(key) == name:
            return str(value)
    return ""


def _properties(element: Any, holder: str, names: Container[str]) -> dict[str, str]:
    """Returns the values of those of the named properties that an `rPr` or the like sets."""
    for child in element:
        if _local_name(child.tag) == holder:
            return _values_of_children(child, names)
    return {}


def _values_of_children(element: Any, names: Container[str]) -> dict[str, str]:
    """Returns the `val` attribute of each child whose local name is among `names`."""
    return {
        name: _attribute(child) for child in element if (name := _local_name(child.tag)) in names
    }


def _plain_text(element: Any) -> str:
    """Returns all the text in a Word element, deleted text included, without structure."""
    texts = element.iter("{*}t", "{*}delText", "{*}v", "{*}p", "{*}pt", "{*}tab", "{*}br")
    return "".join(" " if len(part) else part.text or " " for part in texts)


class _Style(NamedTuple):
    name: str
    based_on: str
    run_properties: dict[str, str]


class WordConverter:
    """Converts a DOCX file's visible text to a tree of HTML elements, and counts omitted words."""

    def __init__(self, package: ZipPackage) -> None:
        self.omitted: Counter[str] = Counter()
        self._package = package
        relations = self._relations("")
        self._main = next(iter(relations.get("officeDocument", {}).values()), "word/document.xml")
        self._related = self._relations(self._main)
        self._styles = {
            style_id: style
            for style in self._children_of_part("styles")
            if (style_id := _attribute(style, "styleId"))
        }
        self._inherited: dict[str, _Style] = {}
        self._paragraph_properties: dict[str, str] = {}
        self._fields: list[bool] = []
        """For each open field, whether its code is being read, and not yet its result."""
        self._open_codes = self._depth = 0
        self._hidden: list[str] = []
        self._has_text = False

    def convert(self) -> Node:
        """Returns the tree. The headers and footers are read only if there is no other text."""
        root = Node("", {}, None)
        body = Node("body", {}, root)
        self._add_children(self._parse_part(self._main), body)
        reads_headers = not self._has_text
        for relation, kind in _PARTS_LEFT_OUT.items():
            for name in dict.fromkeys(self._related.get(relation, {}).values()):
                if name not in self._package.names:
                    continue
                if kind == HEADERS and reads_headers:
                    self._add_children(self._parse_part(name), body)
                else:
                    self.omitted[kind] += count_words(_plain_text(self._parse_part(name)))
        self.omitted["hidden text"] += count_words("".join(self._hidden))
        return root

    @cached_property
    def _notes(self) -> dict[tuple[str, str], Any]:
        """The footnotes and endnotes that are yet to be read, by their reference's name and id."""
        return {
            (f"{kind}Reference", _attribute(note, "id")): note
            for kind in ("footnote", "endnote")
            for note in self._children_of_part(f"{kind}s")
        }

    def _parse_part(self, name: str) -> Any:
        data = self._package.data(name)
        with located(name):
            return parse_tree(data)

    def _relations(self, part: str) -> dict[str, dict[str, str]]:
        """Returns the parts and URLs that a part refers to, by the relation's type and id."""
        folder, file = posixpath.split(part)
        name = posixpath.join(folder, "_rels", f"{file}.rels")
        relations: dict[str, dict[str, str]] = {}
        for relation in self._parse_part(name) if name in self._package.names else ():
            target = relation.get("Target", "")
            if relation.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            kind = relation.get("Type", "").rpartition("/")[2]
            relations.setdefault(kind, {})[relation.get("Id", "")] = target
        return relations

    def _children_of_part(self, relation: str) -> list[Any]:
        """Returns the top-level elements of a related part, such as `styles`, if it exists."""
        name = next(iter(self._related.get(relation, {}).values()), f"word/{relation}.xml")
        return list(self._parse_part(name)) if name in self._package.names else []

    @staticmethod
    def _parse_style(element: Any) -> _Style:
        values = _values_of_children(element, ("name", "basedOn"))
        # A style's bold or italic is its look, as a heading's is, and marks no emphasis.
        properties = _properties(element, "rPr", ("vanish", "vertAlign"))
        return _Style(values.get("name", ""), values.get("basedOn", ""), properties)

    def _resolved_style(self, style_id: str) -> _Style:
        """Returns a style with the properties that it inherits."""
        if style_id not in self._inherited:
            element = self._styles.get(style_id)
            style = _Style(style_id, "", {}) if element is None else self._parse_style(element)
            base = style
            for _ in range(20):  # a damaged file may have a cycle
                if not base.based_on or base.based_on not in self._styles:
                    break
                base = self._parse_style(self._styles[base.based_on])
                style = style._replace(run_properties=base.run_properties | style.run_properties)
            self._inherited[style_id] = style
        return self._inherited[style_id]

    def _add_children(self, element: Any, parent: Node) -> None:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise nesting_error("", _MAX_DEPTH)
        for child in element:
            self._add_element(child, parent)
        self._depth -= 1

    def _add_element(self, element: Any, parent: Node) -> None:
        """Converts one Word element, and appends the result to `parent`."""
        name = _local_name(element.tag)
        if name == "t":
            self._add_text(element.text or "", parent)
        elif name == "r":
            self._add_run(element, parent)
        elif name == "p":
            self._add_paragraph(element, parent)
        elif name.endswith("Pr"):
            return
        elif name in _CHARACTERS:
            self._add_text(_CHARACTERS[name], parent)
        elif name in ("br", "cr"):
            Node("br", {}, parent)
        elif name in _CONTAINERS:
            self._add_children(element, Node(_CONTAINERS[name], {}, parent))
        elif name in _LEFT_OUT:
            self.omitted[_LEFT_OUT[name]] += count_words(_plain_text(element))
        elif name in ("footnoteReference", "endnoteReference"):
            if (note := self._notes.pop((name, _attribute(element, "id")), None)) is not None:
                self._add_children(note, Node("aside", {}, parent))
        elif name == "hyperlink":
            url = self._related.get("hyperlink", {}).get(_attribute(element, "id"), "")
            anchor = _attribute(element, "anchor")
            link = Node("a", {"href": f"{url}#{anchor}" if anchor else url}, parent)
            self._add_children(element, link)
        elif name == "AlternateContent":
            with_text = [option for option in element if _plain_text(option).strip()]
            self._add_children(with_text[0] if with_text else (), parent)
        elif name == "fldChar":
            self._track_field(element, parent)
        elif name == "sym":
            character = _symbol_character(_attribute(element, "font"), _attribute(element, "char"))
            self.omitted["symbols"] += not character
            self._add_text(character or " ", parent)
        elif name == "oMath":
            self._add_children(element, Node("math", {}, parent))
        elif name == "altChunk":
            raise CaslineError(
                "has text in an embedded file (altChunk), which is not read. "
                "Open it in Word and save it again, which converts that text."
            )
        elif "/math}" in element.tag:
            self._add_math(name, element, parent)
        else:
            self._add_children(element, parent)

    def _add_text(self, text: str, parent: Node) -> None:
        """Appends text to `parent`, unless it is part of a field's code."""
        if not self._open_codes:
            parent.children.append(TextNode(text))
            self._has_text = self._has_text or bool(text.strip())

    def _add_paragraph(self, element: Any, parent: Node) -> None:
        """Appends a Word paragraph as `p`, `li` or a heading, according to its style."""
        if not len(element):
            return
        properties = _properties(element, "pPr", ("pStyle", "numPr"))
        style = self._resolved_style(properties.get("pStyle", ""))
        name = "li" if "numPr" in properties else "p"
        if heading := _HEADING.fullmatch(style.name.lower()):
            level = int(heading[1] or (1 if heading[2] else 2))  # a title is 1, a subtitle 2
            name = f"h{min(level, 6)}"
        paragraph = Node(name, {}, parent)
        outer, self._paragraph_properties = self._paragraph_properties, style.run_properties
        self._add_children(element, paragraph)
        self._paragraph_properties = outer
        self._hidden.append(" ")
        if not paragraph.children:
            parent.children.pop()

    def _add_run(self, element: Any, parent: Node) -> None:
        """Appends a run inside elements for its emphasis and script, or counts it if hidden."""
        direct = _properties(element, "rPr", _RUN_PROPERTIES)
        styled = self._resolved_style(direct.get("rStyle", "")).run_properties
        properties = self._paragraph_properties | styled | direct
        if properties.get("vanish", "0") not in _OFF:
            self._hidden.append(_plain_text(element))
            for mark in element.iterfind("{*}fldChar"):
                self._track_field(mark, Node("", {}, None))
            return
        self._hidden.append(" ")
        # Word cuts text into runs at will, so a run continues the same element before it.
        for name in _inline_elements(properties) if properties else ():
            last = parent.children[-1] if parent.children else None
            if isinstance(last, Node) and last.name == name:
                parent = last
            else:
                parent = Node(name, {}, parent)
        self._add_children(element, parent)

    def _track_field(self, mark: Any, parent: Node) -> None:
        """Tracks whether text belongs to a field's code, which Word doesn't show."""
        kind = _attribute(mark, "fldCharType")
        if kind == "begin":
            if (menu := mark.find("{*}ffData/{*}ddList")) is not None:
                entries = dict(enumerate(map(_attribute, menu.iterfind("{*}listEntry"))))
                chosen = _values_of_children(menu, ("result",)).get("result", "")
                index = int(chosen[:9]) if chosen.isdecimal() else 0
                self._add_text(entries.get(index, ""), parent)
            self._fields.append(True)
            self._open_codes += 1
        elif self._fields:
            self._open_codes -= self._fields.pop()
            if kind == "separate":
                self._fields.append(False)

    def _add_math(self, name: str, element: Any, parent: Node) -> None:
        """Writes a part of a formula on one line, such as `(a+b)/2` or `x^2`."""
        properties = _properties(element, f"{name}Pr", ("begChr", "endChr", "chr"))
        before = after = ""
        if name in _MATH_OPERATORS and (text := _plain_text(element).strip()):
            opening, after = ("", "") if text.isalnum() else "()"
            before = _MATH_OPERATORS[name] + opening
        elif name == "d":
            before, after = properties.get("begChr", "("), properties.get("endChr", ")")
        elif name == "nary":
            before = properties.get("chr", "∫")
        elif name == "rad":
            before = "√"
        self._add_text(before, parent)
        self._add_children(element, Node("mrow", {}, parent))
        self._add_text(after, parent)


def _inline_elements(properties: dict[str, str]) -> list[str]:
    """Returns the names of the HTML elements for a run's script and emphasis, outermost first."""
    names = [name for key, name in _EMPHASIS.items() if properties.get(key, "0") not in _OFF]
    script = _SCRIPTS.get(properties.get("vertAlign", ""))
    return [script, *names] if script else names


def _symbol_character(font: str, code: str) -> str:
    """Returns the character for a hexadecimal code in Symbol or Wingdings, or "" if unknown."""
    try:
        return _SYMBOL_FONTS[font.lower()][chr(int(code, 16) & 0xFF)]
    except (KeyError, ValueError):
        return ""

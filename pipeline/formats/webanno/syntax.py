"""The syntax of WebAnno TSV: layer declarations in the header, and escapes in values."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

SPANS, CHAINS, RELATIONS = "#T_SP=", "#T_CH=", "#T_RL="
NO_ANNOTATION, NO_VALUE = "_", "*"
CHAIN_FEATURES = ("referenceRelation", "referenceType")

_ESCAPED = re.compile(r"\\(->|.)", re.S)
_ESCAPED_IN_TEXT = re.compile(r"\\(->|[\\\[\]|_;*tnrfb\x00-\x1f])")
"""Some tools escape the text like a value. Before any other character, a backslash is text."""
_ESCAPED_IN_JAVA = re.compile(r"\\(?:u+([0-9a-fA-F]{4})|(.))", re.S)
_RESERVED = re.compile(r"->|[\\\[\]|_;*\t\n\r]")
_CONTROLS = {"\t": "t", "\n": "n", "\r": "r", "\f": "f", "\b": "b"}
_CHARACTERS = {letter: character for character, letter in _CONTROLS.items()}


class Slot(NamedTuple):
    """A feature that holds links, each with a role and a target."""

    name: str
    link_type: str
    target_type: str


@dataclass
class LayerDeclaration:
    """A layer as the header declares it: a span, chain or relation type, and its features."""

    kind: str
    type: str
    features: list[str | Slot] = field(default_factory=list)
    base: str = ""
    """The layer that a relation joins."""

    @property
    def slots(self) -> list[Slot]:
        return [feature for feature in self.features if isinstance(feature, Slot)]

    @property
    def width(self) -> int:
        """The number of columns that the layer takes in each row."""
        width = sum(2 if isinstance(feature, Slot) else 1 for feature in self.features)
        return width + 1 if self.kind == RELATIONS else max(width, 1)

    def line(self) -> str:
        """Returns the header line that declares the layer."""
        names = [
            f"ROLE_{self.type}:{f.name}_{f.link_type}|{f.target_type}" if isinstance(f, Slot) else f
            for f in self.features
        ]
        names += [f"BT_{self.base}"] if self.kind == RELATIONS else []
        return f"{self.kind}{self.type}|{'|'.join(names)}"

    @staticmethod
    def parse(line: str) -> "LayerDeclaration":
        """Parses a header line such as `#T_SP=type|feature`."""
        name, *rest = line[len(SPANS) :].strip().split("|")
        declared, names = LayerDeclaration(line[: len(SPANS)], name), iter(filter(None, rest))
        for item in names:
            if item.startswith("ROLE_"):
                feature, _, link_type = item.partition(":")[2].rpartition("_")
                declared.features.append(Slot(feature, link_type, next(names, "")))
            elif item.startswith("BT_"):
                declared.base = item.removeprefix("BT_")
            else:
                declared.features.append(item)
        return declared


def escaped(value: str) -> str:
    """Returns a value with a backslash before each character that the format reserves."""
    if value.isalnum():
        return value
    return _RESERVED.sub(lambda match: "\\" + _CONTROLS.get(match[0], match[0]), value)


def escaped_text(line: str) -> str:
    """Escapes backslashes and control characters for a `#Text=` line."""
    return re.sub(r"[\\\t\r\f]", lambda match: "\\" + _CONTROLS.get(match[0], match[0]), line)


def unescaped(value: str) -> str:
    """Returns a value without its backslash escapes."""
    if "\\" not in value:
        return value
    return _ESCAPED.sub(lambda match: _CHARACTERS.get(match[1], match[1]), value)


def unescaped_text(line: str) -> str:
    """Returns the text of a `#Text=` line, as version 3.2 and later escape it."""
    return _ESCAPED_IN_TEXT.sub(lambda escape: _CHARACTERS.get(escape[1], escape[1]), line)


def unescaped_java(line: str) -> str:
    """Returns the text of a `#Text=` line up to version 3.1, which is a Java string."""

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _CHARACTERS.get(escape[2], escape[2])

    code_units = _ESCAPED_IN_JAVA.sub(character, line).encode("utf-16-le", "surrogatepass")
    return code_units.decode("utf-16-le", "replace")


def split(cell: str, separator: str) -> list[str]:
    """Splits a cell at each separator that no backslash escapes."""
    if "\\" not in cell:
        return cell.split(separator)
    parts, start = [], 0
    for match in re.finditer(rf"\\(?:->|.)|{re.escape(separator)}", cell):
        if match[0] == separator:
            parts.append(cell[start : match.start()])
            start = match.end()
    return [*parts, cell[start:]]


def chain_type(link_type: str) -> str:
    """Returns the name of the chain type for a link type: `XChain` for `XLink`."""
    return f"{link_type.removesuffix('Link')}Chain"

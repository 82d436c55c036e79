"""The columns and tags of a vertical file, as its first lines declare them for `cwb-encode`."""

import re
from collections.abc import Collection
from typing import NamedTuple

DOCUMENTS = ("text", "doc")
HEADER = re.compile(r"<!--\s*#vrt\s+positional-attributes:(.*?)-->")
TAG = re.compile(r"<(/?)([^\W\d][\w:.-]*)(\s[^\t]*?)?(/?)>")
_POSITIONAL = "<!-- #vrt positional-attributes: "
_STRUCTURAL = "<!-- #vrt structural-attributes: "
_END = " -->"


class TagDeclaration(NamedTuple):
    """The declaration of one structural attribute, which is CWB's term for a tag."""

    depth: int | None
    """How deep it nests in itself. None for a tag such as `<g/>`, which the next one ends."""
    attributes: tuple[str, ...] = ()

    def merged(self, other: "TagDeclaration") -> "TagDeclaration":
        """Returns a declaration that fits the tags of both."""
        depth = None if self.depth is None or other.depth is None else max(self.depth, other.depth)
        return TagDeclaration(depth, tuple(dict.fromkeys(self.attributes + other.attributes)))


BUILT_IN = {
    "text": TagDeclaration(0, ("id", "lang", "title", "author", "date")),
    "p": TagDeclaration(0, ("id",)),
    "head": TagDeclaration(0),
    "s": TagDeclaration(0, ("id",)),
    "name": TagDeclaration(1, ("type",)),
    "g": TagDeclaration(None),
}
"""Every file declares these, used or not, so that one declaration fits most corpora."""


class Declaration(NamedTuple):
    """The columns and tags of a vertical file, as `cwb-encode` must be told them."""

    columns: list[str]
    structures: dict[str, TagDeclaration]

    @classmethod
    def parse(cls, header: str) -> "Declaration":
        """Returns the declaration that the two comments from `header` describe."""
        positional, structural = (line.removesuffix(_END) for line in header.splitlines())
        structures = {}
        for item in structural.removeprefix(_STRUCTURAL).split():
            tag, *attributes = item.split("+")
            name, _, depth = tag.partition(":")
            structures[name] = TagDeclaration(int(depth) if depth else None, tuple(attributes))
        return cls(positional.removeprefix(_POSITIONAL).split(), structures)

    def header(self) -> list[str]:
        """Returns the two comments that start a file."""
        return [
            _POSITIONAL + " ".join(self.columns) + _END,
            _STRUCTURAL + " ".join(self._structure_options()) + _END,
        ]

    def arguments(self) -> str:
        """Returns the options for `cwb-encode`."""
        columns = [f"-P {name}" for name in self.columns[1:]]
        if self.columns[0] != "word":
            columns.insert(0, f"-p {self.columns[0]}")
        return " ".join([*columns, *(f"-S {tag}" for tag in self._structure_options())])

    def _structure_options(self) -> list[str]:
        """Returns each tag in the syntax of `cwb-encode -S`, such as `s:0+id`."""
        return [
            "+".join([name if depth is None else f"{name}:{depth}", *attributes])
            for name, (depth, attributes) in self.structures.items()
        ]


def merge_declarations(headers: Collection[str]) -> list[str]:
    """Returns notes on how to encode files with these headers as one corpus, if they differ."""
    if len(set(headers)) < 2:
        return []
    declarations = [Declaration.parse(header) for header in sorted(headers)]
    structures: dict[str, TagDeclaration] = {}
    for declaration in declarations:
        for name, structure in declaration.structures.items():
            structures[name] = structures.get(name, structure).merged(structure)
    # cwb-encode fills the columns that are missing at a row's end.
    columns = max((declaration.columns for declaration in declarations), key=len)
    if any(other.columns != columns[: len(other.columns)] for other in declarations):
        return [
            "the files have different columns, so they are no one corpus. Name them with --fields."
        ]
    arguments = Declaration(columns, structures).arguments()
    return [f"the files' attributes differ; for all of them, give cwb-encode: {arguments}"]

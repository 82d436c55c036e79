"""Tag maps: from one tagset to another, in YAML or as DKPro's POS mapping files."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from ..errors import CaslineError, located
from ..files.decoding import lines
from .resources import Resources
from .settings import Strict, parse_yaml, validate

# DKPro's types from before it took the universal tags.
_OLD_DKPRO = {"N": "NOUN", "NN": "NOUN", "NP": "PROPN", "V": "VERB", "ART": "DET", "PP": "ADP"}
_OLD_DKPRO |= {"PR": "PRON", "PUNC": "PUNCT", "CARD": "NUM", "PRT": "PART", "O": "X"}
_OLD_DKPRO |= {"CONJ": "CCONJ"}
_PROPERTY = re.compile(r"((?:\\.|[^=:\s\\])+)\s*[=:]?\s*(.*)")


def read_properties(text: str) -> dict[str, tuple[str, int]]:
    """A Java properties file: each key's value and line."""

    def unescaped(value: str) -> str:
        return re.sub(
            r"\\(u[0-9a-fA-F]{4}|.)",
            lambda m: m[1] if len(m[1]) == 1 else chr(int(m[1][1:], 16)),
            value,
        )

    found, carried = {}, ""
    for number, line in enumerate(lines(text), 1):
        line, carried = carried + line.strip(), ""
        if line.startswith(("#", "!")):
            continue
        if (len(line) - len(line.rstrip("\\"))) % 2:
            carried = line[:-1]
        elif match := _PROPERTY.fullmatch(line):
            found[unescaped(match[1])] = unescaped(match[2]), number
    return found


class _File(Strict):
    description: str = ""
    strip: str = ""
    tags: dict[str, str] = Field(default={})
    prefixes: dict[str, str] = Field(default={})
    default: str | None = None
    ignore_case: bool = False


@dataclass
class TagMap:
    """A tag is looked up as it is, then with `strip` removed, then by its longest prefix."""

    tags: dict[str, str]
    prefixes: dict[str, str] = field(default_factory=dict)
    strip: str = ""
    default: str | None = None
    """For an unlisted tag. None keeps the tag, and an empty string gives none."""
    ignore_case: bool = False

    def __call__(self, tag: str) -> str | None:
        key = tag.lower() if self.ignore_case else tag
        if key not in self.tags and self.strip:
            key = re.sub(self.strip, "", key)
        if key in self.tags:
            return self.tags[key] or None
        prefix = max((p for p in self.prefixes if key.startswith(p)), key=len, default=None)
        if prefix is not None:
            return self.prefixes[prefix]
        return key if self.default is None else self.default or None

    @staticmethod
    def load(name: str, resources: Resources | None = None, base: Path | None = None) -> "TagMap":
        resources = resources or Resources()
        path = resources.find(name, base, "tagmaps")
        if path.suffix.lower() in (".map", ".properties"):
            return _dkpro_map(path, resources)
        content = parse_yaml(resources.text(path), path)
        file = validate(_File, content, content.place)
        try:
            re.compile(file.strip)
        except re.error as error:
            raise CaslineError(
                f"{content.places['strip']}: {error}. Correct the pattern."
            ) from None
        tags = {k.lower() if file.ignore_case else k: v for k, v in file.tags.items()}
        return TagMap(tags, file.prefixes, file.strip, file.default, file.ignore_case)


def _dkpro_map(path: Path, resources: Resources) -> TagMap:
    seen = {path}
    while "__META_REDIRECT__" in (entries := read_properties(resources.text(path))):
        target, line = entries["__META_REDIRECT__"]
        with located(f"{path}:{line}"):
            path = resources.find(target.rpartition("/")[2], path.parent)
            if path in seen:
                raise CaslineError("the redirects go in a circle. Remove one.")
        seen.add(path)
    tags = {}
    for tag, (type_name, _) in entries.items():
        if not tag.startswith("__META_"):
            short = type_name.rpartition(".")[2].removeprefix("POS").removeprefix("_")
            tags[tag] = _OLD_DKPRO.get(short, short)
    return TagMap(tags, default=tags.pop("*", ""))

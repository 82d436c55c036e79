"""What tags mean, from `descriptors/tagsets` and from the user's own files."""

from collections.abc import Collection, Sequence
from functools import cache

from .resources import Resources, built_in
from .settings import Strict, parse_yaml, validate

_ENOUGH = 0.7
"""The share of a document's tags that a built-in tagset must know, to be taken for its own."""


class Tagset(Strict):
    description: str = "Your own tags"
    layer: str = "pos"
    """A feature of tokens, or a layer of spans."""
    language: str | None = None
    tags: dict[str, str]

    @staticmethod
    def load(name: str) -> "Tagset":
        resources = Resources()
        path = resources.find(name, kind="tagsets")
        content = parse_yaml(resources.text(path), path)
        return validate(Tagset, content, content.place)

    def meaning(self, tag: str) -> str | None:
        """`a|b` is read by its parts, `Case=Acc,Dat` as either, and `obl:arg` as `obl`."""
        if tag in self.tags:
            return self.tags[tag]
        name, _, values = tag.partition("=")
        if "|" in tag:
            joint, parts = ", ", tag.split("|")
        elif "," in values:
            joint, parts = " or ", [f"{name}={value}" for value in values.split(",")]
        else:
            return self.tags.get(tag.partition(":")[0])
        meanings = list(map(self.meaning, parts))
        if not any(meanings):
            return None
        return joint.join(meaning or part for meaning, part in zip(meanings, parts))


@cache
def _built_in() -> list[Tagset]:
    return list(map(Tagset.load, built_in("tagsets")))


def tagset_for(
    layer: str, tags: Collection[str], language: str | None, own: Sequence[Tagset] = ()
) -> Tagset | None:
    """The user's, or else the one that knows the most of these tags."""

    def merit(tagset: Tagset) -> tuple[int, bool]:
        return sum(bool(tagset.meaning(tag)) for tag in tags), tagset.language == language

    for tagsets, enough in ((own, 0), (_built_in(), _ENOUGH * len(tags))):
        best = max((each for each in tagsets if each.layer == layer), key=merit, default=None)
        if best and merit(best)[0] > enough:
            return best
    return None

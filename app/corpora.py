"""The corpus options of `train`, `evaluate`, `compare` and `agree`."""

from typing import Any

from ..pipeline import CaslineError, Document
from ..pipeline.formats.base import ReadOptions
from ..pipeline.inputs.reading import read_corpus, read_options
from . import options as o


def reading(given: dict[str, Any]) -> ReadOptions:
    plain = {name: given[name] for name in ("format", "encoding", "type_system", "view")}
    return read_options(given["read_types"], columns=o.listed(given["columns"]), **plain)


def documents(names: list[str] | None, given: dict[str, Any]) -> list[Document]:
    """With their tags mapped, if the options ask for it."""
    from ..annotators.training.recipes import Recipe, with_tags_mapped

    if not names:
        raise CaslineError("no corpus. Name its files or folders.")
    found = read_corpus(names, reading(given))
    if not any(len(document.tokens) for document in found):
        raise CaslineError(f"{', '.join(names)}: the corpus is empty. Name one with tagged words.")
    for document in found if given["layer"] else ():
        document.select(Recipe(layer=given["layer"]).target[0])  # before any copy leaves the CAS
    return with_tags_mapped(found, Recipe(tag_map=given["tag_map"], upos_map=given["upos_map"]))


def recipe(given: dict[str, Any]) -> dict[str, Any]:
    return {
        "tagger": given.get("tagger") or "hmm",
        "layer": given["layer"] or "pos",
        "language": given["language"],
        "settings": o.settings_of(given["settings"]),
    }

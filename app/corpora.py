"""From the options of `train`, `evaluate` and `compare` to their corpora and recipes."""

import dataclasses
import re
import shlex
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..pipeline import CaslineError, Document
from ..pipeline.config.resources import Resources
from ..pipeline.config.tagmap import read_properties
from ..pipeline.files.store import GuardedFile
from ..pipeline.inputs.annotated import read_corpus
from ..pipeline.inputs.reading import read_options
from . import options as o

_READERS = {"BrownReader": "slash", "TT_FormatReader": "columns"}
_MAPPINGS = {"TagMappingBrown": "brown-simple", "GrobMappingTueba": "stts-coarse"}
_SECRETS = re.compile(r"(://)(?:[^/\s]*@)?([^?\s]*)(?:\?[^\s']*)?")


@dataclass
class TaggerProperties:
    path: Path
    values: dict[str, tuple[str, int]]

    @staticmethod
    def named_by(names: list[str] | None) -> "TaggerProperties | None":
        """Reads the file if the only argument is a `.properties` file; else returns None."""
        if not names or len(names) > 1 or not names[0].lower().endswith(".properties"):
            return None
        resources = Resources()
        return TaggerProperties(
            Path(names[0]), read_properties(resources.text(resources.find(names[0])))
        )

    def _get(self, key: str) -> tuple[str, str]:
        """Returns a property's value and its place as `file:line`."""
        value, line = self.values.get(key, ("", 1))
        return value.strip(), f"{self.path}:{line}"

    def file(self, key: str) -> str:
        """Returns the path that a property names, relative to the properties file."""
        value, place = self._get(key)
        if not value:
            raise CaslineError(f"{place}: {key} is empty. Set it to a path.")
        return str(self.path.parent / value)

    @property
    def model(self) -> str:
        """The path of the model to use: a `.model` beside Java's `.dat`."""
        path = Path(self.file("MODEL_FILE"))
        return str(path.with_suffix(".model") if path.suffix.lower() == ".dat" else path)

    @property
    def format(self) -> str | None:
        return self._stand_in("CORPUS_READER", _READERS, "Remove it, and casline tells the format.")

    @property
    def tag_map(self) -> str | None:
        if self._get("DO_MAPPING")[0].lower() != "true":
            return None
        return self._stand_in("MAPPING", _MAPPINGS, "Write a tag map, and pass it with --tag-map.")

    @property
    def order(self) -> int:
        value, place = self._get("N")
        if value not in ("", "1", "2", "3"):
            raise CaslineError(f"{place}: N cannot be '{value}'. Use 2 or 3.")
        return int(value or 3)

    def _stand_in(self, key: str, known: dict[str, str], remedy: str) -> str | None:
        """Returns casline's equivalent of the Java class that a property names."""
        value, place = self._get(key)
        if value and value.rpartition(".")[2] not in known:
            raise CaslineError(f"{place}: the Java class '{value}' is not supported. {remedy}")
        return known.get(value.rpartition(".")[2])


def documents(
    names: list[str] | None, reading: o.InputOptions, labels: o.LabelOptions
) -> list[Document]:
    """Reads an annotated corpus, and applies the tag maps of the options."""
    from ..annotators.trainable import Recipe, Target
    from ..annotators.training.corpora import with_tags_mapped

    if not names:
        raise CaslineError("no corpus. Name its files or folders.")
    recipe = Recipe(tag_map=labels.tag_map, upos_map=labels.upos_map)
    layer = Target.parse(labels.layer or "pos").layer
    corpus = read_corpus(names, read_options(**reading.arguments()), layer)
    if not any(document.layers for document in corpus):
        raise CaslineError(f"{', '.join(names)}: the corpus is empty. Name one with annotations.")
    return with_tags_mapped(corpus, recipe)


def recipe(labels: o.LabelOptions, tagger: str | None) -> dict[str, Any]:
    """Returns the keyword arguments of `Recipe` that the options give."""
    from ..annotators.trainable import Target

    scores_morphology = Target.parse(labels.layer or "pos").layer == "morph"
    return {
        "tagger": tagger or "hmm",
        "layer": labels.layer or "pos",
        "language": labels.language,
        "morph_tagger": (tagger or "window") if scores_morphology else "none",
        "settings": o.parse_settings(labels.settings),
    }


def as_in_properties(
    properties: TaggerProperties, reading: o.InputOptions, labels: o.LabelOptions
) -> tuple[o.InputOptions, o.LabelOptions]:
    """Returns the options, with defaults from UIMA's `tagger.properties`."""
    return (
        dataclasses.replace(reading, format=reading.format or properties.format),
        dataclasses.replace(labels, tag_map=labels.tag_map or properties.tag_map),
    )


def report_file(path: Path | None, force: bool, inputs: list[str]) -> GuardedFile | None:
    return GuardedFile(path, "a report", force).check(inputs) if path else None


def token_source(gold: list[Document], is_raw: bool = False) -> str:
    """Returns what a report says of the tokens that a pipeline was scored on."""
    return "from raw text" if is_raw or not any(len(d.tokens) for d in gold) else "gold"


def about(**facts: str | list[str] | None) -> dict[str, str]:
    """Returns a report's header fields, with the command and version, and no secrets in URLs."""
    command = shlex.join(["casline", *sys.argv[1:]])
    facts |= {"version": f"casline {version('casline')}", "command": command}
    texts = {k: v if isinstance(v, str) else ", ".join(v) for k, v in facts.items() if v}
    return {
        name.replace("_", " ").capitalize(): _SECRETS.sub(r"\1\2", t) for name, t in texts.items()
    }

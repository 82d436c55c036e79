"""Finding taggers. A new one subclasses `Tagger`, and has an entry point in `casline.taggers`."""

from ...pipeline import CaslineError
from ...pipeline.errors import suggest
from ...pipeline.model import Part
from ...pipeline.plugins import installed
from .tagger import Tagger


def tagger_class(name: str) -> type[Tagger]:
    known = installed("taggers")
    if name not in known:
        raise CaslineError(f"unknown tagger '{name}'. {suggest(name, known)}")
    found: type[Tagger] = known[name].load()
    return found


def save_tagger(name: str, tagger: Tagger) -> Part:
    return tagger.save() | {"tagger": name, "labels": tagger.labels, "words": tagger.words}


def load_tagger(part: Part) -> Tagger:
    return tagger_class(part["tagger"]).load(part, [tuple(label) for label in part["labels"]])

"""The taggers. A new one is a file that subclasses `Tagger`, and its line in `TAGGERS`."""

import importlib

from ...pipeline import CaslineError
from ...pipeline.errors import suggest
from ...pipeline.model import Part
from .tagger import Tagger

TAGGERS = {
    "hmm": ".hmm.tagger:Hmm",
    "unigram": ".taggers.unigram:Unigram",
    "brill": ".taggers.brill:Brill",
    "memm": ".taggers.memm:Memm",
    "crf": ".taggers.crf:Crf",
    "lstm": ".taggers.lstm:Lstm",
    "transformer": ".taggers.transformer:Transformer",
}


def tagger_class(name: str) -> type[Tagger]:
    if name not in TAGGERS:
        raise CaslineError(f"unknown tagger '{name}'. {suggest(name, TAGGERS)}")
    module, _, class_name = TAGGERS[name].partition(":")
    found: type[Tagger] = getattr(importlib.import_module(module, __package__), class_name)
    return found


def save_tagger(name: str, tagger: Tagger) -> Part:
    return tagger.save() | {"tagger": name, "labels": tagger.labels, "words": tagger.words}


def load_tagger(part: Part) -> Tagger:
    return tagger_class(part["tagger"]).load(part, [tuple(label) for label in part["labels"]])

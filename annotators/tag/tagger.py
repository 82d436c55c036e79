"""The base classes of sequence taggers, and how taggers are found, trained and stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array, kernel, run_of_each_item, starts_of
from ...pipeline.config.settings import StrictSettings, validate
from ...pipeline.errors import suggest
from ...pipeline.model import Model, Part
from ...pipeline.plugins import installed
from ..learning.chain import Chain
from ..learning.decoder import Lattice, Posteriors, forward_backward, viterbi
from ..learning.examples import Examples, Label
from ..learning.spelling import LexiconFeatures
from ..learning.words import Sequences
from ..trainable import Recipe, TrainingRun

_SLICE_SCORES = 4_000_000


class Allowed(NamedTuple):
    """The one form of every constraint: token t may take the labels in `masks[which[t]]`."""

    which: Array
    """-1 for a token that is free."""
    masks: Array


@kernel
def _likeliest(starts: Array, labels: Array, probabilities: Array) -> Array:
    """Returns each token's label with the highest probability, and the first one in a tie."""
    chosen = np.empty(len(starts) - 1, np.int64)
    for token in range(len(chosen)):
        best = np.uint64(starts[token])
        top = probabilities[best]
        for at in range(best + np.uint64(1), np.uint64(starts[token + 1])):
            best = np.uint64(at) if probabilities[at] > top else best
            top = probabilities[at] if probabilities[at] > top else top
        chosen[token] = labels[best]
    return chosen


@kernel
def candidate_labels(starts: Array, first: Array, states: Array, label_of: Array) -> Array:
    """Returns the labels of all tokens' candidates, of which token t's are to start at `starts[t]`.

    Its candidates are the `states` from `first[t]`.
    """
    labels = np.empty(starts[-1], np.int32)
    for token in range(len(first)):
        shift = first[token] - starts[token]
        for at in range(starts[token], starts[token + 1]):
            labels[np.uint64(at)] = label_of[np.uint64(states[np.uint64(at + shift)])]
    return labels


class Candidates(NamedTuple):
    """Token t's labels and their probabilities lie at `starts[t]` up to `starts[t + 1]`."""

    starts: Array
    labels: Array
    probabilities: Array

    def best(self) -> Array:
        """Returns each token's most probable label."""
        return _likeliest(*self)

    def share(self, group_of: Array, chosen: Array) -> Array:
        """Returns, for each token, the total probability of its chosen label's group."""
        token = run_of_each_item(self.starts)
        alike = group_of[self.labels] == group_of[chosen][token]
        return np.bincount(token, self.probabilities * alike, len(chosen)).clip(0, 1)


@dataclass
class Training:
    """What a tagger is given besides its corpus."""

    settings: Any
    """An instance of its `Settings`."""
    hints: LexiconFeatures = field(default_factory=lambda: LexiconFeatures.of({}))
    tick: Callable[[float], None] = lambda _: None
    """Takes the share of the work that is done."""


class Tagger(ABC):
    Settings: ClassVar[type[StrictSettings]] = StrictSettings
    labels: list[Label]
    words: list[str]
    """Those of the training corpus."""
    uses_context = False
    beam = 1e4

    @classmethod
    @abstractmethod
    def train(cls, corpus: Examples, training: Training) -> Self: ...

    @abstractmethod
    def save(self) -> Part: ...

    @classmethod
    @abstractmethod
    def load(cls, part: Part, labels: list[Label]) -> Self: ...

    @abstractmethod
    def lattice(self, sequences: Sequences, allowed: Allowed | None) -> Lattice: ...

    @cached_property
    def chain(self) -> Chain:
        """The transition weights between labels, which are uniform by default."""
        return Chain(np.ones((len(self.labels) + 1,) * 2))

    @cached_property
    def label_of(self) -> Array:
        """Each state's label."""
        return np.arange(-1, len(self.labels))

    @cached_property
    def known_words(self) -> frozenset[str]:
        return frozenset(self.words)

    def use_cache(self, key: str | None) -> None:  # noqa: B027
        """Loads the run-time tables of a tagger that derives any. `key` is for `cached_tables`."""

    def describe(self) -> str:
        """Returns a readable account of the model, such as its rules, or an empty string."""
        return ""

    def tag(self, sequences: Sequences, allowed: Allowed | None = None) -> Array:
        """Returns the best label of each token, as an index into `labels`."""
        lattice = self.lattice(sequences, allowed)
        return np.asarray(self.label_of[viterbi(lattice, self.chain, sequences.starts, self.beam)])

    def candidates(self, sequences: Sequences, allowed: Allowed | None = None) -> Candidates:
        """Returns each token's possible labels, with their posterior probabilities."""
        lattice = self.lattice(sequences, allowed)
        posteriors = self.posteriors(lattice, sequences.starts)
        labels = candidate_labels(posteriors.starts, lattice.first, lattice.states, self.label_of)
        return Candidates(posteriors.starts, labels, posteriors.probabilities)

    def posteriors(self, lattice: Lattice, starts: Array) -> Posteriors:
        return forward_backward(lattice, self.chain, starts, self.beam)


class ScoringTagger(Tagger):
    """A tagger that scores every label of every token."""

    @abstractmethod
    def scores(self, sequences: Sequences) -> Array:
        """Returns log scores, with a row for each token and a column for each label."""

    def lattice(self, sequences: Sequences, allowed: Allowed | None) -> Lattice:
        widths, states, emissions = [np.zeros(0, np.int64)], [np.zeros(1, np.int64)], [np.ones(1)]
        for rows, part in sequences.slices(_SLICE_SCORES // max(len(self.labels), 100)):
            scores = self.scores(part)
            if allowed is not None:
                which = allowed.which[rows]
                scores[~allowed.masks[which] & (which >= 0)[:, None]] = -np.inf
            scores -= scores.max(axis=1, keepdims=True)
            token, label = np.nonzero(scores > -np.log(self.beam) - 3)
            widths.append(np.bincount(token, minlength=len(scores)))
            states.append(label + 1)
            emissions.append(np.exp(scores[token, label]))
        edges, pooled = (
            starts_of(np.concatenate(widths)) + 1,
            np.concatenate(states).astype(np.int32),
        )
        weights = np.concatenate(emissions).astype(np.float32)
        return Lattice(edges[:-1], edges[1:], pooled, weights, np.zeros_like(pooled))


def tagger_class(name: str) -> type[Tagger]:
    """Returns the tagger class of this name in the entry point group `casline.taggers`."""
    known = installed("taggers")
    if name not in known:
        raise CaslineError(f"unknown tagger '{name}'. {suggest(name, known)}")
    tagger_type: type[Tagger] = known[name].load()
    return tagger_type


def save_tagger(name: str, tagger: Tagger) -> Part:
    return tagger.save() | {"tagger": name, "labels": tagger.labels, "words": tagger.words}


def load_tagger(part: Part) -> Tagger:
    return tagger_class(part["tagger"]).load(part, [tuple(label) for label in part["labels"]])


def tagger_of(model: Model, name: str) -> Tagger:
    """Returns the tagger in a part of a model, with its run-time tables from the user's cache."""

    def load(part: Part) -> Tagger:
        tagger = load_tagger(part)
        tagger.use_cache(model.cache_key(name))
        return tagger

    return model.build(name, load)


def tagger_settings(recipe: Recipe) -> Any:
    """Returns the recipe's `--set` values, validated as the settings of its tagger."""
    return validate(tagger_class(recipe.tagger).Settings, dict(recipe.settings), "--set")


def train_tagger(examples: Examples, run: TrainingRun) -> Part:
    """Trains the tagger that the run's recipe names, and returns it as a part of a model."""
    recipe = run.recipe
    training = Training(
        tagger_settings(recipe), recipe.hints or LexiconFeatures.of({}), recipe.tick
    )
    part = save_tagger(recipe.tagger, tagger_class(recipe.tagger).train(examples, training))
    return part | {"emphasis": run.growth_factor()} if run.distilled else part

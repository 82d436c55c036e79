"""The HMM tagger, and the neural rescoring of the tokens that it is unsure of."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field

from ....pipeline.arrays.index import Index
from ....pipeline.arrays.kernels import Array, bare_kernel, kernel, ranges, starts_of
from ....pipeline.config.settings import StrictSettings
from ....pipeline.model import Part
from ...learning.chain import Chain
from ...learning.decoder import Lattice, Posteriors, forward_backward
from ...learning.examples import Examples, Label
from ...learning.known_words import Analyses, SeenAnalyses
from ...learning.loglinear import LogLinear
from ...learning.network import Network
from ...learning.network_training import NetworkSettings, train_network
from ...learning.spelling import LexiconFeatures
from ...learning.words import Sequences
from ..tagger import Allowed, Candidates, Tagger, Training
from .counts import HmmCounts
from .emissions import Emissions
from .smoothing import Smoothing, estimate_transitions

_KEY_BITS = 32
"""A constrained word's key has the number of its mask, plus 1, above so many bits."""
_MAX_CACHED_KEYS, _MAX_CACHED_MASKS = 1_000_000, 10_000
_RESCORING_POWER = 0.45
"""The exponent of the product of the two models' probabilities, which keeps it calibrated."""
_RESCORING_FLOOR = 1e-4
"""The HMM's probability for a candidate that the beam has dropped."""


class Parameters(StrictSettings):
    """The settings of an HMM that can be changed without training it again."""

    order: int = Field(
        default=3, ge=1, le=3, description="How many states an n-gram spans: 1, 2 or 3."
    )
    smoothing: Smoothing = Field(default="witten-bell", description="How transitions are smoothed.")
    alpha: float = Field(
        default=0.1, gt=0, le=1e6, description="The Dirichlet prior's pseudo-count."
    )
    decoding: Literal["beam", "exact"] = Field(
        default="beam", description="Whether to prune hypotheses."
    )
    beam: float = Field(
        default=500, ge=1, description="Drops hypotheses so many times below the best."
    )
    direction: Literal["forward", "both"] = Field(
        default="forward",
        description="`both` combines the posteriors of a model of each direction.",
    )
    neighbours: bool = Field(
        default=True, description="Whether a word's emission sees the adjacent tags."
    )
    second_look: float = Field(
        default=0.9,
        ge=0,
        le=1,
        description="Neural rescoring: the model's network, if it has one, rescores the tokens "
        "below this confidence. 0 switches it off.",
    )


class _CandidateCache:
    """The candidate states computed so far for a vocabulary's words, free and constrained."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Drops all candidates but number 0, which is the sentence boundary."""
        boundary = np.zeros(1, np.int32), np.ones(1, np.float32), np.zeros(1, np.int32)
        self.seen = SeenAnalyses(*boundary)
        self.mask_numbers: dict[bytes, int] = {}


class Hmm(Tagger):
    """A trigram hidden Markov model; fast to train and to run."""

    class Settings(NetworkSettings):
        own_words: int = Field(
            default=250, ge=0, description="How many frequent words get lexicalized states."
        )
        network: bool = Field(
            default=False, description="Whether to train a network too, for neural rescoring."
        )

    network: Network | None = None
    factored: Array = np.zeros(0, np.float16)
    """log P(class | previous class), which some stored models of large tagsets back off to."""

    def __init__(
        self,
        counts: HmmCounts,
        hints: LexiconFeatures,
        guesser: LogLinear | None = None,
        tick: Callable[[float], None] = lambda _: None,
    ) -> None:
        """Builds the tagger from counts, and trains an unknown-word guesser if none is given."""
        self.counts, self.labels, self.words = counts, counts.labels, counts.words
        self.emissions = Emissions(counts, hints)
        if guesser is None:
            self.emissions.fit_guesser(tick)
        elif guesser.size == len(counts.classes):
            self.emissions.guesser = guesser
        else:
            raise ValueError("the guesser is for another tagset")
        self.uses_context = any(context for _, context in counts.classes)
        self.configure(Parameters())

    @classmethod
    def train(cls, corpus: Examples, training: Training) -> Self:
        counts = HmmCounts.for_corpus(corpus, training.settings.own_words).with_corpus(corpus)
        if not training.settings.network:
            return cls(counts, training.hints, tick=training.tick)
        tagger = cls(counts, training.hints)
        tagger.network = train_network(corpus, training.settings, training.hints, training.tick)
        return tagger

    def with_counts(self, counts: HmmCounts, refit: bool = False) -> "Hmm":
        """Returns a tagger with other counts, default parameters and the same network.

        The guesser is kept too, unless `refit` is set or the number of classes has changed.
        """
        same_classes = len(counts.classes) == len(self.counts.classes)
        guesser = self.emissions.guesser if same_classes and not refit else None
        other = Hmm(counts, self.emissions.hints, guesser)
        if same_classes:
            other.factored = self.factored
        other.network = self.network
        return other

    def configure(self, parameters: Parameters) -> None:
        """Sets the decoding parameters, and discards the transitions estimated for the old ones."""
        self.parameters = parameters
        self.beam = parameters.beam if parameters.decoding == "beam" else np.inf
        for estimated in ("chain", "backward_chain"):
            vars(self).pop(estimated, None)

    def use_cache(self, key: str | None) -> None:
        self.emissions.cache_key = key
        _ = self.emissions.lexicon  # now, so that damaged counts are reported with the model's name
        if self.network:
            self.network.use_cache(key, self.words)

    def save(self) -> Part:
        fitted = self.emissions.guesser.save("guesser") | {"factored": self.factored}
        network = self.network.save() if self.network else {}
        return self.counts.save() | self.emissions.hints.save() | fitted | network

    @classmethod
    def load(cls, part: Part, labels: list[Label]) -> Self:
        tagger = cls(
            HmmCounts.load(part, labels),
            LexiconFeatures.load(part),
            LogLinear.load(part, "guesser"),
        )
        tagger.factored = part["factored"]
        if "network_keys" in part:
            tagger.network = Network.load(part, tagger.emissions.hints)
        return tagger

    def _estimate(self, backward: bool) -> Chain:
        """Returns the transition probabilities for one direction under the current parameters."""
        parameters, key = self.parameters, self.emissions.cache_key
        settings = parameters.order, parameters.smoothing, parameters.alpha, backward
        return Chain.cached(
            key and f"{key} {settings}",
            lambda: estimate_transitions(self.counts, self.factored, *settings),
        )

    @cached_property
    def chain(self) -> Chain:
        """Returns the left-to-right transition probabilities."""
        return self._estimate(backward=False)

    @cached_property
    def backward_chain(self) -> Chain:
        """Returns the right-to-left transition probabilities."""
        return self._estimate(backward=True)

    @cached_property
    def label_of(self) -> Array:
        """Returns the number of each state's label."""
        return np.array(
            [self.counts.classes[state_class][0] for state_class, _ in self.counts.states]
        )

    @cached_property
    def _label_of_class(self) -> Array:
        return np.array([label for label, _ in self.counts.classes])

    def tag(self, sequences: Sequences, allowed: Allowed | None = None) -> Array:
        """Returns each token's label number: by Viterbi, or by posteriors if models are
        combined.
        """
        if self.parameters.direction == "both" or (self.network and self.parameters.second_look):
            return self.candidates(sequences, allowed).best()
        return super().tag(sequences, allowed)

    def candidates(self, sequences: Sequences, allowed: Allowed | None = None) -> Candidates:
        """Returns each token's possible labels with their posteriors, after neural rescoring."""
        candidates = super().candidates(sequences, allowed)
        if self.network and self.parameters.second_look:
            rescore(candidates, sequences, self.network, self.parameters.second_look)
        return candidates

    def posteriors(self, lattice: Lattice, starts: Array) -> Posteriors:
        """Returns each candidate's posterior, averaged over both directions if that is
        configured.
        """
        forward = super().posteriors(lattice, starts)
        if self.parameters.direction == "forward":
            return forward
        mirrored = starts[-1] - starts[::-1]
        backward = forward_backward(lattice.reversed(), self.backward_chain, mirrored, self.beam)
        widths = lattice.last - lattice.first
        order = ranges(starts_of(widths[::-1])[:-1][::-1], widths)
        return forward._replace(
            probabilities=(forward.probabilities + backward.probabilities[order]) / 2
        )

    def lattice(self, sequences: Sequences, allowed: Allowed | None) -> Lattice:
        """Returns each token's candidate states and emissions, limited to the `allowed` labels."""
        cache = sequences.words.strings.memo(self, _CandidateCache)
        if len(cache.seen) > _MAX_CACHED_KEYS or len(cache.mask_numbers) > _MAX_CACHED_MASKS:
            cache.clear()
        first, last, columns = cache.seen.of(
            sequences.word_keys,
            lambda keys: self.emissions.free_candidates(*sequences.words_of_keys(keys)),
        )
        if constraints := self._class_constraints(sequences, allowed):
            tokens = (constraints.which >= 0).nonzero()[0]
            first[tokens], last[tokens], columns = self._constrained_candidates(
                sequences, tokens, constraints, cache
            )
        states, emissions, entries = columns
        if self.parameters.neighbours and self.parameters.order > 1:
            left, right, group_of, _ = self.emissions.neighbours
            return Lattice(first, last, states, emissions, entries, left, right, group_of)
        return Lattice(first, last, states, emissions, np.zeros(len(states), np.int32))

    def _constrained_candidates(
        self, sequences: Sequences, tokens: Array, constraints: Allowed, cache: _CandidateCache
    ) -> Analyses:
        """Returns the candidates of these tokens, each of which has a mask over classes."""
        numbers = cache.mask_numbers
        cached_as = [numbers.setdefault(mask.tobytes(), len(numbers)) for mask in constraints.masks]

        def analyse(keys: Array) -> Analyses:
            mask_numbers, word_keys = np.divmod(keys, 1 << _KEY_BITS)
            mask_of = np.zeros(len(numbers), np.int64)
            mask_of[cached_as] = np.arange(len(cached_as))
            words, initial = sequences.words_of_keys(word_keys)
            return self.emissions.candidates(
                words, initial, mask_of[mask_numbers - 1], constraints.masks
            )

        high_bits = (np.array(cached_as, np.int64) + 1) << _KEY_BITS
        keys = high_bits[constraints.which[tokens]] | sequences.word_keys[tokens]
        return cache.seen.of(keys, analyse)

    def _class_constraints(self, sequences: Sequences, allowed: Allowed | None) -> Allowed | None:
        """Converts constraints on labels, and the tokens' context labels, to masks over classes.

        Returns None if nothing constrains any token.
        """
        label_of = self._label_of_class
        if not self.uses_context or sequences.context is None:
            return allowed and Allowed(allowed.which, allowed.masks.take(label_of, axis=1))
        contexts = np.array([context for _, context in self.counts.classes])
        which = np.full(len(sequences), -1) if allowed is None else allowed.which
        numbers, firsts = Index().add((which + 1) << 32 | sequences.context.codes + 1)
        masks = np.ones((len(firsts), len(label_of)), np.bool_)
        for mask, token in zip(masks, firsts.tolist()):
            if allowed and which[token] >= 0:
                mask &= allowed.masks[which[token], label_of]
            mask[0] = False
            fitting = mask & (contexts == sequences.context[token])
            mask &= fitting if fitting.any() else mask
        return Allowed(numbers, masks)


@kernel
def _uncertain_tokens(candidates: Candidates, threshold: float, network_labels: int) -> Array:
    """Returns the tokens whose best probability is below `threshold`.

    A token is left out if it has a candidate that the HMM learned after the network was trained.
    """
    starts, labels, probabilities = candidates
    tokens, count = np.empty(len(starts) - 1, np.int64), 0
    for token in range(len(tokens)):
        begin, end = np.uint64(starts[token]), np.uint64(starts[token + 1])
        if probabilities[begin] >= threshold:  # A word's likeliest tag is its first candidate.
            continue
        top, newest = 0.0, 0
        for at in range(begin, end):
            top, newest = max(top, probabilities[at]), max(newest, labels[at])
        tokens[count] = token
        count += top < threshold and newest < network_labels
    return tokens[:count]


@bare_kernel
def _multiply_probabilities(candidates: Candidates, tokens: Array, logits: Array) -> None:
    """Replaces these tokens' probabilities by their calibrated products with the network's."""
    starts, _, probabilities = candidates
    for token in tokens:
        places, top, total = range(starts[token], starts[token + 1]), -np.inf, 0.0
        for at in places:
            top = max(top, logits[at])
        for at in places:
            score = logits[at] - top + np.log(probabilities[at] + _RESCORING_FLOOR)
            probabilities[at] = np.exp(_RESCORING_POWER * score)
            total += probabilities[at]
        for at in places:
            probabilities[at] /= total


def rescore(
    candidates: Candidates, sequences: Sequences, network: Network, threshold: float
) -> None:
    """Multiplies the network's probabilities into those of the uncertain tokens, in place.

    A token is uncertain if the probability of its likeliest label is below `threshold`.
    """
    tokens = _uncertain_tokens(candidates, float(threshold), len(network.weights.output))
    if len(tokens):
        logits = network.scores(sequences, tokens, candidates.starts, candidates.labels)
        _multiply_probabilities(candidates, tokens, logits)

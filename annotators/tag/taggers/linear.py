"""What the MEMM and the CRF have in common once they are trained."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ....pipeline.arrays.kernels import Array
from ....pipeline.model import Part
from ...learning.chain import Chain
from ...learning.examples import Label
from ...learning.loglinear import LogLinear
from ...learning.words import Sequences
from ..tagger import ScoringTagger
from .features import TokenFeatures


@dataclass(eq=False)
class LinearTagger(ScoringTagger):
    labels: list[Label]
    features: TokenFeatures
    weights: LogLinear
    transitions: Array
    """Scores from state to state: the boundary, then the labels."""

    def __post_init__(self) -> None:
        self.words, self.uses_context = self.features.words, self.features.uses_context

    def save(self) -> Part:
        return (
            self.features.save() | self.weights.save("linear") | {"transitions": self.transitions}
        )

    @classmethod
    def load(cls, part: Part, labels: list[Label]) -> Self:
        transitions = part["transitions"].reshape(len(labels) + 1, len(labels) + 1)
        return cls(labels, TokenFeatures.load(part), LogLinear.load(part, "linear"), transitions)

    @cached_property
    def chain(self) -> Chain:
        return Chain(np.exp(self.transitions))

    def scores(self, sequences: Sequences) -> Array:
        return self.weights.scores(self.features(sequences))

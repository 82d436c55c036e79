"""The encoder in PyTorch, for training under any head. `encoder` runs what it saves."""

from typing import Any

import numpy as np

from ...pipeline.arrays.kernels import Array
from ...pipeline.model import Part
from .encoder import DEPTH
from .features import SPELLING_SLOTS, WORD_SLOT, FeatureVocabulary
from .fitting import DEVICE, save_weights, tensor, torch

_VECTOR_WIDTH = 64
_FEATURE_DROPOUT = 0.1
_TAG_DROPOUT = 0.15
"""The share of tokens that lose all their tags, since a tagger errs more on new text."""
_WORD_DROPOUT = 2.0
"""A word that occurs this many times is hidden half of the time, to stand in for unseen words."""


class TrainableEncoder:
    """The encoder's PyTorch modules, with the feature ids of the training tokens."""

    def __init__(
        self, vocabulary: FeatureVocabulary, feature_ids: Array, hidden: int, dropout: float
    ) -> None:
        self._vocabulary, self._feature_ids, self._hidden = vocabulary, feature_ids, hidden
        self._word_counts = np.bincount(feature_ids[:, WORD_SLOT])
        self._dropout, self._random = dropout, np.random.default_rng(0)
        self.width, nn = 2 * hidden, torch.nn
        vectors = nn.EmbeddingBag(len(vocabulary.names) + 1, _VECTOR_WIDTH, mode="sum")
        nn.init.normal_(vectors.weight, std=0.1)
        input_widths = [_VECTOR_WIDTH] + [self.width] * (DEPTH - 1)
        directions = {
            side: nn.ModuleList(nn.LSTM(width, hidden, batch_first=True) for width in input_widths)
            for side in ("ahead", "back")
        }
        self.network = nn.ModuleDict({"vectors": vectors} | directions)

    def encode(self, tokens: Array, lengths: Array) -> Any:
        """Returns the vectors of a matrix of token indexes, with a right-padded segment a row."""
        ids = self._with_features_dropped(self._feature_ids[tokens.ravel()])
        counts = np.count_nonzero(ids, axis=1)
        sums = self.network["vectors"](
            tensor(ids[ids > 0]).long(), tensor(counts.cumsum() - counts)
        )
        activations = self.dropout(sums.tanh().view(*tokens.shape, -1))
        # Reversing each segment in place is several times faster than PyTorch's packed sequences.
        positions = np.arange(tokens.shape[1])
        mirrored = (lengths[:, None] - 1 - positions) % len(positions)
        reversal = tensor((mirrored + np.arange(len(tokens))[:, None] * len(positions)).ravel())

        def reverse(values: Any) -> Any:
            return values.flatten(0, 1).index_select(0, reversal).view_as(values)

        for ahead, back in zip(self.network["ahead"], self.network["back"]):
            states = [ahead(activations)[0], reverse(back(reverse(activations))[0])]
            activations = self.dropout(torch.cat(states, 2))
        return activations

    def dropout(self, activations: Any) -> Any:
        """Applies dropout while training. NumPy draws the mask faster than PyTorch does."""
        if not self.network.training:
            return activations
        is_kept = self._random.random(activations.shape, np.float32) >= self._dropout
        return activations * torch.as_tensor(is_kept / np.float32(1 - self._dropout), device=DEVICE)

    def _with_features_dropped(self, ids: Array) -> Array:
        """Returns the ids with some set to 0 while training: rare words, tags, and any others."""
        if not self.network.training:
            return ids
        random, counts = self._random.random, self._word_counts[ids[:, WORD_SLOT]]
        is_kept = random(ids.shape) >= _FEATURE_DROPOUT
        is_kept[:, WORD_SLOT] &= random(len(ids)) >= _WORD_DROPOUT / (_WORD_DROPOUT + counts)
        is_kept[:, SPELLING_SLOTS:] &= random((len(ids), 1)) >= _TAG_DROPOUT
        return np.where(is_kept, ids, 0)

    def save(self) -> Part:
        """Returns the model part that `Encoder` loads."""
        settings = {"supporting": True, "features": self._vocabulary.names, "hidden": self._hidden}
        return save_weights(self.network) | settings

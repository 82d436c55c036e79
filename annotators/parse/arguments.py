"""Universal Dependencies' rule that a predicate has at most one subject and one direct object."""

from collections.abc import Sequence

import numpy as np

from ...pipeline.arrays.kernels import Array
from .trees import universal_relation

_SUBJECT, _OBJECT = 1, 2
_FUNCTIONS = {"nsubj": _SUBJECT, "csubj": _SUBJECT, "obj": _OBJECT}
_OUTER = ":outer"
"""Marks the second subject that a copular clause may have, as in `The problem is that we lost`."""
_GREATEST_LOSS = 1000
"""A relation that scores so much lower is one that the model rules out for the arc."""


class CoreArguments:
    """Keeps a parser, which labels each arc by itself, from giving a head two subjects or objects.

    Relations that are not UD's are left alone.
    """

    def __init__(self, relations: Sequence[str]) -> None:
        functions = [
            0 if name.endswith(_OUTER) else _FUNCTIONS.get(universal_relation(name), 0)
            for name in relations
        ]
        self._function_of = np.array(functions, np.int64)

    def relabel_repeated(
        self, relations: Array, scores: Array, heads: Array, is_predicted: Array
    ) -> None:
        """Gives a head's surplus subjects and objects their next best `relations`, in place.

        The one that would lose most by another relation keeps its own, and so do those that are
        not in the mask `is_predicted`. `scores` has a row for each token.
        """
        tokens = np.flatnonzero((relations >= 0) & (heads >= 0))
        tokens = tokens[self._function_of[relations[tokens]] > 0]
        remaining = scores[tokens]
        while len(tokens):
            functions = self._function_of[relations[tokens]]
            alternatives = np.where(self._function_of == functions[:, None], -np.inf, remaining)
            losses = remaining.max(axis=1) - alternatives.max(axis=1)
            losses[~is_predicted[tokens]] = np.inf
            order = np.lexsort((-losses, functions, heads[tokens]))
            is_repeat = (np.diff(heads[tokens[order]]) == 0) & (np.diff(functions[order]) == 0)
            surplus = order[1:][is_repeat]
            surplus = surplus[(functions[surplus] > 0) & (losses[surplus] < _GREATEST_LOSS)]
            if not len(surplus):
                return
            # A subject may so become a second object, which the next round finds.
            remaining[surplus] = alternatives[surplus]
            relations[tokens[surplus]] = alternatives[surplus].argmax(axis=1)

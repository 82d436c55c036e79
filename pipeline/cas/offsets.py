"""Code points inside, UTF-16 units in a CAS."""

import numpy as np

from ..arrays.kernels import Array, code_points, windows


class Offsets:
    def __init__(self, points: Array) -> None:
        self._astral = np.flatnonzero(points > 0xFFFF)

    @staticmethod
    def of(text: str) -> "Offsets":
        return Offsets(code_points("" if text.isascii() else text))

    def units(self, points: Array) -> Array:
        if not len(self._astral):
            return points
        units = points.astype(np.int32)  # half the memory, and no text is longer
        for rows in windows(len(units)):
            units[rows] += np.searchsorted(self._astral, points[rows])
        return units

    def points(self, units: Array, round_up: bool = False) -> Array:
        """An offset between the halves of a character moves to its start, or to its end."""
        second_halves = self._astral + np.arange(1, len(self._astral) + 1)
        before = np.searchsorted(second_halves, units, "left" if round_up else "right")
        return units - before

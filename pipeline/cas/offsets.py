"""Converting between our offsets, in code points, and a CAS's, in UTF-16 units."""

import numpy as np

from ..arrays.kernels import Array, code_points, windows


def utf16_length(text: str) -> int:
    """Returns the number of UTF-16 units in a text."""
    return len(text.encode("utf-16-le", "replace")) // 2


class Offsets:
    """Converts the offsets of one text between code points and UTF-16 units."""

    def __init__(self, points: Array) -> None:
        has_astral = len(points) and points.max() > 0xFFFF
        self._astral = np.flatnonzero(points > 0xFFFF) if has_astral else np.zeros(0, np.int64)

    @staticmethod
    def of(text: str) -> "Offsets":
        return Offsets(code_points("" if text.isascii() else text))

    def units(self, points: Array) -> Array:
        """Converts offsets in code points to UTF-16 units."""
        if not len(self._astral):
            return points
        units = points.astype(np.int32)  # half the memory, and no text is longer
        for rows in windows(len(units)):
            units[rows] += np.searchsorted(self._astral, points[rows])
        return units

    def points(self, units: Array, round_up: bool = False) -> Array:
        """Converts offsets in UTF-16 units to code points.

        One inside a surrogate pair moves to the character's start, or with `round_up` to its end.
        """
        if not len(self._astral):
            return units
        second_halves = self._astral + np.arange(1, len(self._astral) + 1)
        before = np.searchsorted(second_halves, units, "left" if round_up else "right")
        return units - before

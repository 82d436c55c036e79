"""A segment's text, which is kept as UTF-8 and read by character offsets."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ...pipeline.arrays.kernels import Array, kernel
from ..extract.cql.lexicon import ArrayLike

STEP = 128
"""The number of characters between two checkpoints. It is part of the index format."""


@kernel
def _find_checkpoints(data: Array, characters: int) -> Array:
    """Returns the byte offset of every `STEP`th character, and then the number of bytes."""
    checkpoints, count = np.empty(characters // STEP + 2, np.int64), 0
    checkpoints[:] = len(data)
    for offset in range(len(data)):
        if data[offset] & 0xC0 != 0x80:
            if count % STEP == 0:
                checkpoints[count // STEP] = offset
            count += 1
    return checkpoints


class Text:
    """UTF-8 bytes, with checkpoints so that a few characters are read without decoding all."""

    def __init__(self, data: ArrayLike, length: int, checkpoints: ArrayLike | None = None) -> None:
        """`length` is the number of characters."""
        self.data, self.length, self._checkpoints = data, length, checkpoints

    @classmethod
    def of(cls, pieces: Sequence[str]) -> Self:
        """Returns the text of these strings, one after the other."""
        text = "".join(pieces)
        return cls(np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8), len(text))

    @classmethod
    def joined(cls, texts: Sequence["Text"]) -> Self:
        """Returns these texts as one."""
        data = np.concatenate([text.data[:] for text in texts])
        return cls(data, sum(text.length for text in texts))

    @property
    def checkpoints(self) -> ArrayLike:
        """The byte offset of every `STEP`th character, and then the number of bytes."""
        if self._checkpoints is None:
            data = np.require(self.data[:], requirements="W")  # so that one compilation serves
            self._checkpoints = _find_checkpoints(data, self.length)
        return self._checkpoints

    def slices(self, begin: Array, end: Array) -> list[str]:
        """Returns the text of each range of character offsets."""
        if len(begin) * STEP * 10 > self.length:  # then decoding all of it is quicker
            text = self._decode(slice(None))
            return [text[start:stop] for start, stop in zip(begin.tolist(), end.tolist())]
        low, high = self.checkpoints[begin // STEP], self.checkpoints[end // STEP + 1]
        bounds = zip(low.tolist(), high.tolist(), (begin % STEP).tolist(), (end - begin).tolist())
        return [
            self._decode(slice(first, stop))[skipped : skipped + length]
            for first, stop, skipped, length in bounds
        ]

    def _decode(self, offsets: slice) -> str:
        """Returns the characters in a range of bytes."""
        return str(self.data[offsets], "utf-8", "surrogatepass")

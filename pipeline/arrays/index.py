"""A hash table from 64-bit keys to consecutive numbers, which kernels can read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .kernels import Array, inline, kernel, pack_strings
from .simd import prefetch

SEED = 0x243F6A8885A308D3
_PREFETCH_KEYS = 12
"""How far ahead a loop over keys fetches their slots."""


@inline
def mix(state: Any, value: Any) -> Any:
    """Returns the hash `state` with a value mixed in.

    Model files hold these hashes, so this can never change.
    """
    mixed = (np.uint64(state) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed ^ (mixed >> np.uint64(29)))


@inline
def hash_span(points: Array, begin: int, end: int) -> Any:
    """Returns the 64-bit hash of the code points from `begin` up to `end`."""
    state = np.int64(SEED)
    for position in range(begin, end):
        state = mix(state, points[position])
    return state


@inline
def _first_slot(slots: Array, key: Any) -> Any:
    """Returns the row of `slots` at which the search for a key starts."""
    scattered = (np.uint64(key) * np.uint64(0xD6E8FEB86659FD93)) >> np.uint64(32)
    return scattered & np.uint64(len(slots) - 1)


@inline
def _find_slot(slots: Array, key: Any) -> Any:
    """Returns the row of `slots` that holds the key, or the empty row where it belongs."""
    slot = _first_slot(slots, key)
    # The mask is 0 for an empty row. With two tests, each absent key would be mispredicted.
    while (slots[slot, 0] ^ key) & ~(slots[slot, 1] >> 63):
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@inline
def prefetch_key(slots: Array, key: Any) -> None:
    """Starts to fetch the memory that a later `lookup` of the key will read."""
    prefetch(slots, 2 * np.int64(_first_slot(slots, key)))


@inline
def lookup(slots: Array, key: Any) -> Any:
    """Returns the number of a key in `Index.slots`, or -1 if it is absent."""
    return slots[_find_slot(slots, key), 1]


@kernel
def _find_or_add(slots: Array, size: int, keys: Array, adding: bool) -> tuple[Array, Array, Array]:
    """Looks up the keys, and inserts the missing ones if `adding`.

    Returns the slots, which may have been enlarged, each key's number or -1, and the positions
    in `keys` of the inserted ones.
    """
    numbers = np.empty(len(keys), np.int64)
    new_positions = np.empty(len(keys) if adding else 0, np.int64)
    added = position = 0
    while True:
        # The table is replaced outside the hot loop, where Numba would count references to it.
        room = len(slots) // 2 - size
        while position < len(keys) and added < room:
            prefetch_key(slots, keys[np.uint64(min(position + _PREFETCH_KEYS, len(keys) - 1))])
            slot = _find_slot(slots, keys[position])
            if adding and slots[slot, 1] < 0:
                slots[slot, 0], slots[slot, 1] = keys[position], size + added
                new_positions[added] = position
                added += 1
            numbers[position] = slots[slot, 1]
            position += 1
        if added < room:
            return slots, numbers, new_positions[:added]
        larger = np.full((2 * len(slots), 2), -1, np.int64)
        for old in range(len(slots)):
            if slots[old, 1] >= 0:
                slot = _find_slot(larger, slots[old, 0])
                larger[slot, 0], larger[slot, 1] = slots[old, 0], slots[old, 1]
        slots = larger


@kernel
def hash_spans(points: Array, begin: Array, end: Array) -> Array:
    """Returns the 64-bit hash of each span of the code points."""
    hashes = np.empty(len(begin), np.int64)
    for row in range(len(begin)):
        hashes[row] = hash_span(points, begin[row], end[row])
    return hashes


def hash_strings(strings: Sequence[str]) -> Array:
    """Returns the 64-bit hash of each string, equal to `hash_span` of its code points."""
    points, starts = pack_strings(strings)
    return hash_spans(points, starts[:-1], starts[1:])


class Index:
    """A hash table that numbers 64-bit keys from 0, in the order in which they are added."""

    def __init__(self, keys: Array | None = None, expected: int = 0) -> None:
        expected += 0 if keys is None else len(keys)
        self.slots: Array = np.full((1 << (2 * expected + 8).bit_length(), 2), -1, np.int64)
        self.size = 0
        if keys is not None:
            self.add(keys)

    @staticmethod
    def of_slots(slots: Array) -> "Index":
        """Returns an index, for `find` alone, on the `slots` that another one had."""
        index = Index()
        index.slots = slots
        return index

    def add(self, keys: Array) -> tuple[Array, Array]:
        """Adds the keys. Returns each key's number, and the positions in `keys` of new ones."""
        self.slots, numbers, new_positions = _find_or_add(
            self.slots, self.size, _as_int64(keys), True
        )
        self.size += len(new_positions)
        return numbers, new_positions

    def find(self, keys: Array) -> Array:
        """Returns the number of each key, or -1 for one that was never added."""
        return _find_or_add(self.slots, self.size, _as_int64(keys), False)[1]


def _as_int64(keys: Array) -> Array:
    # Each other layout would be compiled separately.
    return keys if keys.dtype == np.int64 and keys.flags.carray else np.array(keys, np.int64)

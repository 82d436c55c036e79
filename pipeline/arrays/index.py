"""A hash table from 64-bit keys to consecutive numbers, which kernels can read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .kernels import Array, inline, kernel, packed

SEED = 0x243F6A8885A308D3


@inline
def mix(state: Any, value: Any) -> Any:
    """Folds a value into a hash. Model files hold these hashes, so this can never change."""
    mixed = (np.uint64(state) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed ^ (mixed >> np.uint64(29)))


@inline
def hash_span(points: Array, begin: int, end: int) -> Any:
    state = np.int64(SEED)
    for position in range(begin, end):
        state = mix(state, points[position])
    return state


@inline
def _slot(slots: Array, key: Any) -> Any:
    mask = np.uint64(len(slots) - 1)
    slot = ((np.uint64(key) * np.uint64(0xD6E8FEB86659FD93)) >> np.uint64(32)) & mask
    while slots[slot, 1] >= 0 and slots[slot, 0] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def lookup(slots: Array, key: Any) -> Any:
    """The number of a key in `Index.slots`, or -1."""
    return slots[_slot(slots, key), 1]


@kernel
def _visit(slots: Array, size: int, keys: Array, adding: bool) -> tuple[Array, Array, Array]:
    numbers = np.empty(len(keys), np.int64)
    firsts = np.empty(len(keys) if adding else 0, np.int64)
    added = position = 0
    while True:
        # The table is replaced outside the hot loop, where Numba would count references to it.
        room = len(slots) // 2 - size
        while position < len(keys) and added < room:
            slot = _slot(slots, keys[position])
            if adding and slots[slot, 1] < 0:
                slots[slot, 0], slots[slot, 1] = keys[position], size + added
                firsts[added] = position
                added += 1
            numbers[position] = slots[slot, 1]
            position += 1
        if added < room:
            return slots, numbers, firsts[:added]
        larger = np.full((2 * len(slots), 2), -1, np.int64)
        for old in range(len(slots)):
            if slots[old, 1] >= 0:
                slot = _slot(larger, slots[old, 0])
                larger[slot, 0], larger[slot, 1] = slots[old, 0], slots[old, 1]
        slots = larger


@kernel
def hash_spans(points: Array, begin: Array, end: Array) -> Array:
    hashes = np.empty(len(begin), np.int64)
    for row in range(len(begin)):
        hashes[row] = hash_span(points, begin[row], end[row])
    return hashes


def hash_strings(strings: Sequence[str]) -> Array:
    points, starts = packed(strings)
    return hash_spans(points, starts[:-1], starts[1:])


class Index:
    """Numbers keys in the order in which they first come."""

    def __init__(self, keys: Array | None = None, expected: int = 0) -> None:
        expected += 0 if keys is None else len(keys)
        self.slots: Array = np.full((1 << (2 * expected + 8).bit_length(), 2), -1, np.int64)
        self.size = 0
        if keys is not None:
            self.add(keys)

    def add(self, keys: Array) -> tuple[Array, Array]:
        """The number of each key, and the positions in `keys` of the new ones."""
        self.slots, numbers, firsts = _visit(self.slots, self.size, _int64(keys), True)
        self.size += len(firsts)
        return numbers, firsts

    def find(self, keys: Array) -> Array:
        """The number of each key, or -1."""
        return _visit(self.slots, self.size, _int64(keys), False)[1]


def _int64(keys: Array) -> Array:
    # Each other layout would be compiled separately.
    return np.require(keys, np.int64, ["C", "W"])

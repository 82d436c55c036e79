"""Sorting millions of rows, by packing all that orders a row into as few integers as possible."""

import numpy as np

from ...pipeline.arrays.kernels import Array, bare_kernel

_KEY_BITS = 63


@bare_kernel
def _append_items(
    keys: Array, items: Array, positions: Array, stops: Array, width: int, bits: int
) -> None:
    """Shifts `width` items from each position on into its key: each plus 1, or 0 past the stop."""
    for row in range(len(keys)):
        key = keys[row]
        for position in range(positions[row], positions[row] + width):
            key = key << bits | (items[position] + 1 if position < stops[row] else 0)
        keys[row] = key


def _item_bits(items: Array) -> int:
    """Returns the number of bits that `_append_items` needs for each of these items."""
    return (int(items.max(initial=0)) + 1).bit_length()


def sequence_keys(items: Array, starts: Array) -> Array:
    """Returns integers that sort as the sequences do. The arguments are `rank_sequences`'s."""
    longest, bits = int(np.diff(starts).max(initial=0)), _item_bits(items)
    if longest * bits > _KEY_BITS:
        return rank_sequences(items, starts)
    keys = np.zeros(len(starts) - 1, np.int64)
    _append_items(keys, items.astype(np.int32, copy=False), starts[:-1], starts[1:], longest, bits)
    return keys


def rank_sequences(items: Array, starts: Array) -> Array:
    """Returns for each sequence of integers, none negative, how many sequences sort before it.

    Sequence `n` is `items[starts[n]:starts[n + 1]]`. Each round sorts by as many items as fit into
    one integer, and only the sequences that are still tied go on to the next.
    """
    count, items, bits = len(starts) - 1, items.astype(np.int32), _item_bits(items)
    ranks, tied = np.zeros(count, np.int64), np.arange(count)
    positions, stops, free_bits = starts[:-1], starts[1:], _KEY_BITS
    while len(tied) > 1 and (longest := int((stops - positions).max())) > 0:
        keys, width = ranks[tied], min(free_bits // bits, longest)
        _append_items(keys, items, positions, stops, width, bits)
        order = keys.argsort()
        tied, keys = tied[order], keys[order]
        ranks[tied] += _run_starts(keys) - _run_starts(keys >> width * bits)
        repeats = np.append(keys[1:] == keys[:-1], False)
        is_tied = repeats | np.roll(repeats, 1)
        tied, order = tied[is_tied], order[is_tied]
        positions, stops = positions[order] + width, stops[order]
        free_bits = _KEY_BITS - count.bit_length()  # the ranks so far lead the next keys
    return ranks


def _run_starts(values: Array) -> Array:
    """Returns for each value the index at which its run of equal values starts."""
    is_new = np.append(True, values[1:] != values[:-1])
    return np.maximum.accumulate(np.arange(len(values)) * is_new)


def _bits(key: Array) -> int:
    """Returns the number of bits that holds each of the integers."""
    return int(key.max(initial=0)).bit_length()


def _ranks(key: Array) -> Array:
    """Returns for each integer how many are smaller."""
    order, ranks = key.argsort(), np.empty(len(key), np.int64)
    ranks[order] = _run_starts(key[order])
    return ranks


def order_by(*keys: Array) -> Array:
    """Returns the order that sorts rows by integer keys, of which the first counts most.

    The keys must not be negative, and together must tell all rows apart.
    """
    packed = keys[0].astype(np.int64)
    for key in keys[1:]:
        if _bits(packed) + _bits(key) > _KEY_BITS:
            key = _ranks(key)
        if _bits(packed) + _bits(key) > _KEY_BITS:
            packed = _ranks(packed)
        packed <<= _bits(key)
        packed |= key
    return packed.argsort()

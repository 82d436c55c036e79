"""Which characters XML can hold, and which count as blank."""

import re

import numpy as np

from .kernels import Array, kernel

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
NOT_XML_1_1 = re.compile("[\x00\ud800-\udfff\ufffe\uffff]")

_SPACES = [*range(0x21), 0x85, 0xA0, 0x1680, *range(0x2000, 0x200C), 0x2028, 0x2029]
SPACES = "".join(map(chr, [*_SPACES, 0x202F, 0x205F, 0x3000]))
# Joiners and direction marks may lie inside a token, but INCEpTION refuses them at its edges.
_INVISIBLE = [*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x2070), 0xFEFF]
INVISIBLE = "".join(map(chr, _INVISIBLE))
BLANKS = SPACES + INVISIBLE


_ORDINARY_BYTES = bytes(
    n for n in range(256) if n in b"\t\n\r" or (n > 31 and n not in b"\xed\xef")
)


def fits_xml(text: str) -> bool:
    """The pattern is slow, so it runs only if a byte that could start a misfit is there."""
    suspects = text.encode(errors="surrogatepass").translate(None, _ORDINARY_BYTES)
    return not suspects or not NOT_XML.search(text)


def plane_table(characters: str) -> Array:
    """True at these code points. Index it with `np.minimum(points, 0xFFFF)`."""
    table = np.zeros(0x10000, np.bool_)
    table[[ord(character) for character in characters]] = True
    return table


@kernel
def looked_up(table: Array, points: Array) -> Array:
    """In a `plane_table`. NumPy would first copy the points into indexes twice their size."""
    found = np.empty(len(points), table.dtype)
    for at, point in enumerate(points):
        found[at] = table[np.uint64(min(point, 0xFFFF))]
    return found

"""brat's standoff format: an `.ann` file, with the text in the `.txt` beside it."""

from ..base import Format, each
from .reader import read_brat
from .writer import write_brat

BRAT = Format(
    "brat",
    "brat's .ann, with its .txt",
    (".ann",),
    read_brat,
    each(write_brat),
    companion=".txt",
    aliases=("ann",),
)

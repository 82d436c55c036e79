"""Reads and writes brat standoff: an `.ann` file, with the text in the `.txt` beside it.

On reading, entities become the layer `name`, and every other kind of line has a layer too. On
writing, any span layer gives entities, and any layer with two references gives relations.
"""

from ..base import Format, deferred, each

BRAT = Format(
    "brat",
    "brat's .ann, with its .txt",
    (".ann",),
    deferred(__name__, "reader:read_brat"),
    each(deferred(__name__, "writer:write_brat")),
    companion=".txt",
    aliases=("ann",),
)

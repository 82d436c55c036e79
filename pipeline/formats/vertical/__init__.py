"""Reads and writes the vertical files of CWB and Sketch Engine: one token a line, between tags.

They only look like XML: regions may cross, or never close. `cwb-encode` takes an undeclared tag for
a token and ignores an undeclared attribute, so each file that we write starts with a declaration.
"""

from dataclasses import replace
from functools import partial

from ..base import Format, Input, Likeness, WriteOptions, deferred, each
from .declaration import DOCUMENTS, HEADER, TAG, merge_declarations

_SAMPLE_CHARACTERS = 30_000
_write = deferred(__name__, "writer:write_vertical")


def _recognize(source: Input) -> Likeness:
    """Detects a vertical file: it starts with a tag, and has our header or tab-separated rows."""
    if not source.starts_with_tag:
        return Likeness.NONE
    if (
        "\t" not in source.text[:_SAMPLE_CHARACTERS]
        and "#vrt" not in source.text[:_SAMPLE_CHARACTERS]
    ):
        return Likeness.NONE
    nonblank = [line.strip() for line in source.first_lines if line.strip()]
    if any(HEADER.match(line) for line in nonblank[:5]):
        return Likeness.CERTAIN
    token_lines = [
        line for line in nonblank if not TAG.fullmatch(line) and not line.startswith(("<?", "<!"))
    ]
    is_tabular = token_lines and 10 * sum("\t" in line for line in token_lines) >= 9 * len(
        token_lines
    )
    return Likeness.CERTAIN if is_tabular else Likeness.NONE


def _configured(options: WriteOptions) -> Format:
    return replace(VERTICAL, write=each(partial(_write, fields=options.fields)))


VERTICAL = Format(
    "vrt",
    "vertical files for CWB and Sketch Engine",
    (".vrt", ".vert"),
    deferred(__name__, "reader:read_vertical"),
    each(_write),
    recognize=_recognize,
    has_parts=lambda source: any(f"<{name}" in source.text for name in DOCUMENTS),
    parts=deferred(__name__, "reader:split_documents"),
    configured=_configured,
    merge_declarations=merge_declarations,
    options=("fields",),
    aliases=("vertical", "vert"),
)

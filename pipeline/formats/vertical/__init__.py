"""Reads and writes the vertical files of CWB and Sketch Engine: one token a line, between tags.

They only look like XML: regions may cross, or never close. `cwb-encode` takes an undeclared tag for
a token and ignores an undeclared attribute, so each file that we write starts with a declaration.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...files.decoding import lines
from ..base import DocumentPart, Format, Input, Likeness, WriteOptions, each
from .declaration import DOCUMENTS, merge_declarations
from .reader import HEADER, TAG, parse_tag, read_vertical
from .writer import write_vertical

_SAMPLE_CHARACTERS = 30_000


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


def _split_documents(source: Input) -> Iterator[DocumentPart]:
    """Yields each `<text>` or `<doc>` as a document, if there are several and no stray token."""
    header, texts = list[str](), list[tuple[str | None, list[str]]]()
    open_tag: str | None = None
    for line in lines(source.text):
        tag = parse_tag(line)
        if open_tag is None and tag and tag.name in DOCUMENTS and not tag.closes:
            open_tag = tag.name
            texts.append((tag.attributes.get("id"), []))
        if open_tag:
            texts[-1][1].append(line)
            open_tag = None if tag and tag.closes and tag.name == open_tag else open_tag
        elif line.startswith("<!"):
            header.append(line)
        elif line.strip() and not tag and not line.startswith("<?"):
            return
    for id, text_lines in texts if texts[1:] else ():
        yield DocumentPart(id, "\n".join(header + text_lines))


def _configured(options: WriteOptions) -> Format:
    return replace(VERTICAL, write=each(partial(write_vertical, fields=options.fields)))


VERTICAL = Format(
    "vrt",
    "vertical files for CWB and Sketch Engine",
    (".vrt", ".vert"),
    read_vertical,
    each(write_vertical),
    recognize=_recognize,
    has_parts=lambda source: any(f"<{name}" in source.text for name in DOCUMENTS),
    parts=_split_documents,
    configured=_configured,
    merge_declarations=merge_declarations,
    options=("fields",),
    aliases=("vertical", "vert"),
)

"""A table for the terminal."""

import re
from collections.abc import Sequence

from ..cas.output import Output
from ..data.document import Document
from ..data.roles import SEGMENTS, ZONES, is_shown
from .base import Format, as_output, each
from .tokens import bio_labels, cells, sentence_rows

_SHOWN_FIRST = ("pos", "upos", "lemma", "stem")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")


def aligned(rows: Sequence[Sequence[str]], widest: int = 32) -> list[str]:
    """Returns the rows as lines with aligned columns. Control characters become spaces.

    A cell that is longer than `widest` juts out, rather than widening its column.
    """
    from rich.cells import cell_len

    rows = [[_CONTROLS.sub(" ", cell) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), widest) for column in zip(*rows)]
    return [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths)
        ).rstrip()
        for row in rows
    ]


def _write(document: Document) -> Output:
    """Writes one token a line, with a column for each token feature and each span layer."""
    features = document.tokens.features
    roles = [role for role in dict.fromkeys([*_SHOWN_FIRST, *features]) if role in features]
    columns = {role: cells(document, role, " ") for role in ["word", *roles] if is_shown(role)}
    for name, table in list(document.tables.items()):
        is_foreign = "." in name and len(table) == len(table.origins)
        if (
            is_shown(name)
            and name not in (*SEGMENTS, *ZONES)
            and table.has_offsets
            and not is_foreign
        ):
            feature = next(iter(table.feature_names()), "value")
            columns[name] = [
                label.removesuffix("-_")
                for label in bio_labels(document, name, feature, as_cells=True)
            ]
    if "morph" in columns:  # last, since its long cells would push later columns out of line
        columns["morph"] = columns.pop("morph")
    header, *rows = aligned([list(columns), *zip(*columns.values())])
    sentences = ["\n".join(rows[span.start : span.stop]) for span in sentence_rows(document)]
    title = aligned([[document.name]])[0]
    return as_output(f"# {title}\n{header}\n" + "\n\n".join(sentences) + "\n\n")


TABLE = Format("table", "aligned columns, for the terminal", (".table",), write=each(_write))

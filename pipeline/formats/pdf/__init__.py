"""PDF files that hold text, as opposed to scans."""

from ..base import Format, Input, Likeness, deferred


def _recognize(source: Input) -> Likeness:
    """Recognizes a PDF by its first bytes."""
    return Likeness.CERTAIN if source.data.startswith(b"%PDF-") else Likeness.NONE


PDF = Format(
    "pdf",
    "PDF with text; needs the extra documents",
    (".pdf",),
    deferred(__name__, "reader:read_pdf"),
    recognize=_recognize,
)

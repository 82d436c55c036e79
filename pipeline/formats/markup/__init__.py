"""The formats that have elements: TEI, JATS, other XML and SGML, Markdown and office files."""

from functools import partial

from ..base import Format, Input, Likeness, deferred, each

_deferred = partial(deferred, __name__)
_recognize_root = _deferred("documents:recognize_root")
read_html = _deferred("html:read_html")


def recognize_markup(name: str | None, source: Input) -> Likeness:
    """Returns how surely a file is in the format `name`; None stands for generic XML or SGML."""
    return Likeness(_recognize_root(name, source)) if source.starts_with_tag else Likeness.NONE


def _markup_format(
    profile: str | None, description: str, suffixes: tuple[str, ...], **format_fields: object
) -> Format:
    """Returns the Format that reads with a built-in profile, or detects one if that is None."""
    return Format(
        profile or "xml",
        description,
        suffixes,
        partial(_deferred("documents:read_markup"), profile),
        recognize=partial(recognize_markup, profile),
        trusts_suffix=False,
        has_parts=partial(_deferred("documents:may_hold_several"), profile),
        parts=partial(_deferred("documents:split_documents"), profile),
        **format_fields,  # type: ignore[arg-type]
    )


TEI = _markup_format(
    "tei", "TEI P4 and P5", (".tei.xml", ".tei"), write=each(_deferred("tei_writer:write_tei"))
)
JATS = _markup_format("jats", "JATS, as in PubMed Central", (".nxml",))
XML = _markup_format(
    None, "any other XML or SGML; see --profile", (".sgm", ".sgml"), aliases=("sgml",)
)
MARKDOWN = Format(
    "markdown", "Markdown", (".md", ".markdown"), _deferred("html:read_markdown"), aliases=("md",)
)
DOCX = Format("docx", "Word", (".docx",), _deferred("office:read_docx"), aliases=("word",))
ODT = Format("odt", "OpenDocument text", (".odt",), _deferred("office:read_odt"))
EPUB = Format("epub", "EPUB", (".epub",), _deferred("office:read_epub"))

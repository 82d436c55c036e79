"""A document as a page: for `--to html`, for notebooks and for the server."""

import html
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...cas.output import Output
from ...config.tagsets import Tagset
from ...data.document import Document
from ..base import Format, WriteOptions, as_output, each
from ..markup import recognize_markup
from ..markup.html import read_html
from .content import page_content, plain_paragraphs
from .templates import TEMPLATES, viewer_page


def _write(document: Document, tagsets: Sequence[Tagset] = ()) -> Output:
    page = viewer_page(
        TEMPLATES / "document.html",
        title=document.name,
        content=page_content(document, tagsets),
        paragraphs=plain_paragraphs(document),
    )
    return as_output(page)


def notebook_frame(document: Document) -> str:
    style = "width: 100%; height: 28rem; border: 0; resize: vertical"
    page = html.escape(_write(document).data.decode())
    title = html.escape(document.name)
    return (
        f'<iframe sandbox="allow-scripts" title="{title}" style="{style}" srcdoc="{page}"></iframe>'
    )


def _configured(options: WriteOptions) -> Format:
    tagsets = list(map(Tagset.load, options.tagset))
    return replace(HTML, write=each(partial(_write, tagsets=tagsets)))


HTML = Format(
    "html",
    "in: a web page; out: a page that shows the annotations",
    (".html", ".htm", ".xhtml"),
    read_html,
    each(_write),
    recognize=partial(recognize_markup, "html"),
    configured=_configured,
    options=("tagset",),
)

"""A document as a page: for `--to html`, for notebooks and for the server."""

import base64
import hashlib
import html
import json
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..cas.output import Output
from ..data.document import Document
from .base import Format, as_output, each
from .jsonl import write_object
from .markup import recognize_markup
from .markup.html import read_html

TEMPLATES = Path(__file__).parent.parent / "templates"


def figure(value: float | None, places: int = 2) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


@cache
def _environment(folder: Path) -> Any:
    import jinja2

    loader = jinja2.FileSystemLoader([folder, TEMPLATES])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["figure"] = figure
    return environment


def render_template(path: Path, **values: Any) -> str:
    return str(_environment(path.parent).get_template(path.name).render(values))


def stream_template(path: Path, **values: Any) -> Iterator[str]:
    yield from _environment(path.parent).get_template(path.name).generate(values)


def viewer_page(template: Path, *scripts: Path, **values: Any) -> str:
    """A page with the viewer, on which no script but these can run."""
    script = "\n".join(path.read_text("utf-8") for path in (TEMPLATES / "viewer.js", *scripts))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render_template(template, script=script, digest=digest, **values)


def _write(document: Document) -> Output:
    output = write_object(document, "html")
    data, notes = json.loads(output.data), output.notes
    return as_output(
        viewer_page(TEMPLATES / "document.html", title=document.name, data=data), notes
    )


def notebook_frame(document: Document) -> str:
    style = "width: 100%; height: 24rem; border: 0; resize: vertical"
    page = html.escape(_write(document).data.decode())
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


HTML = Format(
    "html",
    "in: a web page; out: a page that shows the annotations",
    (".html", ".htm", ".xhtml"),
    read_html,
    each(_write),
    recognize=partial(recognize_markup, "html"),
)

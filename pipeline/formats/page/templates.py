"""Renders the Jinja templates. Pages are self-contained, and only their own script may run."""

import base64
import hashlib
import html
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...wording import counted

TEMPLATES = Path(__file__).parents[2] / "templates"
_VIEWER_SCRIPTS = ("elements", "labels", "layout", "drawing", "lattice", "details", "viewer")
_LONGEST_UNBROKEN_WORD = 18
_JOINT = re.compile(r"(?<=[|/_.@:,])(?=[^\W\d])|(?<=[a-z])(?=[A-Z])")


def figure(value: float | None, places: int = 2) -> str:
    """Formats a number with a fixed count of decimal places, or None as `-`."""
    return "-" if value is None else f"{value:.{places}f}"


def wrappable(value: object) -> str:
    """Returns text as HTML in which a long tag, path or address may wrap between its parts."""
    words = (
        _JOINT.split(word) if len(word) > _LONGEST_UNBROKEN_WORD else [word]
        for word in str(value).split(" ")
    )
    return " ".join("<wbr>".join(map(html.escape, parts)) for parts in words)


@cache
def _environment(folder: Path) -> Any:
    """Returns the autoescaping Jinja environment for a folder's templates and the shared ones."""
    import jinja2

    loader = jinja2.FileSystemLoader([folder, TEMPLATES])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"figure": figure, "counted": counted, "grouped": "{:,}".format}
    mark_as_html = environment.filters["safe"]
    environment.filters["wrappable"] = lambda value: mark_as_html(wrappable(value))
    return environment


def stream_template(path: Path, **values: Any) -> Iterator[str]:
    """Yields a rendered template piece by piece, for pages too large to hold in memory."""
    yield from _environment(path.parent).get_template(path.name).generate(values)


def render_template(path: Path, **values: Any) -> str:
    return "".join(stream_template(path, **values))


def inline_script(*paths: Path) -> dict[str, str]:
    """Returns JavaScript files as one `script`, with its `digest` for a content security policy."""
    script = "\n".join(['"use strict";', *(path.read_text("utf-8") for path in paths)])
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"script": script, "digest": digest}


def viewer_page(template: Path, *scripts: Path, **values: Any) -> str:
    """Renders a page with the viewer's JavaScript and `scripts` inlined as one script.

    The template gets that script's hash as `digest`, for its content security policy.
    """
    paths = [*(TEMPLATES / f"{name}.js" for name in _VIEWER_SCRIPTS), *scripts]
    return render_template(template, **inline_script(*paths), **values)

"""Filling in the pages. All are self-contained, and no script but their own can run on them."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

TEMPLATES = Path(__file__).parents[2] / "templates"
_VIEWER = ("elements.js", "layout.js", "drawing.js", "details.js", "viewer.js")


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
    environment.filters |= {"figure": figure, "counted": counted, "grouped": "{:,}".format}
    return environment


def stream_template(path: Path, **values: Any) -> Iterator[str]:
    yield from _environment(path.parent).get_template(path.name).generate(values)


def render_template(path: Path, **values: Any) -> str:
    return "".join(stream_template(path, **values))


def viewer_page(template: Path, *scripts: Path, **values: Any) -> str:
    """The viewer's modules are joined into one script, since a page is one file."""
    paths = [*(TEMPLATES / name for name in _VIEWER), *scripts]
    script = "\n".join(['"use strict";', *(path.read_text("utf-8") for path in paths)])
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render_template(template, script=script, digest=digest, **values)

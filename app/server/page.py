"""The server's page, and messages in its terms."""

import re
from pathlib import Path

from ...pipeline import Pipeline, formats
from ...pipeline.config.languages import name_of
from ...pipeline.formats.page.templates import viewer_page

_TEMPLATES = Path(__file__).parent.parent / "templates"
_HOW = "under “How a file is read”."
_REMEDIES = {
    "--language": "To annotate it all the same, choose a Language.",
    "--encoding": f"If it is text, name its Encoding {_HOW}",
    "--text-field": f"Name its Text column {_HOW}",
    "--columns": f"Name its Columns {_HOW}",
    "--from": f"Choose its format {_HOW}",
    "'format'": f"If it is one, choose its format {_HOW}",
    "--type-system": "Drop its TypeSystem.xml with it.",
    "--": "",
}
_CLAUSE = re.compile(r"(?<=[.;]) (?=[^ ])")


def index_page(pipeline: Pipeline) -> str:
    return viewer_page(
        _TEMPLATES / "index.html",
        _TEMPLATES / "index.js",
        title="casline",
        languages={code: name_of(code) for code in pipeline.languages},
        formats=[each for each in formats.installed_formats().values() if each.name != "table"],
    )


def in_page_terms(message: str) -> str:
    """Each clause that names an option of the command gives way to what the page has for it."""
    clauses = []
    for clause in _CLAUSE.split(message):
        remedies = (remedy for option, remedy in _REMEDIES.items() if f" {option}" in f" {clause}")
        clauses.append(next(remedies, clause))
    return " ".join(filter(None, clauses))

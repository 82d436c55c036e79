"""Looking at pages in a browser."""

import pytest

from tests.support.running import casline

_CUT_OFF = """() => [...document.querySelectorAll("main *:not(.lattice *, .switches *)")]
  .filter((each) => each.getBoundingClientRect().right > document.documentElement.clientWidth + 1)
  .map((each) => each.outerHTML.slice(0, 80)).slice(0, 3)"""


def open_saved(page, here, command, source, *options):
    done = casline(command, source, "-o", "pages", "--to", "html", *options)
    assert done.status == 0, done.err
    page.goto(max((here / "pages").rglob("*.html"), key=lambda p: p.stat().st_mtime).as_uri())


def check_fit_and_access(page):
    axe = pytest.importorskip(
        "axe_playwright_python.sync_playwright", reason="axe is not installed"
    )
    assert not (cut := page.evaluate(_CUT_OFF)), cut
    violations = axe.Axe().run(page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert not serious, [(each["id"], each["nodes"][0]["html"]) for each in serious]


def printed(page):
    """The text on A4, without what lies beyond the paper."""
    pdf = pytest.importorskip("pypdfium2").PdfDocument(page.pdf(format="A4"))
    return "\n".join(sheet.get_textpage().get_text_bounded() for sheet in pdf)

"""Looking at pages in a browser."""

import pytest

from tests.support.running import casline

_CUT_OFF = """() => [...document.querySelectorAll("main *:not(.lattice *, .switches *, .table *)")]
  .filter((each) => each.getBoundingClientRect().right > document.documentElement.clientWidth + 1
    || (each.matches("table") && each.scrollWidth > each.clientWidth + 1))
  .map((each) => each.outerHTML.slice(0, 80)).slice(0, 3)"""


_BROKEN_WORDS = """() => {
  const broken = [], range = new Range(), texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    if (!text.parentElement.closest("td:not(.path), th")) continue;
    for (const word of text.data.matchAll(/[\\p{L}\\d]+(\\.\\d+)?/gu)) {
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (range.getClientRects().length > 1 && word[0].length < 20) broken.push(word[0]);
    }
  }
  return broken }"""


def open_saved(page, here, command, source, *options):
    done = casline(command, source, "-o", "pages", "--to", "html", *options)
    assert done.status == 0, done.err
    page.goto(max((here / "pages").rglob("*.html"), key=lambda p: p.stat().st_mtime).as_uri())


def check_fit(page):
    """Nothing lies beyond the right edge, and no table breaks a word or a number."""
    assert not (cut := page.evaluate(_CUT_OFF)), cut
    assert not (broken := page.evaluate(_BROKEN_WORDS)), broken


def is_on_screen(locator):
    box, screen = locator.bounding_box(), locator.page.viewport_size
    is_within_height = 0 <= box["y"] <= screen["height"] - box["height"] + 1
    return is_within_height and 0 <= box["x"] <= screen["width"] - box["width"]


def check_fit_and_access(page):
    axe = pytest.importorskip(
        "axe_playwright_python.sync_playwright", reason="axe is not installed"
    )
    check_fit(page)
    violations = axe.Axe().run(page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert not serious, [(each["id"], each["nodes"][0]["html"]) for each in serious]


def printed(page):
    """The text on A4, without what lies beyond the paper."""
    pdf = pytest.importorskip("pypdfium2").PdfDocument(page.pdf(format="A4"))
    return "\n".join(sheet.get_textpage().get_text_bounded() for sheet in pdf)

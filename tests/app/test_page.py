import shutil

import pytest

from tests.support.running import casline, write
from tests.support.xmi import Xmi, make, span

HOSTILE = '<img src=x onerror="document.title=1"> </script><b>Time</b> flies like an arrow.'


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    path = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", problems.append)
    page.on(
        "request",
        lambda r: (
            r.url.startswith(("http://127.0.0.1", "file:", "blob:", "data:"))
            or problems.append(r.url)
        ),
    )
    yield page
    assert problems == []
    page.close()


def submit(page, server, text):
    page.goto(f"http://127.0.0.1:{server.port}/")
    page.fill("#text", text)
    page.keyboard.press("Control+Enter")
    page.wait_for_selector(".token")


def test_by_keyboard_on_a_narrow_screen_with_markup_in_the_text(page, server):
    submit(page, server, HOSTILE)
    assert "".join(page.locator(".word").all_text_contents()) == HOSTILE.replace(" ", "")
    assert (
        page.locator("img").count() == 0
        and page.title() == "casline"
        and page.locator(".doubtful").count()
    )
    while "token" not in page.evaluate("document.activeElement.className"):
        page.keyboard.press("Tab")
    for key in ("End", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".lattice svg").is_visible() and "Alternatives" in page.inner_text(
        ".details"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.keyboard.press("Escape")
    assert page.locator(".details").count() == 0


def test_right_to_left(page, server):
    submit(page, server, "שלום עולם יפה")
    first, second = (page.locator(".token").nth(n).bounding_box()["x"] for n in (0, 1))
    assert first > second


def test_a_dropped_file_shows_its_foreign_layers_and_downloads_whole(page, server, here):
    source = make("😊 Dogs bark.", span("x:Animal", 2, 3, 7, 'value="pet"'), "2")
    page.goto(f"http://127.0.0.1:{server.port}/")
    dropped = page.evaluate_handle(
        "t => { const d = new DataTransfer(); d.items.add(new File([t], 'a.xmi')); return d }",
        source.decode(),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    assert "Animal pet" in page.locator(".token", has_text="Dogs").inner_text()
    for label in ("XMI", "CoNLL-U"):
        with page.expect_download() as download:
            page.click(f"text=Download {label}")
        download.value.save_as(download.value.suggested_filename)
    assert (
        Xmi(source).lost_in(Xmi(here / "a.xmi")) == []
        and "\tDogs\t" in (here / "a.conllu").read_text()
    )


def test_the_same_view_as_a_file_and_in_a_notebook(page, here, english):
    write({"a.txt": HOSTILE, "notebook.html": english(HOSTILE)._repr_html_()})
    assert casline("run", "a.txt", "-o", "out", "--to", "html").status == 0
    page.goto((here / "out/a.txt.html").as_uri())
    page.click(".token >> text=flies")
    assert page.locator(".lattice").is_visible() and page.title() == "a.txt"
    page.goto((here / "notebook.html").as_uri())
    assert page.frame_locator("iframe").locator(".word").last.inner_text() == "."

"""The server's page."""

import re

import pytest

from casline.pipeline import Document
from tests.support.pages import check_fit_and_access, printed
from tests.support.running import TINY, write
from tests.support.xmi import Xmi, make, span


@pytest.fixture
def page(page, server):
    page.goto(f"http://127.0.0.1:{server.port}/")
    return page


def wait_for(page, selector, text):
    page.locator(selector, has_text=text).first.wait_for()


def submit(page, text):
    page.fill("#text", text)
    page.keyboard.press("Control+Enter")
    wait_for(page, "#current", text.split()[0].lower())


def download(page, to=None):
    with page.expect_download() as started:
        if to:
            page.select_option("#to", to)
        page.click("text=Download" if to else "#types")
    started.value.save_as(started.value.suggested_filename)
    return started.value.suggested_filename


def test_a_text_in_any_language_is_searched_and_printed(page):
    submit(page, "Wir gehen zum alten Hafen, und die Fähre ist nicht da.")
    assert "German" in page.inner_text("#current")
    page.fill("#query", '[upos="ADJ"] [upos="NOUN"')
    page.keyboard.press("Enter")
    wait_for(page, "#query-error", "^")
    page.fill("#query", '[upos="ADJ"] [upos="NOUN"]')
    page.keyboard.press("Enter")
    wait_for(page, "#matches", "1 match")
    assert page.locator(".match .word").all_text_contents() == ["alten ", "Hafen"]
    check_fit_and_access(page)
    assert {"Fähre", "ADJA", "gehen"} <= set(printed(page).split())


def test_each_text_downloads_under_a_name_of_its_own_in_every_format(page, here):
    submit(page, "Dogs bark.")
    first = Document.read(download(page, "xmi"))
    submit(page, "Cats purr.")
    formats = page.eval_on_selector_all("#to option", "all => all.map(e => e.value)")
    names = {format: download(page, format) for format in formats if format != "brat"}
    assert len(names) > 10 and all(name.startswith("cats-purr-") for name in names.values())
    assert all(b"purr" in (here / name).read_bytes() for name in names.values())
    assert Xmi(here / names["xmi"]).all("DocumentMetaData")[0]["documentId"] not in first.name


def test_a_file_with_its_type_system_stays_current_and_java_loads_it(page, here, data, java):
    source = min((data / "xmi/inception/relations-crlf").glob("*.xmi"))
    write({"in/a.xmi": source.read_bytes()})
    page.set_input_files("#file", ["in/a.xmi", source.with_name("TypeSystem.xml")])
    wait_for(page, "#current", "a.xmi")
    write({"in/a.xmi": make("Edited since.")})
    page.click("button:text('Annotate')")
    assert (download(page, "xmi"), download(page)) == ("a.xmi", "TypeSystem.xml")
    assert java.load("TypeSystem.xml", "a.xmi") == [None]
    assert Xmi(source).lost_in(Xmi(here / "a.xmi")) == []
    download(page, "conllu")
    wait_for(page, "#notes", "conllu cannot hold")
    page.set_input_files("#file", "in/a.xmi")
    wait_for(page, ".word", "Edited")


def test_a_dropped_file_shows_its_own_layers(page):
    source = make("😊 Dogs bark.", span("x:Animal", 2, 3, 7, 'value="pet"'), "2")
    script = "t => { const d = new DataTransfer(); d.items.add(new File([t], 'a.xmi')); return d }"
    page.dispatch_event(
        "body", "drop", {"dataTransfer": page.evaluate_handle(script, source.decode())}
    )
    assert "Animal pet" in page.locator(".token", has_text="Dogs").inner_text()


def test_errors_are_in_the_pages_terms_and_wipe_nothing(page, here):
    page.set_input_files("#file", TINY)
    wait_for(page, "#current", "tiny.conllu")
    faults = {
        "a.png": (b"\x89PNG\r\n\x1a\n\0\0", "known format"),
        "a.xmi": (make("Hi")[:-9], "not well-formed"),
        "a.txt": (
            b"Il traghetto non \xc3\xa8 ancora qui, ma sono sicuro che anche questa volta viene per la sera.",
            "choose a Language",
        ),
    }
    for name, (content, message) in faults.items():
        write({name: content})
        page.set_input_files("#file", name)
        wait_for(page, "#error", message)
        assert not re.search(r" --\w", page.inner_text("#error"))
    page.route("**/annotate*", lambda route: route.abort())
    page.click("button:text('Annotate')")
    wait_for(page, "#error", "The server does not answer")
    assert page.locator(".tag.given").count() > 50


def test_a_late_failure_does_not_replace_a_later_result(page):
    held = []
    page.route("**/annotate*", lambda route: route.continue_() if held else held.append(route))
    page.fill("#text", "Slow text.")
    page.keyboard.press("Control+Enter")
    page.wait_for_selector("#progress")
    submit(page, "Quick text.")
    held[0].abort()
    page.wait_for_selector("#progress", state="hidden")
    assert page.inner_text("#error") == "" and "Quick" in page.inner_text("#view")

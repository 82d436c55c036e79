"""The server's page."""

import io
import re
import zipfile

import pytest

from casline.pipeline import Document
from tests.support.pages import check_fit_and_access, is_on_screen, printed
from tests.support.running import TINY, write
from tests.support.xmi import Xmi, make, span, type_system

PNG = b"\x89PNG\r\n\x1a\n\0\0"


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


def drop(page, files):
    """Chooses files, given by name and content, and waits for the answer."""
    write(files)
    with page.expect_response("**/annotate*"):
        page.set_input_files("#file", list(files))
    page.wait_for_selector("#progress", state="hidden")


def download(page, to=None):
    page.wait_for_timeout(120)  # Chromium silently drops the eleventh download within a second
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
        "a.png": (PNG, "a.png is an image"),
        "a.xmi": (make("Hi")[:-9], "not well-formed"),
        "a.csv": (b"a,b\nx y,z\n", "under “Text column”"),
        "a.txt": (
            b"Il traghetto non \xc3\xa8 ancora qui, ma sono sicuro che anche questa volta viene per la sera.",
            "choose a “Language”",
        ),
    }
    for name, (content, message) in faults.items():
        write({name: content})
        page.set_input_files("#file", name)
        wait_for(page, "#error", message)
        assert not re.search(r" --\w", page.inner_text("#error"))
    assert page.is_visible("#text_field")
    with page.expect_response("**/annotate*"):
        page.select_option("#pipeline", "full")
    wait_for(page, "#error", "choose a “Language”")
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


def test_the_matches_are_stepped_through_with_the_buttons_in_reach(page):
    submit(page, "Dogs " + "and the other old dogs bark at noon. " * 40)
    page.fill("#query", "noon")
    page.keyboard.press("Enter")
    wait_for(page, "#matches", "1 of 40 matches")
    steps = [
        (lambda: page.keyboard.press("Enter"), 2),
        (lambda: page.keyboard.press("Shift+Enter"), 1),
        (lambda: page.click("#previous"), 40),
        (lambda: page.keyboard.press("p"), 39),
        (lambda: page.keyboard.press("n"), 40),
        (lambda: page.click("#next"), 1),
    ]
    for step, number in steps:
        step()
        assert page.inner_text("#matches") == f"{number} of 40 matches"
        current = page.locator(".match.current")
        assert current.get_attribute("data-cell") == str(9 * number - 1)
        assert is_on_screen(current) and is_on_screen(page.locator("#next"))


def test_a_note_has_a_subject_and_names_a_field_of_the_form(page, here):
    text = "The old ferry is not leaving the harbour today, and we have to wait for it here."
    drop(
        page, {"a.xmi": make(text, span("tcas:DocumentAnnotation", 2, 0, 80, 'language="de"'), "2")}
    )
    assert page.inner_text("#notes") == (
        "a.xmi was annotated as German ('de'), but reads as English ('en'); "
        "if that is wrong, choose another “Language”"
    )


def test_a_choice_holds_for_its_own_text_or_file(page, here):
    submit(page, "Dogs bark.")
    page.select_option("#language", "de")
    wait_for(page, "#current", "German")
    drop(page, {"a.txt": "We met at the café.", "b.txt": "They left the café."})
    assert "English" in page.inner_text("#current")
    page.click("#reading summary")
    page.fill("#encoding", "latin-1")
    page.keyboard.press("Enter")
    wait_for(page, "#view", "cafÃ")
    page.select_option("#files", "b.txt")
    wait_for(page, "#current", "b.txt")
    assert "café" in page.inner_text("#view")
    page.select_option("#files", "a.txt")
    wait_for(page, "#view", "cafÃ")
    drop(page, {"c.txt": "They like the café."})
    assert "café" in page.inner_text("#view") and page.input_value("#encoding") == ""


def test_a_failed_drop_keeps_the_text_and_shows_its_error_wherever_one_has_scrolled(page, here):
    text = "Dogs " + "and the other old dogs bark at noon. " * 20
    submit(page, text)
    page.evaluate("scrollTo(0, 1500)")
    drop(page, {"a.png": PNG})
    assert is_on_screen(page.locator("#error")) and page.evaluate("scrollY") == 1500
    assert page.input_value("#text") == text
    with page.expect_response("**/annotate*") as answer:
        page.click("button:text('Annotate')")
    assert answer.value.ok and page.inner_text("#error") == ""


def test_files_that_belong_together_may_be_dropped_one_by_one(page, here):
    brat = [{"a.ANN": "T1\tPet 0 4\tDogs\n"}, {"a.txt": "Dogs bark."}]
    for files in (brat, brat[::-1]):
        page.reload()
        for file in files:
            drop(page, file)
        assert page.inner_text(".span.first") == "Pet"
    body = span("x:Dog", 2, 0, 4, 'owner="3"') + span("x:Owner", 3, 5, 9)
    drop(page, {"b.xmi": make("Dogs bark.", body, "2 3")})
    assert "drop its type system" in page.inner_text("#notes")
    dog = ("x.Dog", "uima.tcas.Annotation", {"owner": "x.Owner"})
    drop(page, {"types.xml": type_system(dog, imports='<import name="x.Owners"/>')})
    assert "b.xmi uses 1 undeclared type(s) (Owner)" in page.inner_text("#notes")
    drop(page, {"Owners.xml": type_system(("x.Owner", "uima.tcas.Annotation", {}))})
    page.click("[data-cell='0']")
    assert page.inner_text("#notes") == "" and "owner: Owner" in page.inner_text(".details")


def test_the_documents_after_a_broken_one_can_be_reached(page, here):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("b.xmi", make("Hi")[:-9])
        archive.writestr("c.txt", "Cats purr.")
    drop(page, {"a.png": PNG, "more.zip": packed.getvalue()})
    page.select_option("#files", "more.zip")
    wait_for(page, "#error", "b.xmi")
    page.fill("#index", "2")
    page.keyboard.press("Enter")
    wait_for(page, "#current", "c.txt")


@pytest.mark.parametrize(
    "text",
    [
        "Yesterday Maria Keller bought a house in Paris.",
        "Gestern kaufte Maria Keller ein Haus in Paris.",
        "Hier Maria Keller a acheté une maison à Paris.",
        "Ayer Maria Keller compró una casa en Madrid.",
        "Ontem Maria Keller comprou uma casa em Lisboa.",
        "Gisteren kocht Maria Keller een huis in Amsterdam.",
    ],
    ids=["en", "de", "fr", "es", "pt", "nl"],
)
def test_the_pipeline_full_draws_trees_entities_and_chunks_in_each_language(page, text):
    page.select_option("#pipeline", "full")
    submit(page, text)
    assert {"nsubj", "obj", "det", "case"} <= set(page.locator(".arc-label").all_text_contents())
    assert {"PER", "LOC", "NP"} <= set(page.locator(".span.first").all_text_contents())


def test_the_pipeline_full_is_offered_and_holds_for_every_document(page, here):
    page.route("**/annotate*", lambda route: route.abort())
    page.select_option("#pipeline", "full")
    write({"a.txt": "Dogs bark."})
    with page.expect_request("**/annotate*") as asked:
        page.set_input_files("#file", "a.txt")
    assert asked.value.post_data_json["pipeline"] == "full"

"""A saved page."""

import re
import shutil
from collections import Counter

import pytest

from casline.pipeline import Document, Model
from casline.pipeline.config.resources import built_in
from casline.pipeline.config.tagsets import tagset_for
from tests.support.pages import check_fit, check_fit_and_access, is_on_screen, open_saved, printed
from tests.support.running import write
from tests.support.xmi import make, span, type_system

HOSTILE = '<img src=x onerror="document.title=1"> </script><b>Time</b> flies like an arrow.'
TICK_ALL = """boxes => { for (const box of boxes) { box.checked = true; viewer.hidden.delete(box.name) }
  viewer.refresh() }"""  # at once, since each click would draw the page again
CONLL_NODE = "org.apache.ctakes.typesystem.type.syntax.ConllDependencyNode"
TOP_WORD = """() => { const edge = document.querySelector(".switches").getBoundingClientRect().bottom;
  return [...document.querySelectorAll("[data-cell]")].find((e) => e.getBoundingClientRect().bottom > edge).dataset.cell }"""


def word(page, text):
    return page.locator("[data-cell]", has=page.locator(".word", has_text=text)).first


def labels(page, selector):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    return page.locator(selector).all_text_contents()


@pytest.mark.parametrize("name", built_in("models"))
def test_every_bundled_tag_is_explained_in_all_its_parts(name):
    model = Model.load(name)
    for part in model.parts.keys() & {"pos", "morph"}:
        tags = {label[0] for label in model.parts[part]["labels"]} - {"_"}
        tagset = tagset_for(part, tags, model.language)
        assert [each for tag in tags for each in tag.split("|") if not tagset.meaning(each)] == []


def test_by_mouse_and_keyboard_with_markup_in_the_text(page, here):
    write({"a.md": "# The ferry\n\nThe ferry leaves the quay.", "b.txt": HOSTILE})
    open_saved(page, here, "run", "a.md")
    assert page.locator("h2 .word").all_text_contents() == ["The ", "ferry "]
    word(page, "leaves").hover()
    assert "third person singular" in page.inner_text("#tip")
    page.uncheck("[name=lemma]")
    assert "leave\n" not in word(page, "leaves").inner_text() + "\n"
    open_saved(page, here, "run", "b.txt")
    assert "".join(page.locator(".word").all_text_contents()) == HOSTILE
    assert page.locator("img").count() == 0 and page.title() == "b.txt"
    page.locator("[data-cell]").first.focus()
    for key in ("End", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert "noun, singular" in page.inner_text(".details") and page.locator(".lattice").is_visible()
    assert is_on_screen(page.locator(".details"))
    check_fit_and_access(page)
    page.keyboard.press("Escape")
    assert page.locator(".details").count() == 0


def test_the_words_of_a_multiword_token_are_spelled_out(page, here):
    write({"a.txt": "Ich gehe zum Arzt im Dorf."})
    open_saved(page, here, "run", "a.txt", "--language", "de")
    assert "".join(page.locator(".word").all_text_contents()) == "Ich gehe zum Arzt im Dorf."
    assert " ".join(page.locator(".form").all_text_contents()).split() == ["zu", "dem", "in", "dem"]
    page.click("[data-cell='3']")
    assert page.get_attribute(".details", "aria-label") == "Details of dem"
    words = page.locator(".lattice text[font-weight]").all_text_contents()
    assert " ".join(words) == "Ich gehe zu dem Arzt in dem Dorf ."


def test_a_tagset_of_ones_own(page, here):
    write({"a.pos": "Dogs/Np bark/Vx ./F\n" * 9, "own.yaml": "tags: {Np: <b>plural noun}"})
    open_saved(page, here, "convert", "a.pos", "--from", "slash", "--tagset", "own.yaml")
    word(page, "Dogs").hover()
    assert page.inner_text("#tip") == "Np <b>plural noun"


@pytest.mark.parametrize("name", ["deepphe/ctakes-output/doc1.txt.xmi", "ruta/ruta-result"])
def test_every_annotation_of_every_ticked_layer_is_drawn(page, here, data, name):
    path = data / "xmi" / name
    path = path if path.is_file() else min(path.glob("*.xmi"))
    open_saved(page, here, "convert", path)
    page.eval_on_selector_all("[aria-label=Layers] input", TICK_ALL)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    ticked = page.eval_on_selector_all(
        "[aria-label=Layers] :checked", "all => all.map(e => e.name)"
    )
    drawn = page.eval_on_selector_all(
        ".span.first, .arc-label", "all => all.map(e => e.dataset.layer)"
    )
    layers = Document.read(path).layers
    expected = {name: len(layers[name]) for name in ticked if name in layers}
    if CONLL_NODE in expected:  # a sentence's own node is shown by its root's label
        expected[CONLL_NODE] -= len(layers["sentence"])
    assert len(expected) > 4 and expected.items() <= Counter(drawn).items()


def test_arcs_references_and_what_came_with_the_file(page, here, data):
    path = data / "xmi/dkpro-core/full-analysis/english.xmi"
    open_saved(page, here, "run", path)
    tokens = Document.read(path).tokens
    labels = page.locator(".arc-label[data-layer=dependencies]").all_text_contents()
    assert (
        labels == list(filter(None, tokens.values("deprel")))
        and page.locator(".tag:not(.given)").count() == 0
    )
    page.locator("[data-cell]").first.click()
    assert "%" not in page.inner_text(".details") and "from the file" in page.inner_text(".details")
    page.locator(".details p", has_text="head:").locator("button").click()
    assert page.inner_text("[aria-expanded=true] .word").strip() == tokens[0].head.text
    open_saved(page, here, "convert", min((data / "xmi/inception/relations-crlf").glob("*.xmi")))
    assert page.locator(".arc-label").count() and page.locator(".arc.first").count()
    check_fit(page)


@pytest.mark.parametrize("has_types", [True, False], ids=["typed", "untyped"])
def test_ctakes_starts_readable_with_arcs_and_telling_labels(page, here, data, has_types):
    path = data / "xmi/deepphe/ctakes-output/doc1.txt.xmi"
    open_saved(page, here, "convert", path if has_types else shutil.copy(path, here))
    assert page.evaluate("document.documentElement.scrollHeight") < 9000
    assert "TreebankNode" in page.inner_text("#omissions").partition("Not drawn")[0]
    relations = Counter(re.findall(r' deprel="(\w+)"', path.read_text()))
    assert Counter(labels(page, ".arc-label")) == relations
    page.check("[name$='.TreebankNode']")
    assert {"NP", "FRAG"} <= set(labels(page, ".span.first[data-layer$='.TreebankNode']"))
    word(page, "INVASIVE").click()
    assert re.search(r"polarity: 1\s", page.inner_text(".details"))


def test_a_label_comes_from_what_an_annotation_refers_to_and_a_head_inside_is_no_arc(page, here):
    body = span("x:Mention", 2, 0, 9, 'componentId="tool" about="5" head="3"') + span(
        "x:Word", 3, 5, 9
    )
    body += span("x:Link", 4, 10, 14, 'componentId="tool" head="3" label="SBJ"')
    body += '<x:Entity xmi:id="5" Color="-46848" Label="the pack"/>'
    annotation = "uima.tcas.Annotation"
    types = type_system(
        ("x.Mention", annotation, {"about": "uima.cas.TOP", "head": annotation}),
        ("x.Link", annotation, {"head": annotation}),
    )
    write({"a.xmi": make("Wild dogs bark.", body, "2 3 4 5"), "TypeSystem.xml": types})
    open_saved(page, here, "convert", "a.xmi")
    assert labels(page, ".span.first") == ["Mention the pack", "Word"]
    assert labels(page, ".arc-label") == ["SBJ"]


def test_trees_entities_and_chunks_lie_on_their_words_even_if_those_share_a_letter(page, here):
    rows = ["1 Vai _ VERB _ _ 0 root", "2-3 à _ _ _ _ _ _", "2 a _ ADP _ _ 4 case"]
    rows += ["3 a _ DET _ _ 4 det", "4 Bahia _ PROPN _ _ 1 obl"]
    write({"a.conllu": "".join("\t".join([*row.split(), "_", "_\n"]) for row in rows)})
    document = Document.read("a.conllu")
    document.add("name", [(6, 11)], value=["LOC"])
    document.add("chunk", [(6, 11)], value=["NP"])
    document.write("a.html")
    page.goto((here / "a.html").as_uri())
    assert "".join(labels(page, ".word")) == "Vai à Bahia"
    arcs = [labels(page, f"[data-cell='{cell}'] .arc-label") for cell in range(4)]
    assert arcs == [["root"], ["case"], ["det"], ["obl"]]
    assert sorted(labels(page, "[data-cell='3'] .span")) == ["LOC", "NP"]


def test_the_lattice_has_whole_tags_and_says_where_it_is_cut(page, here):
    tags = ["N|soort|ev|basis|zijd|stan", "N|soort|ev|basis|onz|stan"]
    document = Document.from_words([["deksel"] * 46, ["deksel"] * 130])
    document.tokens.put("pos", [tags[0]] * 176)
    document.tokens.put("alternatives", [f"{tags[0]} 0.6 {tags[1]} 0.4"] * 176)
    document.tokens.put("confidence", [0.6] * 176)
    document.write("a.html")
    page.goto((here / "a.html").as_uri())
    page.click("[data-cell='0']")
    assert page.locator(".lattice text[font-weight]").count() == 46
    boxes = "".join(labels(page, ".lattice text:not([font-weight])"))
    assert boxes == f"{tags[0]} 0.60{tags[1]} 0.40" * 46
    page.keyboard.press("Escape")
    page.click("[data-cell='46']")
    assert "Only words 1 to 101 of the sentence's 130" in page.inner_text(".details")


def test_views_and_text_without_tokens(page, here):
    body = span("seg:Token", 3, 0, 4) + '<x:Idea xmi:id="4"/>'
    body += '<cas:Sofa xmi:id="2" sofaNum="2" sofaID="he" sofaString="שלום עולם"/>'
    write({"a.xmi": make("Dogs bark loudly", body, "3 4")})
    open_saved(page, here, "convert", "a.xmi")
    assert "".join(page.locator(".word").all_text_contents()) == "Dogs bark loudly"
    assert re.search("Idea.*Other views: he", page.inner_text("#omissions"))
    page.select_option("select", "he")
    assert word(page, "שלום").bounding_box()["x"] > word(page, "עולם").bounding_box()["x"]


def test_a_long_text_keeps_its_place_and_prints_whole(page, here):
    write(
        {
            "a.txt": "".join(
                f"The ferry w{n} left the quay at noon.{' ' if n % 9 else chr(10) * 2}"
                for n in range(350)
            )
        }
    )
    open_saved(page, here, "run", "a.txt")
    assert page.locator("[data-cell]").count() < 2000
    page.get_by_text("w250").evaluate("block => block.scrollIntoView()")
    word(page, "w250").wait_for(state="attached")
    page.wait_for_timeout(300)
    before = int(page.evaluate(TOP_WORD))
    page.uncheck("[name=lemma]")
    assert before > 2000 and abs(int(page.evaluate(TOP_WORD)) - before) < 12
    page.check("[name=upos]")
    text = printed(page)
    assert len(set(re.findall(r"w\d+", text))) == 350 == text.count("VBD")


def test_without_scripts_and_in_a_notebook(browser, page, here, english):
    write({"a.txt": HOSTILE, "notebook.html": english(HOSTILE)._repr_html_()})
    bare = browser.new_page(java_script_enabled=False)
    open_saved(bare, here, "run", "a.txt")
    assert (
        "arrowNN" in re.sub(r"\s", "", bare.inner_text("main")) and not bare.locator("img").count()
    )
    page.goto((here / "notebook.html").as_uri())
    assert page.frame_locator("iframe").locator(".word").last.inner_text() == "."

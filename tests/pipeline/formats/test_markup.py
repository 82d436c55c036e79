import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from casline.pipeline import CaslineError, Document, Pipeline
from tests.support.documents import parsed_document, read, rewritten
from tests.support.exports import zipped
from tests.support.running import casline, write

HEADER = "<teiHeader><fileDesc><titleStmt><title>Tides</title><author>A. Brook</author></titleStmt><publicationStmt><p>None.</p></publicationStmt><sourceDesc><p>None.</p></sourceDesc></fileDesc></teiHeader>"
NEW_TAGS = re.compile(rb"</?(?:s|w|pc|name)(?: [^<>]*)?>")
RELAX_NG = "{http://relaxng.org/ns/structure/1.0}"
WRAPPERS = ["hi", "note", "persName", "add", "del", "q", "unclear", "ref"]
OTHER_LANGUAGES = {"euckr": "ko", "latex": "la", "parlamint": "hr", "siparl": "sl"}


def tei(body, doctype=""):
    start = f'<?xml version="1.0"?>{doctype}\n<TEI xmlns="http://www.tei-c.org/ns/1.0">'
    return f'{start}{HEADER}<text xml:lang="en"><body>{body}</body></text></TEI>'.encode()


@pytest.fixture(scope="module")
def schema(data):
    """TEI's schema without the elements that no sample has, which take ten seconds to compile.

    So it is stricter than the whole: what it accepts is valid TEI.
    """
    samples = b"".join(path.read_bytes() for path in (data / "documents/tei").glob("*.xml"))
    samples += tei("".join(LEAVES)) + rewritten(parsed_document(), "tei")
    used = {name.decode() for name in re.findall(rb"<(\w+)", samples)} | {*WRAPPERS}
    grammar = etree.parse(data / "documents/schema/tei_all.rng")
    for element in grammar.findall(f".//{RELAX_NG}define/{RELAX_NG}element[@name]"):
        if element.get("name") not in used:
            element.getparent().replace(element, etree.Element(f"{RELAX_NG}notAllowed"))
    return etree.RelaxNG(grammar)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<p>a <choice><sic>teh</sic><corr>the</corr></choice> b</p>", "a the b"),
        ('<p>har-\n  <lb break="no"/>bour</p>', "harbour"),
        ("<p><hi>T</hi>ide and<lb/>time</p>", "Tide and time"),
        ("<p>It<note>A note.</note> rose.</p><p>Next</p>", "It rose.\n\nA note.\n\nNext"),
        ("<p>caf&eacute; &#x26; <![CDATA[<b>]]></p>", "café & <b>"),
    ],
)
def test_the_text_is_what_a_reader_would_read(body, text):
    assert read(tei(body), "a.xml").text == text


def test_blocks_elements_and_metadata(english):
    document = english(read(tei('<head>Low tide</head><p>It <hi rend="i">fell</hi></p>'), "a.xml"))
    assert document.sentences.texts() == ["Low tide", "It fell"]
    assert document.select("heading").texts() == ["Low tide"]
    assert [(e.name, e.rend) for e in document.select("element") if e.text == "fell"] == [
        ("hi", "i")
    ]
    assert document.metadata == {"title": "Tides", "author": "A. Brook", "language": "en"}


def test_given_words_and_sentences_are_used(english):
    body = '<p><s><w lemma="x">New York</w> <w join="right">sleeps</w><pc>.</pc></s></p>'
    document = english(read(tei(body), "a.xml"))
    assert [(t.text, t.lemma) for t in document.tokens][:2] == [
        ("New York", "x"),
        ("sleeps", "sleep"),
    ]


def test_a_page_has_no_script_or_navigation():
    page = b"<html lang=de><title>T</title><nav>Home</nav><script>x()</script><h1>Kopf</h1><p>Ein<b>s</b><br>zwei<p>drei"
    document = read(page, "a.html")
    assert (document.text, document.language) == ("Kopf\n\nEins\nzwei\n\ndrei", "de")


def test_markdown():
    document = read(b"---\ntitle: T\n---\n# Head\n\nA *bold* [link](http://x.org).\n", "a.md")
    assert (document.text, document.metadata) == ("Head\n\nA bold link.", {"title": "T"})


def test_many_uses_of_a_small_entity_are_over_the_limit_together():
    doctype = f'<!DOCTYPE TEI [<!ENTITY e "{"x" * 9_000}">]>'
    with pytest.raises(CaslineError, match="over the limits"):
        read(tei(f"<p>{'&e;' * 200}</p>", doctype), "a.xml")


def test_a_sentence_across_verse_lines_is_written_in_marked_parts():
    document = read(tei("<lg><l>The tide</l><l>comes in</l><l>at noon.</l></lg>"), "a.xml")
    document.add("sentence", [(0, len(document.text))])
    assert re.findall(rb'<s part="(.)">', rewritten(document, "tei")) == [b"I", b"M", b"F"]


def test_no_outside_file_is_read_and_no_entity_grows(here):
    write({"secret.txt": "SECRET"})
    outside = f'<!DOCTYPE TEI [<!ENTITY x SYSTEM "file://{here}/secret.txt">]>'
    assert read(tei("<p>a &x; b</p>", outside), "a.xml").text == "a b"
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(CaslineError, match="over the limits"):
        read(tei("<p>&e9;</p>", f'<!DOCTYPE TEI [<!ENTITY e0 "ha">{levels}]>'), "a.xml")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", tei("<p>a</q>"), "line 2: not well-formed"),
        ("a.xml", tei("<hi>" * 400), "nested over"),
        ("a.html", b"<div>" * 20_000, "nested over"),
        ("a.docx", zipped({"word/document.xml": b" " * (101 << 20)}), "over the limit"),
        ("a.epub", b"text", "no zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_files_are_named(name, content, message):
    with pytest.raises(CaslineError, match=message):
        read(content, name)


def test_a_pdf_without_text_needs_ocr():
    pdf, stream = pytest.importorskip("pypdfium2").PdfDocument.new(), io.BytesIO()
    pdf.new_page(100, 100)
    pdf.save(stream)
    with pytest.raises(CaslineError, match="OCR"):
        read(stream.getvalue(), "a.pdf")


def test_a_profile_of_ones_own_and_files_of_several_documents(here):
    posts = '<posts><post id="p1"><by>Ann</by><say>One.</say></post><post id="p2"><say>Two.</say></post></posts>'
    profile = "documents: [post]\ntext: [say]\nmetadata: {id: ['post@id'], author: [by]}"
    write({"a.xml": posts, "own.yaml": profile})
    assert casline("run", "a.xml", "--profile", "own.yaml", "-o", "out").status == 0
    first, second = (Document.read(f"out/a/{name}.xmi") for name in ("p1", "p2"))
    assert (first.text, first.metadata["author"], second.text) == ("One.", "Ann", "Two.")


def test_every_sample_is_annotated_and_java_loads_it(data, java, here):
    pytest.importorskip("pypdfium2", reason="the extra 'documents' is not installed")
    done = casline("run", data / "documents", "-o", "out", "--workers", 1)
    failed = re.findall(r"failed: (\S+): the document's language", done.err)
    assert len(failed) == done.err.count("failed:") == len(OTHER_LANGUAGES)
    for path in failed:
        [language] = [code for name, code in OTHER_LANGUAGES.items() if name in path]
        assert casline("run", path, "-o", "out", "--language", language).status == 0
    files = sorted((here / "out").rglob("*.xmi"))
    assert len(files) > 90 and not any(java.load("out/TypeSystem.xml", *files))


def test_real_tei_gets_its_annotations_and_stays_as_it_was(data, schema):
    pipeline = Pipeline.load("english-names", language="en")
    for path in sorted((data / "documents/tei").glob("*.xml")):
        source, document = path.read_bytes(), pipeline(Document.read(path))
        written = rewritten(document, "tei")
        assert NEW_TAGS.sub(b"", written) == NEW_TAGS.sub(b"", source), path
        again = read(written, "a.xml")
        assert again.text == document.text, path
        assert len(again.tokens) >= 0.99 * len(document.tokens), path
        if not path.name.startswith("p4") and schema.validate(etree.fromstring(source)):
            schema.assertValid(etree.fromstring(written))


def test_chunks_and_trees_are_valid_tei(schema):
    schema.assertValid(etree.fromstring(rewritten(parsed_document(), "tei")))


def test_other_input_gets_a_valid_minimal_document(schema):
    text = "Zum Hafen & <weiter>\n\nEr geht zum Kai. Sie bleibt."
    document = Pipeline.load(language="de")(text)
    written = rewritten(document, "tei")
    schema.assertValid(etree.fromstring(written))
    assert not schema.validate(etree.fromstring(tei("<p><w><p/></w></p>")))
    again = read(written, "a.xml")
    assert again.text == text and again.tokens.values("lemma") == document.tokens.values("lemma")


def _within(children):
    wrap = st.sampled_from(WRAPPERS)
    return st.tuples(wrap, st.lists(children, max_size=3).map("".join)).map(
        lambda pair: "<{0}>{1}</{0}>".format(*pair)
    )


LEAVES = [
    "Mary",
    " went",
    "Dr. Lee ",
    ". ",
    "don't",
    " ",
    "\n",
    "&amp;",
    "é",
    "😊",
    "<lb/>",
    "<!-- x -->",
]
LEAVES += [
    '-<lb break="no"/>',
    "<pb/>",
    "-<lb/>",
    "ed",
    '<hi rend="sup">2</hi>',
    "<choice><sic>a</sic><corr>b c</corr></choice>",
    "<![CDATA[a b]]>",
]
CONTENT = st.lists(st.recursive(st.sampled_from(LEAVES), _within, max_leaves=6), max_size=8)


@given(st.lists(CONTENT.map("".join), min_size=1, max_size=3))
def test_any_tei_comes_back(english, schema, paragraphs):
    source = tei("".join(f"<p>{each}</p>" for each in paragraphs))
    document = english(read(source, "a.xml"))
    written = rewritten(document, "tei")
    assert NEW_TAGS.sub(b"", written) == source
    assert schema.validate(etree.fromstring(written)) or not schema.validate(
        etree.fromstring(source)
    )
    assert read(written, "a.xml").text.split() == document.text.split()

"""Whatever can be changed on a document is written, or the change is refused."""

import json

import cassis
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from casline.pipeline import CaslineError, Document, Pipeline, formats
from casline.pipeline.formats import jsonl
from casline.pipeline.formats.base import Input, TextRow
from tests.support.documents import read, rewritten
from tests.support.xmi import DKPRO, NAME, TOKEN, Xmi, make, span, type_system

pytestmark = pytest.mark.filterwarnings("ignore:Trying to add feature")
WORDS = [["Zofia", "met", "Quincy", "😊", "."], ["Then", "Zofia", "left", "."]]
METADATA = {"title": "Notes", "author": "Brook"}
WRITERS = [name for name, format in formats.installed_formats().items() if format.write]
SOURCES = ["xmi", "json", "tei", "conllu"]


def annotated():
    words = [word for sentence in WORDS for word in sentence]
    stems = [word.lower()[:4] for word in words]
    document = Document.from_words(WORDS, "a", pos="NN", upos="NOUN", lemma=words, stem=stems)
    document.language, document.metadata = "en", dict(METADATA)
    document.add("name", [(0, 5), (10, 16)], value="PER")
    return document


def output_of(document, format):
    return formats.write([document], formats.format_named(format, writing=True))[0]


def reread(document, format):
    output = output_of(document, format)
    if format == "jsonl":
        content = json.loads(output.data)
        row = TextRow(1, content["text"], metadata=content["metadata"], annotated=content)
        return jsonl.document_of(row, "a")
    options = formats.base.ReadOptions(format=format)
    declared = output.types and output.types.flattened()
    return formats.read(Input(output.data, "a", options, declared, companion=output.companion))


def summary(document):
    tokens, names = document.tokens, document.select("name")
    return {
        "text": document.text,
        "language": document.language,
        "metadata": {k: v for k, v in document.metadata.items() if k in METADATA},
        "words": tokens.texts(),
        "lemmas": tokens.values("lemma"),
        "tags": tokens.values("pos"),
        "names": list(zip(names.texts(), names.values("value"))),
    }


def summary_by_cassis(output):
    if output.types:
        types = cassis.load_typesystem(output.types.flattened().xml.decode())
        cas = cassis.load_cas_from_xmi(output.data.decode(), types)
    else:
        cas = cassis.load_cas_from_json(output.data.decode())
    field, tokens = f"{DKPRO}metadata.type.MetaDataStringField", cas.select(TOKEN)
    fields = cas.select(field) if cas.typesystem.contains_type(field) else []
    return {
        "text": cas.sofa_string,
        "language": (cas.document_language or "").replace("x-unspecified", "") or None,
        "metadata": {entry.key: entry.value for entry in fields if entry.key in METADATA},
        "words": [token.get_covered_text() for token in tokens],
        "lemmas": [token.lemma and token.lemma.value for token in tokens],
        "tags": [token.pos and token.pos.PosValue for token in tokens],
        "names": [
            (name.get_covered_text(), name.value)
            for name in sorted(cas.select(NAME), key=lambda name: name.begin)
        ],
    }


EVERYTHING = ("text", "language", "metadata", "words", "lemmas", "tags", "names")
HELD = {
    "jsonl": EVERYTHING,
    "tei": ("language", "metadata", "words", "lemmas", "tags", "names"),
    "conllu": ("words", "lemmas", "tags"),
    "conllup": ("words", "lemmas", "tags"),
    "webanno": ("words", "lemmas", "tags", "names"),
    "vrt": ("language", "metadata", "words", "lemmas", "tags"),
    "brat": ("text", "names"),
    "text": ("text",),
}
VALUES = st.text("ab<&é\"'", min_size=1, max_size=3)
ROWS = st.integers(0, 8)
EDITS = st.one_of(
    st.tuples(st.just("mask"), st.sampled_from(["Zofia", "Quincy", "😊"]), st.sampled_from("X&𝒳")),
    st.tuples(st.just("metadata"), st.sampled_from(list(METADATA)), st.none() | VALUES),
    st.tuples(st.just("language"), st.none(), st.sampled_from(["de", "fr"])),
    st.tuples(st.just("lemma"), ROWS, st.none() | VALUES),
    st.tuples(st.just("pos"), ROWS, st.sampled_from(["VB", "JJ"])),
    st.tuples(st.just("label"), ROWS, st.sampled_from(["LOC", "SHIP", None])),
    st.tuples(st.just("remove"), st.sampled_from(["name", "lemma"]), st.none()),
)


def apply(document, kind, target, value):
    if kind == "mask":
        document.text = document.text.replace(target, value * len(target))
    elif kind == "metadata" and value is None:
        document.metadata.pop(target, None)
    elif kind == "metadata":
        document.metadata[target] = value
    elif kind == "language":
        document.language = value
    elif kind == "remove":
        document.remove(target)
    elif kind == "label":  # a token's name is added, relabelled or, with no label, removed
        token = document.tokens[target]
        names = [name for name in document.select("name") if name.begin == token.begin]
        if value is None:
            document.remove(names)
        elif names:
            names[0].value = value
        else:
            document.add("name", [token], value=value)
    else:
        document.tokens[target][kind] = value


@pytest.mark.parametrize("source", SOURCES)
@settings(max_examples=5, phases=[Phase.generate])  # shrinking takes minutes
@given(st.lists(EDITS, min_size=2, max_size=6))
def test_random_edits_are_written_in_each_format(source, edits):
    document = reread(annotated(), source)
    for edit in edits:
        apply(document, *edit)
    expected = summary(document)
    for format in ("xmi", "json"):
        assert summary_by_cassis(output_of(document, format)) == expected, format
    for format, held in HELD.items():
        again = summary(reread(document, format))
        if format == "tei" and "title" not in expected["metadata"]:
            again["metadata"].pop("title", None)  # TEI demands one, so it has the name
        if format == "brat":  # where every layer's spans are entities
            again["names"] = [name for name in again["names"] if name[1] != "element"]
        assert {key: again[key] for key in held} == {key: expected[key] for key in held}, format


@pytest.mark.parametrize("source", [*SOURCES, "webanno", "jsonl", "vrt"])
def test_a_masked_name_is_in_no_format(source):
    original = annotated()
    original.metadata["title"] = "About ZOFIA"
    original.tokens[0].misc = "Translit=Zofija"
    original.sentences[0].comments = "# sent_id\n# text\n# text_pl = Zofia spotkała"
    original.add("org.x.Mention", [(0, 9)], quote="Zofia met", aliases=[["zofia"]])
    document = reread(original, source)
    document.name = "Zofia_1"
    document.text = document.text.replace("Zofia", "XXXXX")
    for format in set(WRITERS) - {"parquet"}:
        output = output_of(document, format)
        assert b"zofi" not in (output.data + output.companion).lower(), format
    assert document.tokens.values("lemma")[:2] == ["XXXXX", "met"]


def test_a_word_that_stays_in_the_text_stays_elsewhere():
    document = annotated()
    document.metadata["title"] = "Zofia"
    document.text = document.text.replace("Zofia", "XXXXX", 1)
    assert (document.metadata["title"], document.tokens[6].lemma) == ("Zofia", "Zofia")
    assert document.tokens[0].stem is None


def test_a_name_is_masked_in_a_script_without_spaces():
    document = Document("王伟去北京。", metadata={"title": "王伟的信"})
    document.text = "某某去北京。"
    assert document.metadata == {"title": "某某的信"}


def second_sofa(attributes):
    return f'<cas:Sofa xmi:id="9" sofaNum="2" sofaID="raw" {attributes}/>'


@pytest.mark.parametrize("format", ["xmi", "json"])
def test_a_masked_name_goes_from_the_other_views(format):
    document = read(make("Zofia left", second_sofa('sofaString="Dear Zofia,"')))
    document.text = "XXXXX left"
    assert reread(document, format).view("raw").text == "Dear XXXXX,"
    assert "the view 'raw'" in document.notes[0]


def test_a_mask_is_refused_if_a_sofa_of_bytes_has_the_name():
    data = f'<cas:ByteArray xmi:id="8" elements="{b"Zofia".hex()}"/>'
    document = read(make("Zofia left", data + second_sofa('sofaArray="8"')))
    with pytest.raises(CaslineError, match="cannot be replaced there"):
        document.text = "XXXXX left"
    assert document.text == "Zofia left"


def test_a_mask_reaches_the_original_of_a_layer_that_another_map_writes(here):
    word = span("ct:WordToken", 2, 0, 5, 'normalizedForm="zofia" canonicalForm="zofia"')
    document = read(make("Zofia", word, "2"))
    document.text = "XXXXX"
    document.write("a.xmi", types="dkpro")
    assert Xmi(here / "a.xmi").all("WordToken")[0]["normalizedForm"] == "XXXXX"
    assert b"zofia" not in (here / "a.xmi").read_bytes().lower()


@pytest.mark.parametrize("source", ["xmi", "conllu"])
def test_a_text_of_another_length_is_refused(source):
    document = reread(annotated(), source)
    with pytest.raises(CaslineError, match="Keep the length"):
        document.text = "short"


def test_a_new_name_replaces_the_old_one_in_the_header():
    document = read(rewritten(Document("Hi", "ward/patient-7.txt")))
    document.name = "case-1"
    [header] = Xmi(rewritten(document)).all("DocumentMetaData")
    assert (header["documentId"], header["documentTitle"]) == ("case-1", "case-1")


def test_the_language_of_a_pipeline_leaves_the_declaration():
    document = read(rewritten(Document("Hallo", language="de")))
    written = rewritten(Pipeline.load("english", language="en")(document))
    assert Xmi(written).all("DocumentMetaData")[0]["language"] == "de"


MENTION_TYPES = type_system(
    ("x.Mention", "uima.tcas.Annotation", {"concept": "uima.cas.TOP"}),
    ("x.Other", "uima.tcas.Annotation", {"concept": "uima.cas.TOP"}),
    ("x.Concept", "uima.cas.TOP", {"code": "uima.cas.String", "more": "uima.cas.TOP"}),
)


def with_concepts(members):
    body = (
        span("x:Mention", 2, 0, 1, 'concept="4"')
        + span("x:Other", 3, 0, 1, 'concept="6"')
        + '<cas:FSArray xmi:id="4" elements="5 6"/><x:Concept xmi:id="5" code="own" more="4"/>'
        + '<x:Concept xmi:id="6" code="shared"/><x:Concept xmi:id="7" code="alone"/>'
    )
    return read(make("a", body, members), types=MENTION_TYPES)


def codes(document):
    return sorted(concept["code"] for concept in Xmi(rewritten(document)).all("Concept"))


@pytest.mark.parametrize("members", ["2 3", "2 3 5 6 7"])
def test_a_removed_layer_takes_along_what_only_it_reached(members):
    document = with_concepts(members)
    document.remove("x.Mention")
    assert codes(document) == ["alone", "shared"]
    assert not Xmi(rewritten(document)).all("FSArray")
    assert b"own" not in rewritten(document, "jsonl")


def test_a_concept_that_is_used_again_stays():
    document = with_concepts("2 3")
    concept = document.select("x.Mention")[0].concept[0]
    document.remove("x.Mention")
    document.add("x.Other", [(0, 0)], concept=concept)
    assert codes(document) == ["alone", "own", "shared"]


def test_an_unset_reference_takes_along_what_only_it_reached():
    document = with_concepts("2 3")
    document.select("x.Mention")[0].concept = None
    assert codes(document) == ["alone", "shared"]


def test_a_created_concept_goes_with_its_layer():
    document = Document("a")
    document.add("x.Mention", [(0, 1)], concept=document.create("x.Concept", code="own"))
    document.remove("x.Mention")
    assert codes(document) == []

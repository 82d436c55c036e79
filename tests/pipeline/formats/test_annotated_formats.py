"""Vertical files, WebAnno TSV, brat, and the columns of shared tasks."""

import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casline.pipeline import Document, Structure, formats
from casline.pipeline.formats.base import Input
from casline.pipeline.inputs.reading import read_documents, read_options
from tests.support.documents import read, rewritten
from tests.support.running import TINY, casline, write
from tests.support.xmi import Xmi

WORDS = st.sampled_from(["a", "_", "*", "<s>", "&amp;", "a|b", "[1]", "->", "\\", "😊", "#", "é;"])


def content(document, without=()):
    """Every layer's spans and values, with references as offsets."""

    def plain(value):
        if isinstance(value, list):
            return list(map(plain, value)) or None
        if isinstance(value, Structure):
            return (value.begin, value.end) if hasattr(value, "begin") else row(value)
        return value

    def row(each):
        names = sorted(set(each._table.feature_names()) - set(without))
        values = [(name, plain(each[name])) for name in names]
        return plain(each) if hasattr(each, "begin") else None, [
            v for v in values if v[1] is not None
        ]

    return {name: sorted(map(repr, map(row, layer))) for name, layer in document.layers.items()}


def through_brat(document):
    [output] = formats.write([document], formats.format_named("brat", writing=True))
    return formats.read(Input(output.data, "a.ann", companion=output.companion)), output.data


@st.composite
def annotated(draw):
    sentences = draw(st.lists(st.lists(WORDS, min_size=1, max_size=4), min_size=1, max_size=3))
    count = sum(map(len, sentences))
    values = st.lists(WORDS.filter(lambda word: word != "_"), min_size=count, max_size=count)
    document = Document.from_words(sentences, pos=draw(values), lemma=draw(values))
    ranges = st.lists(st.sampled_from(list(document.tokens)), min_size=2, max_size=2)
    spans = {
        (min(a.begin, b.begin), max(a.end, b.end)) for a, b in draw(st.lists(ranges, max_size=4))
    }
    document.add(
        "name", sorted(spans), value=[draw(st.sampled_from(["PER", "a|b"])) for _ in spans]
    )
    return document


def tokens_of(document):
    return [(t.text, t.pos, t.lemma) for t in document.tokens], list(map(len, document.sentences))


def names_of(document):
    return [(name.begin, name.end, name.value) for name in document.select("name")]


@given(annotated())
def test_any_document_comes_back_from_a_vertical_file(document):
    assert tokens_of(read(rewritten(document, "vrt"), "a.vrt")) == tokens_of(document)


@given(annotated())
def test_any_document_comes_back_from_webanno(document):
    again = read(rewritten(document, "webanno"), "a.tsv")
    assert tokens_of(again) == tokens_of(document) and names_of(again) == names_of(document)


@given(annotated())
def test_any_spans_and_relations_come_back_from_brat(document):
    names = list(document.select("name"))
    document.add("relation", names[1:], Governor=names[:-1], Dependent=names[1:], value="next")
    again = through_brat(document)[0]
    assert again.text == document.text and names_of(again) == names_of(document)
    assert content(again, ["id"]).get("relation") == content(document).get("relation")


def test_real_vertical_files_come_back(data):
    for path in (data / "documents/vertical").iterdir():
        document = Document.read(path)
        again = read(rewritten(document, "vrt"), "a.vrt")
        assert tokens_of(again) == tokens_of(document), path
        assert again.text.split() == document.text.split(), path
        assert document.metadata.items() <= again.metadata.items(), path
        assert len(again.select("region")) >= len(document.select("region")), path


def test_a_vertical_file_has_the_columns_that_are_asked_for():
    done = casline("run", "--to", "vrt", "--fields", "word,lemma", stdin=b"Cats & dogs.")
    assert done.out.splitlines()[3:] == [
        *("<p>", "<s>", "Cats\tcat", "&amp;\t&amp;", "dogs\tdog", "<g/>", ".\t."),
        *("</s>", "</p>", "</text>"),
    ]


def test_a_vertical_corpus_trains_a_model_as_it_is(data, here):
    corpus = sorted((data / "corpora/empirist").rglob("*.vrt"))[0]
    lines = corpus.read_text().splitlines(keepends=True)
    (here / "train.vrt").write_text("".join(lines[:1500]))
    (here / "test.vrt").write_text("".join(lines[1500:2000]))
    assert casline("train", "train.vrt", "-o", "m.model", "--language", "de").status == 0
    scores = json.loads(casline("evaluate", "test.vrt", "--model", "m.model", "--json").out)
    assert scores["pos"]["accuracy"] > 60


def test_each_webanno_sample_gives_the_cas_beside_it_and_comes_back(data, here):
    folder = data / "documents/webanno"
    for path in folder.glob("*.tsv"):
        options = {"type_system": folder / "webannoTestTypes.xml"}
        document = Document.read(path, **options)
        if path.with_suffix(".xmi").exists():
            # The samples' XMI has other names than their TSV for one type and one feature.
            xmi = path.with_suffix(".xmi").read_text().replace(" intValue=", " integerValue=")
            if "#T_SP=webanno.custom.Span" in path.read_text():
                xmi = re.sub(
                    r"<\w+:NamedEntity ", '<x:Span xmlns:x="http:///webanno/custom.ecore" ', xmi
                )
            write({"expected.xmi": xmi})
            expected = Document.read("expected.xmi", **options)
            assert (document.text, content(document)) == (expected.text, content(expected)), path
        write({"again.tsv": rewritten(document, "webanno")})
        assert content(Document.read("again.tsv", **options)) == content(document), path


def test_real_brat_files_come_back_and_pass_through_xmi(data):
    def entries(text):
        return sorted(" ".join(line.split()) for line in text.splitlines() if line.strip())

    for path in (data / "documents/brat").rglob("*.ann"):
        document = read(rewritten(Document.read(path)))
        assert entries(through_brat(document)[1].decode()) == entries(path.read_text()), path


def test_brat_offsets_that_miss_their_text_are_refused(here):
    write({"a.txt": "Omar left.", "a.ann": "T1\tPER 2 6\tOmar\n"})
    assert "line 1: the text at 2 6 is not 'Omar'" in casline("convert", "a.ann").err


@pytest.mark.parametrize(("ann", "txt"), [("ANN", "txt"), ("ann", "TXT"), ("ANN", "TXT")])
def test_brat_files_pair_up_whatever_the_case_of_their_suffixes(here, ann, txt):
    write({f"in/a.{txt}": "Omar left.", f"in/a.{ann}": "T1\tPER 0 4\tOmar\n"})
    shutil.make_archive("packed", "zip", "in")
    for source in ("in", "in/*", "packed.zip", f"in/a.{ann}", f"in/a.{txt}"):
        [document] = read_documents([source], read_options())
        assert document.select("name").texts() == ["Omar"], source


def test_conllu_plus_comes_back(data):
    for name in ("parseme-en.cupt", "flair-plus.conllup"):
        document = Document.read(data / "documents/conll" / name)
        again = read(rewritten(document, "conllup"), "a.conllup")
        assert content(again, ["comments", "id"]) == content(document, ["comments", "id"])


def test_shared_tasks_give_words_tags_and_lemmas(data):
    for name in ("conll2009-en.conll", "conll2012-en.conll"):
        tokens = Document.read(data / "documents/conll" / name).tokens
        assert (
            tokens.is_filled("pos") and "NN" in tokens.values("pos") and "lemma" in tokens.features
        )


def test_any_span_layer_is_written_as_bio(here):
    document = Document.from_words(["Take", "two", "pills"])
    document.add("x.Dose", [(5, 14)], unit="pill")
    document.write("a.xmi")
    done = casline("convert", "a.xmi", "--to", "columns", "--layer", "x.Dose:unit")
    assert done.out == "Take\tO\ntwo\tB-pill\npills\tI-pill\n\n"
    assert len(Xmi(here / "a.xmi").all("Dose")) == 1


@pytest.mark.parametrize("format", ["vrt", "webanno", "conllup", "tei"])
def test_train_evaluate_and_agree_read_the_annotated_formats(here, format):
    casline("convert", TINY, "-o", "own", "--to", format)
    assert casline("train", "own", "-o", "m.model").status == 0
    scores = json.loads(casline("evaluate", "own", "--model", "m.model", "--json").out)
    original = json.loads(casline("evaluate", TINY, "--model", "m.model", "--json").out)
    assert scores["pos"]["accuracy"] == original["pos"]["accuracy"] > 0
    casline("convert", "own", "-o", "other")
    assert json.loads(casline("agree", "own", "other", "--json").out)["observed"] == 1


def test_what_a_format_changes_is_named_and_the_rest_comes_back(here, caplog):
    document = Document.from_words(["Ann", "Lee", "left"])
    names = document.add("name", [(0, 7), (4, 12)], value=["GIVEN NAME", "X"], identifier="Q1")
    document.add("has", [(0, 7)], owner=names[0], thing=names[1])
    document.write("a.vrt")
    document.write("a.ann")
    assert "crosses another" in caplog.text and "became '_'" in caplog.text
    assert Document.read("a.vrt").select("name").values("identifier") == ["Q1", "Q1"]
    assert "has owner:T1 thing:T2" in (here / "a.ann").read_text()
    assert "no 'my.Dsoe'" in casline("convert", "a.vrt", "--to", "csv", "--layer", "my.Dsoe").err


def test_labels_may_stand_before_their_words(here):
    write({"movies.bio": "O\tfilms\nO\tby\nB-DIRECTOR\tAgnès\nI-DIRECTOR\tVarda\n"})
    document = Document.read("movies.bio")
    assert document.text.split() == ["films", "by", "Agnès", "Varda"]
    assert [(name.text, name.value) for name in document.entities] == [("Agnès Varda", "DIRECTOR")]

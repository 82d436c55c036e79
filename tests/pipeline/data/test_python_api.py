"""What a Python user expects of documents and pipelines."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import casline as package
from casline import Document, Pipeline
from casline.pipeline import Annotator, CaslineError
from tests.support.documents import read, rewritten
from tests.support.running import EXAMPLES, casline, write
from tests.support.xmi import DKPRO

TINY = EXAMPLES / "corpus/tiny.conllu"


class Ends(Annotator):
    """Depends on all that is particular to a document."""

    provides = ("name",)

    def process(self, document):
        document.add("name", [(len(document.text),) * 2], value=f"{document.language}")
        document.notes.append(f"{len(document.tokens)} tokens")


class Picky(Annotator):
    def process(self, document):
        if "cat" in document.text:
            raise ValueError("no cats")


def test_the_version_is_the_commands():
    assert package.__version__ in casline("--version").out


def test_a_span_iterates_over_its_tokens(english):
    sentence = english("It rains. Dogs bark.").sentences[1]
    assert [token.text for token in sentence] == ["Dogs", "bark", "."]
    assert "bark" in sentence and "rains" not in sentence and len(sentence) == 3


def test_one_value_stands_for_every_span():
    added = Document("abc").add("org.x.A", [(0, 1), (1, 2), (2, 3)], kind="PER")
    assert added.values("kind") == ["PER"] * 3


@pytest.mark.parametrize("layer", ["zone", "paragraph", f"{DKPRO}segmentation.type.Paragraph"])
def test_no_sentence_crosses_a_zone_that_was_added(english, layer):
    document = Document("Two dogs they bark")
    document.add(layer, [(0, 8), (9, 18)])
    again = read(rewritten(english(document)))
    assert again.sentences.texts() == again.select(layer).texts() == ["Two dogs", "they bark"]


def test_a_users_annotator_runs_where_its_layer_exists():
    names = Pipeline.load("english-names").extended(Ends())("Mary Smith lives in Paris.")
    assert names.select("name").texts() == ["Mary Smith", "Paris", ""]


def test_an_annotator_may_ask_to_be_skipped():
    class Once(Ends):
        fills_gaps = False

    document = Document("Paris")
    document.add("name", [(0, 5)])
    assert Pipeline.of(Once())(document).select("name").texts() == ["Paris"]


@pytest.fixture(scope="module")
def extended():
    return Pipeline.load("english-names").extended(Ends(), "stemmer")


@given(st.lists(st.lists(st.sampled_from(["Mary ", "Smith", " ran", ".", "\n", "😊"])), max_size=5))
def test_no_result_depends_on_the_batch(extended, pieces):
    texts = ["".join(own) for own in pieces]
    together = [(rewritten(each), each.notes) for each in extended.pipe(texts)]
    assert together == [(rewritten(each), each.notes) for each in map(extended, texts)]


def test_an_annotation_stays_valid_when_its_layer_grows():
    document = Document("abc")
    [held] = document.add("mark", [(2, 3)])
    document.add("mark", [(0, 1)])
    assert document.select("mark").texts() == ["a", "c"]
    held.value = "x"
    assert document.select("mark").values("value") == [None, "x"]


def test_a_feature_name_that_xml_cannot_hold_is_refused(english):
    with pytest.raises(CaslineError, match="cannot name a feature"):
        english("Hi").tokens.fill("my score", [1])


def test_a_column_that_was_copied_changes_alone(english):
    tokens = english("Dogs").tokens
    tokens.fill("norm", tokens.column("lemma"))
    tokens[0].norm = "hound"
    assert (tokens[0].norm, tokens[0].lemma) == ("hound", "dog")


def test_taggers_see_a_form_that_was_set_after_the_sentences():
    class Respell(Annotator):
        def process(self, document):
            document.tokens.fill("form", ["the", None])

    pipeline = Pipeline.of("whitespace_tokenizer", "sentence_splitter", Respell(), "hmm_tagger")
    assert pipeline("running dog").tokens[0].pos == "DT"


def test_a_document_pickles(english):
    document = english("Dogs bark.")
    assert rewritten(pickle.loads(pickle.dumps(document))) == rewritten(document)


def test_a_layer_is_a_data_frame(english):
    pandas = pytest.importorskip("pandas")
    document = english("Dogs bark.")
    for frame in (pandas.DataFrame(document.tokens), document.to_dataframe()):
        assert frame["lemma"].tolist() == ["dog", "bark", "."] and frame["end"].sum() == 23


def test_given_words_are_not_cut_anew(english):
    document = english(Document.from_words([["New York", "isn't", "small"], ["Yes"]]))
    assert [[token.text for token in sentence] for sentence in document.sentences] == [
        ["New York", "isn't", "small"],
        ["Yes"],
    ]
    assert document.tokens.is_filled("pos")


def test_a_head_is_a_token():
    rows = ["1 Dogs _ _ _ _ 2 nsubj _ _", "2 bark _ _ _ _ 0 root _ _"]
    dogs, bark = read("\n".join(rows).replace(" ", "\t").encode(), "a.conllu").tokens
    assert (dogs.head, dogs.head.text, bark.head) == (bark, "bark", None)


def test_a_mistyped_layer_is_an_error(english):
    with pytest.raises(CaslineError, match="Did you mean 'token'"):
        english("Hi").select("tokens")


def test_every_role_of_a_token_is_none_while_unset(english):
    token = english("Hi").tokens[0]
    assert (token.deprel, token.head, token.morph) == (None, None, None)


def test_a_write_repeats_no_notes_of_an_earlier_one(here, caplog):
    document = Pipeline.load("english-names")("Mary Smith ran.")
    document.add("remark", [(1, 3)])
    document.write("a.conllu")
    assert "conllu cannot hold" in caplog.text
    caplog.clear()
    document.write("a.vrt")
    assert "conllu" not in caplog.text


def test_pipe_names_the_document_that_failed():
    with pytest.raises(CaslineError, match=r"document 2 \('a cat'\): Picky: .*no cats"):
        list(Pipeline.of(Picky()).pipe(["a dog", "a cat"]))


def test_pipe_can_go_on_past_a_failure():
    failed = []
    stream = Pipeline.of(Picky()).pipe(["cat", "dog"], lambda each, _: failed.append(each.text))
    assert [document.text for document in stream] == ["dog"] and failed == ["cat"]


def test_pipe_can_go_on_past_a_missing_text(english):
    errors = []
    stream = english.pipe(["a", None, "c"], lambda _, error: errors.append(str(error)))
    assert [document.text for document in stream] == ["a", "c"] and "document 2" in errors[0]


def test_a_token_in_the_place_of_a_removed_one_is_blank(english):
    document = english("Dogs bark.")
    document.remove(document.tokens[0])
    assert document.add("token", [(0, 4)])[0].lemma is None


def test_an_annotator_that_raises_in_evaluate_is_named(here):
    source = "from casline.pipeline import Annotator\nclass Broken(Annotator):\n"
    source += "    def process(self, document):\n        1 / 0\n"
    write({"mine.py": source, "p.yaml": "extends: english\nannotators: [mine:Broken]"})
    done = casline("evaluate", TINY, "-p", "p.yaml")
    assert done.status and "Broken" in done.err and "mine.py:4" in done.err
    assert "Traceback" not in done.err

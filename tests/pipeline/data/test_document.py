import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casline.pipeline import CaslineError, Document, Pipeline
from casline.pipeline.arrays import kernels, strings
from casline.pipeline.arrays.index import Index
from casline.pipeline.arrays.kernels import code_points
from casline.pipeline.cas.offsets import Offsets
from casline.pipeline.cas.xmi_writer import write_xmi
from tests.support.running import EXAMPLES

TEXTS = st.lists(st.sampled_from([*"aB.?\"'😊\n ", " the ", "Mr. ", "no. ", "5", "\n\n"])).map(
    "".join
)


def test_features_keep_their_python_types():
    document = Document("one two")
    document.add("word", [(4, 7), (0, 3)], n=[2, 1], odd=[False, True], x=[0.5, None], s=["b", "a"])
    assert [(w.text, w.n, w.odd, w.x, w.s) for w in document.select("word")] == [
        ("one", 1, True, None, "a"),
        ("two", 2, False, 0.5, "b"),
    ]


@pytest.mark.parametrize("values", [["", ""], [None, None], ["", None], ["", "x"]])
def test_a_feature_may_be_empty_in_every_row(values):
    document = Document("a b")
    document.add("org.example.Mark", [(0, 1), (2, 3)], note=values)
    assert [mark.note for mark in document.to_cas().select("org.example.Mark")] == values


def test_setting_a_feature_changes_no_other_document(english):
    first, second = english.pipe(["Dogs bark.", "Dogs bark."])
    first.tokens[0].lemma = "cat"
    assert (first.tokens[0].lemma, second.tokens[0].lemma) == ("cat", "dog")
    assert english("Dogs bark.").tokens[0].lemma == "dog"


@pytest.mark.parametrize(
    ("name", "spans", "features", "message"),
    [
        ("x", [(0, 9)], {}, "not a span"),
        ("a b", [(0, 1)], {}, "cannot name a layer"),
        ("x", [(0, 1)], {"v": [1, 2]}, "2 values for 1"),
        ("x", [(0, 1)], {"sofa": [1]}, "cannot name a feature"),
    ],
)
def test_wrong_annotations_are_refused(name, spans, features, message):
    with pytest.raises(CaslineError, match=message):
        Document("abc").add(name, spans, **features)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).map(sorted), min_size=1))
def test_covered_and_covering_equal_brute_force(spans):
    document = Document("0123456789")
    document.add("span", spans)
    layer = document.select("span")
    for one in layer:
        others = [other for other in layer if other != one]
        assert layer.covered_by(one) == [
            o for o in others if one.begin <= o.begin and o.end <= one.end
        ]
        assert layer.covering(one) == [
            o for o in others if o.begin <= one.begin and one.end <= o.end
        ]


@given(st.text("a😊é"))
def test_offsets_are_utf_16_units(text):
    offsets, points = Offsets(code_points(text)), np.arange(len(text) + 1)
    units = [len(text[:n].encode("utf-16-le")) // 2 for n in points]
    assert offsets.units(points).tolist() == units
    assert (
        offsets.points(np.array(units)).tolist()
        == offsets.points(np.array(units), True).tolist()
        == list(points)
    )


@given(st.lists(st.lists(st.integers(-40, 40) | st.integers(-(2**63), 2**63 - 1))))
def test_index_equals_a_dict(batches):
    index, plain = Index(), {}
    for keys in batches:
        assert index.find(np.array(keys, np.int64)).tolist() == [plain.get(k, -1) for k in keys]
        assert index.add(np.array(keys, np.int64))[0].tolist() == [
            plain.setdefault(k, len(plain)) for k in keys
        ]


@pytest.fixture(scope="module", params=["english-names", "uima-hmm-tagger"])
def pipeline(request):
    return Pipeline.load(request.param)


@given(st.lists(TEXTS, max_size=5))
def test_a_batch_gives_the_bytes_that_single_documents_do(pipeline, texts):
    together = [output.data for output in write_xmi(list(pipeline.pipe(texts)))]
    assert together == [write_xmi([pipeline(text)])[0].data for text in texts]


def test_a_full_cache_is_dropped_and_changes_nothing(english, monkeypatch):
    texts = [f"The word{n} sleeps." for n in range(40)]
    expected = [write_xmi([english(text)])[0].data for text in texts]
    monkeypatch.setattr(strings, "CACHED_STRINGS", 10)
    assert [write_xmi([english(text)])[0].data for text in texts] == expected
    assert len(strings.vocabulary("words").values) <= 10


def test_a_new_pipeline_does_not_work_through_the_words_of_others(english):
    english("Some earlier words.")
    assert Pipeline.of("whitespace_tokenizer")("New").words.strings.values == ["New"]


def test_pipe_is_lazy_and_keeps_the_order(english):
    endless = (f"Number {n}." for n in itertools.count())
    found = [document.tokens[1].text for document in itertools.islice(english.pipe(endless), 600)]
    assert found == list(map(str, range(600)))


def test_pipe_takes_texts_and_documents_alone(english):
    assert [document.text for document in english.pipe("Hello")] == ["Hello"]
    with pytest.raises(CaslineError, match="5 is no text"):
        list(english.pipe(["a", 5]))


@pytest.mark.parametrize("name", ["english-names", "uima-hmm-tagger"])
def test_windows_change_no_result(name, monkeypatch):
    text = (EXAMPLES / "texts/harbour.txt").read_text() + " See no. 5 😊 etc.\n\nAnd so on. " * 9
    pipeline = Pipeline.load(name).with_probabilities()
    whole = write_xmi([pipeline(text)])[0].data
    for size in (1, 7):
        monkeypatch.setattr(kernels, "WINDOW", size)
        assert write_xmi([pipeline(text)])[0].data == whole


def test_kernels_run_without_numbas_private_cache(monkeypatch):
    monkeypatch.delattr("numba.core.caching.Cache._load_overload")
    monkeypatch.setattr("numba.core.caching.Cache.load_overload", lambda *_: None)
    assert kernels.kernel(lambda number: number + 1)(1) == 2


def test_a_span_that_splits_a_surrogate_pair_covers_the_whole_character():
    offsets, between_halves = Offsets.of("a😊b"), np.array([2])
    assert offsets.points(between_halves).tolist() == [1]
    assert offsets.points(between_halves, round_up=True).tolist() == [2]


def test_a_token_that_was_read_shows_every_later_change():
    document = Document.from_words(["Anna", "sang"], pos=["NNP", "VBD"])
    first, second = document.tokens
    for _ in range(2):  # the second reading is from the columns' caches
        assert (first.text, first.pos, first.lemma) == ("Anna", "NNP", None)
    document.tokens[0].pos = "NN"
    assert (first.pos, second.pos) == ("NN", "VBD")
    first.pos = None
    assert (first.pos, second.pos) == (None, "VBD")
    [added] = document.add("token", [(5, 7)], pos="X")
    assert (added.text, added.pos, second.pos) == ("sa", "X", "VBD")
    document.tokens.put("pos", "Y")
    document.text = "XXXX sang"
    assert (first.text, first.pos, second.pos) == ("XXXX", "Y", "Y")

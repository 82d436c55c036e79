"""`Pipeline.pipe` with contexts and workers, and `Pipeline.to_dataframe`."""

import os
import weakref

import pytest

from casline import Annotator, CaslineError, Pipeline
from casline.pipeline import streams
from tests.support.documents import rewritten
from tests.support.trees import parsed

FRENCH = "Les enfants sont partis hier soir avec leurs parents dans la montagne."


@pytest.fixture
def pandas():
    return pytest.importorskip("pandas")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(streams, "_BATCH_DOCUMENTS", 2)


class ProcessId(Annotator):
    def process(self, document):
        if document.text == "crash":
            os._exit(1)
        document.metadata["process"] = str(os.getpid())


def test_a_missing_text_gives_an_empty_document(english, caplog):
    documents = english.pipe(["Dogs bark.", float("nan"), None, "Yes"])
    assert list(map(len, documents)) == [3, 0, 0, 1] and caplog.text.count("is missing") == 1


def test_a_failure_advises_python_and_can_keep_its_place(english):
    with pytest.raises(CaslineError, match=r"document 2 .*French.*Pipeline.load\(\).*on_error"):
        list(english.pipe(["Yes", FRENCH]))
    documents = english.pipe(["Yes", FRENCH, "No"], lambda document, _: document)
    assert list(map(len, documents)) == [1, 0, 1]


@pytest.mark.parametrize("workers", [1, 2])
def test_contexts_and_order_are_kept(english, small_batches, workers):
    texts = ["Dogs bark.", FRENCH, *(f"It is {number}." for number in range(9))]
    pairs = ((text, lambda text=text: text) for text in texts)  # a lambda cannot be pickled
    results = list(english.pipe(pairs, lambda *_: None, workers=workers, as_tuples=True))
    del texts[1]
    assert [context() for _, context in results] == texts
    assert [rewritten(document) for document, _ in results] == [
        rewritten(english(text)) for text in texts
    ]


def test_workers_are_other_processes_and_a_crash_is_an_error(small_batches, monkeypatch):
    monkeypatch.setattr("casline.pipeline.runs.processes.start_method", lambda: "fork")
    pipeline = Pipeline.of(ProcessId())
    processes = {document.metadata["process"] for document in pipeline.pipe([*"abcd"], workers=2)}
    assert str(os.getpid()) not in processes
    with pytest.raises(CaslineError, match="worker process died"):
        list(pipeline.pipe(["a", "b", "crash"], workers=2))


def test_a_whole_data_frame_is_refused(english, pandas, here):
    frame = pandas.DataFrame({"text": ["Dogs bark."]})
    for call in (
        english,
        english.pipe,
        english.to_dataframe,
        lambda df: english.run(df, "o.parquet"),
    ):
        with pytest.raises(CaslineError, match=r"frame\['text'\]"):
            call(frame)


def test_a_dict_is_refused_since_its_keys_are_no_texts(english):
    with pytest.raises(CaslineError, match="values"):
        english.pipe({"r1": "Dogs bark."})


def test_rows_carry_the_index_and_one_warning_counts_the_rest(english, pandas, small_batches):
    texts = ["Dogs bark", None, FRENCH, "", "Cats", 5]
    frame = pandas.DataFrame({"body": texts}, index=pandas.Index([*"abcdaf"], name="id"))
    for arguments, options in [([frame.body], {}), ([frame], {"text_field": "body"})]:
        with pytest.warns(
            UserWarning, match="3 of 6 .* 1 missing, 2 failed.*'c'.*French"
        ) as caught:
            rows = english.to_dataframe(*arguments, **options)
        assert list(rows.lemma.items()) == [("a", "dog"), ("a", "bark"), ("a", "cat")]
        assert rows.index.name == "id" and len(caught) == 1 and caught[0].filename == __file__


def test_heads_are_given_as_words_and_offsets(pandas):
    tree = parsed("Old/ADJ/2/amod dogs/NOUN/3/nsubj bark/VERB/0/root")
    rows = Pipeline.of().to_dataframe([tree]).fillna({"head": "", "head_begin": -1})
    assert (rows["head"].tolist(), rows.head_begin.tolist()) == (["dogs", "bark", ""], [4, 9, -1])
    assert rows.head_begin.dtype == "Int64"


def test_a_list_is_indexed_by_position(english, pandas):
    rows = english.to_dataframe(["Hi.", "It rains. Dogs bark."], "sentence")
    assert list(rows.text.items()) == [(0, "Hi."), (1, "It rains."), (1, "Dogs bark.")]
    assert english.to_dataframe([]).lemma.empty


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ("name", "'name_tagger' has not run"),
        ("entities", "the layer 'name'"),
        ("lemma", "a feature"),
    ],
)
def test_a_layer_that_no_step_adds_is_refused(english, pandas, layer, message):
    with pytest.raises(CaslineError, match=message):
        english.to_dataframe(["Hi"], layer)


def test_a_batch_does_not_keep_the_documents_that_it_has_yielded(english):
    documents = english.pipe(["Dogs bark.", "Cats purr.", "Birds sing."])
    first = weakref.ref(next(documents))
    assert next(documents).text == "Cats purr." and first() is None

"""Training and running the relation classifier."""

import itertools
import json
import random
from pathlib import Path

import pytest

from casline import Document, Model, Pipeline
from casline.annotators.relations import model as relation_model
from casline.annotators.relations.features import MAX_SPANS_APART, PairFeatures
from casline.annotators.relations.graph import SpanGraph
from casline.annotators.training import train
from tests.support.running import EXAMPLES, casline, write
from tests.support.xmi import Xmi

NOTES = EXAMPLES / "medication/annotated"


def relations(document, layer="relation", feature="value"):
    return [(r["Governor"].text, r["Dependent"].text, r[feature]) for r in document.select(layer)]


def with_spans(text, **kinds):
    document = Document(text, language="en")
    offsets = [(text.index(word), text.index(word) + len(word)) for word in kinds]
    document.add("name", offsets, value=list(kinds.values()))
    return document


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("relations") / "effects.model"
    done = casline("train", NOTES, "--layer", "relation", "-o", path)
    assert done.status == 0, done.err
    return path


def test_a_model_of_brat_files_links_the_given_spans_and_adds_none(model):
    text = "He was given zinc, not iron, for the cold. Blisters appeared after sulfa and aspirin."
    kinds = {
        "zinc": "Drug",
        "iron": "Drug",
        "cold": "Symptom",
        "Blisters": "Symptom",
        "sulfa": "Drug",
    }
    pipeline = Pipeline.load(model=model)
    document = pipeline(pipeline(with_spans(text, **kinds)))
    assert relations(document) == [("zinc", "cold", "treats"), ("sulfa", "Blisters", "causes")]
    assert document.select("name").texts() == list(kinds)
    assert document.select("relation").texts() == ["cold", "Blisters"]  # as brat's reader has them


def test_on_plain_text_the_model_finds_the_spans_too_unless_a_pipeline_is_to(model):
    text = "Omar took heparin for a cough."
    document = Pipeline.load(model=model).with_probabilities()(text)
    assert relations(document) == [("heparin", "cough", "treats")]
    assert 0.5 < document.select("relation")[0]["confidence"] < 1
    step = {"relation_classifier": {"model": str(model)}}
    assert relations(Pipeline.of("whitespace_tokenizer", "sentence_splitter", step)(text)) == []


def test_a_model_is_scored_on_the_gold_spans_and_with_raw_on_its_own(here, model):
    entities = "T1\tDrug 5 17\ttook heparin\nT2\tSymptom 24 29\tcough\n"
    write(
        {
            "a.txt": "Omar took heparin for a cough.",
            "a.ann": f"{entities}R1\ttreats Arg1:T1 Arg2:T2",
        }
    )

    def recall(*options):
        done = casline("evaluate", "a.ann", "--model", model, "--json", *options)
        return json.loads(done.out)["relation"]["recall"]

    assert (recall(), recall("--raw")) == (100, 0)
    assert "trained on this corpus" in casline("evaluate", NOTES, "--model", model).err


@pytest.mark.parametrize(
    "options", ["--adapt english", f"--teacher english --untagged {EXAMPLES / 'texts'}"]
)
def test_options_that_are_for_taggers_are_refused(here, options):
    done = casline("train", NOTES, "--layer", "relation", "-o", "x.model", *options.split())
    assert done.status != 0 and "relations" in done.err and not Path("x.model").exists()


def attachments(count, with_trees=True, with_relations=True):
    """Equal sentences, in which only the tree shows which noun the last one belongs to."""
    document = Document.from_words([["cat", "near", "dog", "with", "hat"]] * count)
    tokens, owners = document.tokens, random.Random(count).choices([0, 2], k=count)
    nouns = document.add("noun", [token for token in tokens if len(token.text) == 3])
    if with_trees:
        heads = [5 * n + head for n, owner in enumerate(owners) for head in (0, 2, 0, 4, owner)]
        tokens.put("head", tokens.references(heads))
        tokens.put("deprel", ["root", "case", "nmod", "case", "nmod"] * count)
    if with_relations:
        sources = [nouns[3 * n + owner // 2] for n, owner in enumerate(owners)]
        document.add("owns", nouns[2::3], Governor=sources, Dependent=nouns[2::3], sure=True)
    return document


def test_the_dependency_path_decides_and_without_a_tree_the_words_do():
    trained = train([attachments(30)], layer="owns:sure", language="en")
    pipeline = Pipeline.load(model=Model.from_bytes(trained.to_bytes(), Path("owns.model")))
    expected = relations(attachments(9), "owns", "sure")
    assert {source for source, *_ in expected} == {"cat", "dog"}
    assert relations(pipeline(attachments(9, with_relations=False)), "owns", "sure") == expected
    guessed = relations(pipeline(attachments(9, False, False)), "owns", "sure")
    assert [row[1:] for row in guessed] == [("hat", True)] * 9


def test_a_sample_of_the_unrelated_pairs_gives_the_same_probabilities(monkeypatch):
    def mean_confidence():
        trained = train([attachments(300, with_trees=False)], layer="owns:sure", language="en")
        pipeline = Pipeline.load(model=trained).with_probabilities()
        owns = pipeline(attachments(9, False, False)).select("owns")
        return sum(owns.values("confidence")) / len(owns)

    from_all = mean_confidence()
    monkeypatch.setattr(relation_model, "_MAX_UNRELATED_PAIRS", 400)
    assert mean_confidence() == pytest.approx(from_all, abs=0.1)


@pytest.mark.parametrize("sentences_apart", [0, 1])
def test_the_candidates_are_all_pairs_of_nearby_spans(sentences_apart):
    lengths = [3, 1, 40, 2]
    document = Document.from_words([["w"] * length for length in lengths])
    sentence = [number for number, length in enumerate(lengths) for _ in range(length)]
    pairs = PairFeatures(SpanGraph.of(document, ["token"]), []).candidates(sentences_apart, False)
    assert sorted(zip(pairs.sources.tolist(), pairs.targets.tolist())) == [
        (a, b)
        for a, b in itertools.permutations(range(len(sentence)), 2)
        if abs(sentence[a] - sentence[b]) <= sentences_apart and abs(a - b) <= MAX_SPANS_APART
    ]


def test_four_documents_of_an_export_teach_whole_relations_for_the_other_two(here, data):
    export = data / "faults/relations/export.zip"
    assert casline("convert", export, "--user", "ann", "-o", "gold").status == 0
    files = sorted(Path("gold").rglob("ann*.xmi"))  # named one by one, they have no type system
    done = casline("train", *files[:4], "--layer", "webanno.custom.Rel:label", "-o", "rel.model")
    assert done.status == 0 and len(files) == 6, done.err

    def linked(xmi):
        rows = [(xmi.by_id[r["Governor"]], xmi.by_id[r["Dependent"]], r) for r in xmi.all("Rel")]
        return sorted((a.span, b.span, r.span, r["label"]) for a, b, r in rows)

    for file in files[4:]:
        document = Document.read(file)
        document.remove("webanno.custom.Rel")
        Pipeline.load(model="rel.model")(document).write("found.xmi", force=True)
        assert linked(Xmi(Path("found.xmi"))) == linked(Xmi(file)) != []


def test_a_type_may_have_its_short_name_and_a_brat_type_leads_to_its_layer(here):
    document = with_spans("Take zinc for colds.", zinc="Drug", colds="Symptom")
    drug, symptom = document.select("name")
    document.add("x.Effect", [(5, 19)], Governor=[drug], Dependent=[symptom], label="treats")
    document.write("gold.xmi")
    for _ in range(2):  # the second run knows the model for one of the same layer
        done = casline("train", "gold.xmi", "--layer", "effect:Label", "-o", "x.model")
        assert done.status == 0, done.err
    found = Pipeline.load(model="x.model")(
        with_spans("Take tea for flu.", tea="Drug", flu="Symptom")
    )
    assert relations(found, "x.Effect", "label") == [("tea", "flu", "treats")]
    assert found.select("x.Effect").texts() == ["tea for flu"]
    assert "--layer relation" in casline("train", NOTES, "--layer", "treats", "-o", "y.model").err

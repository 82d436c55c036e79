"""What `--layer` may name in `train`, `evaluate`, `compare` and `agree`."""

import json
from pathlib import Path

import pytest

from casline import Pipeline
from tests.support.running import EXAMPLES, TINY, casline, write

CLINIC = EXAMPLES / "clinic/clinic.yaml"
NOTE = "She has a fever. She denies a cough. No nausea. A headache began today."


def scores(*arguments):
    done = casline(*arguments, "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


def write_findings(path, relabel):
    document = Pipeline.load(CLINIC)(NOTE)
    findings = document.select("finding")
    assert findings.values("negated") == [False, True, True, False]
    findings.put("negated", [relabel(value) for value in findings.values("negated")])
    document.write(path)


@pytest.mark.parametrize(
    ("relabel", "f1"),
    [(bool, 100), (lambda negated: not negated, 0), (lambda negated: negated or None, 100)],
    ids=["the same", "inverted", "false is left unset"],
)
def test_the_feature_that_is_named_counts(here, relabel, f1):
    write_findings("gold.xmi", relabel)
    write_findings("rules.xmi", bool)
    layer = ["--layer", "finding:negated"]
    summary = scores("evaluate", "gold.xmi", "-p", CLINIC, *layer)
    assert summary["finding"]["f1"] == f1 and set(summary["tags"]) == {"true", "false"}
    agreement = scores("agree", "gold.xmi", "rules.xmi", *layer)
    assert agreement["pairwise_f1"]["gold.xmi / rules.xmi"]["f1"] == f1
    assert (agreement["observed"] == 1) == (f1 == 100)


def test_a_mistyped_feature_is_named(here):
    write_findings("gold.xmi", bool)
    done = casline("evaluate", "gold.xmi", "-p", CLINIC, "--layer", "finding:negatd")
    assert done.status != 0 and "negated" in done.err


def test_a_report_on_rules_has_no_learning_curve(here):
    write_findings("gold.xmi", bool)
    options = ["-p", CLINIC, "--layer", "finding:negated", "--report", "rules.html"]
    assert casline("evaluate", "gold.xmi", *options).status == 0
    page = Path("rules.html").read_text()
    assert "100.00" in page and "Learning curve" not in page


@pytest.mark.parametrize("layer", ["upos", "lemma", "token.upos"])
def test_known_words_are_the_same_for_each_token_feature(layer):
    usual, chosen = scores("evaluate", TINY), scores("evaluate", TINY, "--layer", layer)
    feature = layer.removeprefix("token.")
    assert chosen["target"] == feature and chosen[feature] == usual[feature]
    assert chosen["unknown_tokens"] == usual["unknown_tokens"] < usual["tokens"] / 2


def test_a_feature_that_the_pipeline_does_not_give_is_not_replaced_by_another():
    done = casline("evaluate", TINY, "-p", "uima-hmm-tagger", "--layer", "lemma")
    assert done.status != 0 and "share no 'lemma' labels" in done.err


@pytest.mark.parametrize("layer", ["upos", "lemma"])
def test_token_features_are_trained_compared_and_cross_validated(here, layer):
    assert casline("train", TINY, "--layer", layer, "-o", "my.model").status == 0
    assert Pipeline.load(model="my.model")("The ferry left.").tokens.is_filled(layer)
    compared = scores("compare", TINY, "--layer", layer, "--tagger", "hmm", "--model", "english")
    assert compared["measure"] == f"{layer} accuracy"
    assert scores("evaluate", TINY, "--layer", layer, "--folds", 2)["target"] == layer


def test_scores_on_a_small_training_corpus_come_with_a_warning(here):
    casline("train", TINY, "-o", "my.model")
    assert "trained on this corpus" in casline("evaluate", TINY, "--model", "my.model").err
    assert "trained on" not in casline("evaluate", TINY).err


def test_a_split_that_the_command_made_itself_is_not_taken_for_training_data(here):
    pytest.importorskip("matplotlib")
    write({"tags.tsv": "The\tDT\nferry\tNN\n\n" * 10})
    assert "trained on" not in casline("evaluate", "tags.tsv", "--folds", 2).err
    compare = ("compare", "tags.tsv", "--tagger", "unigram")
    assert casline(*compare, "--report", "r.html").status == 0
    assert "seems to have been trained" not in Path("r.html").read_text()
    assert "unigram: the model seems" in casline(*compare, "--test", "tags.tsv").err


def test_wrong_tags_are_listed_in_their_sentences(here):
    write({"a.tsv": "The\tDT\nferry\tNN\n", "b.tsv": "We\tPRP\n\nThe\tDT\ndog\tVB\n.\t.\n"})
    assert casline("evaluate", "a.tsv", "b.tsv", "--language", "en", "--csv", "e.csv").status == 0
    assert Path("e.csv").read_text(encoding="utf-8-sig").splitlines()[1:] == [
        "b.tsv,2,miss,VB,dog,7,10,NN,The [dog] ."
    ]


def test_scores_on_a_bundled_models_training_data_come_with_a_warning(here, data):
    def sentences(split):
        path = data / f"corpora/ud-german-gsd/de_gsd-ud-{split}.conllu"
        return "\n\n".join(path.read_text().split("\n\n")[:200]) + "\n\n"

    write({"dev.conllu": sentences("dev"), "test.conllu": sentences("test")})
    assert "trained on this corpus" in casline("evaluate", "dev.conllu").err
    assert "trained on" not in casline("evaluate", "test.conllu").err
    assert "trained on about" in casline("evaluate", "dev.conllu", "test.conllu").err

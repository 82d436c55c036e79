import json

import numpy as np
import pytest
from udtools import udeval

from casline.evaluation.statistics import interval, paired_p_value
from casline.evaluation.tagging import TokenResults
from casline.pipeline import Document, Pipeline
from tests.support.running import EXAMPLES, TINY, casline, write


def with_flat_trees(text):
    """The official scorer insists on trees."""
    rows = [line.split("\t") for line in text.split("\n")]
    return "\n".join(
        "\t".join([*r[:6], str(int(r[0] != "1")), "dep", *r[8:]] if r[0].isdigit() else r)
        for r in rows
    )


@pytest.mark.parametrize(
    "name", ["ud-english-ewt/en_ewt-ud-dev.conllu", "ud-french-sequoia/fr_sequoia-ud-dev.conllu"]
)
def test_raw_scores_equal_the_official_scorers(here, data, name):
    sentences, gold = (data / "corpora" / name).read_text().split("\n\n"), "gold.conllu"
    write({gold: "\n\n".join(sentences[:300]) + "\n\n"})
    Pipeline.load()(Document.read(gold).text).write("system.conllu")
    write({"system.conllu": with_flat_trees((here / "system.conllu").read_text())})
    official = udeval.evaluate(
        *(udeval.load_conllu_file(str(path), {}) for path in (gold, "system.conllu"))
    )
    ours = json.loads(casline("evaluate", gold, "--raw", "--json").out)
    official = {key.lower(): round(100 * score.f1, 2) for key, score in official.items()}
    official["feats"] = official["ufeats"]
    assert len(ours) >= 5 and {key: score["f1"] for key, score in ours.items()} == {
        key: official[key] for key in ours
    }


def test_counts_by_hand():
    gold, found = {"pos": ["N", "V", "N", "N", None]}, {"pos": ["N", "N", "N", "N", "V"]}
    known = [True, False, False, True, True]
    corpus = {"words": list("abcde"), "known": known, "lengths": [2, 3], "genres": ["x", "y"]}
    summary = TokenResults(**corpus, gold=gold, predicted=found).summary()
    assert [
        summary["pos"][key] for key in ("accuracy", "known", "unknown", "sentence_accuracy")
    ] == [75, 100, 50, 50]
    assert summary["tags"]["N"] == {"precision": 75, "recall": 100, "f1": 85.71, "gold": 3}
    assert summary["genres"] == {"x": 50, "y": 100}


def test_intervals_and_significance():
    right, ones = np.arange(1000) % 10 > 0, np.ones(1000)
    assert interval(right, ones) == pytest.approx(
        [90 - 1.86, 90 + 1.86], abs=0.3
    )  # the normal approximation
    better = right.copy()
    better[[0, 10, 20]] = True
    assert paired_p_value((right, ones), (better, ones)) == pytest.approx(
        0.25, abs=0.05
    )  # the sign test
    assert paired_p_value((right, ones), (ones, ones)) < 0.01


def test_folds_score_every_token_once_and_never_train_on_it(here):
    write({"c.txt": "".join(f"w{n}/A x/B\n" for n in range(10))})
    scores = json.loads(casline("evaluate", "c.txt", "--folds", 5, "--json").out)
    assert (scores["tokens"], scores["unknown_tokens"], len(scores["folds"])) == (20, 10, 5)


def test_reports_are_self_contained_and_keep_text_as_text(here):
    pytest.importorskip("matplotlib", reason="the extra 'report' is not installed")
    write(
        {
            "c.conllu": TINY.read_text().replace(
                "\tferry\tferry\tNOUN\tNN", "\t<script>\tferry\tNOUN\t<b>"
            )
        }
    )
    assert casline("evaluate", "c.conllu", "--report", "e.html").status == 0
    done = casline(
        "compare",
        "c.conllu",
        "--test",
        TINY,
        "--tagger",
        "unigram,hmm",
        "--model",
        "english",
        "--report",
        "c.html",
    )
    assert all(word in done.out for word in ("unigram", "english", "tokens/s", "verdict"))
    page = (here / "e.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "Confusion matrix" in page
    assert (
        page.count('src="data:')
        == page.count("src=")
        == (here / "c.html").read_text().count('src="data:')
        == 2
    )
    assert "F1" in casline("evaluate", EXAMPLES / "corpus/names.tsv", "-p", "english-names").out


def test_two_models_of_one_name_are_both_compared(here):
    for folder, tagger in (("a", "hmm"), ("b", "unigram")):
        casline("train", TINY, "-o", f"{folder}/pos.model", "--tagger", tagger)
    done = casline(
        "compare", "--test", TINY, "--model", "a/pos.model", "--model", "b/pos.model", "--json"
    )
    assert {row["tagger"] for row in json.loads(done.out)["taggers"]} == {
        "a/pos.model",
        "b/pos.model",
    }


def test_a_report_of_raw_scores_shows_them_and_labels_the_others(here):
    pytest.importorskip("matplotlib", reason="the extra 'report' is not installed")
    scores = json.loads(casline("evaluate", TINY, "--raw", "--json", "--report", "r.html").out)
    raw, _, on_gold = (here / "r.html").read_text().partition("<h2>On gold tokens")
    assert "From raw text" in raw and f"{scores['xpos']['f1']:.2f}" in raw and on_gold

import csv
import json
import zipfile
from pathlib import Path

import pytest

from casline.evaluation import agreement
from casline.evaluation.unitizing import disagreement, unitizing_alpha
from casline.pipeline import Document, Pipeline
from tests.support.running import casline, outputs, write
from tests.support.xmi import Xmi, make, span


def test_cohens_kappa_of_the_grant_readers():
    """The first example in Wikipedia's article "Cohen's kappa"."""
    table = [("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15
    assert (agreement.observed(table), agreement.cohen_kappa(table)) == pytest.approx((0.7, 0.4))


def test_fleiss_kappa_of_fourteen_raters():
    """The worked example in Wikipedia's article "Fleiss' kappa"."""
    counts = [(0, 0, 0, 0, 14), (0, 2, 6, 4, 2), (0, 0, 3, 5, 6), (0, 3, 9, 2, 0), (2, 2, 8, 1, 1)]
    counts += [(7, 7, 0, 0, 0), (3, 2, 6, 3, 0), (2, 5, 3, 2, 2), (6, 5, 2, 1, 0), (0, 2, 2, 3, 7)]
    table = [[str(label) for label, n in enumerate(row) for _ in range(n)] for row in counts]
    assert agreement.fleiss_kappa(table) == pytest.approx(0.210, abs=0.0005)


def test_krippendorffs_alpha_with_missing_data():
    """Example C of Krippendorff's "Computing Krippendorff's Alpha-Reliability" (2011)."""
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    table = [[None if label == "." else label for label in unit] for unit in zip(*coders)]
    assert agreement.krippendorff_alpha(table) == pytest.approx(0.743, abs=0.0005)


def test_unitizing_alpha_of_krippendorffs_two_observers():
    """The example of his Content Analysis (2004, p. 254), whose continuum is from 150 to 450."""
    starts_and_lengths = {
        "c": [[(225, 70), (370, 30)], [(220, 80), (355, 20), (400, 20)]],
        "k": [[(180, 60), (300, 50)]] * 2,
    }
    c, k = (
        disagreement([[(b - 150, b - 150 + n) for b, n in units] for units in observers], 300)
        for observers in starts_and_lengths.values()
    )
    assert (*c, *k) == pytest.approx((0.0144, 0.0532, 0, 0.0490), abs=0.0001)
    alphas = [unitizing_alpha(labels) for labels in ([c], [k], [c, k])]
    assert alphas == pytest.approx([0.7286, 1, 0.8591], abs=0.0005)


@pytest.fixture
def three(here):
    write(
        {
            "ann/a.txt": "=1+1/N can/V fly/V New/P York/P\n",
            "ann/b.txt": "Go/V\n",
            "ben/a.txt": "=1+1/X can/V fly/N New/P York/_\n",
            "ben/b.txt": "Go/V\n",
            "cat/a.txt": "=1+1/Y can/V fly/N NewYork/P\n",
        }
    )
    return "ann", "ben", "cat"


def test_nothing_is_dropped_unseen(three):
    summary = json.loads(
        casline("agree", *three, "--json", "--csv", "d.csv", "--report", "d.html").out
    )
    assert (
        summary["tokenized_differently"],
        summary["missing_labels"]["ben"],
        summary["missing_documents"]["cat"],
    ) == (3, 1, ["b"])
    assert summary["confused"][0] == ["N", "V", 2]
    with open("d.csv", encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    assert [(row["word"], row["kind"]) for row in rows[:3]] == [
        ("'=1+1", "label"),
        ("fly", "label"),
        ("New", "tokenization"),
    ]
    assert "[fly]" in casline("agree", *three).out


def test_the_majority_leaves_ties_open(three):
    assert casline("agree", *three, "--majority", "vote").status == 0
    assert [token.pos for token in Document.read("vote/a.xmi").tokens] == [None, "V", "N", "P", "P"]


def test_an_inception_export_is_compared_by_user(here, english):
    with zipfile.ZipFile("p.zip", "w") as project:
        project.writestr("exportedproject.json", "{}")
        project.writestr("source/untouched.txt", "Not opened yet.")
        for user, tag in (("ann", "VBP"), ("ben", "NN"), ("INITIAL_CAS", "X")):
            document = english("Dogs bark.")
            document.tokens[1].pos = tag
            document.write(f"{user}.xmi")
            with zipfile.ZipFile("inner.zip", "w") as inner:
                inner.write(f"{user}.xmi")
            project.write("inner.zip", f"annotation/d.txt/{user}.zip")
    summary = json.loads(casline("agree", "p.zip", "--json").out)
    assert summary["coders"] == ["ann", "ben"] and summary["observed"] == pytest.approx(2 / 3)


def test_tags_that_no_annotator_touched_are_not_the_default_layer(here, english):
    write({"export/exportedproject.json": "{}"})
    for user, kind in (("ann", "Animal"), ("ben", "Person")):
        document = english("Dogs bark.")
        document.add("webanno.custom.Actor", [(0, 4)], kind=kind)
        document.write(f"export/annotation/d.txt/{user}.xmi")
    done = casline("agree", "export")
    assert done.status == 2 and "--layer: webanno.custom.Actor, pos." in done.err
    assert casline("agree", "export", "--layer", "pos").out.startswith("pos: 3 of 3 tokens")


def test_one_corpus_lists_its_slips(here):
    write({"c.txt": "the/D old/A man/N\n" * 3 + "the/D old/N man/N\nthe/D old/N sleep/V\n"})
    [slip] = json.loads(casline("agree", "c.txt", "--json").out)["disagreements"]
    assert (slip["word"], slip["begin"], slip["labels"]) == ("old", 40, ["N", "A ×3, N ×1"])


def named(*spans):
    body = span("seg:Token", 2, 0, 3) + span("seg:Token", 3, 4, 8) + span("seg:Token", 4, 9, 14)
    body += "".join(
        span("ner:NamedEntity", id, begin, end, f'value="{value}"')
        for id, (begin, end, value) in enumerate(spans, 5)
    )
    return make("New York Times", body, " ".join(map(str, range(2, 5 + len(spans)))))


@pytest.mark.parametrize("inner", [(4, 8, "PER"), (4, 7, "LOC")])
def test_spans_inside_others_and_inside_tokens_are_compared(here, inner):
    write({"a.xmi": named((0, 14, "ORG"), (4, 8, "LOC")), "b.xmi": named((0, 14, "ORG"), inner)})
    summary = json.loads(casline("agree", "a.xmi", "b.xmi", "--layer", "name", "--json").out)
    words = {row["word"] for row in summary["disagreements"]}
    assert words == {"York", "New York Times"[inner[0] : inner[1]]}


def test_the_majority_has_only_spans_that_most_versions_marked(here):
    write(
        {
            "a.xmi": named((9, 13, "A"), (0, 3, "B")),
            "b.xmi": named((9, 13, "A"), (4, 14, "X"), (4, 8, "C")),
            "c.xmi": named((0, 14, "X"), (4, 8, "C")),
        }
    )
    casline("agree", "a.xmi", "b.xmi", "c.xmi", "--layer", "name", "--majority", "vote")
    voted = Xmi(here / "vote/a.xmi")
    assert voted.spans("NamedEntity") == [(4, 8), (9, 13)] and voted.by_id["5"]["value"] == "A"


def test_a_document_with_another_text_is_left_out_with_the_reason(three):
    write({"cat/b.txt": "Gone/V\n"})
    done = casline("agree", *three, "--json", "--report", "r.html")
    assert json.loads(done.out)["missing_documents"]["cat"] == []
    assert "has another text than the other versions" in Path("r.html").read_text()
    assert "cat: b has another text than the other versions, from offset 2" in done.err
    assert casline("agree", "ann/b.txt", "cat/b.txt").status == 2


def test_no_version_is_overwritten(three):
    before = outputs("ann")
    for option in (["--csv", "ann/a.txt"], ["--report", "ann/a.txt"], ["--majority", "ann"]):
        assert casline("agree", *three, *option, "--force").status == 2
    assert outputs("ann") == before


def test_a_disagreement_shows_the_words_of_a_multiword_token(here):
    document = Pipeline.load("german")("Ich gehe zum Arzt.")
    document.write("ann.xmi")
    document.tokens[3].pos = "PDS"
    document.write("ben.xmi")
    [place] = json.loads(casline("agree", "ann.xmi", "ben.xmi", "--json").out)["disagreements"]
    assert (place["before"], place["word"], place["after"]) == ("Ich gehe zu ", "dem", " Arzt.")

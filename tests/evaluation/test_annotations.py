"""Scores of rules on gold files without tokens, and agreement on relations and document labels."""

import csv
import json
from pathlib import Path

import pytest

from casline import Document
from tests.support.running import EXAMPLES, casline, write

NOTE = "No fever. Chest pain since <Monday>.\nTake aspirin 50 mg, not codeine 30 mg.\n"
ANNOTATIONS = """T1\tFinding 3 8\tfever
T2\tFinding 10 20\tChest pain
T3\tDrug 42 49\taspirin
T4\tDose 50 55\t50 mg
T5\tDrug 61 68\tcodeine
T6\tDose 69 74\t30 mg
A1\tNegated T1
A2\tAmount T4 50
A3\tAmount T6 30
R1\tDosage Dose:T4 Drug:T3
"""
RULES = r"""extends: segments
annotators:
  - dictionary: {file: findings.txt, layer: finding}
  - dictionary: {file: drugs.txt, layer: drug}
  - regex:
      rules: [{match: '(?P<amount>\d+) mg', layer: dose, features: {amount: {type: float}}}]
  - patterns: {rules: [{match: 'drug:<drug/> dose:<dose/>', layer: dosage}]}
  - context: {layer: finding}
"""


@pytest.fixture
def clinic(here):
    write({"gold/a.txt": NOTE, "gold/a.ann": ANNOTATIONS, "rules.yaml": RULES})
    write({"findings.txt": "fever\npain\n", "drugs.txt": "aspirin\ncodeine\n"})


def scores(command):
    done = casline(*command.split(), "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ("--layer finding", (2, 2, 1, 2)),
        ("--layer Finding:Negated", (2, 2, 1, 2)),
        ("--layer dose:amount", (2, 2, 2, 2)),
        ("--layer dosage", (1, 2, 1, 1)),
        ("--layer drug --gold-layer Dose", (2, 2, 0, 0)),
        ("", (7, 8, 6, 7)),
    ],
)
def test_rules_are_scored_on_brat_types_and_attributes(clinic, options, counts):
    summary = scores(f"evaluate gold -p rules.yaml {options}")
    total = summary[summary["target"]]
    ours = total["gold"], total["predicted"], total["correct"], total["overlap"]["correct"]
    assert ours == counts


def test_mismatches_stand_in_their_sentences_in_every_output(clinic):
    command = "evaluate gold -p rules.yaml --layer finding,dosage --csv e.csv --report e.html"
    printed = casline(*command.split()).out
    with open("e.csv", encoding="utf-8-sig") as stream:
        rows = [(r["kind"], r["instead"], r["context"]) for r in csv.DictReader(stream)]
    assert rows == [
        ("miss", "pain (finding)", "[Chest pain] since <Monday>."),
        ("false hit", "Chest pain (finding)", "Chest [pain] since <Monday>."),
        ("false hit", "", "Take aspirin 50 mg, not [codeine] [30 mg]."),
    ]
    assert all(context in printed for *_, context in rows)
    assert "<mark>Chest pain</mark> since &lt;Monday&gt;." in Path("e.html").read_text()


@pytest.mark.parametrize(
    ("layer", "advice"),
    [("findng", "Did you mean 'finding'?"), ("finding:uncertain", "They have: Negated")],
)
def test_a_name_that_one_side_lacks_is_reported(clinic, layer, advice):
    assert advice in casline("evaluate", "gold", "-p", "rules.yaml", "--layer", layer).err


def test_a_step_that_only_sets_features_gets_the_gold_spans_without_them(clinic):
    steps = "annotators: [whitespace_tokenizer, sentence_splitter, context: {layer: finding}]"
    write({"context.yaml": f"given: [finding]\n{steps}"})
    write({"gold/a.ann": ANNOTATIONS + "A4\tNegated T2\n"})
    tags = scores("evaluate gold -p context.yaml --layer finding:negated")["tags"]
    assert (tags["true"]["recall"], tags["false"]["predicted"]) == (50, 1)


def test_a_label_that_the_pipeline_never_predicts_has_no_recall(clinic):
    write(
        {
            "names.yaml": "extends: segments\nannotators: [dictionary: {file: drugs.txt, layer: name}]"
        }
    )
    assert scores("evaluate gold -p names.yaml --layer Dose")["Dose"]["recall"] == 0


def test_the_layers_that_the_gold_calls_otherwise_are_named(clinic):
    write({"gold/a.ann": ANNOTATIONS.replace("Finding", "Symptom")})
    assert "the gold has no finding, so" in casline("evaluate", "gold", "-p", "rules.yaml").err
    done = casline("evaluate", "gold", "-p", "rules.yaml", "--layer", "finding")
    assert "with --gold-layer" in done.err
    write({"gold/a.ann": "\n".join(ANNOTATIONS.replace("Finding", "Symptom").splitlines()[:1])})
    advice = "as in --layer finding --gold-layer Symptom"
    assert advice in casline("evaluate", "gold", "-p", "rules.yaml").err


def test_a_folder_is_a_genre_unless_it_holds_one_documents_versions(clinic):
    for name in ("ward/a.txt/ann", "ward/b.txt/ann", "clinic/a"):
        write({f"genres/{name}.txt": NOTE, f"genres/{name}.ann": ANNOTATIONS})
    assert list(scores("evaluate genres -p rules.yaml")["genres"]) == ["clinic", "ward"]


def test_a_pipeline_never_sees_the_gold_of_a_type_that_it_writes(here):
    document = Document.from_words(["aspirin", "or", "codeine"])
    drugs = document.add("my.Drug", [(0, 7), (11, 18)])
    document.add("my.Order", drugs)
    document.write("gold/a.xmi")
    steps = "dictionary: {file: drugs.txt, layer: my.Drug}, "
    steps += "patterns: {rules: [{match: '<my.Drug/>', layer: my.Order}]}"
    write({"drugs.txt": "aspirin", "rules.yaml": f"extends: segments\nannotators: [{steps}]"})
    for layer in ("Drug", "Order"):
        assert scores(f"evaluate gold -p rules.yaml --layer {layer}")[layer]["recall"] == 50


def test_rule_sets_are_compared(clinic):
    write({"better.yaml": RULES.replace("findings.txt", "more.txt")})
    write({"more.txt": "fever\nchest pain\n"})
    rows = scores("compare gold -p rules.yaml -p better.yaml --layer finding")["taggers"]
    assert [(row["score"], row["overlap"]) for row in rows] == [(100, 100), (50, 100)]
    assert [row["unknown"] for row in rows] == [None, None]  # rules have no training words


def test_a_relation_model_is_cross_validated_on_the_gold_spans():
    summary = scores(f"evaluate {EXAMPLES}/medication/annotated --layer relation --folds 2")
    assert summary["kind"] == "relation" and len(summary["folds"]) == 2
    assert summary["relation"]["f1"] > 50 and summary["documents"] == 1
    lines = (EXAMPLES / "medication/annotated/notes.txt").read_text().splitlines()
    listed = [(lines[int(row["sentence"]) - 1], row["pieces"]) for row in summary["mismatches"]]
    assert listed and all(line == "".join(pieces) for line, pieces in listed)


def write_version(path, governor, topic="pain"):
    document = Document.from_words([["Aspirin", "or", "codeine", "for", "fever"]])
    drugs = document.add("my.Entity", [(0, 7), (11, 18), (23, 28)])
    ends = {"Governor": [drugs[governor]], "Dependent": [drugs[2]]}
    document.add("my.Treats", [(23, 28)], label="treats", **ends)
    document.create("my.Topic", value=topic)
    document.write(path)


@pytest.mark.parametrize("layer", ["Treats:label", "my.Topic"])
def test_both_ends_count_and_a_document_label_has_no_span(here, layer):
    write_version("ann.xmi", governor=0)
    write_version("ben.xmi", governor=1, topic="fever")
    write_version("cat.xmi", governor=1, topic="fever")
    summary = scores(f"agree ann.xmi ben.xmi cat.xmi --layer {layer} --majority vote")
    assert [pair["f1"] for pair in summary["pairwise_f1"].values()] == [0, 0, 100]
    assert summary["cohen_kappa"]["ann.xmi / ben.xmi"] <= 0
    voted = scores(f"agree vote/ann.xmi ben.xmi --layer {layer}")
    assert voted["disagreements"] == [] and Document.read("vote/ann.xmi").count("my.Entity") == 3


def test_a_document_label_is_never_compared_without_its_feature(here):
    def write_labels(**more):
        for name, topic in (("a", "pain"), ("b", "fever")):
            document = Document("Some text.")
            document.create("my.Label", topic=topic, **more)
            document.write(f"{name}.xmi", force=True)

    write_labels()
    assert scores("agree a.xmi b.xmi --layer Label")["pairwise_f1"]["a.xmi / b.xmi"]["f1"] == 0
    write_labels(note="unsure")
    assert "It has: note, topic" in casline("agree", "a.xmi", "b.xmi", "--layer", "Label").err


def test_an_export_whose_governors_all_differ_has_no_agreement(data):
    summary = scores(f"agree {data}/faults/relations/export.zip --layer webanno.custom.Rel:label")
    assert summary["pairwise_f1"]["ann / ben"]["f1"] == 0 > summary["fleiss_kappa"]


def test_agreement_on_dependencies_counts_the_head(here):
    rows = "1\tOld\t_\t_\t_\t_\t{}\tdep\t_\t_\n2\tdogs\t_\t_\t_\t_\t3\tdep\t_\t_\n"
    rows += "3\tbark\t_\t_\t_\t_\t0\troot\t_\t_\n\n"
    write({"ann.conllu": rows.format(2), "ben.conllu": rows.format(3)})
    [place] = scores("agree ann.conllu ben.conllu --layer deprel")["disagreements"]
    assert (place["word"], place["labels"]) == ("Old", ["dep (head +1)", "dep (head +2)"])


def test_brat_versions_agree_whatever_their_line_ends_and_vote_with_attributes(here):
    write({"ann/a.txt": "No\nfever or rash", "ann/a.ann": "T1\tFinding 12 16\trash\n"})
    for coder in ("ben", "cat"):
        marks = "T1\tFinding 13 17\trash\nT2\tFinding 4 9\tfever\nA1\tNegated T2\n"
        write({f"{coder}/a.txt": "No\r\nfever or rash", f"{coder}/a.ann": marks})
    summary = scores("agree ann ben cat --layer finding:negated --majority vote --to brat")
    assert [row["text"] for row in summary["disagreements"]] == ["fever"]
    assert summary["tags"]["false"]["unitizing_alpha"] == 1 > summary["unitizing_alpha"]
    assert "Finding 3 8\tfever\nT1" in (voted := Path("vote/a.ann").read_text())
    assert "Negated T2" in voted


def test_one_corpus_lists_a_span_that_was_left_out(here):
    write({"c.tsv": "in\tO\nNew\tB-LOC\nYork\tI-LOC\n\n" * 2 + "in\tO\nNew\tO\nYork\tO\n"})
    [slip] = scores("agree c.tsv --layer name")["disagreements"]
    assert (slip["text"], slip["sentence"], slip["labels"][0]) == ("New York", "3", "(none)")

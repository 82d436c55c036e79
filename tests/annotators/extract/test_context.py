import re

import pytest

from casline import Document, Pipeline
from casline.annotators.extract.context import FEATURES
from tests.support.running import write

SEGMENTERS = ("whitespace_tokenizer", "sentence_splitter")


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline.of(
        *SEGMENTERS, {"context": {"layer": "finding"}}, given=["finding"], language="en"
    )


def with_finding(text, begin, end):
    document = Document(text, language="en")
    document.add("finding", [(begin, end)])
    return document


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She denies chills or fever.", ["negated"]),
        ("No cough, but fever.", []),
        ("fever: none", ["negated"]),
        ("Headache absent, fever present.", []),
        ("No cough, has fever.", []),
        ("fever (-) cough (+)", ["negated"]),
        ("She is fever-free since Monday.", ["negated"]),
        ("fever/vomiting denied.", ["negated"]),
        ("No change in fever.", []),
        ("No pain. fever is high.", []),
        ("ROS: -fever, -chills", ["negated"]),
        ("ROS: -chills, -fever", ["negated"]),
        ("ROS: -chills +fever", []),
        ("+cough\n-fever", ["negated"]),
        ("Problems:\n-fever\n-cough", []),
        ("Diagnosis - fever", []),
        ("ROS: (-) fever (+) cough", ["negated"]),
        ("(+) fever (-) cough", []),
        ("no cough, and a fever persists", []),
        ("No cough and the fever is improving.", []),
        ("no fever, and a cough persists", ["negated"]),
        ("She denies cough, chills, and a fever.", ["negated"]),
        ("No cough, chills, or fever is present.", ["negated"]),
        ("A fever cannot be ruled out.", ["uncertain"]),
        ("Return if fever occurs.", ["hypothetical"]),
        ("History of fever.", ["historical"]),
        ("Her mother had fever.", ["other_person"]),
        ("A man with h/o asthma presents with fever.", []),
        ("History of asthma, now fever.", []),
        ("Her mother had asthma and the patient has fever.", []),
        ("A fever is not present.", ["negated"]),
    ],
)
def test_triggers_set_features_within_their_scope(pipeline, text, expected):
    [finding] = pipeline(with_finding(text, *re.search("fever", text).span())).select("finding")
    assert [name for name in FEATURES if finding[name]] == expected


def test_negation_on_the_negex_sentences(pipeline, data):
    documents, gold = [], []
    for line in (data / "extraction/negex/annotations.tsv").read_text().lower().splitlines():
        _, _, concept, sentence, label, *_ = line.split("\t")
        if concept_match := re.search(r"\s+".join(map(re.escape, concept.split())), sentence):
            documents.append(with_finding(sentence, *concept_match.span()))
            gold.append(label == "negated")
    ours = [document.select("finding")[0].negated for document in pipeline.pipe(documents)]
    f1 = 200 * sum(a and b for a, b in zip(gold, ours)) / (sum(gold) + sum(ours))
    assert len(gold) > 1000 and f1 >= 95


def test_sections_and_custom_triggers_set_features(here):
    write({"terms.txt": "asthma\ngout", "own.tsv": "sans\tnegated\tforward"})
    pipeline = Pipeline.of(
        {"sections": {"headings": {"Family history": "family", "Plan": "plan"}}},
        *SEGMENTERS,
        {"dictionary": {"file": "terms.txt"}},
        {
            "context": {
                "layer": "term",
                "triggers": "own.tsv",
                "sections": {"family": "other_person"},
            }
        },
    )
    document = pipeline("FAMILY HISTORY:\n\nAsthma\n2. Plan: walks sans gout")
    assert document.select("section").values("value") == ["family", "plan"]
    assert [(t.other_person, t.negated) for t in document.select("term")] == [
        (True, False),
        (False, True),
    ]


def test_a_trigger_may_end_in_an_elided_word(here):
    write({"terms.txt": "otite", "own.tsv": "pas d'\tnegated\tforward"})
    pipeline = Pipeline.load("french").extended(
        {"dictionary": {"file": "terms.txt"}}, {"context": {"layer": "term", "triggers": "own.tsv"}}
    )
    terms = pipeline("Il n'y a pas d'otite. Il n’y a pas d’otite. Il a une otite.").select("term")
    assert terms.values("negated") == [True, True, False]


def test_a_scope_passes_the_period_inside_a_term(english, here):
    write({"terms.txt": "Hep. B\nfever"})
    pipeline = english.extended(
        {"dictionary": {"file": "terms.txt"}}, {"context": {"layer": "term"}}
    )
    assert pipeline("She has no Hep. B or fever.").select("term").values("negated") == [True, True]


def test_reach_limits_a_scope_in_tokens():
    step = {"context": {"layer": "finding", "reach": 2}}
    pipeline = Pipeline.of(*SEGMENTERS, step, given=["finding"], language="en")
    document = Document("No bad cough today", language="en")
    document.add("finding", [(7, 12), (13, 18)])
    assert pipeline(document).select("finding").values("negated") == [True, False]

"""`casline explain`, the warning of `casline check`, and `--provenance`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casline import Document, Pipeline
from casline.annotators.extract.cql.matching import Matcher, find
from casline.annotators.extract.cql.parser import parse
from casline.annotators.extract.explain.walking import DocumentTests, Walk
from casline.annotators.extract.explain.wording import pattern_text
from tests.support.peers import load_with_cassis
from tests.support.running import EXAMPLES, casline, write

NOTE = "Take aspirin 50 mg.\r\nGive codeine twice 30 mg. Insulin 20 units, or aspirin\r\n"
PIPELINE = r"""extends: english
annotators:
  - dictionary: {file: drugs.txt, layer: drug}
  - dictionary: {file: allergens.txt, layer: allergen}
  - regex: {rules: [{name: dose, match: '(?P<amount>\d+) ?(?P<unit>mg|ml)\b', layer: dose}]}
  - patterns: {rules: [{name: dosage, match: '<drug/> "at"? <dose/>', layer: dosage}]}
"""


@pytest.fixture
def explain(here):
    """Returns a function that runs a command on the note, with one more step in the pipeline."""
    write({"note.txt": NOTE, "drugs.txt": "aspirin\ncodeine\n", "allergens.txt": "latex\n"})

    def run(*options, step=None, command=("explain", "note.txt")):
        write({"p.yaml": PIPELINE + (f"  - {step}\n" if step else "")})
        return casline(*command, "-p", "p.yaml", *options)

    return run


def test_each_rule_and_dictionary_has_its_hits_and_idle_ones_are_named(explain):
    _, *rows, _, idle, _ = explain().out.splitlines()
    hits = {row.split()[-1]: row.split()[1] for row in rows}
    assert hits == {"drugs.txt": "3", "allergens.txt": "0", "dose": "2", "dosage": "1"}
    assert idle == "No hits in 1 document: 'allergens.txt'."
    assert "Did you mean 'dosage'?" in explain("--rule", "dossage").err


def test_a_near_miss_names_its_line_the_token_and_the_conditions(explain):
    printed = " ".join(explain("--rule", "dosage").out.split())
    assert "note.txt:2 Give [codeine] twice 30 mg." in printed
    assert """matched <drug/>, then stopped at 'twice': needs "at" or <dose/>""" in printed
    assert "stopped at the sentence's end" in printed


@pytest.mark.parametrize(
    ("step", "match", "extra", "reason"),
    [
        ("patterns", '"Take" [pos="NOUN"]', "", 'needs [pos="NOUN"] (has pos="NN")'),
        ("patterns", '<dose unit="ml"/>', "", 'needs <dose unit="ml"/> (has unit="mg")'),
        ("patterns", '"Stop" <drug/>', "", "from the right, then stopped at 'Take'"),
        ("patterns", '<drug/> within <dose unit="mg"/>', "", "matches, but not within <dose"),
        ("patterns", "<dose/>", "}, {name: long, match: '<dose/> []', layer: y", "rule 'long'"),
        (
            "regex",
            r"(?x) \d+ \s (tablets | caps)  # a count",
            "",
            "at 'mg': needs '(tablets|caps)'",
        ),
        ("regex", r"\d+ units", ", within: drug", "matches, but not within a drug"),
        ("regex", r"\d+ units", ", unless: [{match: Take}]", "'unless' excludes it"),
        ("regex", r"\d+", ", check: luhn", "fails 'check: luhn'"),
    ],
)
def test_the_reason_for_a_miss_is_given(explain, step, match, extra, reason):
    rules = f"[{{name: mine, match: '{match}', layer: x{extra}}}]"
    assert reason in explain("--rule", "mine", step=f"{step}: {{rules: {rules}}}").out


ATOMS = ['"a"', '[word!="b"]', "[]", "<term/>", "<term>", "</term>", "<term> []+ </term>"]
patterns = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["({}) ({})", "({} | {})", "({})* ({})", "({}){{1,2}}", "(?! {}) ({})", "({}) (?<= {})"]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)


@settings(max_examples=80)
@given(patterns, st.lists(st.sampled_from("ab"), min_size=3, max_size=5))
def test_a_walk_reaches_as_far_as_the_matcher_and_so_does_the_patterns_wording(text, words):
    document = Document.from_words(words)
    document.add("term", [(2, 5)])
    pattern, tests = parse(text).pattern, DocumentTests(document)
    hits, position = [], 0
    while position < len(words):
        end = max(Walk(tests, range(len(words))).follow(pattern, {position: ()}), default=0)
        hits += [[position, end]] * (end > position)
        position = max(end, position + 1)
    assert find(document, [Matcher(parse(text))])[0].whole.tolist() == hits
    assert pattern_text(parse(pattern_text(pattern)).pattern) == pattern_text(pattern)


@pytest.mark.parametrize(
    ("match", "warning"),
    [
        ('[pos="NOUN"]', 'never gives pos="NOUN". Did you mean upos="NOUN"?'),
        ('[upos="VERB|NN"]', 'never gives upos="NN". Did you mean pos="NN"?'),
        ('[pos="NN.*|PRP\\$"] [upos!="noun"%c] [lemma="zorble"]', None),
    ],
)
def test_check_warns_of_a_tag_that_the_model_cannot_give(explain, match, warning):
    done = explain(step=f"patterns: {{rules: [{{match: '{match}', layer: x}}]}}", command=["check"])
    assert done.status == 0 and (warning in done.err if warning else "warning" not in done.err)


def test_provenance_records_the_rule_and_the_nearest_trigger():
    text = "No fever and denies cough. Nausea was ruled out. Takes ibuprofen 400 mg. A headache."
    document = Pipeline.load(EXAMPLES / "clinic/clinic.yaml", provenance=True)(text)
    findings = document.select("finding")
    assert findings.values("negated_trigger") == ["No", "denies", "ruled out", None]
    rules = [document.select(layer)[0].rule for layer in ("finding", "dose", "prescription")]
    assert rules == ["findings.tsv", "dose", "a drug and its dose, in either order"]
    plain = Pipeline.load(EXAMPLES / "clinic/clinic.yaml")(text)
    assert not {"rule", "negated_trigger"} & set(plain.select("finding").features)


def test_provenance_adds_no_annotation_and_reaches_the_xmi(explain, here):
    write({"more.txt": "aspirin\n"})
    step = "dictionary: {file: more.txt, layer: drug}"
    assert explain("--provenance", "-o", "out", step=step, command=["run", "note.txt"]).status == 0
    drugs = load_with_cassis(here / "out/note.txt.xmi").select("casline.layer.Drug")
    assert [drug.rule for drug in drugs] == ["drugs.txt"] * 3

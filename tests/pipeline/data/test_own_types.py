"""References, arrays and the user's own type hierarchy."""

import pickle

import cassis
import pytest

from casline import Document, Pipeline
from casline.pipeline import Annotator, CaslineError, CassisAnnotator
from tests.support.peers import load_with_cassis
from tests.support.running import EXAMPLES, casline, write
from tests.support.xmi import Xmi, type_system

DOSES, TYPES = EXAMPLES / "custom/doses.yaml", EXAMPLES / "custom/doses-types.xml"
DRUG, DOSE, HAS_DOSE = (f"org.example.{name}" for name in ("Drug", "Dose", "HasDose"))
NOTE = "She takes aspirin 100 daily, and metformin 500 at night."
CODES = [("aspirin", ["B01AC06", "N02BA01"], 100), ("metformin", ["A10BA02"], 500)]


@pytest.fixture(scope="module")
def doses():
    return Pipeline.load(DOSES)


def relations(document):
    return [(r.drug.text, r.drug.codes, r.dose.amount) for r in document.select(HAS_DOSE)]


@pytest.fixture
def written(here):
    write({"note.txt": NOTE})
    assert casline("run", "note.txt", "-p", DOSES, "-o", "out").status == 0
    return here / "out/note.txt.xmi"


def test_cassis_loads_a_relation_and_an_array_with_the_declared_types(written):
    cas = load_with_cassis(written)
    found = [
        (r.drug.get_covered_text(), r.drug.codes.elements, r.dose.amount)
        for r in cas.select(HAS_DOSE)
    ]
    assert found == CODES and len(cas.select("org.example.Mention")) == 4
    assert cas.typesystem.get_type(HAS_DOSE).get_feature("drug").rangeType.name == DRUG


def test_java_loads_a_relation_and_an_array(written, java):
    rows = java.annotations(written.with_name("TypeSystem.xml"), written)
    assert [row["text"] for row in rows if row["type"] in (DRUG, HAS_DOSE)] == [
        "aspirin",
        "100",
        "metformin",
        "500",
    ]


@pytest.mark.parametrize("name", ["a.xmi", "a.json", "a.jsonl"])
def test_references_and_arrays_survive_a_file(doses, here, name):
    doses(NOTE).write(name)
    assert relations(Document.read(name)) == CODES


def test_a_supertype_selects_its_subtypes(doses):
    assert doses(NOTE).select("org.example.Mention").texts() == [
        "aspirin",
        "100",
        "metformin",
        "500",
    ]


def test_a_second_run_adds_nothing(doses, here):
    doses(doses(NOTE)).write("a.xmi")
    again = doses(Document.read("a.xmi"))
    assert relations(again) == CODES and len(again.select("org.example.Mention")) == 4


def test_references_survive_pickling(doses):
    assert relations(pickle.loads(pickle.dumps(doses(NOTE)))) == CODES


def test_a_document_from_a_file_pickles_with_its_changes(doses, here):
    doses(NOTE).write("a.xmi")
    document = Document.read("a.xmi")
    document.select(DOSE)[0].amount = 75
    pickle.loads(pickle.dumps(document)).write("b.xmi")
    assert [amount for *_, amount in relations(Document.read("b.xmi"))] == [75, 500]


def test_an_array_that_is_changed_in_place_is_written(doses, here):
    doses(NOTE).write("a.xmi")
    document = Document.read("a.xmi")
    document.select(DRUG)[1].codes.append("X")
    document.write("b.xmi")
    assert Document.read("b.xmi").select(DRUG)[1].codes == ["A10BA02", "X"]


def test_a_reference_to_what_was_removed_is_unset(doses, here):
    document = doses(NOTE)
    document.remove(document.select(DRUG)[0])
    document.write("a.xmi")
    for each in (document, Document.read("a.xmi")):
        assert [r.drug and r.drug.text for r in each.select(HAS_DOSE)] == [None, "metformin"]


@pytest.mark.parametrize(
    ("name", "features", "message"),
    [
        ("org.example.Drugs", {}, "Did you mean 'org.example.Drug'"),
        (DRUG, {"code": [["x"]]}, "no feature 'code'. Did you mean 'codes'"),
        (DRUG, {"codes": "x"}, "StringArray, so give a list"),
        (DOSE, {"amount": "many"}, "its range is uima.cas.Integer"),
        (DOSE, {"amount": 2**31}, "too large"),
        (HAS_DOSE, {"drug": "token"}, "its range is org.example.Drug"),
    ],
)
def test_a_wrong_type_feature_or_value_names_the_annotator(name, features, message):
    class Careless(Annotator):
        def process(self, document):
            values = {k: document.tokens[0] if v == "token" else v for k, v in features.items()}
            document.add(name, [(0, 3)], **values)

    with pytest.raises(CaslineError, match=f"Careless: .*{message}"):
        Pipeline.of("whitespace_tokenizer", Careless(), type_system=TYPES)(NOTE)


def test_the_option_declares_types_for_text_too(here):
    plain = DOSES.read_text().replace("type_system: doses-types.xml\n", "")
    write({"note.txt": NOTE, "p.yaml": plain, "doses.py": DOSES.with_suffix(".py").read_text()})
    casline("run", "note.txt", "-p", "p.yaml", "--type-system", TYPES, "-o", "out")
    types = cassis.load_typesystem(here / "out/TypeSystem.xml")
    assert types.get_type(DRUG).supertype.name == "org.example.Mention"


def test_a_cassis_annotator_sees_the_declared_types():
    class First(CassisAnnotator):
        def process_cas(self, cas):
            cas.add(cas.typesystem.get_type(DOSE)(begin=0, end=3, amount=3))

    [dose] = Pipeline.of(First(), type_system=TYPES)(NOTE).select("org.example.Mention")
    assert (dose.text, dose.amount) == ("She", 3)


def test_undeclared_types_get_the_ranges_that_their_values_need(english, here):
    document = english("Dogs bark.")
    concept = document.create("org.x.Concept", code="C1")
    tokens = list(document.tokens)
    document.add("org.x.A", [(0, 4)], of=concept, codes=[["a", "b"]], args=[tokens], sizes=[[1, 2]])
    document.write("a.xmi")
    [found] = load_with_cassis(here / "a.xmi").select("org.x.A")
    assert (found.of.code, found.codes.elements, found.sizes.elements) == ("C1", ["a", "b"], [1, 2])
    assert [token.get_covered_text() for token in found.args.elements] == ["Dogs", "bark", "."]


def test_a_ctakes_mention_gives_its_concept_code(data, here):
    [path, *_] = sorted((data / "xmi/deepphe/ctakes-output").glob("*.xmi"))
    structures = Xmi(path).by_id
    expected = [
        (int(mention["begin"]), structures[id]["cui"])
        for mention in structures.values()
        for id in (mention["ontologyConceptArr"] or "").split()
    ]
    Document.read(path).write("a.jsonl")
    for document in (Document.read(path), Document.read("a.jsonl")):
        mentions = [each for layer in document.layers.values() for each in layer]
        found = [(m.begin, c.cui) for m in mentions for c in m["ontologyConceptArr"] or ()]
        assert sorted(found) == sorted(expected) != []


def test_a_type_may_have_ten_thousand_features(here):
    features = {f"f{number}": "uima.cas.String" for number in range(10_000)}
    write({"t.xml": type_system(("x.Wide", "uima.tcas.Annotation", features)), "a.txt": "Hi."})
    document = Pipeline.of("whitespace_tokenizer", type_system="t.xml")("Hi")
    document.add("x.Wide", [(0, 2)], **dict.fromkeys(features, "v"))
    document.write("a.xmi")
    [wide] = Document.read("a.xmi").select("x.Wide")
    assert wide.f9999 == "v"


@pytest.mark.parametrize("name", ["a.xmi", "a.json", "a.jsonl"])
def test_an_infinite_number_stays_a_number(here, name):
    document = Document("ab")
    document.add("org.x.A", [(0, 1), (1, 2)], size=[float("inf"), 1.5])
    document.write(name)
    assert Document.read(name).select("org.x.A").values("size") == [float("inf"), 1.5]

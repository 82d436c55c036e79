"""The server as a step of a Java pipeline: through DUUI's protocol, and `examples/java`."""

import json
import subprocess
from pathlib import Path

import cassis
import pytest

from casline import Annotator, CaslineError, Document, Pipeline
from casline.pipeline.typesystem.descriptors import parse_type_system
from tests.support.running import EXAMPLES, write
from tests.support.xmi import POS, Xmi, make, span, type_system

pytest.importorskip("fastapi", reason="the extra 'server' is not installed")
from casline.app.server.duui import DuuiComponent

JAVA_TESTS = Path(__file__).with_name("java")
OWN_TYPES = type_system(("x.Mark", "uima.tcas.Annotation", {"note": "uima.cas.String"}))


def duui_request(text, types=OWN_TYPES, language="en", length=None, mark=""):
    """Returns the body that DUUI's built-in communication layer sends."""
    end = length or len(text.encode("utf-16-le")) // 2
    header = span("tcas:DocumentAnnotation", 2, 0, end, f'language="{language}"')
    xmi = make(text, header + mark, "2 3" if mark else "2").decode()
    fields = {"cas": xmi, "typesystem": types, "compression": "none", "params": {}}
    return json.dumps(fields | {"typesystem_hash": -1, "cas_hash": 1}, ensure_ascii=False).encode()


def through_duui(pipeline, text):
    """Returns the answer as cassis loads it with the published types, refusing any other."""
    component = DuuiComponent(pipeline)
    types = component.type_system_xml().decode("ascii")
    answer = json.loads(component.process(duui_request(text, types)))
    return cassis.load_cas_from_xmi(answer["cas"], cassis.load_typesystem(types))


def test_duui_gets_its_cas_back_with_our_annotations(server):
    assert server.send("/v1/communication_layer")[0] == 404
    assert server.send("/v1/process", duui_request("Hello World!"))[0] == 200
    status, types = server.send("/v1/typesystem")
    assert status == 200 and types.isascii()
    body = duui_request("😀 Vou à praia.", language="pt", mark=span("x:Mark", 3, 0, 2, 'note="é"'))
    status, answer = server.send("/v1/process", body)
    assert status == 200 and answer.isascii()
    result = Xmi(json.loads(answer)["cas"].encode())
    assert Xmi(json.loads(body)["cas"].encode()).lost_in(result) == []
    assert (9, 14) in result.spans("POS_NOUN") and result.all("Inner_word")
    published = parse_type_system(types)
    for structure in (structure for id, structure in result.by_id.items() if int(id) > 3):
        assert structure.values.keys() <= published.features(structure.type).keys()
    shipped = parse_type_system((EXAMPLES / "java/CaslineTypes.xml").read_bytes())
    assert published.declarations() <= shipped.declarations()


def test_a_request_that_is_not_duuis_names_its_fault(server):
    body = json.loads(duui_request("Ahoy")) | {"compression": "zstd"}
    status, answer = server.send("/v1/process", body)
    assert status == 422 and b"compression" in answer


def test_the_published_types_hold_what_rules_write():
    pipeline = Pipeline.load(EXAMPLES / "clinic/clinic.yaml")
    cas = through_duui(pipeline, "PLAN: No fever. Take ibuprofen 400 mg.")
    [finding], [prescription] = (
        cas.select(f"casline.layer.{n}") for n in ("Finding", "Prescription")
    )
    assert (finding.code, finding.negated) == ("R50", True)
    assert (prescription.drug.get_covered_text(), prescription.dose.amount) == ("ibuprofen", 400.0)
    assert cas.select("casline.layer.Section")[0].heading


@pytest.mark.parametrize(("types", "tagged"), [("dkpro", POS), ("uima", "casline.token.Upos")])
def test_the_published_types_hold_what_a_type_map_lacks(types, tagged):
    steps = "whitespace_tokenizer", "sentence_splitter", {"hmm_tagger": {"confidence": True}}
    cas = through_duui(Pipeline.of(*steps, types=types), "We can't row.")
    assert len(cas.select(tagged)) == len(cas.select("casline.token.Confidence")) == 5


def test_the_published_types_include_the_users_own():
    pipeline = Pipeline.load(EXAMPLES / "uima/moved.yaml")
    [relation] = through_duui(pipeline, "Take ibuprofen 400 mg.").select("org.example.HasDose")
    assert relation.drug.get_covered_text() == "ibuprofen"


def test_a_feature_that_duui_would_drop_is_refused():
    class Shouts(Annotator):
        provides = ("shout",)

        def process(self, document: Document) -> None:
            document.add("shout", [(0, 4)], volume=3)

    with pytest.raises(CaslineError, match=r"casline\.layer\.Shout:volume"):
        through_duui(Pipeline.of(Shouts()), "AHOY")


def test_a_type_that_the_request_does_not_declare_comes_back(english):
    body = duui_request("Ahoy", mark=span("x:Other", 3, 0, 4, 'size="7"'))
    answer = json.loads(DuuiComponent(english).process(body))
    assert Xmi(answer["cas"].encode()).by_id["3"]["size"] == "7"


def test_a_pipeline_for_another_language_passes_duuis_trial_alone(routed):
    component = DuuiComponent(routed.for_language("de"))
    assert "Hello World!" in json.loads(component.process(duui_request("Hello World!")))["cas"]
    with pytest.raises(CaslineError, match="English"):
        component.process(duui_request("Hello, sailor!"))


@pytest.mark.parametrize("charset", ["ascii", "cp1252"])
def test_a_text_that_the_jvms_charset_garbled_is_refused(english, charset):
    garbled = "A café.".encode().decode(charset, "replace")
    with pytest.raises(CaslineError, match=r"-Dfile\.encoding=UTF-8"):
        DuuiComponent(english).process(duui_request(garbled, length=7))
    assert DuuiComponent(english).process(duui_request(garbled))  # as the corpus may have it


def test_java_uima_runs_the_example_between_two_java_annotators(server, java, here):
    texts = {"a.txt": '😀 The "café" sells\r\nbread.', "b.txt": "Dogs bark.\fCats purr."}
    write(texts | {"c.txt": "Kissa istuu ikkunalla ja katselee, kuinka linnut lentävät pihalla."})
    class_path = "/usr/share/java/uimaj-core.jar:/usr/share/java/uimaj-document-annotation.jar:."
    sources = EXAMPLES / "java/CaslineAnnotator.java", JAVA_TESTS / "RunAggregate.java"
    quick = "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"
    compiler = "javac", *(f"-J{option}" for option in quick), "-cp", class_path, "-d", "."
    subprocess.run([*compiler, *sources], check=True)
    arguments = JAVA_TESTS / "Aggregate.xml", f"http://127.0.0.1:{server.port}", *texts, "c.txt"
    command = "java", *quick, "-Dfile.encoding=UTF-8", "-cp", class_path, "RunAggregate"
    done = subprocess.run([*command, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    seen = {}
    for label, _, line in (line.partition("\t") for line in done.stdout.splitlines()):
        seen.setdefault(label, []).append(line)
    assert len(seen["last"]) == 4 and seen["last"] == seen["first"][:4]
    assert seen["last"][1].endswith('Grü 0.1 a "b"|<c\\> true')
    assert {"café", "bread", "Dogs", "Cats"} <= set(seen["POS_NOUN"])
    [error] = seen["error"]
    assert "400" in error and "Finnish" in error

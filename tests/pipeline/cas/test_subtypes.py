"""DKPro's subtypes for entities, dependencies and chunks, such as Person, NSUBJ and NC."""

import pytest

from casline import Document, Pipeline
from casline.pipeline.typesystem.descriptors import dkpro_types
from casline.pipeline.typesystem.maps import TypeMap
from tests.support.documents import parsed_document
from tests.support.peers import load_with_cassis
from tests.support.running import write
from tests.support.xmi import DKPRO, NAME, Xmi, make, span

DEPENDENCY, CHUNK = f"{DKPRO}syntax.type.dependency.Dependency", f"{DKPRO}syntax.type.chunk.Chunk"
PERSON = f"{DKPRO}ner.type.Person"


def short_types(cas, type_name):
    structures = sorted(cas.select(type_name), key=lambda structure: structure.begin)
    return " ".join(structure.type.short_name for structure in structures)


def test_every_subtype_of_the_map_is_one_of_dkpros():
    for layer in TypeMap.load("dkpro").layers.values():
        for mapping in (layer, *layer.attached):
            for name in mapping.subtypes.values():
                assert dkpro_types().types[name].supertype == mapping.type


@pytest.mark.parametrize("suffix", ["xmi", "json"])
def test_new_annotations_get_the_subtype_for_their_label(tmp_path, suffix):
    path = tmp_path / f"parsed.{suffix}"
    parsed_document().write(path)
    if suffix == "json":
        Document.read(path).write(path := tmp_path / "again.xmi")
    cas = load_with_cassis(path)
    assert short_types(cas, NAME) == "Person Organization Location"
    assert short_types(cas, CHUNK) == "NC NC NC NC"
    assert short_types(cas, DEPENDENCY) == (
        "NSUBJ Dependency ROOT DET DOBJ PREP Dependency PUNCT NSUBJ ROOT PUNCT"
    )
    if suffix == "xmi":
        Xmi(path).check_inception_rules()


def test_subtypes_can_be_selected_before_they_are_written():
    document = parsed_document()
    document.add("name", [(13, 17)], value="SHIP")
    document.add(NAME, [(38, 41)], value="PER")
    assert document.select(PERSON).texts() == ["Ada Lovelace"]
    types = [name.type_name.rpartition(".")[2] for name in document.select(NAME)]
    assert types == ["Person", "NamedEntity", "Organization", "Location", "NamedEntity"]
    assert len(document.select(f"{DKPRO}syntax.type.dependency.NSUBJ")) == 2


def test_only_a_subtype_that_matched_its_old_label_follows_a_new_one(here):
    tags = ["ner:Person", "ner:NamedEntity", "ner:Animal"]
    body = [span(tag, id, 0, 3, 'value="PER" identifier="Q1"') for id, tag in enumerate(tags, 2)]
    write({"in/a.xmi": make("Ada", "".join(body), "2 3 4")})
    document = Document.read("in/a.xmi")
    document.select("name").put("value", "ORG")
    document.write("a.xmi")
    names = [Xmi(here / "a.xmi").by_id[id] for id in "234"]
    assert [name.type.rpartition(".")[2] for name in names] == [
        *("Organization", "NamedEntity", "Animal")
    ]
    assert {(name["value"], name["identifier"]) for name in names} == {("ORG", "Q1")}


def test_a_second_run_does_not_repeat_a_name_that_was_written_as_a_subtype(here):
    rule = {"match": "Ada", "layer": "name", "features": {"value": "PER"}}
    pipeline = Pipeline.of({"regex": {"rules": [rule]}})
    pipeline("Ada left.").write("a.xmi")
    assert [name.type_name for name in pipeline(Document.read("a.xmi")).select("name")] == [PERSON]

import gzip
import json

import cassis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casline.pipeline import CaslineError, CassisAnnotator, Document, Pipeline
from casline.pipeline.cas.xmi_writer import write_xmi
from tests.support.documents import read, rewritten
from tests.support.peers import load_with_cassis
from tests.support.running import EXAMPLES, casline, write
from tests.support.xmi import POS, TOKEN, Xmi, make, span, type_system

ANNOTATION, STRING = "uima.tcas.Annotation", "uima.cas.String"
DOGS = (
    span("seg:Token", 2, 0, 4, 'pos="5"') + span("seg:Token", 3, 5, 9) + span("seg:Token", 4, 9, 10)
)


@pytest.fixture(scope="module")
def real_files(data):
    files = [p for p in sorted((data / "xmi").glob("*/*/*")) if p.suffix in (".xmi", ".xml", ".gz")]
    files = [p for p in files if p.name != "TypeSystem.xml" and not p.name.startswith("jcore-")]
    assert len(files) > 35
    return files


def is_xcas(path):
    return "xcas" in path.parent.name


@pytest.mark.parametrize("with_types", [True, False])
def test_real_files_lose_nothing_and_a_second_run_changes_nothing(
    real_files, routed, here, with_types
):
    for path in real_files:
        write({path.name: path.read_bytes()})
        document = Document.read(path if with_types else path.name)
        converted = rewritten(document)
        once = rewritten(routed(document))
        assert len(document.tokens) or not document.text.strip(), path
        assert document.tokens.is_filled("pos") or not len(document.tokens), path
        if not is_xcas(path):
            assert Xmi(path).lost_in(Xmi(converted)) == Xmi(converted).lost_in(Xmi(path)) == [], (
                path
            )
            assert Xmi(path).lost_in(Xmi(once)) == [], path
        assert rewritten(routed(read(once))) == once, path


def test_java_loads_each_output_whose_input_it_loads(real_files, routed, java, here):
    for number, path in enumerate(real_files):
        document = routed(Document.read(path))
        document.write(f"{number}/a.xmi")
        read(rewritten(document, "json"), "a.json").write(f"{number}/json.xmi")
        errors = java.load(f"{number}/TypeSystem.xml", f"{number}/a.xmi", f"{number}/json.xmi")
        if any(errors):
            types = path.with_name("TypeSystem.xml")
            assert not is_xcas(path) and types.exists(), (path, errors)
            assert java.load(types, path) != [None], (path, errors)


def test_java_refuses_a_type_that_is_not_declared(java, here):
    write({"a.xmi": make("Hi", span("x:S", 2, 0, 2), "2"), "none.xml": type_system()})
    write({"types.xml": type_system(("x.S", ANNOTATION, {}))})
    assert java.load("types.xml", "a.xmi") == [None] != java.load("none.xml", "a.xmi")


def test_a_file_that_is_parsed_in_pieces_loses_nothing():
    rows = (f'<x:S xmi:id="{n}" v="%s {n}"><w>a{n}</w><w>&lt;</w></x:S>' for n in range(2, 9000))
    source = make("Hi " * 50_000, "".join(rows))
    before, after = Xmi(source), Xmi(rewritten(read(source)))
    assert len(after.all("S")) == 8998 and before.lost_in(after) == after.lost_in(before) == []


def test_json_cas_loses_nothing(real_files):
    for path in real_files:
        if path.parent.name not in (
            "element-features",
            "v1-sofa-element",
            "v1-four-views",
        ):  # spelled otherwise
            document = Document.read(path)
            before, after = (
                Xmi(rewritten(document)),
                Xmi(rewritten(read(rewritten(document, "json"), "a.json"))),
            )
            lost = [each for each in before.lost_in(after) if not _same_value(before, after, each)]
            assert lost == [], path


def _same_value(before, after, place):
    if isinstance(place, str) or place[0] == "view":
        return False
    old, new = (side.by_id[place[0]][place[1]] for side in (before, after))
    if old is not None and new is None:
        return old == "0"
    return [repr(float(v)) for v in old.split()] == [repr(float(v)) for v in new.split()]


def test_json_lines_of_real_files_are_read_back(real_files, here):
    for number, path in enumerate(real_files):
        document = Document.read(path)
        document.write(f"{number}.jsonl")
        spans = [
            {
                name: layer.texts()
                for name, layer in each.layers.items()
                if layer.tables[0].has_offsets
            }
            for each in (document, Document.read(f"{number}.jsonl"))
        ]
        assert spans[0] == spans[1], path


def test_both_json_layouts_equal_the_xmi(data):
    folder = data / "xmi/cassis/emoji-sequences"
    content = json.loads((folder / "data.json").read_text())
    keyed = content | {
        "%FEATURE_STRUCTURES": {s.pop("%ID"): s for s in map(dict, content["%FEATURE_STRUCTURES"])}
    }
    expected = Document.read(folder / "debug.xmi").select(ANNOTATION).texts()
    for layout in (content, keyed):
        assert read(json.dumps(layout).encode(), "a.json").select(ANNOTATION).texts() == expected


def test_xcas_keeps_views_arrays_and_references():
    types = type_system(("x.S", ANNOTATION, {"tags": "uima.cas.StringArray", "next": "x.S"}))
    source = (
        '<CAS><uima.cas.Sofa _id="1" sofaNum="1" sofaID="_InitialView" sofaString="ab"/>'
        '<x.S _indexed="1" _id="2" _ref_sofa="1" begin="0" end="1" _ref_tags="3" _ref_next="4"/>'
        '<uima.cas.StringArray _id="3" size="2"><i>a b</i><i/></uima.cas.StringArray>'
        '<x.S _id="4" _ref_sofa="1" begin="1" end="2"/></CAS>'
    )
    result = Xmi(rewritten(read(source.encode(), "a.xml", types)))
    assert (result.by_id["2"]["tags"], result.by_id["2"]["next"], result.members) == (
        ["a b", ""],
        "4",
        {"1": ["2"]},
    )


WORDS = st.text(
    st.characters(exclude_categories=("Cs", "Cc", "Cn")) | st.sampled_from("\n\r\t"), max_size=8
)


@given(
    WORDS,
    st.lists(
        st.tuples(
            st.integers(0, 8),
            st.integers(0, 8),
            WORDS,
            st.lists(WORDS, max_size=3),
            st.integers(-9, 9),
        ),
        max_size=6,
    ),
)
def test_what_cassis_writes_comes_back(english, text, rows):
    types = cassis.TypeSystem()
    kind = types.create_type("x.S")
    for name, range_name in (
        ("label", STRING),
        ("tags", "uima.cas.StringArray"),
        ("n", "uima.cas.Integer"),
        ("next", "x.S"),
    ):
        types.create_feature(kind, name, range_name)
    cas, previous = cassis.Cas(types, sofa_string=text), None
    cas.create_view("other").sofa_string = text[::-1]
    for a, b, label, tags, number in rows:
        begin, end = sorted((min(a, len(text)), min(b, len(text))))
        array = types.get_type("uima.cas.StringArray")(elements=tags)
        previous = kind(begin=begin, end=end, label=label, tags=array, n=number, next=previous)
        cas.add(previous)
    source = cas.to_xmi().encode()
    for declared in (types.to_xml(), None):
        assert Xmi(source).lost_in(Xmi(rewritten(english(read(source, types=declared))))) == []


@pytest.mark.parametrize(
    ("text", "body", "members", "sofa"),
    [
        pytest.param(
            "😊 ab cd ef",
            span("x:S", 2, 0, 2, 'to="3"') + span("x:S", 3, 3, 5),
            "2",
            "1",
            id="reference to an unindexed span after an emoji",
        ),
        pytest.param(
            "Hi there.",
            '<x:S xmi:id="1" sofa="7" begin="0" end="2"/>',
            "1",
            "7",
            id="sofa whose id is not 1",
        ),
        pytest.param(
            "Hi.",
            '<x:S xmi:id="2" rels="3 4"/><x:S xmi:id="3"/><x:S xmi:id="4"/>',
            "2",
            "1",
            id="undeclared array of references",
        ),
        pytest.param(
            "Hi.",
            '<x:S xmi:id="2" tags=""/><x:S xmi:id="3"/><x:S xmi:id="4"><tags>a b</tags><tags/></x:S>',
            "2 3 4",
            "1",
            id="empty, unset and filled string arrays",
        ),
        pytest.param(
            "Hi.",
            '<x:S xmi:id="2" zzz="1"/><x:Other xmi:id="3"/>',
            "2 3",
            "1",
            id="undeclared feature and type",
        ),
        pytest.param("a " * 5_500_000, span("x:S", 2, 0, 1), "2", "1", id="text of 11 MB"),
    ],
)
def test_unusual_structures_are_carried_through(english, text, body, members, sofa):
    source = make(text, body, members, sofa=sofa)
    document = read(
        source,
        types=type_system(
            ("x.S", ANNOTATION, {"rels": "uima.cas.FSList", "tags": "uima.cas.StringArray"})
        ),
    )
    before, after = Xmi(source), Xmi(rewritten(english(document) if len(text) < 99 else document))
    assert before.lost_in(after) == []
    assert all(after.by_id[id].values == found.values for id, found in before.by_id.items())


def test_xml_1_1_keeps_its_control_characters(english):
    document = english(
        read(make("one&#12;two", span("x:S", 2, 0, 1, 'v="&#xFDD0;000c&#x1;"'), "2", "1.1"))
    )
    assert document.text == "one\ftwo" and document.tokens.texts() == ["one", "two"]
    data = rewritten(document)
    assert data.startswith(b'<?xml version="1.1"') and b"one&#12;two" in data
    assert read(data).select("x.S")[0].v == "\ufdd0000c\x01"


def test_another_view_is_untouched_and_can_be_chosen(here):
    body = '<cas:Sofa xmi:id="2" sofaNum="2" sofaID="de" sofaString="Hallo."/><cas:View sofa="2" members="4"/>'
    body += (
        span("tcas:DocumentAnnotation", 3, 0, 6)
        + '<tcas:DocumentAnnotation xmi:id="4" sofa="2" begin="0" end="6" language="de"/>'
    )
    write({"a.xmi": make("Hello.", body, "3")})
    assert casline("run", "a.xmi", "-o", "out").status == 0
    result = Xmi(here / "out/a.xmi")
    assert result.members["2"] == ["4"] and set(result.members["1"]) <= set(result.by_id)
    refused = casline("run", "a.xmi", "--view", "de", "-p", "english")
    assert refused.status == 1 and "--language" in refused.err and "--model" in refused.err
    assert "Hallo" in casline("run", "a.xmi", "--view", "de", "--language", "en").out
    assert "Did you mean 'de'" in casline("run", "a.xmi", "--view", "deu").err


def test_annotating_twice_adds_no_duplicates(english):
    result = Xmi(rewritten(english(read(rewritten(english("Dogs bark."))))))
    assert len(result.all(r"POS\w*")) == len(result.all("Lemma")) == 3
    result.check_inception_rules()


def test_ctakes_tokens_become_dkpros(here):
    kinds = [("Word", 0, 2), ("Word", 3, 7), ("Punctuation", 7, 8), ("Newline", 8, 9)]
    write(
        {
            "a.xmi": make(
                "No pain.&#10;",
                "".join(span(f"ct:{k}Token", n, a, b) for n, (k, a, b) in enumerate(kinds, 2)),
                "2 3 4 5",
            )
        }
    )
    assert (
        casline(
            "convert", "a.xmi", "-o", "out", "--read-types", "ctakes", "--types", "dkpro"
        ).status
        == 0
    )
    result = Xmi(here / "out/a.xmi")
    assert (
        result.spans("Token") == [(0, 2), (3, 7), (7, 8)]
        and Xmi(here / "a.xmi").lost_in(result) == []
    )


def test_segments_stay_within_zones(english):
    source = make(
        "Results It works.", span("seg:Heading", 2, 0, 7) + span("seg:Paragraph", 3, 8, 17), "2 3"
    )
    result = Xmi(rewritten(english(read(source))))
    assert result.spans("Sentence") == [(0, 7), (8, 17)]
    assert result.spans("Token") == [(0, 7), (8, 10), (11, 16), (16, 17)]


def test_only_the_gaps_are_filled_and_a_loose_tag_is_linked(english):
    body = (
        span("seg:Token", 2, 0, 8)
        + span("pos:POS", 3, 0, 8, 'PosValue="odd"')
        + span("seg:Sentence", 4, 0, 14)
    )
    document = english(read(make("New York grows and grows.", body, "2 3 4")))
    assert document.tokens.texts() == ["New York", "grows", "and", "grows", "."]
    assert document.sentences.texts() == ["New York grows", "and grows."]
    result = Xmi(rewritten(document))
    assert result.by_id["2"]["pos"] == "3" and result.by_id["3"]["PosValue"] == "odd"
    result.check_inception_rules()


def test_replace_keeps_ids_and_leaves_nothing_stale():
    body = (
        DOGS
        + span("pos:POS_X", 5, 0, 4, 'PosValue="old"')
        + span("pos:POS", 6, 0, 4, 'PosValue="older"')
        + '<x:S xmi:id="7" to="5"/>'
    )
    result = Xmi(
        rewritten(
            Pipeline.load(replace=["pos", "lemma"])(read(make("Dogs bark.", body, "2 3 4 5 6 7")))
        )
    )
    assert (result.by_id["5"]["PosValue"], result.by_id["7"]["to"]) == (
        "NNS",
        "5",
    ) and "6" not in result.by_id
    assert result.by_id["5"].type.endswith("POS_NOUN") and len(result.all(r"POS\w*")) == 3


@pytest.mark.parametrize("is_declared", [True, False])
def test_replacing_tokens_leaves_nothing_dangling_and_unsets_no_guess(is_declared):
    body = span("seg:Token", 2, 0, 9, 'pos="3"') + span("pos:POS", 3, 0, 9, 'PosValue="X"')
    body += span("x:S", 4, 0, 4, 'on="2"') + span("seg:Token", 5, 9, 10, 'form="6"')
    source = make("Dogs bark.", body + span("seg:TokenForm", 6, 9, 10, 'value="!"'), "2 3 4 5 6")
    types = type_system(("x.S", ANNOTATION, {"on": TOKEN})) if is_declared else None
    document = Pipeline.load(replace=["token"])(read(source, types=types))
    [output] = write_xmi([document])
    data = output.data
    result = Xmi(data)
    assert read(data).tokens.texts() == ["Dogs", "bark", "."] and result.by_id["5"]["form"] == "6"
    assert (
        result.by_id["4"]["on"] == (None if is_declared else "2") and "2" not in result.members["1"]
    )
    assert ("2" in result.by_id) != is_declared and "x.S:on" in " ".join(output.notes)


def test_a_replaced_annotation_keeps_nothing_of_the_old_one():
    body = span("seg:Token", 2, 13, 18, 'pos="3"') + span(
        "x:Tag", 3, 13, 18, 'PosValue="VB" by="ann"'
    )
    body += span("ner:Person", 4, 13, 18, 'value="PER" identifier="Q1"')
    pipeline = Pipeline.load("english-names", replace=["pos", "name"])
    result = Xmi(rewritten(pipeline(read(make("She lives in Paris.", body, "2 3 4")))))
    assert result.by_id["3"]["by"] is None and not result.all("Person")
    assert [(name["value"], name["identifier"]) for name in result.all("Location")] == [
        ("LOC", None)
    ]


def test_tokens_that_share_their_offsets_keep_their_heads(here):
    body = (
        span("seg:Token", 2, 0, 2)
        + span("seg:Token", 3, 0, 2, 'order="1"')
        + span("seg:Token", 4, 3, 6)
    )
    for id, head, own in ((5, 2, 2), (6, 2, 3), (7, 3, 4)):
        body += span(
            "dep:Dependency", id, 0, 2, f'Governor="{head}" Dependent="{own}" DependencyType="dep"'
        )
    read(make("du vin", body, "2 3 4 5 6 7")).write("a.conllu")
    rows = [line.split("\t") for line in (here / "a.conllu").read_text().splitlines()]
    assert [row[6] for row in rows if row[0].isdigit()] == ["0", "1", "2"]


def test_new_values_in_xml_1_1_are_well_formed(english):
    assert "\x80".encode() not in rewritten(english(read(make("5&#128;", version="1.1"))))


def test_a_users_type_map(here, data):
    source, map = data / "xmi/cleartk/cleartk-tokens/1.xmi", EXAMPLES / "custom/cleartk.yaml"
    assert (
        casline("convert", source, "--read-types", map, "--to", "slash").out
        == "This/t1 is/t2 a/t3 test/t4 ./t5\n"
    )
    assert casline("run", source, "-o", "out", "--types", map, "--replace", "pos").status == 0
    tokens = load_with_cassis(here / "out/1.xmi").select("org.cleartk.test.util.type.Token")
    assert [token.pos for token in tokens] == ["DT", "VBZ", "DT", "NN", "."]


def test_imports_inference_and_conflicts(here):
    write(
        {
            "in/TypeSystem.xml": type_system(
                imports='<import location="more/a.xml"/><import name="p.q.B"/>'
            ),
            "in/more/a.xml": type_system(("x.A", ANNOTATION, {"n": "uima.cas.Integer"})),
            "in/p/q/B.xml": type_system(("x.B", "x.A", {})),
            "in/a.xmi": make(
                "Hi.",
                span("x:B", 2, 0, 2, 'n="3"') + span("x:New", 3, 0, 2, 'on="2" yes="true"'),
                "2 3",
            ),
            "in/z/TypeSystem.xml": type_system(("x.A", ANNOTATION, {"n": STRING})),
            "in/z/b.xmi": make("Hi."),
            "clash/TypeSystem.xml": type_system((TOKEN, ANNOTATION, {"pos": STRING})),
            "clash/c.xmi": make("Hi."),
        }
    )
    assert casline("run", "in/a.xmi", "-o", "out").status == 0
    cas = load_with_cassis(here / "out/a.xmi")
    [new] = cas.select("x.New")
    assert (new.on.n, new.yes) == (3, True) and "Inferred" in new.type.description
    assert "x.A:n is both" in casline("convert", "in", "-o", "both").err
    refused = casline("run", "clash", "-o", "no")
    assert refused.status == 1 and "Token:pos as uima.cas.String" in refused.err


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "windows-1252"])
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_declared_encodings_and_gzip(here, encoding, version):
    text = make("café", version=version).decode().replace("UTF-8", encoding)
    write({"a.xml.gz": gzip.compress(text.encode(encoding))})
    assert Document.read("a.xml.gz").text == "café"


def test_foreign_types_can_be_selected_and_changed():
    document = read(
        make("Dogs bark.", DOGS.replace('pos="5"', "") + span("x:S", 6, 0, 9, 'v="a"'), "2 3 4 6")
    )
    [found] = document.select("x.S")
    assert [token.text for token in document.tokens.covered_by(found)] == ["Dogs", "bark"]
    assert document.select("x.S").covering(document.select(TOKEN)[1]) == [found]
    found.v = "b"
    assert Xmi(rewritten(document)).by_id["6"]["v"] == "b"


class Shouter(CassisAnnotator):
    requires = ("token",)

    def process_cas(self, cas):
        kind = cas.typesystem.create_type("my.Shout")
        for token in cas.select(TOKEN):
            if token.get_covered_text().isupper():
                cas.add(kind(begin=token.begin, end=token.end))


def test_cassis_both_ways_and_as_an_annotator(english):
    document = english("Hi 😊 BO.")
    cas = document.to_cas()
    assert [token.get_covered_text() for token in cas.select(TOKEN)] == document.tokens.texts()
    assert list(map(repr, Document.from_cas(cas).tokens)) == list(map(repr, document.tokens))
    source = make("Hi 😊 BO.", span("x:Unreached", 2, 6, 8))
    result = Xmi(rewritten(Pipeline.of("whitespace_tokenizer", Shouter(), "stemmer")(read(source))))
    assert (
        result.spans("Shout") == result.spans("Unreached") == [(6, 8)]
        and len(result.all("Stem")) == 4
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (make("Hi")[:-20], r"line \d+: not well-formed"),
        (b'<CAS><x.-1 _id="2"/></CAS>', "'x.-1' cannot name a type"),
        (b'<CAS><x..S _id="2"/></CAS>', r"'x\.\.S' cannot name a type"),
        (make("Hi", '<y:S xmlns:y="http:///a/./b.ecore" xmi:id="2"/>'), "cannot name a type"),
        (b'<CAS><x.S _id="2" _ref_1="0"/></CAS>', "line 1: S 2: .*feature"),
        (b"<html/>", "root is <html>"),
        (make("Hi", span("x:S", 2, 0, 1) + span("x:S", 2, 0, 1)), "line 6: S 2: duplicate id"),
        (make("Hi", span("x:S", 2, 0, "1 2")), "S 2: end is '1 2', not a number"),
        (make("Hi", span("x:S", 2, 0, "9" * 30)), "S 2: end is '9+', not a number"),
        (make("Hi", '<x:S xmi:id="2"><to href="#7"/></x:S>'), "S 2: 'to' refers to id 7"),
        (make("Hi", members="9"), "refers to id 9"),
        (make("Hi", span("seg:Token", 2, 0, 1, 'pos="8"'), "2"), "'pos' refers to id 8"),
        (b"\xac\xed\x00\x05sr", "Java-serialized"),
        (make("&e;").replace(b"\n", b'<!DOCTYPE x [<!ENTITY e "boo">]>', 1), "DOCTYPE"),
        (
            make("&e;", version="1.1").replace(
                b"\n", b'<!DOCTYPE x [<!ENTITY e SYSTEM "a.txt">]>', 1
            ),
            "DOCTYPE",
        ),
    ],
)
def test_bad_input_is_named(source, message):
    with pytest.raises(CaslineError, match=message):
        read(source)


def test_a_tag_that_came_before_its_token_is_kept(english):
    source = make("😊 They book flights.", span("pos:POS", 5, 8, 12, 'PosValue="NN"'), "5")
    once = rewritten(english(read(source)))
    result = Xmi(once)
    [token] = [each for each in result.all("Token") if each.span == (8, 12)]
    assert token["pos"] == "5" and Xmi(source).lost_in(result) == []
    assert len(result.all(r"POS\w*")) == 5 and rewritten(english(read(once))) == once
    redone = Xmi(rewritten(Pipeline.load(replace=["pos"])(read(source))))
    assert len(redone.all(r"POS\w*")) == 5 and redone.by_id["5"]["PosValue"] == "VBP"


def test_new_annotations_are_selected_by_their_uima_types(english):
    partly = read(make("Dogs bark.", DOGS + span("pos:POS", 5, 0, 4, 'PosValue="NNS"'), "2 3 4 5"))
    for document in (english("Dogs bark."), english(partly)):
        before = rewritten(document)
        assert [tag.PosValue for tag in document.select(POS)] == [t.pos for t in document.tokens]
        assert len(document.select(ANNOTATION)) == 3 * 4 + 1
        assert rewritten(document) == before


def test_json_cas_offsets_follow_its_header(here):
    sofa = {"%ID": 1, "%TYPE": "uima.cas.Sofa", "sofaID": "_InitialView", "sofaString": "😊 é Bo"}
    for encoding, begin in (("UTF-32", 4), ("UTF-16", 5), ("UTF-8", 8)):
        token = {"%ID": 2, "%TYPE": TOKEN, "@sofa": 1, "begin": begin, "end": begin + 2}
        content = {
            "%HEADER": {"offset-encoding": encoding},
            "%FEATURE_STRUCTURES": [sofa, token],
            "%VIEWS": {"_InitialView": {"%SOFA": 1, "%MEMBERS": [2]}},
        }
        write({"a.json": json.dumps(content)})
        assert Document.read("a.json").tokens.texts() == ["Bo"]


@pytest.mark.parametrize(("begin", "end"), [(5, 99), (-1, 2), (4, 2)])
def test_an_annotation_outside_the_text_is_named_and_carried_through(english, begin, end):
    source = make("Dogs bark.", DOGS + span("seg:Token", 6, begin, end), "2 3 4 6").replace(
        b'pos="5"', b""
    )
    document = english(read(source))
    assert document.tokens.texts() == ["Dogs", "bark", "."] and "Token 6" in document.notes[0]
    assert Xmi(source).lost_in(Xmi(rewritten(document))) == []


def test_json_cas_puts_bytes_before_their_sofa_and_the_sofa_before_the_rest(data):
    [path] = (data / "xmi/cassis/byte-sofa").glob("*.xmi")
    content = json.loads(rewritten(Document.read(path), "json"))
    types = [each["%TYPE"] for each in content["%FEATURE_STRUCTURES"]]
    assert types[:2] == ["uima.cas.ByteArray", "uima.cas.Sofa"]


def test_a_json_view_needs_no_sofa():
    content = {
        "%FEATURE_STRUCTURES": [{"%ID": 1, "%TYPE": "x.T", "#size": "Infinity"}],
        "%VIEWS": {"_InitialView": {"%MEMBERS": [1]}},
    }
    assert b"Infinity" in rewritten(read(json.dumps(content).encode(), "a.json"))

"""Dependency trees, named entities and chunks reach every format that can hold them."""

import io
import re

import pytest
from lxml import etree
from udtools import udeval

from casline import CaslineError, Document
from casline.pipeline import formats
from casline.pipeline.data.heads import head_indexes
from casline.pipeline.formats.base import WriteOptions
from casline.pipeline.typesystem.maps import TypeMap
from tests.support.documents import (
    CHUNKS,
    HEADS,
    NAMES,
    RELATIONS,
    parsed_document,
    read,
    rewritten,
)
from tests.support.running import casline, write

TEI, XML_ID = "{http://www.tei-c.org/ns/1.0}", "{http://www.w3.org/XML/1998/namespace}id"
DEPHEADS = ["3", "1", "0", "5", "3", "7", "3", "3", "2", "0", "2"]
IM_HAUS = (
    "# sent_id = 1\n# text = Ida ist im Haus\n"
    "1\tIda\t_\tPROPN\t_\t_\t5\tnsubj\t_\t{}\n2\tist\t_\tAUX\t_\t_\t5\tcop\t_\t{}\n"
    "3-4\tim\t_\t_\t_\t_\t_\t_\t_\t_\n3\tin\t_\tADP\t_\t_\t5\tcase\t_\t_\n"
    "4\tdem\t_\tDET\t_\t_\t5\tdet\t_\t_\n5\tHaus\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n"
)


def tree_of(document):
    return head_indexes(document).tolist(), document.tokens.values("deprel")


def spans_of(document, layer):
    return [(span.text, span.value) for span in document.select(layer)]


def tei(body):
    return f'<TEI xmlns="{TEI[1:-1]}"><text><body><p>{body}</p></body></text></TEI>'.encode()


@pytest.mark.parametrize(
    "name", ["a.xmi", "a.json", "a.conllu", "a.conllup", "a.vrt", "a.tei", "a.tsv", "a.jsonl"]
)
def test_trees_entities_and_chunks_come_back(here, name):
    format = (
        formats.format_named("webanno", True) if name == "a.tsv" else formats.format_of_name(name)
    )
    [output] = formats.write([parsed_document()], format)
    assert output.notes == []
    write({name: output.data})
    document = Document.read(name)
    assert tree_of(document) == (HEADS, RELATIONS)
    assert (spans_of(document, "name"), spans_of(document, "chunk")) == (NAMES, CHUNKS)


def test_the_ud_scorer_reads_conllu_with_spans_in_misc():
    text = rewritten(parsed_document(), "conllu").decode()
    words = udeval.load_conllu(io.StringIO(text), "parsed", {}).words
    assert [word.columns[6] for word in words] == DEPHEADS
    assert [word.columns[9] for word in words][3:7] == [
        *("Chunk=B-NP", "Chunk=I-NP|NER=B-ORG", "_", "Chunk=B-NP|NER=B-LOC|SpaceAfter=No")
    ]
    again = read(text.encode(), "a.conllu")
    assert rewritten(again, "conllu").decode() == text and b"Misc" not in rewritten(again)


def test_another_tools_labels_in_misc_stay_until_the_entities_change():
    text = IM_HAUS.format("start_char=0|ner=S-PER", "ner=O")
    document = read(text.encode(), "a.conllu")
    assert spans_of(document, "name") == [("Ida", "PER")]
    assert rewritten(document, "conllu").decode() == text
    document.select("name").put("value", "SHIP")
    assert rewritten(document, "conllu").decode() == IM_HAUS.format("NER=B-SHIP|start_char=0", "_")


def test_a_new_entity_replaces_a_label_o_in_misc():
    document = read(IM_HAUS.format("NER=O", "NER=O").encode(), "a.conllu")
    document.add("name", [(0, 3)], value="PER")
    assert rewritten(document, "conllu").decode() == IM_HAUS.format("NER=B-PER", "_")


def test_a_note_says_that_inception_refuses_trees_without_tags():
    document = parsed_document()
    document.types = TypeMap.load("dkpro")
    document.remove("upos")
    [output] = formats.write([document], formats.format_named("xmi", True))
    assert "dependencies without POS tags" in output.notes[0]


def test_columns_hold_trees_on_request(here):
    fields = ("word", "dephead", "deprel")
    format = formats.writer_named("columns", WriteOptions(fields=fields))
    text = formats.write([parsed_document()], format)[0].data.decode()
    assert [line.split("\t")[1] for line in text.splitlines() if line] == DEPHEADS
    header = "word\tdephead\tdeprel\tchunk\tner\n"
    write({"a.tsv": header + text, "bad.tsv": header + text.replace("\t7\t", "\t9\t")})
    assert tree_of(Document.read("a.tsv")) == (HEADS, RELATIONS)
    with pytest.raises(CaslineError, match="number of a token"):
        Document.read("bad.tsv")


def test_numbers_that_fit_no_sentence_stay_a_feature_of_a_vertical_file():
    text = b"<!-- #vrt positional-attributes: word dephead -->\n<s>\nAhoy\t7\n</s>\n"
    assert read(text, "a.vrt").tokens.features == ["dephead"]


def test_brat_has_a_relation_for_each_arc():
    lines = [
        line.split("\t") for line in rewritten(parsed_document(), "brat").decode().splitlines()
    ]
    words = {line[0]: line[2] for line in lines if line[0][0] == "T"}
    entries = [re.sub(r"(Arg\d:)?(T\d+)", lambda id: words[id[2]], line[1]) for line in lines]
    assert {"nsubj left Ada", "obl_unmarked left London", "root smiled", "PER 0 12"} <= set(entries)
    assert sum(line[0][0] in "RA" for line in lines) == len(HEADS)


def test_a_table_has_each_tokens_head(here):
    parsed_document().write("a.xmi")
    table = casline(
        "convert", "a.xmi", "--to", "csv", "--fields", "text,head,head_begin,deprel"
    ).out
    assert table.splitlines()[1:4] == ["Ada,left,13,nsubj", "Lovelace,Ada,0,flat", "left,,,root"]


def test_tei_links_name_the_words_of_the_users_file():
    body = 'Ada <hi xml:id="s1">Lovelace left the</hi> Acme in Lon<hi>don. She</hi> smiled.'
    data = rewritten(parsed_document(read(tei(body), "a.xml")), "tei")
    root = etree.fromstring(data)  # which refuses a repeated id
    words = {f"#{node.get(XML_ID)}": "".join(node.itertext()) for node in root.iter()}
    links = [(link.get("ana"), *link.get("target").split()) for link in root.iter(f"{TEI}link")]
    assert len(links) == len(HEADS)
    assert (links[0][0], words[links[0][1]], words[links[0][2]]) == ("ud-syn:nsubj", "left", "Ada")
    again = read(data, "a.xml")
    assert tree_of(again) == (HEADS, RELATIONS) and spans_of(again, "chunk") == CHUNKS
    assert rewritten(again, "tei") == data


def test_edits_replace_the_links_and_phrases_of_a_tei_file():
    document = read(rewritten(parsed_document(), "tei"), "a.xml")
    document.tokens[1].deprel = "appos"
    document.select("chunk")[0].value = "VP"
    document.remove(document.select("chunk")[1:2])
    data = rewritten(document, "tei")
    again = read(data, "a.xml")
    assert tree_of(again) == tree_of(document) and data.count(b"<link ") == len(HEADS)
    assert spans_of(again, "chunk") == spans_of(document, "chunk")


def test_tei_links_the_words_of_a_multiword_token():
    document = read(IM_HAUS.format("_", "_").encode(), "a.conllu")
    assert tree_of(read(rewritten(document, "tei"), "a.xml")) == tree_of(document)


def test_parlamints_trees_are_read_and_left_as_they_are(data):
    path = data / "documents/tei/parlamint-hr.ana.xml"
    document = Document.read(path)
    heads, relations = tree_of(document)
    assert min(heads) >= 0 and relations.count("root") == len(document.sentences)
    assert rewritten(document, "tei").count(b"<link ") == path.read_bytes().count(b"<link ")

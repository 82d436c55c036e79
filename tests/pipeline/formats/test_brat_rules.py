"""Our brat files, judged by the rules of brat's own parser, `server/src/annotation.py`."""

import re
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casline import Document
from casline.pipeline import formats
from casline.pipeline.formats.base import Input
from casline.pipeline.formats.brat import writer


def parse_as_brat(annotations, text):
    """Returns the fields of each entry, and fails on any that brat would refuse."""
    entries, references = [], []
    for line in annotations.splitlines():  # as a reader from `codecs` cuts them
        id, data, *tail = line.split("\t", 2)
        assert id == "*" or re.match(r"([A-Za-z]+|#[A-Za-z]*)[0-9]", id), line
        assert id == "*" or id not in [entry[0] for entry in entries], line
        entries.append((id, data, *tail))
        kind, *rest = data.split(" ")
        if id[0] == "T":
            check_entity(data.split(" ", 1)[1], tail[0], text)
        elif id[0] in "RE":
            pairs = [argument.split(":") for argument in ([kind] if id[0] == "E" else []) + rest]
            references += [target for _, target in pairs]
            assert id[0] == "E" or (len(pairs) == 2 and pairs[0][0] != pairs[1][0]), line
        else:
            assert id[0] in "AMN#*" and rest, line
            assert id[0] not in "M#" or len(rest) == 1, line
            assert id[0] != "N" or re.match(r"\S+ \S+ \S+?:\S+", data), line
            references += rest if id == "*" else rest[:1]
    assert set(references) <= {entry[0] for entry in entries} - {"*"}
    return entries


def check_entity(offsets, quoted, text):
    spans = [tuple(map(int, span.split(" "))) for span in offsets.split(";")]
    for number, (start, end) in enumerate(spans):
        assert 0 <= start <= end <= len(text)
        assert not any(end >= earlier[0] and start < earlier[1] for earlier in spans[:number])
    assert quoted == " ".join(text[start:end] for start, end in spans)


def written(document):
    [output] = formats.write([document], formats.format_named("brat", writing=True))
    return parse_as_brat(output.data.decode(), output.companion.decode()), output.notes


def read_brat(annotations, text):
    return formats.read(Input(annotations.encode(), "a.ann", companion=text.encode()))


@pytest.mark.parametrize("line_break", "\n\r\x85\u2028\u2029")
def test_a_span_over_any_line_break_is_written_in_fragments(line_break):
    document = Document(f"New{line_break}York")
    document.add("name", [(0, 8)], value="LOC")
    assert written(document)[0] == [("T1", "LOC 0 3;4 8", "New York")]


def test_an_id_is_kept_only_if_brat_accepts_it():
    document = Document("a b c d")
    spans = [(0, 1), (2, 3), (4, 5), (6, 7)]
    document.add("name", spans, value="X", id=["Tom", "T1", "T1:a", "T7b"])
    assert [entry[0] for entry in written(document)[0]] == ["T2", "T1", "T3", "T7b"]


LABELS = st.none() | st.text("TRM1a:; \t\n\u2028é", max_size=4)


@settings(max_examples=20)
@given(st.text("ab \t\r\n\x85\u2028😀", min_size=1, max_size=12), st.data())
def test_brat_accepts_whatever_is_written(text, data):
    def values(strategy=LABELS):
        return data.draw(st.lists(strategy, min_size=3, max_size=3))

    document = Document(text)
    offset = st.integers(0, len(text))
    spans = [tuple(sorted(pair)) for pair in values(st.tuples(offset, offset))]
    fragments = values(st.sampled_from([None, "0 1;0 1", "1 1;0 1", "x"]))
    names = list(document.add("name", spans, value=values(), id=values(), fragments=fragments))
    ends = st.sampled_from([*names, *document.add("sentence", [(0, len(text))])])
    roles = values(st.sampled_from([None, ["Arg", "Arg"], ["a b"]]))
    relations = document.add(
        "relation", spans, Governor=values(ends), Dependent=values(ends), id=values(), roles=roles
    )
    targets = st.sampled_from([*names, *relations])
    for layer in ("attribute", "normalization", "note"):
        document.add(
            layer, spans, target=values(targets), name=values(), value=values(), id=values()
        )
    entries, _ = written(document)
    assert sum(entry[0][0] == "T" for entry in entries) == 3


def test_brat_accepts_real_files_after_they_passed_through(data):
    for path in (data / "documents/brat").rglob("*.ann"):
        lines = [line for line in path.read_text().splitlines() if line.strip()]
        assert len(written(Document.read(path))[0]) == len(lines), path


def test_the_ends_of_relations_are_looked_for_once_for_each_layer():
    document = Document("a " * 50)
    names = list(document.add("name", [(at, at + 1) for at in range(0, 100, 2)], value="X"))
    document.add("relation", names[1:], Governor=names[:-1], Dependent=names[1:], value="next")
    with mock.patch.object(writer, "relation_ends", wraps=writer.relation_ends) as scan:
        entries, _ = written(document)
    assert entries[-1] == ("R49", "next Arg1:T49 Arg2:T50") and scan.call_count == 2


@pytest.mark.parametrize(
    "annotations",
    [
        "T1\tPER 3 7\tNora\nT2\tLOC 11 14;15 19\tNew York\n",
        "T1\tPER 5 9\tNora\nT2\tLOC 13 16;17 21\tNew York\n",
    ],
    ids=["code points", "UTF-16 units"],
)
def test_offsets_may_count_utf_16_units(annotations):
    names = read_brat(annotations, "😀😀 Nora in\nNew\nYork").select("name")
    assert names.texts() == ["Nora", "New\nYork"] and "fragments" not in names.features

"""CoNLL-U's text, and its mapping to DKPro's types."""

import pytest

from casline import Pipeline
from tests.support.documents import read, rewritten
from tests.support.xmi import Xmi


def conllu(*sentences):
    """A token line is given with spaces for tabs, and may leave its last columns out."""
    lines = []
    for sentence in sentences:
        for line in sentence:
            cells = line.split(" ")
            lines.append(line if line[0] == "#" else "\t".join(cells + ["_"] * (10 - len(cells))))
        lines.append("")
    return "\n".join([*lines, ""]).encode()


def with_misc(line, misc):
    return f"{line} _ _ _ _ _ _ _ {misc}"


def through_xmi(data):
    return rewritten(read(rewritten(read(data, "a.conllu"))), "conllu")


PARSED = conllu(
    [
        "# newdoc id = d",
        "# newpar",
        "# sent_id = first",
        "# text = Dogs bark",
        "1 Dogs dog NOUN NNS Case=Nom|Number=Plur 2 nsubj 2:nsubj",
        "2 bark bark VERB VBP _ 0 root 0:root",
    ],
    ["# newpar", "# sent_id = second", "# text = Yes", "1 Yes yes INTJ UH _ 0 root 0:root"],
)
BEACH = conllu(
    ["1 Vou", "2-3 à", "2 a", "3 a", with_misc("4 praia", "SpaceAfter=No"), "5 ."],
)


def test_a_multiword_token_gives_the_text():
    document = read(BEACH, "a.conllu")
    assert document.text.strip() == "Vou à praia."
    assert document.words.texts() == ["Vou", "a", "a", "praia", "."]


def test_a_multiword_token_comes_back_through_xmi():
    assert BEACH in through_xmi(BEACH)


def test_no_tokens_overlap_in_the_view_since_inception_refuses_that():
    result = Xmi(rewritten(read(BEACH, "a.conllu")))
    listed = [result.by_id[id] for id in result.members["1"]]
    spans = [each.span for each in listed if each.type.endswith(".Token")]
    assert spans == [(0, 3), (4, 5), (6, 11), (11, 12)]


@pytest.mark.parametrize(
    ("sentences", "text"),
    [
        ([[with_misc("1 好", "SpaceAfter=No")], ["1 吗"]], "好吗"),
        ([[with_misc("1 a", r"SpacesAfter=\s\t"), "2 b"]], "a \tb"),
        ([["1 10\xa0000", "2 men"]], "10\xa0000 men"),
    ],
)
def test_spaces_are_as_in_the_file(sentences, text):
    data = conllu(*sentences)
    assert read(data, "a.conllu").text.strip() == text
    assert read(through_xmi(data), "a.conllu").text.strip() == text


def test_ids_paragraphs_and_features_are_dkpros():
    result = Xmi(rewritten(read(PARSED, "a.conllu")))
    assert [sentence["id"] for sentence in result.all("Sentence")] == ["first", "second"]
    assert result.spans("Paragraph") == result.spans("Sentence")
    [features] = result.all("MorphologicalFeatures")
    assert (features["case"], features["number"]) == ("Nom", "Plur")


def test_deps_are_enhanced_dependencies():
    result = Xmi(rewritten(read(PARSED, "a.conllu")))
    flavors = [each["flavor"] for each in result.all("Dependency|ROOT")]
    assert sorted(flavors) == ["basic"] * 3 + ["enhanced"] * 3


def test_a_parsed_file_comes_back_through_xmi():
    assert through_xmi(PARSED) == PARSED


def test_trees_that_new_sentences_would_break_are_left_out():
    joined = conllu(["1 Dogs _ _ _ _ 0 root"], ["1 bark _ _ _ _ 0 root"])
    document = read(joined, "a.conllu")
    document.remove("sentence")
    document.add("sentence", [(0, 9)])
    rows = [line.split("\t") for line in rewritten(document, "conllu").decode().splitlines()]
    assert [row[6:8] for row in rows if len(row) == 10] == [["_", "_"]] * 2


def test_replacing_sentences_leaves_one_root_or_no_tree(ewt):
    start = ewt("dev").read_bytes()[:60_000].rpartition(b"\n\n")[0] + b"\n\n"
    document = Pipeline.load(replace=["sentence"])(read(start, "a.conllu"))
    for block in rewritten(document, "conllu").decode().strip().split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines() if line.split("\t")[0].isdigit()]
        heads = [row[6] for row in rows]
        is_tree = heads.count("0") == 1 and "_" not in heads
        assert is_tree or {row[7] for row in rows} == {"_"}

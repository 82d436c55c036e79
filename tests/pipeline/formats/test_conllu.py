"""CoNLL-U's text, and its mapping to DKPro's types."""

import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from udtools import Validator

from casline import Document, Pipeline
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
    ids=str,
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
    flavors = [each["flavor"] for each in result.all(r"dependency\.\w+")]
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


@pytest.fixture(scope="module")
def validate():
    """Runs the UD validator at level 2, which compares `# text` with the forms."""
    messages = io.StringIO()
    validator = Validator(lang="ud", level=2, output=messages)

    def check(document):
        for sentence in document.sentences:  # that level demands a tree
            root, *others = sentence
            root.deprel = "root"
            for token in others:
                token.head, token.deprel = root, "dep"
        document.tokens.fill("upos", "X")
        text = rewritten(document, "conllu").decode()
        assert validator.validate_file_handle(io.StringIO(text)).passed(), messages.getvalue()
        return text

    return check


@pytest.mark.parametrize(
    "blank", ["\u200b", " \u200b", "\u200e ", " \ufeff", "\u2060 ", "\xa0\xa0"]
)
def test_an_invisible_character_beside_a_word_is_valid(english, validate, blank):
    assert "# text = Dogs bark.\n" in validate(english(f"Dogs{blank}bark."))


FORMS = st.sampled_from(["a", "#", "10\xa0\xa0000", "a\tb", "\xa0a", "e\u0301", " "])
GAPS = st.sampled_from(["", " ", "\n\n", "\u200b", " untokenized ", "\xa0"])


@given(st.lists(st.tuples(FORMS, GAPS, st.sampled_from([None, None, "b"])), min_size=1, max_size=6))
@settings(max_examples=30)
def test_any_tokens_and_forms_are_valid(validate, pieces):
    text, spans = "", []
    for word, gap, _ in pieces:
        spans.append((len(text), len(text + word)))
        text += word + gap
    document = Document(text, "a\xa0b.txt")
    document.add("token", spans, form=[form for *_, form in pieces], misc="Seen=Yes")
    document.add("sentence", [(0, len(text))])
    validate(document)


def test_the_text_spells_a_divided_word_and_a_surface_form_as_their_lines_do(validate):
    document = Document("commit-\ntees zu dem")
    document.add("token", [(0, 12), (13, 15), (16, 19)], form=["committees", None, None])
    document.add("multiword", [(13, 19)], value="zum")
    document.add("sentence", [(0, 19)])
    assert "# text = committees zum\n" in validate(document)


def test_spaces_in_tags_and_ids_and_paragraphs_that_touch_are_valid(validate):
    document = Document("Yes.No.")
    document.add("token", [(0, 4), (4, 7)], pos=["A B", "C\tD"])
    document.add("sentence", [(0, 4), (4, 7)], id=["s 1", "s 2"])
    document.add("paragraph", [(0, 4), (4, 7)])
    assert "\tC_D\t" in validate(document)


def test_conllu_plus_has_namespaces_and_whole_rows_whatever_the_labels():
    document = Document.from_words(["Ann", "Lee", "left"], note=["a\tb", "c\nd", None])
    document.add("name", [(0, 7)], value="GIVEN\tNAME")
    data = rewritten(document, "conllup")
    header, *lines = data.decode().strip().split("\n")
    names = header.split()[3:]
    assert [name for name in names[10:] if re.fullmatch("[A-Z]+:[A-Z]+", name)] == names[10:] != []
    assert [len(line.split("\t")) for line in lines if line[0] != "#"] == [len(names)] * 3
    [name] = read(data, "a.conllup").select("name")
    assert (name.text, name.value) == ("Ann Lee", "GIVEN NAME")


def test_a_name_goes_on_through_the_words_of_one_token():
    document = Document.from_words(["À", "Noite"])
    document.add("inner_word", [(0, 1), (0, 1)], value=["A", "a"])
    document.add("name", [(0, 7)], value="ORG")
    labels = re.findall(r"[BI]-ORG", rewritten(document, "conllup").decode())
    assert labels == ["B-ORG", "I-ORG", "I-ORG"]


def test_a_table_shows_the_words_of_a_multiword_token(here):
    read(conllu(["1-2 im", "1 in _ _ _ _ 2 x", "2 dem _ _ _ _ 0 root"]), "a.conllu").write("a.csv")
    header, *rows = (line.split(",") for line in (here / "a.csv").read_text().splitlines())
    assert [row[header.index("text")] for row in rows] == ["in", "dem"]
    assert rows[0][header.index("head")] == "dem"

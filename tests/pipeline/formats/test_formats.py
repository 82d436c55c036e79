import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from casline.pipeline import CaslineError, Document, formats
from casline.pipeline.formats.base import Input, ReadOptions
from casline.pipeline.inputs.annotated import read_corpus
from tests.support import fuzz
from tests.support.running import casline, write
from tests.support.xmi import make, span

CONLLU = """# newdoc id = d
# text = Vámonos al mar!
0.1\tx\t_\t_\t_\t_\t_\t_\t1:dep\t_
1-2\tVámonos\t_\t_\t_\t_\t_\t_\t_\t_
1\tVamos\tir\tVERB\t_\tMood=Imp\t0\troot\t_\t_
2\tnos\t_\t_\t_\t_\t1\tobj\t_\tNote=a b
3-4\tal\t_\t_\t_\t_\t_\t_\t_\t_
3\ta\t_\t_\t_\t_\t5\tcase\t_\t_
4\tel\t_\t_\t_\t_\t5\tdet\t_\t_
5\tmar\t_\t_\t_\t_\t1\tobl\t_\tSpaceAfter=No
5.1\ty\t_\t_\t_\t_\t_\t_\t1:dep\t_
6\t!\t_\t_\t_\t_\t1\tpunct\t_\t_

"""


def tagged(text, name="corpus.txt"):
    return formats.read(Input(text.encode(), name, ReadOptions(tagged=True)))


def test_conllu_keeps_all_but_the_gaps_it_fills(here, english):
    write({"a.conllu": CONLLU})
    document = Document.read("a.conllu")
    assert document.text == "Vámonos al mar!"
    document.write("a.xmi")
    Document.read("a.xmi").write("same.conllu")
    assert (here / "same.conllu").read_text() == CONLLU
    english(document).write("b.conllu")
    for old, new in zip(
        CONLLU.split("\n"), (here / "b.conllu").read_text().split("\n"), strict=True
    ):
        pairs = list(zip(old.split("\t"), new.split("\t"), strict=True))
        assert all(
            a == b or (a == "_" and column in (2, 3, 4)) for column, (a, b) in enumerate(pairs)
        )


def test_the_official_validator_accepts_our_conllu(here):
    write({"a.txt": "Hi 😊, cafe\u0301\u00a0o_k.\r\n\r\nA hard-\nwrapped\tline isn't two. # _"})
    assert casline("run", "a.txt", "-o", "out", "--to", "conllu").status == 0
    validator = [
        Path(sys.executable).with_name("udvalidate"),
        "--lang",
        "en",
        "--level",
        "1",
        "out/a.txt.conllu",
    ]
    done = subprocess.run(validator, capture_output=True, text=True)
    assert done.returncode == 0 and "PASSED" in done.stdout + done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "The/DT 1/2/CD ./.\nGo/VB\n",
        "The_DT 1/2_CD ._.\r\n\r\nGo_VB",
        "==========\n\n[ The/DT 1\\/2/CD|NN ]\n./. \n\nGo/VB\n",
        "The\tDT\n1/2\tCD\n.\t.\n\nGo\tVB\n",
        "<s>\nThe\tDT\tthe\n1/2\tCD\t<unknown>\n.\t.\t.\n</s>\nGo\tVB\tgo\n",
        "The\tDT\n1/2\tCD\n.\t.\nGo\tVB\n",
        "-DOCSTART- -X- O\n\nThe DT B-NP\n1/2 CD I-NP\n. . O\n\nGo VB B-VP\n",
        "My corpus\nWord\tTag\nThe\tDT\n1/2\tCD\n.\t.\n\t\nGo\tVB\n" + "\n" * 3,
    ],
)
def test_tagged_corpora_are_detected_by_content(text):
    document = tagged(text)
    assert [(t.text, t.pos) for t in document.tokens] == [
        ("The", "DT"),
        ("1/2", "CD"),
        (".", "."),
        ("Go", "VB"),
    ]
    assert len(document.sentences) == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "The/DT dog/NN runs/VBZ\nA/DT cat sleeps/VBZ\n"),
        ("a.txt", "The\tDT\ndog\nruns\tVBZ\n.\t.\nA\tDT\n"),
        ("a.conllu", "# c\n1\tThe\tthe\n"),
    ],
)
def test_a_malformed_line_is_named(here, name, text):
    write({name: text})
    with pytest.raises(CaslineError, match=f"{name}: line 2"):
        read_corpus(name)


def test_a_default_run_gives_no_note(here):
    write({"a.txt": "Dogs bark."})
    assert casline("run", "a.txt", "--to", "conllu").err == ""


def test_a_layer_that_was_asked_for_and_is_lost_is_named(here):
    write({"a.txt": "We flew to Houston."})
    done = casline("run", "a.txt", "--to", "slash", "-p", "english-names")
    assert done.err.endswith("slash cannot hold: name\n")


def test_an_input_layer_that_is_lost_is_named(here):
    write({"a.tt": "Dogs\tNNS\tdog\nbark\tVBP\tbark\n"})
    assert casline("run", "a.tt", "--to", "slash").err.endswith("slash cannot hold: lemma\n")


@pytest.mark.parametrize("format", ["columns", "slash", "conllu"])
def test_formats_go_both_ways(here, english, format):
    write({"a.txt": "Dogs bark. Cats don't."})
    assert casline("run", "a.txt", "-o", "out", "--to", format).status == 0
    [back] = read_corpus("out")
    assert [(t.text, t.pos) for t in back.tokens] == [
        (t.text, t.pos) for t in english("Dogs bark. Cats don't.").tokens
    ]


def test_json_lines_out_and_standard_input():
    record = json.loads(casline("run", "--to", "jsonl", stdin="Hi 😊 Bo.".encode()).out)
    assert [record["text"][t["begin"] : t["end"]] for t in record["layers"]["token"]] == [
        "Hi",
        "😊",
        "Bo",
        ".",
    ]


def test_mutated_files_raise_only_our_errors(english):
    chance = random.Random(0)
    accepted = [
        fuzz.attempt(english, name, fuzz.mutated(data, chance), chance)
        for name, data in fuzz.seeds(english).items()
        for _ in range(30)
    ]
    assert 0.1 < sum(accepted) / len(accepted) < 0.9


@pytest.mark.parametrize("format", ["columns", "conllu"])
def test_features_and_spans_that_a_format_drops_are_named(here, format):
    body = span("seg:Token", 2, 0, 3, 'own="x"') + span("seg:Token", 3, 4, 8)
    body += span("ner:NamedEntity", 4, 0, 8) + span("ner:NamedEntity", 5, 4, 8, 'identifier="Q1"')
    write({"a.xmi": make("New York", body, "2 3 4 5")})
    notes = casline("convert", "a.xmi", "--to", format).err
    assert "token:own" in notes and "name:identifier" in notes and "inside another" in notes


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("id\tbody\n1\tDogs bark.\n2\tCats meow.\n", 1, "--text-field"),
        ("#FORMAT=WebAnno TSV 3.3\n\n#Text=Hi\n1-1\t0-2\tHi\t_\n", 1, "line 4"),
        ("#FORMAT=WebAnno TSV 3.3\n#T_SP=x.S|v\n\n#Text=Hi\n1-1\t0-2\tA\t\n", 1, "line 5"),
    ],
)
def test_other_kinds_of_tsv_are_not_misread_in_silence(here, text, status, message):
    write({"a.tsv": text})
    done = casline("convert", "a.tsv")
    assert done.status == status and message in done.err

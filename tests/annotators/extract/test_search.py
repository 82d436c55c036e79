import csv
import io

import pytest

import casline as package
from tests.support.running import TINY, casline, write

QUERY = '[upos="ADJ"]+ [lemma="ferry"]'


@pytest.fixture
def texts(here):
    write(
        {
            "in/a.txt": "The old ferry left. A new\nferry came.",
            "in/b.txt": "Old ferries aren't <fast>.",
        }
    )


def test_a_concordance_is_aligned_on_its_matches(texts):
    lines = casline("search", QUERY, "in", "--workers", 1).out.splitlines()
    assert [line.split()[0] for line in lines] == ["a.txt", "a.txt", "b.txt"]
    assert len({line.index("[") for line in lines}) == 1 and "[new ferry] came." in lines[1]


def test_a_bare_phrase_is_cut_as_the_text_is(texts):
    assert [hit.text for hit in package.search("FERRIES aren't", "in")] == ["ferries aren't"]


def test_frequencies_by_a_field(texts):
    done = casline("search", QUERY, "in", "--count", "lemma", "--by", "document", "--to", "csv")
    assert list(csv.reader(io.StringIO(done.out))) == [
        ["document", "lemma", "hits", "per million"],
        ["a.txt", "new ferry", "1", "100000.0"],
        ["a.txt", "old ferry", "1", "100000.0"],
        ["b.txt", "old ferry", "1", "125000.0"],
    ]


def test_a_page_keeps_text_as_text(texts):
    page = casline("search", "ferries", "in", "--to", "html").out
    assert "<mark>ferries</mark>" in page and "&lt;fast&gt;" in page


def test_annotated_files_are_searched_as_they_are(here):
    write({"a.conllu": TINY.read_text().replace("\tNN\t", "\tOWN\t")})
    assert len(list(package.search('[pos="OWN"]', "a.conllu"))) == TINY.read_text().count("\tNN\t")


def test_a_slip_in_a_name_is_no_empty_result(texts):
    done = casline("search", '[lema="ferry"]', "in")
    assert done.status and "Did you mean 'lemma'" in done.err

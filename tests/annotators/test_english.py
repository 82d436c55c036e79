"""What the bundled English pipelines make of edited prose."""

import pytest

from casline import Pipeline


@pytest.mark.parametrize(
    ("text", "word", "lemma"),
    [
        ("These cells form the wall.", "form", "form"),
        ("They will loose the dogs.", "loose", "loose"),
        ("It was his wont.", "wont", "wont"),
        ("The group (n = 12) slept.", "n", "n"),
        ("Swinging myself up, I saw it.", "Swinging", "swing"),
        ("The couple were wed in May.", "wed", "wed"),
        ("Both lenses cracked.", "lenses", "lens"),
        ("Two oxen were sold.", "oxen", "ox"),
    ],
)
def test_lemmas(english, text, word, lemma):
    assert [token.lemma for token in english(text).tokens if token.text == word] == [lemma]


def test_a_curly_quote_tells_its_side(english):
    tags = english("“Go,” the man said. ” “").tokens.values("pos")
    assert [tag for tag in tags if tag in ("``", "''")] == ["``", "''", "''", "``"]


def test_a_straight_quote_takes_the_side_that_it_touches(english):
    tags = english('It "arises out of" the contract.').tokens.values("pos")
    assert (tags[1], tags[5]) == ("``", "''")


def test_a_name_keeps_its_kind_through_a_document():
    pipeline, flight = Pipeline.load("english-names"), "We flew to Houston."
    assert pipeline(flight).entities.values("value") == ["LOC"]
    text = f"Mr. Houston spoke. Then Mrs. Houston laughed, and Dr. Houston left. {flight}"
    assert pipeline(text).entities.values("value") == ["PER"] * 4

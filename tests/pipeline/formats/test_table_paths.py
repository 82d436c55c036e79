"""Columns that follow references and enclosing spans."""

import pytest

from casline import Document
from tests.support.running import casline


@pytest.fixture
def table(here):
    """Returns a function that prints a table of two prescriptions, one of them in two sections."""
    document = Document.from_words([["Plan", "aspirin", "now"], ["codeine"]])
    drugs = document.add("drug", [(5, 12), (17, 24)], code=["B01", "R05"])
    document.add("section", [(0, 16), (5, 16)], value=["plan", "drugs"])
    document.add("my.Note", [(0, 24)], year=2020)
    document.add("order", [(13, 16), (17, 24)], drug=list(drugs), options=[list(drugs), []])
    document.write("in/a.xmi")
    Document.from_words(["Nothing"]).write("in/b.xmi")
    return lambda fields: casline(
        "convert", "in", "--to", "csv", "--layer", "order", "--fields", fields, "--workers", 1
    )


def test_a_field_follows_references_and_the_innermost_enclosing_span(table):
    fields = "drug.code,section.value,drug.section.begin,options.code,my.Note.year,heading.text"
    assert table(fields).out.splitlines() == [fields, "B01,drugs,5,B01|R05,2020,", "R05,,,,2020,"]


@pytest.mark.parametrize(
    ("field", "meant"), [("drug.cod", "drug.code"), ("section.valeu", "section.value")]
)
def test_a_mistyped_path_is_refused(table, field, meant):
    assert f"Did you mean '{meant}'?" in table(field).err


def test_a_mistyped_path_is_refused_although_it_leads_nowhere_in_one_document(table):
    document = Document.from_words(["codeine"])
    document.add("order", [(0, 7)])
    document.write("in/c.xmi")
    assert "Did you mean 'section.value'?" in table("section.valeu").err

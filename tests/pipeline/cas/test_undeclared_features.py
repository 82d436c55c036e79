"""How integers are read where no type system says whether they are references."""

from casline.pipeline import Document
from tests.support.running import casline, write
from tests.support.xmi import make, span, type_system


def read(body, members):
    write({"a.xmi": make("Dogs bark at cats and birds.", body, members)})
    return Document.read("a.xmi")


def test_an_integer_that_equals_an_id_stays_a_number_also_in_our_own_output(here):
    document = read(span("x:A", 2, 0, 4, 'count="3"') + span("x:B", 3, 5, 9), "2 3")
    assert document.select("x.A")[0]["count"] == "3"
    casline("convert", "a.xmi", "-o", "out")
    assert Document.read("out/a.xmi").select("x.A")[0]["count"] == "3"


def test_an_integer_is_a_reference_to_what_nothing_else_would_reach(here):
    document = read(span("x:A", 2, 0, 4, 'about="3"') + '<x:Concept xmi:id="3" code="C1"/>', "2")
    assert document.select("x.A")[0]["about"]["code"] == "C1"


def test_many_sparse_ids_are_no_coincidence(here):
    ids = range(100, 700, 100)
    body = "".join(span("x:A", id, 0, 4, f'next="{id % 600 + 100}"') for id in ids)
    document = read(body, " ".join(map(str, ids)))
    assert [annotation["next"].text for annotation in document.select("x.A")] == ["Dogs"] * 6


def test_a_type_system_that_lacks_types_gets_a_note(here):
    write({"TypeSystem.xml": type_system(("x.A", "uima.tcas.Annotation", {}))})
    assert read(span("x:A", 2, 0, 4), "2").notes == []
    [note] = read(span("x:A", 2, 0, 4) + span("x:B", 3, 5, 9), "2 3").notes
    assert note.startswith("uses 1 undeclared type(s) (B)")

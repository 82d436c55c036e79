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
        ["document", "lemma", "hits", "per million", "tokens", "range", "dp"],
        ["a.txt", "new ferry", "1", "100000.0", "10", "1", "0.0"],
        ["a.txt", "old ferry", "1", "100000.0", "10", "1", "0.0"],
        ["b.txt", "old ferry", "1", "125000.0", "8", "1", "0.0"],
    ]


def test_documents_are_searched_and_annotated_where_needed(english):
    documents = [english("Two ferries left."), package.Document("A ferry came.", "raw")]
    hits = package.search('[lemma="ferry"]', iter(documents), english)
    assert [(hit.text, hit.right) for hit in hits] == [("ferries", " left."), ("ferry", " came.")]
    hits = package.search("ferry", [*documents, english("The ferry.")], english)
    assert [hit.document for hit in hits] == ["raw", "2"]


def test_a_page_says_what_it_lacks(texts):
    write({"in/c.xmi": "<broken"})
    page = casline("search", QUERY, "in", "--to", "html", "--limit", 1).out
    assert "1 of 3 hits in 2 documents" in page and "in/c.xmi" in page and "<bdi>in</bdi>" in page
    assert "0 hits in 1 document" in casline("search", "zebra", "in/a.txt", "--to", "html").out


def test_a_page_keeps_text_as_text(texts):
    page = casline("search", "ferries", "in", "--to", "html").out
    assert "<mark>ferries</mark>" in page and "&lt;fast&gt;" in page


def test_annotated_files_are_searched_as_they_are(here):
    write({"a.conllu": TINY.read_text().replace("\tNN\t", "\tOWN\t")})
    assert len(list(package.search('[pos="OWN"]', "a.conllu"))) == TINY.read_text().count("\tNN\t")


def test_a_slip_in_a_name_is_no_empty_result(texts):
    done = casline("search", '[lema="ferry"]', "in")
    assert done.status and "Did you mean 'lemma'" in done.err


VERTICAL = """<text id="a" genre="news" year="1990">
<speaker party="Green">
dog\tNN
</speaker>
<speaker party="Blue">
dog\tNN
bites\tVBZ
</speaker>
</text>
<text id="b" genre="fiction" year="2001">
dog\tNN
</text>
"""


@pytest.mark.parametrize(
    ("query", "hits"),
    [
        ('"dog" within <text genre="news"/>', 2),
        ('[word="dog" & text.year>2000]', 1),
        ('[word="dog" & text.year=1990]', 2),
        ('[] within <speaker party="Blue"/>', 2),
    ],
)
def test_metadata_and_regions_choose_a_subcorpus(here, query, hits):
    write({"g.vrt": VERTICAL})
    assert len(list(package.search(query, "g.vrt"))) == hits


def test_counts_of_and_by_the_features_of_spans(here):
    write({"g.vrt": VERTICAL})
    by_party = package.search('"dog"', "g.vrt", count="word", by="speaker.party").frequencies()
    assert [(row.group, row.per_million) for row in by_party][1:] == [("Blue", 5e5), ("Green", 1e6)]
    parties = package.search("<speaker/>", "g.vrt", count="speaker.party").frequencies()
    assert [(row.value, row.hits) for row in parties] == [("Blue", 1), ("Green", 1)]
    assert "Did you mean 'party'" in casline("search", '<speaker prty="x"/>', "g.vrt").err


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("U.S.", "The U.S. ferry is in the U.S.", ["U.S.", "U.S."]),
        ("[] []", "A big dog", ["A big", "big dog"]),
        ('[upos="ADJ"]+ "dog"', "A big old dog sleeps.", ["big old dog"]),
        ('"zum" []', "Ich gehe heute mit dir zum Bahnhof und nicht in die Stadt.", ["zum Bahnhof"]),
        ('"dem"', "Ich gehe heute mit dir zum Bahnhof und nicht in die Stadt.", ["zum"]),
    ],
)
def test_hits_are_what_a_reader_would_count(here, query, text, expected):
    write({"a.txt": text})
    assert [hit.text for hit in package.search(query, "a.txt")] == expected


@pytest.mark.parametrize(
    ("query", "per_million"),
    [
        ('"dog"', 750_000),
        ('"dog" within <text genre="fiction"/>', 1_000_000),
        ('"dog" within <speaker party="Blue"/>', 500_000),
        ('[word="dog" & text.year>2000]', 1_000_000),
    ],
)
def test_a_rate_is_of_the_part_that_was_searched(here, query, per_million):
    write({"g.vrt": VERTICAL})
    [row] = package.search(query, "g.vrt", count="word").frequencies()
    assert row.per_million == per_million


def test_a_layer_and_regions_of_one_name_are_searched_together():
    documents = [package.Document("w " * 200, language="en") for _ in range(2)]
    for document, layer in zip(documents, ("turn", "region")):
        for n in range(200):
            document.add("token", [(2 * n, 2 * n + 1)])
            document.add(layer, [(2 * n, 2 * n + 1)], name="turn", who=f"{layer}{n}")
    rows = package.search("<turn/>", documents, count="turn.who").frequencies()
    assert len(rows) == 400 and {row.hits for row in rows} == {1}


@pytest.mark.parametrize(
    "query",
    [
        "[text.date>1890]",
        "[doc.date>=1891 & text.price>2.4]",
        "[] within <text date>1890/>",
        "[] :: match.text.date>1890",
    ],
)
def test_metadata_is_compared_as_it_is_binned(here, query):
    dates = ["1890-12-31", "4.3.1891", "c. 1900", "March 1895", "1,895", "unknown"]
    texts = (f'<text id="{n}" date="{d}" price="2,5">\ndog\n</text>\n' for n, d in enumerate(dates))
    write({"g.vrt": "".join(texts)})
    done = casline("search", query, "g.vrt", "--fields", "date", "--to", "csv")
    assert [row["date"] for row in csv.DictReader(io.StringIO(done.out))] == dates[1:4]


def test_metadata_that_is_no_number_is_named(here):
    write({"g.vrt": '<text id="a" words="12,345">\ndog\n</text>\n'})
    done = casline("search", "[text.words>12]", "g.vrt")
    assert not done.out and "'12,345' is no clear number" in done.err


TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><text xml:lang="en"><body><head>One</head>
<sp who="ann"><p>The <hi>ferry</hi> left.</p></sp></body></text></TEI>"""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (['[head.lemma="leave"]'], "there is no 'head'. Index again"),
        (['[sp="ann"]'], "write <sp/>"),
        (["[]", "--count", "hi"], "write <hi/>"),
        (["[]", "--by", "sp"], "sp.ATTRIBUTE"),
        (['[] :: match.text_language="en"'], "write text.language"),
        (['<hi/> within <sp who="ann"/>'], "1 hit in"),
        (["ferry", "--language", "de"], "searched as it was indexed"),
    ],
)
def test_markup_and_options_for_files_give_no_silent_result(here, arguments, message):
    write({"a.xml": TEI})
    casline("index", "a.xml", "-o", "index")
    assert message in casline("search", arguments[0], "index", *arguments[1:]).err


@pytest.mark.parametrize("query", ['"caf\u00e9"', '"cafe\u0301"', "cafe\u0301"])
def test_a_word_is_the_same_however_its_accent_is_stored(here, query):
    write({"in/a.txt": "We sat in the caf\u00e9.", "in/b.txt": "We left the cafe\u0301."})
    rows = package.search(query, "in", count="word").frequencies()
    assert [(row.value, row.hits) for row in rows] == [("caf\u00e9", 2)]


@pytest.mark.parametrize("query", ['[text.language="de"]', '"\\." []', "[] [] | <sp/>"])
def test_files_are_annotated_as_their_index_is(here, query):
    german = [
        "Die",
        "Fähre",
        "liegt",
        "schon",
        "im",
        "Hafen",
        ".",
        "Sie",
        "fährt",
        "heute",
        "nicht",
        "mehr",
        "auf",
        "die",
        "Insel",
        ".",
    ]
    croatian = '<text lang="hr">\nBrod\nplovi\n</text>\n'
    write({"in/a.vrt": "<text>\n{}\n</text>\n".format("\n".join(german))})
    write({"in/b.vrt": croatian, "in/c.xml": TEI})
    assert casline("index", "in", "-o", "index").status == 0
    files, index = (casline("search", query, source, "--to", "csv") for source in ("in", "index"))
    assert (files.status, files.out) == (0, index.out)

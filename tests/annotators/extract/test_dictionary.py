import pytest
from hypothesis import given
from hypothesis import strategies as st

from casline import CaslineError, Document, Pipeline
from casline.annotators.extract.values import convert_values
from casline.pipeline.batch import JoinedDocuments
from tests.support.running import casline, write

PHRASES = st.lists(st.sampled_from(["ab", "Ab", "c", "é", "e"]), min_size=1, max_size=3)


def lookup(pipeline, text, **parameters):
    return pipeline.extended({"dictionary": parameters})(text).select("term")


@given(
    st.lists(PHRASES, min_size=1, max_size=5),
    st.lists(st.lists(PHRASES, min_size=1, max_size=3), min_size=1, max_size=2),
    st.sampled_from(["longest", "all"]),
    st.sampled_from(["text", "folded"]),
)
def test_lookup_equals_brute_force(tmp_path_factory, terms, sentences, overlap, match):
    def key(words):
        return " ".join(words) if match == "text" else " ".join(words).lower().replace("é", "e")

    path = tmp_path_factory.mktemp("terms") / "terms.txt"
    path.write_text("\n".join(map(" ".join, terms)))
    document = Document.from_words(
        [[w for phrase in phrases for w in phrase] for phrases in sentences]
    )
    expected, keys = [], set(map(key, terms))
    for sentence in document.sentences:
        tokens, reached = list(sentence), 0
        for first in range(len(tokens)):
            for stop in range(len(tokens), first, -1):
                is_free = overlap == "all" or first >= reached
                if is_free and key([t.text for t in tokens[first:stop]]) in keys:
                    expected.append((tokens[first].begin, tokens[stop - 1].end))
                    reached = stop
    step = {"dictionary": {"file": str(path), "overlap": overlap, "match": match}}
    result = Pipeline.of(step, given=["token", "sentence"])(document)
    assert [(each.begin, each.end) for each in result.select("term")] == expected


@pytest.mark.parametrize(
    ("term", "text", "match"),
    [
        ("heart attack", "a Heart\n attack", "folded"),
        ("x-ray", "an x ray", "folded"),
        ("non small cell", "non-small-cell", "folded"),
        ("Crohn's disease", "Crohn’s disease", "text"),
        ("broken tooth", "He has two broken teeth.", "lemma"),
        ("infection", "It was infected.", "stem"),
    ],
)
def test_spelling_does_not_defeat_a_term(english, here, term, text, match):
    write({"terms.txt": term})
    assert len(lookup(english, text, file="terms.txt", match=match)) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.tsv", "term\tcode\nfièvre, forte\tR50\n"),
        ("t.csv", '\ufeffTerm,Code\r\n\r\n"fièvre, forte",R50\r\n'),
        ("t.csv", ',code,term\n,R50,"fièvre, forte"\n'),
        ("t.csv", "Ward terms\nTERM;CODE\nfièvre, forte;R50\n;\n".encode("utf-16")),
    ],
)
def test_further_columns_are_features_however_the_file_was_saved(english, here, name, content):
    write({name: content})
    assert lookup(english, "A fievre, forte.", file=name).values("code") == ["R50"]


@pytest.mark.parametrize(
    ("terms", "text", "expected"),
    [
        ("ER-", "ER+, ER-positive, the ER - a ward, ER and ER-.", ["ER-"]),
        ("Rh-\nRh+\nRh", "Rh+ or Rh− or Rh", ["Rh+", "Rh−", "Rh"]),
        ("ER-/PR+", "ER/PR+ or ER+/PR+ or ER-/PR+", ["ER-/PR+"]),
        ("ER tumor", "an ER- tumor, an ER-tumor", ["ER-tumor"]),
        (".NET", "Use the net. NET gains need .NET now.", [".NET"]),
        ("in.", "It is in the box of 5 in. width", ["in"]),
        ("x-ray", "an x\nray, an x - ray", ["x\nray", "x - ray"]),
        ("x-ray\nfever", "an x-\nray of a fe-\nver", ["x-\nray", "fe-\nver"]),
        ("ALL\nWHO\nUS", "All who told us of ALL, the WHO, the US", ["ALL", "WHO", "US"]),
        ("ALL\nall", "all and ALL", ["all", "ALL"]),
        ("WHO grade\ngrade", "those who grade, by WHO Grade", ["grade", "WHO Grade"]),
        ("COVID-19\nvitamin D", "Covid-19 and vitamin d", ["Covid-19", "vitamin d"]),
        ("FEVER\nCHEST PAIN\nALL", "all had fever and chest pain", ["fever", "chest pain"]),
        (
            "Hep. B\nvit. D",
            "He has Hep. B now. Take vit. D or Vit D.",
            ["Hep. B", "vit. D", "Vit D"],
        ),
        ("Hep. B\nheart attack", "It is my heart. Attack it. Hep.\n\nB is next.", []),
    ],
)
def test_a_terms_signs_capitals_and_periods_count(english, here, terms, text, expected):
    write({"terms.txt": terms})
    matches = lookup(english, text, file="terms.txt").texts()
    assert [match.removesuffix(".") for match in matches] == expected


@pytest.mark.parametrize("match", ["lemma", "stem"])
def test_signs_and_capitals_count_for_lemmas_and_stems(english, here, match):
    write({"terms.txt": "ER-\nWHO\nx-ray"})
    matches = lookup(english, "Those who are ER+ or ER- get X-rays.", file="terms.txt", match=match)
    assert matches.texts() == ["ER-", "X-rays"]


def test_acronyms_can_match_in_any_case(english, here):
    write({"terms.txt": "COPD"})
    assert lookup(english, "has copd", file="terms.txt", acronyms=False).texts() == ["copd"]


@pytest.mark.parametrize(
    ("name", "content", "feature", "value", "parameters"),
    [
        ("t.csv", "Code,Description\nR50,fever\n", "code", "R50", {}),
        ("t.csv", "id,label\n7,fever\n", "id", "7", {}),
        ("t.csv", "note,code,term\nsee,R50,fever\n", "code", "R50", {}),
        ("t.csv", "Drug,ATC\nfever,N02BE01\n", "atc", "N02BE01", {}),
        ("t.csv", 'term,note\nfever,"hot,\nor warm"\n', "note", "hot,\nor warm", {}),
        ("t.tsv", 'term\tnote\nfever\t"hot\tor warm"\n', "note", "hot\tor warm", {}),
        ("t.csv", "Code,Description,Remarks\nR50,fever,seen\n", "code", "R50", {}),
        ("t.txt", "term,code\nfever,R50\n", "code", "R50", {}),
        ("t.tsv", "fever\tconcept\ncough\tconcept\n", "value", "concept", {}),
        ("t.tsv", "fever\tconcept\n", "value", "concept", {}),
        ("t.bsv", "C0015967|T184|fever\n", "cui", "C0015967", {}),
        ("t.txt", "C0015967|fever\n", "cui", "C0015967", {}),
        ("t.tsv", "R50\tfever\n", "value", "R50", {"term_column": 2}),
        ("t.csv", "Nr,Befund\n1,fever\n", "nr", "1", {"term_column": "befund"}),
    ],
)
def test_the_column_of_terms_is_found(english, here, name, content, feature, value, parameters):
    write({name: content})
    terms = lookup(english, "The drug gave a fever.", file=name, **parameters)
    assert terms.texts() == ["fever"] and terms.values(feature) == [value]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", 'term,code\n"fever,R50\ncough,R05\n', "line 2 opens a quote"),
        ("t.csv", 'term,code\n"fever,R50\ncough,R05\nrash",R21\n', "line 2 opens a quote"),
        ("t.tsv", 'cough\tR05\n"fever\tR50\n', "line 2 opens a quote"),
        ("t.tsv", "fever\tconcept\ncough\tsign\n", "may be a header or an entry"),
        ("t.csv", "Nr,Befund\n1,fever\n", "may be a header or an entry"),
        ("t.tsv", "R50\tfever\nR05\tcough\n", "the terms may be in column 2"),
        ("t.csv", "id,label,description\n1,fever,hot\n", "unclear which"),
        ("t.csv", "term,code\ndiabetes, type 2,E11\n", "3 cells under 2 headings"),
        ("t.csv", "Code,Description\n", "holds no terms"),
        ("t.txt", "fever,R50\ncough,R05\n", "every line holds ','"),
    ],
)
def test_columns_in_doubt_get_a_message(english, here, name, content, message):
    write({name: content})
    with pytest.raises(CaslineError, match=f"{name}: .*{message}"):
        lookup(english, "fever", file=name)


def test_the_code_fence_around_a_pasted_list_is_no_term(english, here):
    write({"t.txt": "```text\nfever\n```\n"})
    assert lookup(english, "A ```text of fever```", file="t.txt").texts() == ["fever"]


def test_check_shows_the_terms_that_it_read(here):
    steps = "annotators: [whitespace_tokenizer, sentence_splitter, dictionary: {file: t.csv}]"
    write({"t.csv": "code,term\nR50,fever\nC91,ALL\n", "p.yaml": steps})
    printed = casline("check", "p.yaml").out
    assert "t.csv: 2 terms: 'fever' (code=R50), 'ALL' (code=C91)" in printed
    assert "only in capitals: ALL" in printed


def test_a_workbook_is_read_like_a_csv_file(english, here):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["Ward terms"], [], ["Code", "Term"], [386661006, "fever"]):
        book.active.append(row)
    book.save("one.xlsx")
    assert lookup(english, "A fever.", file="one.xlsx").values("code") == ["386661006"]
    book.create_sheet("Drugs").append(["aspirin"])
    book.save("two.xlsx")
    assert lookup(english, "Aspirin for fever.", file="two.xlsx", sheet="Drugs").texts() == [
        "Aspirin"
    ]
    with pytest.raises(CaslineError, match="'Sheet', 'Drugs'"):
        lookup(english, "A fever.", file="two.xlsx")


def test_a_match_refers_to_its_sentence_and_its_tokens_without_stop_words(here):
    write({"terms.txt": "pain chest\nfever"})
    references = {"tokens_feature": "words", "within_feature": "scope"}
    step = {"dictionary": {"file": "terms.txt", "ignore": ["in"], **references}}
    document = Document.from_words([["in", "fever"], ["pain", "in", "chest", "now"]])
    terms = Pipeline.of(step, given=["token", "sentence"])(document).select("term")
    assert [([word.text for word in term.words], term.scope.text) for term in terms] == [
        (["fever"], "in fever"),
        (["pain", "chest"], "pain in chest now"),
    ]


def test_in_a_batch_each_match_refers_to_its_own_document(here):
    write({"a.txt": "red wine", "b.txt": "tea"})
    shared = {"within": "text", "within_feature": "scope", "tokens_feature": "words"}
    steps = [{"dictionary": {"file": f"{name}.txt", "layer": name, **shared}} for name in "ab"]
    documents = [Document(text) for text in ("Some tea.", "Nothing.", "Red wine and tea.")]
    assert not Pipeline.of("whitespace_tokenizer", *steps).attempt(documents)
    assert [
        (term["scope"].text, [word.text for word in term["words"]])
        for document in documents
        for term in (*document.select("a"), *document.select("b"))
    ] == [
        ("Some tea.", ["tea"]),
        ("Red wine and tea.", ["Red", "wine"]),
        ("Red wine and tea.", ["tea"]),
    ]
    headers = [document.select("uima.tcas.DocumentAnnotation") for document in documents]
    assert list(map(len, headers)) == [1, 0, 1]


def test_more_matches_than_tokens_are_all_found(here):
    write({"terms.txt": "\n".join("_".join(["la"] * length) for length in range(1, 9))})
    step = {"dictionary": {"file": "terms.txt", "separator": "_", "overlap": "all"}}
    pipeline = Pipeline.of(step, given=["token", "sentence"])
    assert len(pipeline(Document.from_words([["la"] * 8])).select("term")) == 36


def test_a_batch_reads_numbers_in_each_documents_language():
    batch = JoinedDocuments([Document("a", language="de"), Document("b", language="nl")])
    assert convert_values(["1,250"], "float", "dose", batch.whole) == [1.25]
    batch.documents[1].language = "en"
    with pytest.raises(CaslineError, match="decimal separator"):
        convert_values(["1,250"], "float", "dose", batch.whole)


def test_a_first_row_whose_code_has_fewer_digits_is_an_entry(english, here):
    write({"terms.tsv": "fever\tC1\n" + "".join(f"term{n}x\tC{n}\n" for n in range(100, 130))})
    assert lookup(english, "A fever.", file="terms.tsv").texts() == ["fever"]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casline import Document, Pipeline
from tests.support.running import write

PHRASES = st.lists(st.sampled_from(["ab", "Ab", "c", "é", "e"]), min_size=1, max_size=3)


def found(pipeline, text, **parameters):
    return pipeline.extended({"dictionary": parameters})(text).select("term")


@given(
    st.lists(PHRASES, min_size=1, max_size=5),
    st.lists(st.lists(PHRASES, min_size=1, max_size=3), min_size=1, max_size=2),
    st.sampled_from(["longest", "all"]),
    st.sampled_from(["text", "folded"]),
)
def test_it_equals_brute_force(tmp_path_factory, terms, sentences, overlap, match):
    def key(words):
        return " ".join(words) if match == "text" else " ".join(words).lower().replace("é", "e")

    path = tmp_path_factory.mktemp("terms") / "terms.txt"
    path.write_text("\n".join(map(" ".join, terms)))
    document = Document.from_words([[w for phrase in own for w in phrase] for own in sentences])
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
    assert len(found(english, text, file="terms.txt", match=match)) == 1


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
    assert found(english, "A fievre, forte.", file=name).values("code") == ["R50"]

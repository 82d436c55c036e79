import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casline import CaslineError, Document, Pipeline
from casline.annotators.extract.cql.matching import Matcher, find
from casline.annotators.extract.cql.parser import parse
from tests.support.running import casline, write

# A pattern is its text and a function from a place to the set of places where it can end.


def word(letters):
    return (
        f'[word="[{letters}]"]',
        lambda words, _, at: {at + 1} if words[at : at + 1] in map(list, letters) else set(),
    )


def series(parts):
    def ends(words, spans, at):
        reached = {at}
        for _, part in parts:
            reached = {end for start in reached for end in part(words, spans, start)}
        return reached

    return f"({' '.join(text for text, _ in parts)})", ends


def choice(parts):
    text = f"({' | '.join(text for text, _ in parts)})"
    return text, lambda *place: set().union(*(part(*place) for _, part in parts))


def repeat(part, counts):
    least, most = counts
    turns = range(least, (10 if most is None else most) + 1)
    return f"({part[0]}){{{least},{'' if most is None else most}}}", choice(
        [series([part] * n) for n in turns]
    )[1]


def look(part, kind):
    def ends(words, spans, at):
        starts = range(at + 1) if "<" in kind else [at]
        reached = set().union(*(part[1](words, spans, start) for start in starts))
        is_found = at in reached if "<" in kind else bool(reached)
        return {at} if is_found == kind.endswith("=") else set()

    return f"(?{kind}{part[0]})", ends


def region(part):
    def ends(words, spans, at):
        return {end for start, end in spans if start == at} & part[1](words, spans, at)

    return f"(<name> {part[0]} </name>)", ends


NAME = ("<name/>", lambda _, spans, at: {end for start, end in spans if start == at})
PATTERNS = st.recursive(
    st.sampled_from([*map(word, ["a", "b", "ab", "abc"]), NAME]),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=3).map(series),
        st.lists(inner, min_size=2, max_size=2).map(choice),
        st.builds(repeat, inner, st.sampled_from([(0, 1), (0, None), (1, None), (2, 3)])),
        st.builds(region, inner),
        st.builds(look, inner, st.sampled_from(["=", "!", "<=", "<!"])),
    ),
    max_leaves=5,
)
SENTENCES = st.lists(st.sampled_from("abc"), min_size=1, max_size=7)
SPANS = st.lists(st.tuples(st.integers(0, 6), st.integers(1, 3)), max_size=3)


@given(
    st.lists(PATTERNS, min_size=1, max_size=2),
    st.lists(st.tuples(SENTENCES, SPANS), min_size=1, max_size=2),
)
def test_the_engine_equals_brute_force(patterns, sentences):
    document, expected, offset = Document.from_words([words for words, _ in sentences]), [], 0
    for words, drawn in sentences:
        spans, at = {(a, a + n) for a, n in drawn if a + n <= len(words)}, 0
        document.add("name", [(2 * (offset + a), 2 * (offset + b) - 1) for a, b in spans])
        while at < len(words):
            ends = [max(part(words, spans, at), default=0) for _, part in patterns]
            expected += [[offset + at, offset + max(ends), ends.index(max(ends))]] * (
                max(ends) > at
            )
            at = max(*ends, at + 1)
        offset += len(words)
    results = find(document, [Matcher(parse(f"all:{text}")) for text, _ in patterns])
    assert (
        sorted([*row, n] for n, result in enumerate(results) for row in result.whole.tolist())
        == expected
    )
    assert all(result.labels["all"].tolist() == result.whole.tolist() for result in results)


def matches(pipeline, pattern, text):
    extended = pipeline.extended({"patterns": {"rules": [pattern], "layer": "hit"}})
    return extended(text).select("hit").texts()


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ('[upos="ADJ"]+ [lemma="ferry"]', ["old red ferries"]),
        ('"the"%c []{0,2} [pos="NNS"]', ["The old red ferries"]),
        ('<s> [] | [upos!="PUNCT" & !(word="left")] "\\." </s>', ["The", "They", "sank."]),
        ('"left" []* "They"', []),
        ('"left" []* "They" within text', ["left. They"]),
    ],
)
def test_conditions_gaps_and_sentence_edges_match(english, pattern, expected):
    assert matches(english, pattern, "The old red ferries left. They sank.") == expected


def test_many_optional_parts_take_no_longer_than_their_number():
    document = Document.from_words(["a"] * 2000)
    [results] = find(document, [Matcher(parse('"a"? ' * 60 + '("a"*)* "b"'))])
    assert not len(results.whole)


def test_phases_labels_and_relations(english, here):
    rules = """
define:
  thing: '[upos="DET"]? head:[upos="NOUN"]'
phases:
  - - {match: thing, layer: group, features: {head: $head.lemma}}
  - - match: 'who:<group/> act:[upos="VERB"] what:<group/>'
      layer: deed
      span: act
      features: {Governor: $who, Dependent: $what, value: $act.lemma}
"""
    write({"rules.yaml": rules})
    [deed] = english.extended({"patterns": {"rules": "rules.yaml"}})(
        "The dogs chased a cat."
    ).select("deed")
    assert (deed.text, deed.value) == ("chased", "chase")
    assert (deed.Governor.head, deed.Dependent.text) == ("dog", "a cat")


def test_an_annotation_may_cross_a_false_sentence_break():
    document = Document.from_words([["Take", "vit", "."], ["D", "5mg", "."], ["Rest", "."]])
    document.add("drug", [(5, 12)])
    document.add("dose", [(13, 16)])
    queries = ["<drug/> <dose/>", '"\\." "D"', '<dose/> [] "Rest"']
    hits = [find(document, [Matcher(parse(query))])[0].whole.tolist() for query in queries]
    assert hits == [[[1, 5]], [], []]


def test_a_syntax_error_shows_its_place():
    with pytest.raises(CaslineError, match=re.escape('\n  [pos="NN" [x]\n            ^')):
        parse('[pos="NN" [x]')


def test_check_catches_a_feature_that_no_step_provides(here):
    step = {"patterns": {"rules": ['[lemma="be"]'], "layer": "hit"}}
    write(
        {"p.yaml": json.dumps({"annotators": ["whitespace_tokenizer", "sentence_splitter", step]})}
    )
    assert "needs 'lemma'" in casline("check", "p.yaml").err
    with pytest.raises(CaslineError, match="lema"):
        Pipeline.load("english").extended({"patterns": {"rules": ['[lema="be"]'], "layer": "hit"}})


def test_a_start_tag_and_its_end_tag_belong_to_one_annotation():
    document = Document.from_words([["Anna", "Berg", "met", "Omar", "in", "New", "York"]])
    document.add("name", [(0, 9), (14, 18), (22, 30)])
    [names] = find(document, [Matcher(parse("<name> []* last:[] </name>"))], overlap=True)
    assert names.whole.tolist() == [[0, 2], [3, 4], [5, 7]]
    assert names.labels["last"].tolist() == [[1, 2], [3, 4], [6, 7]]


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("", ["d a n p d n"]),
        ("(?longest)", ["d a n p d n"]),
        ("(?standard)", ["d a n", "d n"]),
        ("(?shortest)", ["n", "n"]),
        ("(?traditional)", ["d a n", "a n", "n", "d n", "n"]),
    ],
)
def test_the_matching_strategies_of_cqp(strategy, expected):
    words = ["d", "a", "n", "p", "d", "n"]
    matcher = Matcher(parse(f'{strategy} "d"? "a"* "n" ("p" "d"? "a"* "n")*'))
    [hits] = find(Document.from_words([words]), [matcher], overlap=True)
    assert [" ".join(words[first:stop]) for first, stop in hits.whole] == expected


@given(PATTERNS, SENTENCES)
def test_an_early_match_ends_at_the_first_token_that_completes_it(pattern, words):
    text, ends = pattern
    expected = [
        [at, min(later)] for at in range(len(words)) if (later := ends(words, (), at) - {at})
    ]
    [hits] = find(Document.from_words([words]), [Matcher(parse(f"(?traditional) {text}"))], True)
    assert hits.whole.tolist() == expected

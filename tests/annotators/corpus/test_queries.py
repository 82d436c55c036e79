"""One engine: an index, files and single documents give the hits that brute force does."""

import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casline as package
from casline import CaslineError, Document, Pipeline
from casline.annotators.corpus import planning
from casline.annotators.corpus.ordering import order_by, rank_sequences
from casline.annotators.corpus.text import Text
from casline.annotators.extract.cql.matching import Matcher, find
from casline.annotators.extract.cql.parser import parse
from tests.support.running import casline, write


def places(hits):
    return [(hit.document, hit.begin, hit.end) for hit in hits]


def brute_force(treebank, is_match):
    """Returns the longest match from each start, but none that lies within another."""
    matches = []
    for document, sentences in zip(treebank.documents, treebank.sentences.values()):
        begin, end, offset = document.tokens.begin, document.tokens.end, 0
        for sentence in sentences:
            reached = 0
            for first in range(len(sentence)):
                stops = range(first + 1, len(sentence) + 1)
                stop = max(
                    (s for s in stops if is_match(sentence[first:s], sentence, first)), default=0
                )
                if stop > reached:
                    matches.append((document.name, begin[offset + first], end[offset + stop - 1]))
                    reached = stop
            offset += len(sentence)
    return matches


def head(word, sentence):
    return None if word is None or word.head is None else sentence[word.head]


def lemma(word):
    return word and word.lemma


CASES = {
    '[lemma="kraken"]': lambda m, s, _: [w.lemma for w in m] == ["kraken"],
    '"CAFE"%cd': lambda m, s, _: [w.lemma for w in m] == ["café"],
    '[upos="ADJ"] [upos="NOUN"]': lambda m, s, _: [w.upos for w in m] == ["ADJ", "NOUN"],
    '[]{2} [lemma="kr.*"]': lambda m, s, _: len(m) == 3 and m[2].lemma == "kraken",
    '[upos="ADJ"]+ [lemma="kraken|café"]': lambda m, s, _: (
        {w.upos for w in m[:-1]} == {"ADJ"} and m[-1].lemma in ("kraken", "café")
    ),
    '[deprel="obj" & head.lemma="drink"]': lambda m, s, _: (
        len(m) == 1 and m[0].deprel == "obj" and lemma(head(m[0], s)) == "drink"
    ),
    '[head.head.lemma="see"]': lambda m, s, _: (
        len(m) == 1 and lemma(head(head(m[0], s), s)) == "see"
    ),
    '[head.lemma!="the"]': lambda m, s, _: len(m) == 1 and lemma(head(m[0], s)) != "the",
    '<s/> containing [lemma="kraken"]': lambda m, s, _: m == s and "kraken" in map(lemma, m),
    '[]{3} !containing [upos="NOUN"]': lambda m, s, _: (
        len(m) == 3 and all(w.upos != "NOUN" for w in m)
    ),
    "a:[] b:[] :: a.lemma=b.lemma": lambda m, s, _: len(m) == 2 and m[0].lemma == m[1].lemma,
    'a:[upos="NOUN"] []* b:[] :: a.word=b.word': lambda m, s, _: (
        len(m) > 1 and m[0].upos == "NOUN" and m[0].word == m[-1].word
    ),
    'a:[] []{0,2} b:[] :: a.word=b.word %c & !(a.upos="DET")': lambda m, s, _: (
        1 < len(m) < 5 and m[0].lemma == m[-1].lemma != "the"
    ),
    'a:[upos="VERB"] []* b:[] :: b.head=a': lambda m, s, first: (
        m[0].upos == "VERB" and m[-1].head == first
    ),
    '[upos="DET"] []* a:[] []* b:[] []* [upos="NOUN"] :: a.lemma=b.lemma': lambda m, s, _: (
        (m[0].upos, m[-1].upos) == ("DET", "NOUN") and len(set(map(lemma, m[1:-1]))) < len(m) - 2
    ),
}


@pytest.mark.parametrize("query", CASES)
def test_every_source_gives_the_hits_of_brute_force(treebank, query):
    expected = brute_force(treebank, CASES[query])
    assert expected
    with mock.patch.object(planning, "_is_worth_looking_up", lambda *_: True):
        from_index = list(package.search(query, treebank.index))
    assert places(from_index) == expected
    in_memory = package.search(query, treebank.documents)
    assert [hit[:6] for hit in in_memory] == [hit[:6] for hit in from_index]


ATOMS = [
    '[lemma="kraken"]',
    '[upos="NOUN"]',
    '"the"',
    "[]",
    '[head.lemma="café"]',
    "<s>",
    "</s>",
    "<s/>",
]
PATTERNS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of(
        st.builds("({} {})".format, inner, inner),
        st.builds("({} | {})".format, inner, inner),
        st.builds("({}){}".format, inner, st.sampled_from(["?", "*", "+", "{2}"])),
        st.builds("(?{}{})".format, st.sampled_from(["=", "!", "<=", "<!"]), inner),
    ),
    max_leaves=4,
)
CLAUSES = [
    "",
    " within text",
    ' within <text document="d[12].*"/>',
    ' containing "old"',
    " within s",
]


@given(st.sampled_from(["", "(?shortest)", "(?traditional)"]), PATTERNS, st.sampled_from(CLAUSES))
def test_looking_up_the_rarest_condition_loses_no_hit(treebank, strategy, pattern, clause):
    query, expected = strategy + pattern + clause, []
    for document in treebank.documents:
        [matches] = find(document, [Matcher(parse(query))], overlap=True)
        begin, end = document.tokens.begin, document.tokens.end
        expected += [(document.name, begin[first], end[stop - 1]) for first, stop in matches.whole]
    with mock.patch.object(planning, "_is_worth_looking_up", lambda *_: True):
        assert places(package.search(query, treebank.index)) == expected


@pytest.mark.parametrize(
    "options",
    ["", "--sort left", "--sample 7 --seed 3", "--count lemma,head.upos --by document"],
)
def test_files_and_their_index_print_the_same(treebank, options):
    query = ("search", '[upos="ADJ"] []', *options.split())
    from_files, from_index = casline(*query, treebank.files), casline(*query, treebank.index)
    assert from_files.out == from_index.out and from_files.out.count("\n") > 6
    assert from_files.err.splitlines()[-1] == from_index.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ("left", lambda hit: hit.left.split()[::-1]),
        ("match", lambda hit: hit.text.split()),
        ("right", lambda hit: hit.right.split()),
    ],
)
def test_hits_are_sorted_word_by_word_in_any_case(treebank, order, words):
    def key(hit):
        return [word.lower().replace("é", "e") for word in words(hit)[:8]]

    arguments = '[upos="NOUN"] []', treebank.index
    unsorted = list(package.search(*arguments, context=200))
    assert list(package.search(*arguments, context=200, sort=order)) == sorted(unsorted, key=key)


def test_a_sample_is_seeded_and_drawn_from_all_hits(treebank):
    def sample(seed, size=30):
        return places(package.search("[]", treebank.index, sample=size, seed=seed))

    everything = places(package.search("[]", treebank.index))
    assert sample(1) == sample(1) != sample(2) and sample(1, 10_000) == everything
    drawn = sample(1)
    assert drawn == sorted(set(drawn) & set(everything)) and len(drawn) == 30
    assert len({name for name, _, _ in drawn}) == 4


def test_a_paragraph_can_contain_a_word_and_rules_have_the_same_clauses():
    document = Document.from_words([["a", "b"], ["c", "c"], ["d"]])
    document.add("paragraph", [(0, 7), (8, 9)])
    assert [hit.text for hit in package.search('<p/> containing "c"', document)] == ["a b c c"]
    rules = {"rules": ["x:[] y:[] :: x.word=y.word"], "layer": "twice"}
    Pipeline.of({"patterns": rules}, given=["token", "sentence"])(document)
    assert document.select("twice").texts() == ["c c"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("a:[] :: b.word=a.word", "no label 'b'"),
        ('[lema="x"]', "Did you mean 'lemma'"),
        ('[text.autor="x"]', "Did you mean 'author'"),
        ('[author="x"]', "write text.author"),
        ('[stem="x"]', "Index again with a pipeline"),
    ],
)
def test_a_slip_in_a_query_is_named(treebank, query, message):
    with pytest.raises(CaslineError, match=message):
        list(package.search(query, treebank.index))


NEWDOC = "".join(
    f"# newdoc id = {name}\n# sent_id = {name}-1\n1\t{first}\t_\t_\t_\t_\t_\t_\t_\t_\n2\tbark\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
    for name, first in [("one", "Dogs"), ("two", "Seals")]
)


def test_a_treebank_has_documents_and_sentence_ids(here):
    write({"t.conllu": NEWDOC})
    assert casline("search", '"bark"', "t.conllu", "--to", "csv").out.splitlines() == [
        "document,begin,end,left,text,right,sentence",
        "t/one,5,9,Dogs ,bark,,one-1",
        "t/two,17,21,Seals ,bark,,two-1",
    ]


def test_sentence_ids_show_though_the_first_hit_has_none(here):
    write({"in/a.conllu": "1\tbark" + "\t_" * 8 + "\n", "in/t.conllu": NEWDOC})
    lines = casline("search", '"bark"', "in", "--to", "csv").out.splitlines()
    assert [line.rpartition(",")[2] for line in lines] == ["sentence", "1", "one-1", "two-1"]
    assert "two-1" in casline("search", '"bark"', "in").out


def test_by_alone_gives_one_row_for_each_group(here):
    write({"t.conllu": NEWDOC})
    done = casline("search", '"Dogs|bark"', "t.conllu", "--by", "document", "--to", "csv")
    rows = [line.split(",")[:2] for line in done.out.splitlines()]
    assert rows == [["document", "hits"], ["t/one", "2"], ["t/two", "1"]]
    rows = package.search('"Dogs"', "t.conllu", by="document").frequencies()
    assert [row[:3] for row in rows] == [("t/one", "", 1), ("t/two", "", 0)]
    assert (
        "t/two" in casline("search", '"Dogs"', "t.conllu", "--by", "document", "--to", "html").out
    )


@given(st.lists(st.lists(st.sampled_from([0, 1, 2**20]), max_size=7)))
def test_sequences_are_ranked_as_python_sorts_them(sequences):
    items = np.array([item for sequence in sequences for item in sequence], np.int64)
    ranks = rank_sequences(items, np.array([0, *itertools.accumulate(map(len, sequences))]))
    assert ranks.tolist() == [sorted(sequences).index(sequence) for sequence in sequences]


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2**40, 2**62])] * 3), unique=True))
def test_rows_are_ordered_by_keys_of_any_width(rows):
    order = order_by(*np.array(rows, np.int64).reshape(-1, 3).T)
    assert [rows[number] for number in order] == sorted(rows)


@given(st.text("aß€😀", min_size=1, max_size=5), st.integers(0, 1536), st.integers(0, 300))
def test_any_stretch_of_a_text_is_read_from_its_bytes(piece, begin, length):
    text, end = (piece * 1536)[:1536], min(begin + length, 1536)
    assert Text.of([text]).slices(np.array([begin]), np.array([end])) == [text[begin:end]]

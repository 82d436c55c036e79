"""Frequencies, dispersion, collocations and keywords, against brute force and NLTK's measures."""

import csv
import io
import math
from collections import Counter

import pytest
from nltk.metrics import BigramAssocMeasures

import casline as package
from casline.annotators.corpus.subcorpus import GroupField
from tests.support.running import casline
from tests.support.treebanks import AUTHORS, YEARS


def rows(*arguments):
    done = casline(*arguments, "--to", "csv")
    assert done.status == 0, done.err
    return list(csv.DictReader(io.StringIO(done.out)))


def close(values):
    return pytest.approx(values, abs=1e-4)


def words_of(*documents):
    return [word for sentences in documents for sentence in sentences for word in sentence]


def test_frequencies_have_rates_range_and_dp_within_each_group(treebank):
    expected = {}
    for group in sorted({(author, year // 100 * 100) for author, year in zip(AUTHORS, YEARS)}):
        parts = zip(treebank.sentences.values(), AUTHORS)
        documents = [words_of(sentences) for sentences, author in parts if author == group[0]]
        size = sum(map(len, documents))
        counts = [
            Counter((w.word, w.deprel) for w in words if w.upos == "NOUN") for words in documents
        ]
        for value, hits in sorted(sum(counts, Counter()).items(), key=lambda p: (-p[1], p[0])):
            dp = sum(abs(c[value] / hits - len(d) / size) for c, d in zip(counts, documents)) / 2
            spread = sum(value in part for part in counts)
            expected[*map(str, group), *value] = [
                hits,
                round(hits * 1e6 / size, 2),
                size,
                spread,
                dp,
            ]
    options = "--count", "word,deprel", "--by", "author,year/100"
    listed = [[*row.values()] for row in rows("search", '[upos="NOUN"]', treebank.index, *options)]
    assert [tuple(row[:4]) for row in listed] == list(expected)
    assert [[*map(float, row[4:])] for row in listed] == list(map(close, expected.values()))


def test_trigrams_are_counted_and_ordered(treebank):
    sentences = [[w.word for w in s] for document in treebank.sentences.values() for s in document]
    counts = Counter(" ".join(s[n : n + 3]) for s in sentences for n in range(len(s) - 2))
    listed = rows("search", "[]{3}", treebank.index, "--count", "word")
    expected = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    assert [(row["word"], int(row["hits"])) for row in listed] == expected


def test_a_group_without_hits_is_listed_with_its_size(treebank):
    sizes = [len(words_of(sentences)) for sentences in treebank.sentences.values()]
    listed = rows("search", '"zebra"', treebank.index, "--by", "year/10")
    assert [(row["year/10"], row["hits"], int(row["tokens"])) for row in listed] == [
        ("1880", "0", sizes[0] + sizes[1]),
        ("1890", "0", sizes[2]),
        ("1910", "0", sizes[3]),
    ]


@pytest.mark.parametrize(
    "query",
    [
        '"the" within <text author="Bo"/>',
        '[word="the" & text.year=1889]',
        '"the" :: match.text.author="Bo"',
    ],
)
def test_a_rate_in_an_index_is_of_the_part_that_was_searched(treebank, query):
    words = [word.word for word in words_of(treebank.sentences["d1.conllu"])]
    [row] = package.search(query, treebank.index).frequencies()
    assert row.per_million == round(words.count("the") * 1e6 / len(words), 2)


@pytest.mark.parametrize(
    ("bins", "value", "label"),
    [
        ("10", "1899", "1890"),
        ("10", "-3", "-10"),
        ("0.5", "3,7", "3.5"),
        ("10", "1893-05-02", "1890"),
        ("decade", "c. 1893", "1890"),
        ("year", "20210304", "2021"),
        ("quarter", "2021-04-01T10:00", "2021-Q2"),
        ("month", "4.3.2021", "2021-03"),
        ("month", "03/04/2021", ""),
        ("10", "unknown", ""),
        ("1000", "12,345", ""),
        ("1000", "12345.6 kg", ""),
    ],
)
def test_numbers_and_dates_fall_into_bins(bins, value, label):
    assert GroupField(f"field/{bins}").label(value) == label


def test_a_cell_is_never_a_formula_and_keeps_its_quotes():
    words = ["=A1", 'say"', "a,b", "-", "5"]
    done = casline(
        "search",
        "[] []",
        "-",
        "--count",
        "word",
        "--to",
        "csv",
        "--from",
        "slash",
        stdin=" ".join(f"{word}/X" for word in words).encode(),
    )
    values = {row["word"] for row in csv.DictReader(io.StringIO(done.out))}
    assert values == {"'=A1 say\"", 'say" a,b', "a,b -", "'- 5"}


def measures(together, pairs, node, collocate, tokens):
    marginals = together, (pairs, collocate), tokens
    return {
        "frequency": together,
        "log_dice": 14 + math.log2(BigramAssocMeasures.dice(together, (node, collocate), tokens)),
        "log_likelihood": BigramAssocMeasures.likelihood_ratio(*marginals),
        "mi": BigramAssocMeasures.pmi(*marginals),
    }


def scores(listed, *keys):
    return {
        tuple(row.pop(key) for key in keys): close({name: float(row[name]) for name in row})
        for row in listed
    }


def test_collocations_in_a_window_stay_in_the_sentence(treebank):
    lemmas = Counter(word.lemma for word in words_of(*treebank.sentences.values()))
    pairs = Counter(
        other.lemma
        for sentences in treebank.sentences.values()
        for sentence in sentences
        for n, word in enumerate(sentence)
        if word.lemma == "red"
        for other in sentence[max(n - 2, 0) : n] + sentence[n + 1 : n + 3]
    )
    listed = rows("collocations", '[lemma="red"]', treebank.index, "--window", 2)
    assert list(listed[0]) == ["collocate", "frequency", "log_dice", "log_likelihood", "mi"]
    assert listed == sorted(listed, key=lambda row: -float(row["log_dice"]))
    assert listed == rows("collocations", '[lemma="red"]', treebank.files, "--window", 2)
    assert scores(listed, "collocate") == {
        (lemma,): measures(count, pairs.total(), lemmas["red"], lemmas[lemma], lemmas.total())
        for lemma, count in pairs.items()
    }


def test_a_word_sketch_has_each_relation_in_both_roles(treebank):
    lemmas, arcs = Counter(word.lemma for word in words_of(*treebank.sentences.values())), Counter()
    for sentence in (s for sentences in treebank.sentences.values() for s in sentences):
        for word in (word for word in sentence if word.head is not None):
            arcs[word.deprel, "head", word.lemma] += sentence[word.head].lemma == "drink"
            arcs[word.deprel, "dependent", sentence[word.head].lemma] += word.lemma == "drink"
    expected = {}
    for key, count in (+arcs).items():
        pairs = sum(other for slot, other in arcs.items() if slot[:2] == key[:2])
        expected[key] = measures(count, pairs, pairs, lemmas[key[2]], lemmas.total())
    command = "collocations", '[lemma="drink"]', treebank.index
    assert scores(rows(*command, "--by", "deprel"), "deprel", "role", "collocate") == expected
    assert len(rows(*command, "--by", "deprel", "--limit", 1)) == 6
    objects = {row["collocate"]: int(row["frequency"]) for row in rows(*command, "--deprel", "obj")}
    both_roles = {
        lemma: arcs["obj", "head", lemma] + arcs["obj", "dependent", lemma] for lemma in lemmas
    }
    assert objects == +Counter(both_roles)


def keyness(focus, reference):
    counts, others = (Counter(word.lemma for word in words) for words in (focus, reference))
    return {
        (lemma,): {
            "frequency": count,
            "reference_frequency": others[lemma],
            "log_likelihood": BigramAssocMeasures.likelihood_ratio(
                count, (count + others[lemma], len(focus)), len(focus) + len(reference)
            ),
            "log_ratio": math.log2(count / len(focus) / ((others[lemma] or 0.5) / len(reference))),
        }
        for lemma, count in counts.items()
    }


def test_keywords_of_a_part_against_the_rest_and_against_another_corpus(treebank):
    first, second, third, fourth = treebank.sentences.values()
    listed = rows("keywords", treebank.index, "--focus", 'author="Ann"')
    signed = [
        math.copysign(float(row["log_likelihood"]), float(row["log_ratio"])) for row in listed
    ]
    assert signed == sorted(signed, reverse=True)
    assert scores(listed, "keyword") == keyness(words_of(first, third), words_of(second, fourth))
    listed = rows("keywords", treebank.index, "--reference", treebank.files / "d0.conllu")
    assert scores(listed, "keyword") == keyness(
        words_of(first, second, third, fourth), words_of(first)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "nothing to compare"),
        (("--focus", 'author="ann"'), "Did you mean 'Ann'"),
        (("--focus", "year>0"), "no text is left"),
    ],
)
def test_keywords_need_two_parts(treebank, options, message):
    done = casline("keywords", treebank.index, *options)
    assert done.status == 2 and message in done.err


def test_a_corpus_gives_data_frames_of_what_the_commands_print(treebank):
    pytest.importorskip("pandas")
    corpus, query = package.Corpus.open(treebank.index), '[lemma="boat"]'
    for frame, command in [
        (corpus.search(query, sort="right", limit=5), f"search {query} --sort right --limit 5"),
        (corpus.search(query, by=["author"]), f"search {query} --by author"),
        (corpus.collocations(query, window=5), f"collocations {query}"),
        (corpus.keywords("year<1890"), "keywords --focus year<1890"),
    ]:
        assert frame.astype(str).to_dict("records") == rows(*command.split(), treebank.index) != []
    assert list(corpus.search(query).columns[-2:]) == ["author", "year"]
    assert len(list(package.search(query, corpus))) == len(corpus.search(query))
    assert not corpus.keywords(reference=corpus)["log_ratio"].any()
    with pytest.raises(package.CaslineError, match="negative"):
        corpus.search(query, limit=-1)


def test_a_relation_that_no_hit_is_in_is_named(treebank):
    done = casline("collocations", '[upos="NOUN"]', treebank.index, "--deprel", "dobj")
    assert "no hit is in the relation 'dobj'" in done.err

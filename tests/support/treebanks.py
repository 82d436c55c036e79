"""A random treebank, as CoNLL-U files and as plain lists for brute force."""

import random
from typing import NamedTuple

TAGS = {"ferry": "NOUN", "boat": "NOUN", "café": "NOUN", "old": "ADJ", "red": "ADJ"}
TAGS |= {"drink": "VERB", "see": "VERB", "the": "DET", ",": "PUNCT", "kraken": "NOUN"}
WEIGHTS = [9, 6, 2, 6, 3, 4, 5, 12, 5, 0.25]
AUTHORS, YEARS = ["Ann", "Bo", "Ann", "Cy"], [1881, 1889, 1893, 1912]


class Word(NamedTuple):
    word: str
    lemma: str
    upos: str
    head: int | None
    """Its head's index in the sentence."""
    deprel: str


def random_documents(sentences=25):
    """Returns each document's sentences, by file name."""
    chance = random.Random(1)

    def sentence():
        lemmas = chance.choices(list(TAGS), WEIGHTS, k=chance.randint(1, 9))
        order = chance.sample(range(len(lemmas)), len(lemmas))
        heads = {token: chance.choice(order[:n]) for n, token in enumerate(order) if n}
        return [
            Word(
                chance.choice([lemma, lemma.title()]),
                lemma,
                TAGS[lemma],
                heads.get(token),
                chance.choice(["obj", "nsubj", "amod"]) if token in heads else "root",
            )
            for token, lemma in enumerate(lemmas)
        ]

    return {f"d{n}.conllu": [sentence() for _ in range(sentences + 5 * n)] for n in range(4)}


def as_conllu(sentences):
    return "".join(
        "".join(
            f"{n}\t{w.word}\t{w.lemma}\t{w.upos}\t_\t_\t{0 if w.head is None else w.head + 1}\t{w.deprel}\t_\t_\n"
            for n, w in enumerate(sentence, 1)
        )
        + "\n"
        for sentence in sentences
    )


def metadata_table(names):
    rows = (f"{name},{author},{year}\n" for name, author, year in zip(names, AUTHORS, YEARS))
    return "document,author,year\n" + "".join(rows)

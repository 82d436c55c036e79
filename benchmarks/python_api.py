"""The Python API beside spaCy's small English pipeline. Parts: calls, tokens, reviews.

`SLICE=10` takes a tenth of the 50,000 reviews, to try the script; loading then outweighs the work.
"""

import csv
import itertools
import os
import sys
import time
from functools import cache

import spacy
from common import ROUNDS, WORK, ewt, measure, run_parts, table

from casline import Pipeline

PIPELINE = Pipeline.load("english")
SPACY = spacy.load("en_core_web_sm")
SENTENCES_PER_TEXT = 50
REVIEWS = 50_000 // int(os.environ.get("SLICE", 1))

# The example in docs/python.md, and the same with spaCy.
CASLINE_SCRIPT = """
from casline import Pipeline

nlp = Pipeline.load("full", language="en")

def analyze(doc):
    return {
        "lemmas": [token.lemma for token in doc if not (token.is_stop or token.is_punct)],
        "entities": [(entity.text, entity.value) for entity in doc.entities],
        "noun_chunks": [chunk.text for chunk in doc.noun_chunks],
        "triples": [
            (subject.text, verb.lemma, token.text)
            for token in doc if token.deprel == "obj" and (verb := token.head)
            for subject in verb.children if subject.deprel == "nsubj"
        ],
    }
"""
SPACY_SCRIPT = """
import spacy

nlp = spacy.load("en_core_web_sm")

def analyze(doc):
    return {
        "lemmas": [token.lemma_ for token in doc if not (token.is_stop or token.is_punct)],
        "entities": [(entity.text, entity.label_) for entity in doc.ents],
        "noun_chunks": [chunk.text for chunk in doc.noun_chunks],
        "triples": [
            (subject.text, token.head.lemma_, token.text)
            for token in doc if token.dep_ == "dobj"
            for subject in token.head.children if subject.dep_ == "nsubj"
        ],
    }
"""
SHARED_SCRIPT = """
import sys
import pandas as pd

reviews = pd.read_csv(sys.argv[1], keep_default_na=False)
results = pd.DataFrame(map(analyze, nlp.pipe(reviews["text"])), index=reviews.index)
assert len(reviews.join(results)) == len(reviews) and results["triples"].map(len).sum()
"""


@cache
def sentences(split="dev"):
    lines = ewt(split).read_text().splitlines()
    return [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]


def least_cpu_seconds(*jobs):
    """Returns each job's best time. They take turns, since a machine's speed drifts."""
    times = {job: [] for job in jobs}
    for _ in range(ROUNDS):
        for job in jobs:
            started = time.process_time()
            job()
            times[job].append(time.process_time() - started)
    return [min(times[job]) for job in jobs]


def calls():
    """Times one call for each sentence, once its words have been seen."""
    texts = sentences()[::20]
    for text in texts:
        PIPELINE(text)
    ours, theirs = least_cpu_seconds(
        lambda: list(map(PIPELINE, texts)), lambda: list(map(SPACY, texts))
    )
    table(
        ["Job", "casline, µs", "spaCy, µs", "× spaCy"],
        [
            "`pipeline(text)` on one sentence",
            *(round(1e6 * seconds / len(texts)) for seconds in (ours, theirs)),
            theirs / ours,
        ],
    )


def tokens():
    """Times reading `text`, `pos` and `lemma` of each token of annotated documents."""
    starts = range(0, 8 * SENTENCES_PER_TEXT, SENTENCES_PER_TEXT)
    texts = [" ".join(sentences()[start : start + SENTENCES_PER_TEXT]) for start in starts]
    documents, docs = list(PIPELINE.pipe(texts)) * 10, list(SPACY.pipe(texts)) * 10
    counts = sum(len(document.tokens) for document in documents), sum(map(len, docs))

    def read_ours(spans):
        for span in spans:
            [(token.text, token.pos, token.lemma) for token in span]

    def read_theirs(spans):
        for span in spans:
            [(token.text, token.tag_, token.lemma_) for token in span]

    jobs = {
        "By document": (lambda: read_ours(documents), lambda: read_theirs(docs)),
        "By sentence": (
            lambda: read_ours(span for document in documents for span in document.sentences),
            lambda: read_theirs(span for doc in docs for span in doc.sents),
        ),
    }
    rows = []
    for name, pair in jobs.items():
        times = least_cpu_seconds(*pair)
        ours, theirs = (1e9 * seconds / count for seconds, count in zip(times, counts))
        rows.append([name, round(ours), round(theirs), theirs / ours])
    table(["Reading `text`, `pos` and `lemma`", "casline, ns a token", "spaCy", "× spaCy"], *rows)


def reviews():
    """Times the docs' data frame example on short texts: whole processes on one core, once each."""
    texts = itertools.cycle(sentences("train") + sentences("dev") + sentences("test"))
    path = WORK / "reviews.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([text] for text in ["text", *itertools.islice(texts, REVIEWS)])
    list(Pipeline.load("full", language="en").pipe(sentences()[:300]))  # fills the caches
    ours, theirs = (
        measure(sys.executable, "-c", script + SHARED_SCRIPT, path).seconds
        for script in (CASLINE_SCRIPT, SPACY_SCRIPT)
    )
    table(
        ["Job", "casline, s", "spaCy, s", "× spaCy", "Target"],
        [
            f"{REVIEWS:,} texts to lemmas, entities, chunks and triples",
            ours,
            theirs,
            theirs / ours,
            8,
        ],
    )


run_parts(calls, tokens, reviews)

"""The relation classifier's F1 beside a nearest-span baseline. Parts: treebank, coreference.

`SLICE=10` takes a tenth of the test sentences. `PARSER` names a model to parse with, in place of
the pipeline `full`. `SPLIT=dev` scores on the half of the dev file that is not trained on.
"""

import itertools
import os
import time
from collections import Counter, defaultdict

from common import DATA, ewt, run_parts, table

from casline import Document, Pipeline
from casline.annotators.training import train
from casline.evaluation.matching import Item, Tally
from casline.evaluation.tagging import collect
from casline.pipeline.data.heads import head_indexes
from casline.pipeline.formats.tokens import sentence_rows

SLICE = int(os.environ.get("SLICE", 1))
NOMINALS = ("NOUN", "PROPN", "PRON")
PARTS_OF_NAMES = ("compound", "flat", "fixed", "goeswith")
BETWEEN_NOUNS = {"nmod": "modifier", "conj": "conjunct", "appos": "apposition"}
BESIDE_SUBJECT = {"obj": "object", "obl": "oblique"}


def annotated_sentences(path):
    """Returns each sentence's words, its nominals' tags by index, and the relations between them.

    A nominal leads to its modifiers, conjuncts and appositions, and a subject to the objects and
    obliques of its verb.
    """
    document, sentences = Document.read(path), []
    words, heads = document.words.texts(), head_indexes(document).tolist()
    tags = document.tokens.column("upos").texts()
    roles = [name.partition(":")[0] for name in document.tokens.column("deprel").texts()]
    for rows in sentence_rows(document):
        nominals = [n for n in rows if tags[n] in NOMINALS and roles[n] not in PARTS_OF_NAMES]
        subjects = {heads[n]: n for n in nominals if roles[n] == "nsubj"}
        relations = []
        for n in nominals:
            if roles[n] in BETWEEN_NOUNS and heads[n] in nominals:
                relations.append((heads[n], n, BETWEEN_NOUNS[roles[n]]))
            elif roles[n] in BESIDE_SUBJECT and heads[n] in subjects:
                relations.append((subjects[heads[n]], n, BESIDE_SUBJECT[roles[n]]))
        labels = {n - rows.start: tags[n] for n in nominals}
        relations = [(a - rows.start, b - rows.start, label) for a, b, label in relations]
        sentences.append((words[rows.start : rows.stop], labels, relations))
    return sentences


def as_document(sentences, parser=None):
    """Returns the sentences with the layers `mention` and `link`, and no tree but the parser's."""
    document = Document.from_words([words for words, *_ in sentences])
    document.language = "en"
    if parser:
        parser(document)
    tokens, start, labels, links = document.tokens, 0, {}, []
    for words, nominals, relations in sentences:
        labels |= {start + n: tag for n, tag in nominals.items()}
        links += [(start + a, start + b, label) for a, b, label in relations]
        start += len(words)
    added = document.add("mention", [tokens[n] for n in labels], value=list(labels.values()))
    mentions = dict(zip(labels, added))
    add_links(document, [(mentions[a], mentions[b], label) for a, b, label in links])
    return document


def add_links(document, links):
    sources, targets, labels = map(list, zip(*links))
    document.add("link", targets, Governor=sources, Dependent=targets, value=labels)


def links_of(document):
    return {(r["Governor"], r["Dependent"], r.value) for r in document.select("link")}


def nearest_span_f1(training, test, within_sentence=True):
    """Links each span to its neighbours, with the commonest relation for their labels and order.

    A pair of labels is left out if fewer than a fifth of its neighbours are related in training.
    """

    def neighbours(document):
        scopes = document.sentences if within_sentence else [None]
        mentions = document.select("mention")
        for scope in scopes:
            spans = mentions.covered_by(scope) if scope else list(mentions)
            for left, right in itertools.pairwise(spans):
                yield from ((left, right, "forward"), (right, left, "backward"))

    counts, known = defaultdict(Counter), {(a, b): label for a, b, label in links_of(training)}
    for a, b, direction in neighbours(training):
        counts[a.value, b.value, direction][known.get((a, b))] += 1
    label_of = {
        key: max(filter(None, seen), key=seen.get)
        for key, seen in counts.items()
        if seen[None] <= 0.8 * seen.total()
    }
    predicted = {(a, b, label_of.get((a.value, b.value, way))) for a, b, way in neighbours(test)}
    gold, linked = (
        {Item(((a.begin, a.end), (b.begin, b.end)), label) for a, b, label in links if label}
        for links in (links_of(test), predicted)
    )
    return Tally.of([(gold, linked)]).scores()["f1"] or 0.0


def classifier_f1(training, *tests):
    """Returns the F1 on each test document, given its spans, and the CPU seconds of training."""
    started = time.process_time()
    pipeline = Pipeline.load(model=train([training], layer="link", language="en"))
    seconds = time.process_time() - started
    return [*(collect(pipeline, [test], "link").score() for test in tests), seconds]


def treebank():
    """Trains on EWT dev and scores on EWT test. The parser has seen neither."""
    training = annotated_sentences(ewt("dev"))
    if os.environ.get("SPLIT") == "dev":
        training, test = training[::2], training[1::2]
    else:
        test = annotated_sentences(ewt("test"))
    model = os.environ.get("PARSER")
    parser = Pipeline.load(model=model) if model else Pipeline.load("full", language="en")
    plain, parsed = as_document(test[::SLICE]), as_document(test[::SLICE], parser)
    rows = []
    for step in (40, 10, 1):
        document = as_document(training[::step], parser)
        baseline = nearest_span_f1(document, plain)
        rows.append(
            [len(document.select("link")), baseline, *classifier_f1(document, plain, parsed)]
        )
    header = ["Relations to learn from", "Nearest span", "No trees", "Predicted trees", "CPU s"]
    table(header, *rows)


def coreference():
    """Trains on the first two thirds of a news text of GUM, and scores on the rest."""
    source = Document.read(DATA / "documents/webanno/gum-iodine.tsv")
    sentences = source.sentences
    middle = sentences[2 * len(sentences) // 3].begin
    documents = []
    for is_test in (False, True):
        document = source.copy({"token": source.tokens, "sentence": sentences})
        referents = source.select("webanno.custom.Referent")
        spans = [span for span in referents if (span.begin >= middle) == is_test]
        added = document.add("mention", spans, value=[span["entity"] for span in spans])
        mentions = dict(zip(spans, added))
        links = source.select("webanno.custom.Coref")
        ends = [
            (mentions.get(r["Governor"]), mentions.get(r["Dependent"]), r["type"]) for r in links
        ]
        add_links(document, [link for link in ends if all(link)])
        documents.append(document)
    counts = [len(document.select("link")) for document in documents]
    scores = nearest_span_f1(*documents, within_sentence=False), classifier_f1(*documents)[0]
    table(["Relations to learn from", "To find", "Nearest span", "No trees"], [*counts, *scores])


if __name__ == "__main__":
    run_parts(treebank, coreference)

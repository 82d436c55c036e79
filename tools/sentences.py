"""Sentences with trees and entities as plain lists, which are easy to select and to change."""

from typing import NamedTuple

import numpy as np

from casline import Document
from casline.annotators.parse.trees import relative_arcs, set_tree
from casline.pipeline.data.heads import NO_HEAD
from casline.pipeline.formats.tokens import add_spans, bio_labels, sentence_rows

LONGEST = 120


class Sentence(NamedTuple):
    words: list[str]
    head_distances: list[int | None]
    relations: list[str | None]
    entities: list[str] | None
    """A BIO label for each word, or None if the sentence is not annotated for entities."""


def _sentences_of(document):
    words, arcs = document.words.texts(), relative_arcs(document)
    entities = bio_labels(document, "name") if len(document.select("name")) else None
    for rows in sentence_rows(document):
        own = slice(rows.start, rows.stop)
        if len(rows) <= LONGEST:
            distances, relations = zip(*(arc or (None, None) for arc in arcs[own]))
            yield Sentence(words[own], list(distances), list(relations), entities and entities[own])


def read_gold(treebank, entity_file=None):
    """Returns a treebank's sentences, with the entities of the same sentences in another file."""
    sentences = list(_sentences_of(Document.read(treebank)))
    if entity_file is None:
        return sentences
    named = {tuple(s.words): s for s in _sentences_of(Document.read(entity_file))}
    unmatched = named.keys() - {tuple(sentence.words) for sentence in sentences}
    return [
        sentence._replace(entities=named.get(tuple(sentence.words), sentence).entities)
        for sentence in sentences
    ] + [sentence for words, sentence in named.items() if words in unmatched]


def from_labels(labelled):
    """Returns the sentence for words with the labels of `DependencyParser.get_labels`."""
    words, labels = zip(*labelled)
    distances, relations, entities = zip(*labels)
    return Sentence(list(words), list(map(int, distances)), list(relations), list(entities))


def as_documents(sentences):
    """Returns a document of the sentences that are annotated for entities, and one of the rest."""
    groups = ([s for s in sentences if s.entities], [s for s in sentences if not s.entities])
    return [_as_document(group) for group in groups if group]


def _as_document(sentences):
    document = Document.from_words([sentence.words for sentence in sentences])
    distances = (distance for sentence in sentences for distance in sentence.head_distances)
    heads = [NO_HEAD if d is None else token + d for token, d in enumerate(distances)]
    set_tree(document, np.array(heads), [name for s in sentences for name in s.relations])
    if sentences[0].entities:
        add_spans(document, "name", [label for s in sentences for label in s.entities])
    return document

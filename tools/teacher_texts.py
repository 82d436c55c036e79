"""Chooses the sentences that the parser's teacher labels. It is too slow to label them all."""

import random
from collections import Counter

import texts

from casline import Document, Pipeline
from casline.annotators.training.distillation import sentences_of
from casline.pipeline.config.languages import name_of

WORDS = {"en": 900_000, "de": 800_000, "fr": 400_000, "es": 750_000, "nl": 750_000, "pt": 750_000}
WHOLE_TEXTS = ("news", "wikipedia")
"""They are short, and richest in entities."""
WEIGHTS = {"novels": 1, "parliament": 1}
ENGLISH_WEIGHTS = {"novels": 0.6, "parliament": 0.3, "masc": 2, "features": 1.5, "glosses": 0.7}
"""The shares of the words that the other texts give."""
SHORTEST, LONGEST, RARE = 3, 60, 5


def sentences(corpora, code):
    """Returns the words of each chosen sentence of a language."""
    documents = {path.stem: Document.read(path) for path in (corpora / "untagged" / code).iterdir()}
    if code == "en":
        documents |= {"masc": texts.masc(corpora), "glosses": texts.named_glosses()}
    model = name_of(code).lower()
    segmenter = Pipeline.of("whitespace_tokenizer", "sentence_splitter", model=model)
    ranked = {
        name: _most_useful_first(sentences_of([document], segmenter), code)
        for name, document in sorted(documents.items())
    }
    chosen = [words for name in WHOLE_TEXTS for words in ranked.pop(name, [])]
    weights = {name: (ENGLISH_WEIGHTS if code == "en" else WEIGHTS)[name] for name in ranked}
    words_per_weight = (WORDS[code] - sum(map(len, chosen))) / sum(weights.values())
    for name, candidates in ranked.items():
        room = weights[name] * words_per_weight
        for words in candidates:
            if (room := room - len(words)) < 0:
                break
            chosen.append(words)
    return chosen


def _most_useful_first(all_sentences, code):
    """Returns the distinct sentences in a random order that favours rare words and names."""
    distinct = [
        s for s in dict.fromkeys(map(tuple, all_sentences)) if SHORTEST <= len(s) <= LONGEST
    ]
    counts, draw = Counter(word for words in distinct for word in words), random.Random(0).random

    def priority(words):
        rare_share = sum(counts[word] <= RARE for word in words) / len(words)
        has_name = code != "de" and any(word.istitle() for word in words[1:])
        return draw() ** (1 / (0.3 + 6 * rare_share + 0.7 * has_name))

    return [list(words) for words in sorted(distinct, key=priority, reverse=True)]

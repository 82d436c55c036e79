"""Scores from raw text, equal to those of the official Universal Dependencies scorer."""

import re
from collections import Counter
from collections.abc import Sequence

from ..pipeline import Document, Pipeline
from .alignment import align, segments
from .statistics import Counts

_MEASURES = {"upos": "upos", "xpos": "pos", "feats": "morph", "lemmas": "lemma"}
_SCORED_FEATURE = re.compile(
    "(Abbr|Animacy|Aspect|Case|Definite|Degree|Evident|Foreign|Gender|Mood|NumType|Number|Person"
    "|Polarity|Polite|Poss|PronType|Reflex|Tense|VerbForm|Voice)="
)


def _values(document: Document, role: str) -> list[str | None]:
    values: list[str | None] = document.tokens.column(role).texts()
    if role != "morph":
        return values
    items = (sorted((value or "").split("|")) for value in values)
    return ["|".join(filter(_SCORED_FEATURE.match, own)) for own in items]


def raw_scores(pipeline: Pipeline, gold: Sequence[Document]) -> dict[str, Counts]:
    """Annotates the bare text of each gold document, and scores the result."""
    right: Counter[str] = Counter()
    expected: Counter[str] = Counter()
    found: Counter[str] = Counter()
    texts = (Document(each.text, language=pipeline.language) for each in gold)
    for truth, guess in zip(gold, pipeline.pipe(texts)):
        theirs, ours = segments(truth), segments(guess)
        pairs = align(theirs.words, ours.words)
        sizes = {
            "tokens": (len(theirs.tokens & ours.tokens), len(theirs.tokens), len(ours.tokens)),
            "sentences": (
                len(theirs.sentences & ours.sentences),
                len(theirs.sentences),
                len(ours.sentences),
            ),
            "words": (len(pairs), len(theirs.words), len(ours.words)),
        }
        for name, role in _MEASURES.items():
            if role in truth.tokens.features and role in guess.tokens.features:
                a, b = _values(truth, role), _values(guess, role)
                # The official scorer accepts any lemma where the gold has none.
                lenient = (None, "_") if role == "lemma" else ()
                sizes[name] = (
                    sum(a[g] == b[s] or a[g] in lenient for g, s in pairs),
                    *sizes["words"][1:],
                )
        for name, numbers in sizes.items():
            for counter, number in zip((right, expected, found), numbers):
                counter[name] += number
    return {name: Counts(right[name], expected[name], found[name]) for name in expected}

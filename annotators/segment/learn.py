"""Learning a corpus's conventions for tokens and sentence ends."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.roles import ZONES
from ...pipeline.model import Part
from ..learning.loglinear import LogLinear
from .boundaries import Boundaries, boundary_features
from .gaps import TOUCHING, edges, gaps_after
from .habits import learn_habits
from .learn_multiwords import learn_multiwords, written_tokens
from .rules import CLOSERS, OPENERS, Rules, Splitter, fold

_MIN_ENDS = 200


def _surface(document: Document) -> Document:
    """With the tokens that stand in the text: `du` in place of `de` and `le`."""
    tokens = document.tokens
    spans = [
        (tokens.begin[each.rows[0]], tokens.end[each.rows[-1]]) for each in written_tokens(document)
    ]
    surface = document.copy({name: document.select(name) for name in ("sentence", *ZONES)}, ())
    surface.add("token", spans)
    return surface


def _gaps(document: Document) -> Array:
    tokens = document.tokens
    return gaps_after(document.points, tokens.begin, tokens.end, edges(document))


def _sentence_ends(document: Document) -> Array:
    ends = np.zeros(len(document.tokens), np.bool_)
    ends[document.sentence_starts()[1:] - 1] = True
    return ends


def learn_segments(
    documents: Sequence[Document], base: Rules, real_words: Collection[str] = ()
) -> dict[str, Part]:
    """A model's parts: rules to put over `base`, and the classifiers that the corpus can teach."""
    documents = [document for document in documents if len(document.tokens)]
    # A corpus that lists bare tokens does not show how they stood in the text.
    spaced = [document for document in documents if (_gaps(document) == TOUCHING).any()]
    learned, parts = _word_rules(documents, base), {}
    if _cuts_multiwords(spaced, Splitter(base)):
        learned.clitics_are_words = True
        written = spaced
    else:
        parts["multiwords"] = learn_multiwords(documents)
        written = list(map(_surface, spaced))
    chunks = Counter(chunk for document in written for chunk in _chunks(document))
    if chunks:
        learned = learn_habits(chunks, learned, base)
        exceptions = _exceptions(chunks, Splitter(learned.over(base)))
        learned.exceptions = [e for e in exceptions if e.replace(" ", "") not in real_words]
    parts["tokenizer"] = learned.model_dump(exclude_defaults=True)
    parts["sentences"] = _end_classifier(spaced, Boundaries(learned.over(base)))
    return {name: part for name, part in parts.items() if part is not None}


def _cuts_multiwords(documents: Sequence[Document], splitter: Splitter) -> bool:
    """Whether the rules find most of the multiword tokens, as the English ones do."""
    found = [
        len(splitter.split(token.written)) == len(token.words)
        for document in documents
        if "multiword" in document.tables
        for token in written_tokens(document)
        if len(token.words) > 1
    ]
    return sum(found) > 0.8 * len(found)


def _end_classifier(documents: Sequence[Document], boundaries: Boundaries) -> Part | None:
    features, labels = [], []
    for document in documents:
        gaps, is_end = _gaps(document), _sentence_ends(document)
        verdicts = boundaries.by_rule(document, gaps)
        for rows, found in boundary_features(document, gaps, verdicts, boundaries):
            features.append(found)
            labels.append(is_end[rows])
    ends = np.concatenate([np.zeros(0, np.bool_), *labels])
    if ends.sum() < _MIN_ENDS or (~ends).sum() < _MIN_ENDS:
        return None
    return LogLinear.fit(np.vstack(features), ends, 2, epochs=10, min_count=2).save("ends")


def _chunks(document: Document) -> list[tuple[str, ...]]:
    """Runs of tokens that touch."""
    texts = document.tokens.texts()
    stops = (np.flatnonzero(_gaps(document) != TOUCHING) + 1).tolist()
    return [tuple(texts[start:stop]) for start, stop in zip([0, *stops], stops)]


def _word_rules(documents: Sequence[Document], base: Rules) -> Rules:
    """Abbreviations, and the words that start sentences."""
    inside: Counter[str] = Counter()
    final: Counter[str] = Counter()
    starting: Counter[str] = Counter()
    total: Counter[str] = Counter()
    last: Counter[str] = Counter()
    for document in documents:
        words, ends = document.words.texts(), _sentence_ends(document).tolist()
        total.update(words)
        last.update(word for word, is_end in zip(words, ends) if is_end)
        starting.update(word for word, after_end in zip(words, [True, *ends]) if after_end)
        for word, following, ends_there, then in zip(words, words[1:], ends[1:], [*words[2:], ""]):
            if following == ".":
                (inside if not ends_there and then[:1].isalnum() else final)[word] += 1
    dotted = [word for word in total if re.fullmatch(r"[^\W\d]{1,8}\.", word)]
    known = {*base.titles, *base.abbreviations, *base.before_numbers}
    return Rules(
        abbreviations=sorted(
            word
            for word in dotted
            if total[word] > max(total[word[:-1]] / 3, final[word[:-1]])
            and fold(word) not in known
            and word not in known
            and (total[word] > 1 or not known)
        ),
        never_last=sorted(
            w for w, n in total.items() if w.isalpha() and n > 300 * max(last[w], 0.3)
        ),
        non_final=sorted(w for w, n in inside.items() if n > 2 * final[w] + 1 and w.isalnum()),
        sentence_starters=sorted(
            word
            for word, count in starting.items()
            if not base.sentence_starters and word.istitle() and count >= max(3, 0.8 * total[word])
        ),
    )


def _exceptions(chunks: Counter[tuple[str, ...]], splitter: Splitter) -> list[str]:
    """The chunks, less their outer punctuation, that the corpus mostly cuts unlike the rules."""
    readings: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for chunk, count in chunks.items():
        words = list(chunk)
        while words and not words[0].strip(OPENERS):
            words.pop(0)
        while words and not words[-1].strip(CLOSERS):
            words.pop()
        core = "".join(words)
        if core and core == core.lstrip(OPENERS).rstrip(CLOSERS) and len(core.split()) == 1:
            by_rule = [core[begin:end] for begin, end in splitter.split(core)]
            readings[fold(core)][() if by_rule == words else tuple(map(fold, words))] += count
    exceptions = []
    for core, counts in sorted(readings.items()):
        [(reading, count)] = counts.most_common(1)
        # One slip of the keyboard must not split a plain word in every text.
        enough = count > counts.total() / 2 and (count > 1 or not core.isalpha())
        if reading and enough and len(core) < 40:
            exceptions.append(" ".join(reading))
    return exceptions

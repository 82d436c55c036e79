"""Learning a corpus's conventions for tokens and sentence ends."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.roles import ZONES
from ...pipeline.model import Part
from ..learning.examples import fused_tokens
from ..learning.loglinear import LogLinear
from .boundaries import Boundaries, boundary_features
from .gaps import TOUCHING, edges, gaps_after
from .rules import CLOSERS, OPENERS, Rules, Splitter, fold

_MIN_ENDS = 200
_ELISION = re.compile(r"[^\W\d]{1,7}'")
_CLITIC = re.compile(r"(?:['-][^\W\d]{1,5}){1,2}")
_HYPHENATED = re.compile(r"[^\W\d]-[^\W\d]")


def _surface(document: Document) -> Document:
    """With the tokens that a tokenizer could find: `du` in place of `de` and `le`."""
    tokens, fused = document.tokens, fused_tokens(document)
    end = tokens.end.copy()
    kept = np.ones(len(tokens), np.bool_)
    for row, text in fused.items():
        kept[row], end[row] = bool(text), tokens.begin[row] + len(text)
    surface = document.copy({name: document.select(name) for name in ("sentence", *ZONES)}, ())
    surface.add("token", np.stack([tokens.begin[kept], end[kept]], axis=1))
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
) -> tuple[Rules, Part | None]:
    """Rules to put over `base`, and a classifier of sentence ends if the corpus can teach one."""
    documents = [_surface(document) for document in documents if len(document.tokens)]
    gaps = [_gaps(document) for document in documents]
    # A corpus that lists bare tokens does not show how they stood in the text.
    spaced = [(d, own) for d, own in zip(documents, gaps) if (own == TOUCHING).any()]
    learned = _word_rules(documents, base)
    if not spaced:
        return learned, None
    chunks = Counter(chunk for document, own in spaced for chunk in _chunks(document, own))
    if not base.suffixes:
        learned = learned.over(_affix_rules(chunks))
    exceptions = _exceptions(chunks, Splitter(learned.over(base)))
    learned.exceptions = [each for each in exceptions if each.replace(" ", "") not in real_words]
    boundaries = Boundaries(learned.over(base))
    features, labels = [], []
    for document, own in spaced:
        is_end = _sentence_ends(document)
        for rows, found in boundary_features(document, own, boundaries.by_rule(document, own)):
            features.append(found)
            labels.append(is_end[rows])
    ends = np.concatenate([np.zeros(0, np.bool_), *labels])
    if ends.sum() < _MIN_ENDS or (~ends).sum() < _MIN_ENDS:
        return learned, None
    classifier = LogLinear.fit(np.vstack(features), ends, 2, epochs=10, min_count=2)
    return learned, classifier.save("ends")


def _chunks(document: Document, gaps: Array) -> list[tuple[str, ...]]:
    """Runs of tokens that touch."""
    texts, stops = document.tokens.texts(), (np.flatnonzero(gaps != TOUCHING) + 1).tolist()
    return [tuple(texts[start:stop]) for start, stop in zip([0, *stops], stops)]


def _word_rules(documents: Sequence[Document], base: Rules) -> Rules:
    """Abbreviations, and the words that start sentences."""
    inside: Counter[str] = Counter()
    final: Counter[str] = Counter()
    starting: Counter[str] = Counter()
    total: Counter[str] = Counter()
    last: Counter[str] = Counter()
    for document in documents:
        words, ends = document.tokens.texts(), _sentence_ends(document).tolist()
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


def _affix_rules(chunks: Counter[tuple[str, ...]]) -> Rules:
    """Elisions such as `l'`, clitics such as `-t-il`, and whether hyphens are tokens."""
    prefixes: Counter[str] = Counter()
    suffixes: Counter[str] = Counter()
    hyphens = 0
    for chunk, count in chunks.items():
        words = list(map(fold, chunk))
        hyphens -= count * sum(bool(_HYPHENATED.search(word)) for word in words)
        for first, second, third in zip(words, words[1:], [*words[2:], ""]):
            if _ELISION.fullmatch(first) and second[:1].isalnum():
                prefixes[first] += count
            if _CLITIC.fullmatch(second) and first[-1:].isalpha():
                suffixes[second] += count
            if second == "-" and first[-1:].isalpha() and third[:1].isalpha():
                hyphens += count
    for suffix, count in list(suffixes.items()):  # where "-t-elle" is a token, so is "-elle"
        suffixes[suffix[suffix.rfind("-") :] if "-" in suffix[1:] else ""] += count
    del suffixes[""]
    return Rules(
        prefixes=sorted(word for word, count in prefixes.items() if count >= 2),
        suffixes=sorted(word for word, count in suffixes.items() if count >= 2),
        split_hyphens=hyphens > 0,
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

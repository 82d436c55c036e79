"""Training the multiword token splitter on a treebank."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array
from ...pipeline.formats.tokens import multiword_tokens
from ...pipeline.model import Part
from ..learning.examples import tag_labels
from ..learning.loglinear import LogLinear
from .affixes import Affixes, AffixIndex, hash_features, spelling_features
from .enclitics import without_acutes
from .multiwords import (
    INNER_FEATURES,
    MAX_EXPANSIONS,
    context_features,
    neighbours,
    word_hashes,
)
from .rules import fold_case

_RARE = 3
"""Tokens seen at most so often stand in for those that were never seen."""
_MIN_EXPANSION_SHARE = 0.02
"""An expansion with less than this share of a token's occurrences is taken for an error."""
_MIN_HOSTS = 4


class SurfaceToken(NamedTuple):
    """A token as the text has it, with its syntactic words and their rows in the token layer."""

    written: str
    words: tuple[str, ...]
    rows: range


def written_tokens(document: Document) -> Iterator[SurfaceToken]:
    """Yields the document's surface tokens, in which `du` is one token and not `de` and `le`."""
    words, texts = list(map(fold_case, document.words.texts())), document.tokens.texts()
    multiwords = {
        rows.start: (multiword.text, rows) for multiword, rows in multiword_tokens(document)
    }
    row = 0
    while row < len(words):
        written, rows = multiwords.get(row) or (texts[row], range(row, row + 1))
        yield SurfaceToken(written, tuple(words[rows.start : rows.stop]), rows)
        row = rows.stop


def learn_multiwords(documents: Sequence[Document]) -> Part | None:
    """Trains the multiword token splitter, and returns its model part; None if there are none."""
    by_document = [list(written_tokens(document)) for document in documents]
    tokens = [token for document_tokens in by_document for token in document_tokens]
    expansion_counts: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for token in tokens:
        expansion_counts[fold_case(token.written)][
            token.words if token.words[1:] else (fold_case(token.written),)
        ] += 1
    expansions = {}
    for written, counts in sorted(expansion_counts.items()):
        likely = counts.most_common(MAX_EXPANSIONS)
        frequent = [
            words for words, count in likely if count >= _MIN_EXPANSION_SHARE * counts.total()
        ]
        if frequent != [(written,)]:
            expansions[written] = frequent
    if not expansions:
        return None
    tags, affixes = _commonest_tags(documents), _productive_affixes(expansions)
    part = {
        "readings": expansions,
        "tags": tags,
        "affixes": affixes,
        "inner": _inner_words(documents, by_document),
    }
    by_spelling = _spelling_classifier(tokens, expansion_counts, AffixIndex(affixes), tags)
    by_context = _context_classifier(tokens, expansions, tags)
    return part | by_spelling.save("spelling") | by_context.save("context")


def _commonest_tags(documents: Sequence[Document]) -> dict[str, str]:
    """Returns the most frequent POS tag of each word in lower case, universal where
    there is one.
    """
    pairs: Counter[tuple[str, str]] = Counter()
    for document in documents:
        tags = [(label[1] or label[0]) if label else "?" for label in tag_labels(document)]
        pairs.update(zip(map(fold_case, document.words.texts()), tags))
    return dict(pair for pair, _ in reversed(pairs.most_common()))


def _affixes_of(token: str, words: tuple[str, ...]) -> Affixes | None:
    """Splits a multiword token into clitics around a host, and returns the clitics, or None.

    The host is the longest of its words that the token spells out.
    """
    for place in sorted(range(len(words)), key=lambda place: -len(words[place])):
        for spelled in (token, without_acutes(token)):
            host = words[place]
            start = spelled.rfind(host) if place else 0
            if len(spelled) == len(token) and start >= 0 and spelled.startswith(host, start):
                front, back = token[:start], token[start + len(host) :]
                return Affixes(front, words[:place], back, words[place + 1 :], spelled != token)
    return None


def _productive_affixes(expansions: dict[str, list[tuple[str, ...]]]) -> list[Affixes]:
    """Returns the clitics that may attach to new hosts, since their kind was seen with many."""
    analyses = [
        _affixes_of(token, words)
        for token in expansions
        for words in expansions[token]
        if words[1:]
    ]
    affixes = [clitics for clitics in analyses if clitics and (clitics.front or clitics.back)]
    index = AffixIndex(sorted(set(affixes)))
    long_hosts = Counter(
        (bool(clitics.front), bool(clitics.back))
        for token in expansions
        for clitics in index.fitting(token)
        if len(clitics.host(token)) > 4 and tuple(clitics.expansion(token)) in expansions[token]
    )
    common = {
        clitics
        for clitics in affixes
        if long_hosts[bool(clitics.front), bool(clitics.back)] > _MIN_HOSTS
    }
    if any(clitics.drops_accent for clitics in common):
        common |= {clitics._replace(drops_accent=not clitics.drops_accent) for clitics in common}
    return sorted(common)


def _spelling_classifier(
    tokens: list[SurfaceToken],
    expansion_counts: dict[str, Counter[tuple[str, ...]]],
    index: AffixIndex,
    tags: dict[str, str],
) -> LogLinear:
    """Trains the classifier of whether an unknown token has certain clitics, on the rare tokens."""
    uses = Counter(word for token in tokens for word in token.words)
    rows, labels = [], []
    for token in tokens:
        folded = fold_case(token.written)
        count = expansion_counts[folded].total()
        if count > _RARE:
            continue
        for affixes in index.fitting(folded):
            host = affixes.host(folded)
            is_known = uses[host] > (count if host in token.words else 0)  # from other tokens
            rows.append(spelling_features(token.written, affixes, tags[host] if is_known else ""))
            labels.append(tuple(affixes.expansion(folded)) == token.words)
    return _fit_classifier(hash_features(rows) if rows else np.zeros((0, 1), np.int64), labels, 2)


def _context_classifier(
    tokens: list[SurfaceToken], expansions: dict[str, list[tuple[str, ...]]], tags: dict[str, str]
) -> LogLinear:
    """Trains the classifier that chooses among a known token's expansions by its neighbours."""
    rows, labels = [], []
    for row, token in enumerate(tokens):
        choices = expansions.get(fold_case(token.written), [])
        if len(choices) > 1 and token.words in choices:
            rows.append(row)
            labels.append(choices.index(token.words))
    near = neighbours(len(tokens), np.array(rows, np.int64))
    hashes = word_hashes(tags, [tokens[row].written for row in near.ravel().tolist()])
    return _fit_classifier(context_features(hashes.reshape(*near.shape, 3)), labels, MAX_EXPANSIONS)


def _fit_classifier(features: Array, labels: Sequence[int], size: int) -> LogLinear:
    """Trains a log-linear classifier of `size` classes with the settings for multiword tokens."""
    return LogLinear.fit(features, np.array(labels, np.int64), size, epochs=16, penalty=0.3)


def _inner_words(
    documents: Sequence[Document], by_document: list[list[SurfaceToken]]
) -> dict[str, tuple[tuple[str | None, ...], ...]]:
    """Returns the most frequent words, lemmas and tags of each token with more words
    than letters.
    """
    analyses: Counter[tuple[str, tuple[tuple[str | None, ...], ...]]] = Counter()
    for document, tokens in zip(documents, by_document):
        for token in tokens:
            if len(token.words) > len(token.written):
                words = document.tokens.take(slice(token.rows.start, token.rows.stop))
                columns = [words.column(name).texts() for name in INNER_FEATURES[1:]]
                analyses[fold_case(token.written), tuple(zip(token.words, *columns))] += 1
    return dict(pair for pair, _ in reversed(analyses.most_common()))

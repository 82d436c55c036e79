"""Learning which tokens of a corpus stand for several words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column
from ...pipeline.formats.tokens import multiword_tokens
from ...pipeline.model import Part
from ..learning.examples import tag_labels
from ..learning.loglinear import LogLinear
from .multiwords import (
    INNER_FEATURES,
    MOST_READINGS,
    Affixes,
    AffixIndex,
    context_features,
    hashed,
    spelling_features,
    without_acutes,
)
from .rules import fold

_RARE = 3
"""Tokens seen at most so often stand in for those that were never seen."""
_SLIP = 0.02
"""A reading under this share of its token's is taken for a slip."""
_MIN_HOSTS = 4


class Token(NamedTuple):
    written: str
    words: tuple[str, ...]
    rows: range


def written_tokens(document: Document) -> Iterator[Token]:
    """The tokens as the text has them: `du` in place of `de` and `le`."""
    words, texts = list(map(fold, document.words.texts())), document.tokens.texts()
    multiwords = {rows.start: (each.text, rows) for each, rows in multiword_tokens(document)}
    row = 0
    while row < len(words):
        written, rows = multiwords.get(row) or (texts[row], range(row, row + 1))
        yield Token(written, tuple(words[rows.start : rows.stop]), rows)
        row = rows.stop


def learn_multiwords(documents: Sequence[Document]) -> Part | None:
    by_document = [list(written_tokens(document)) for document in documents]
    tokens = [token for own in by_document for token in own]
    seen: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for token in tokens:
        seen[fold(token.written)][token.words if token.words[1:] else (fold(token.written),)] += 1
    readings = {}
    for written, counts in sorted(seen.items()):
        likely = counts.most_common(MOST_READINGS)
        own = [words for words, count in likely if count >= _SLIP * counts.total()]
        if own != [(written,)]:
            readings[written] = own
    if not readings:
        return None
    tags, affixes = _commonest_tags(documents), _open_affixes(readings)
    part = {
        "readings": readings,
        "tags": tags,
        "affixes": affixes,
        "inner": _inner_words(documents, by_document),
    }
    by_spelling = _spelling_classifier(tokens, seen, AffixIndex(affixes), tags)
    by_context = _context_classifier(tokens, readings, tags)
    return part | by_spelling.save("spelling") | by_context.save("context")


def _commonest_tags(documents: Sequence[Document]) -> dict[str, str]:
    pairs: Counter[tuple[str, str]] = Counter()
    for document in documents:
        tags = [(label[1] or label[0]) if label else "?" for label in tag_labels(document)]
        pairs.update(zip(map(fold, document.words.texts()), tags))
    return dict(pair for pair, _ in reversed(pairs.most_common()))


def _affixes_of(token: str, words: tuple[str, ...]) -> Affixes | None:
    """The host is the longest word that the token spells out."""
    for place in sorted(range(len(words)), key=lambda place: -len(words[place])):
        for spelled in (token, without_acutes(token)):
            host = words[place]
            start = spelled.rfind(host) if place else 0
            if len(spelled) == len(token) and start >= 0 and spelled.startswith(host, start):
                front, back = token[:start], token[start + len(host) :]
                return Affixes(front, words[:place], back, words[place + 1 :], spelled != token)
    return None


def _open_affixes(readings: dict[str, list[tuple[str, ...]]]) -> list[Affixes]:
    """Those that may join new hosts, since their clitics were seen with many."""
    found = [_affixes_of(token, own) for token in readings for own in readings[token] if own[1:]]
    affixes = [each for each in found if each and (each.front or each.back)]
    index = AffixIndex(sorted(set(affixes)))
    long_hosts = Counter(
        (bool(each.front), bool(each.back))
        for token in readings
        for each in index.fitting(token)
        if len(each.host(token)) > 4 and tuple(each.reading(token)) in readings[token]
    )
    common = {
        each for each in affixes if long_hosts[bool(each.front), bool(each.back)] > _MIN_HOSTS
    }
    if any(each.drops_accent for each in common):
        common |= {each._replace(drops_accent=not each.drops_accent) for each in common}
    return sorted(common)


def _spelling_classifier(
    tokens: list[Token],
    seen: dict[str, Counter[tuple[str, ...]]],
    index: AffixIndex,
    tags: dict[str, str],
) -> LogLinear:
    uses = Counter(word for token in tokens for word in token.words)
    rows, labels = [], []
    for token in tokens:
        folded = fold(token.written)
        count = seen[folded].total()
        if count > _RARE:
            continue
        for affixes in index.fitting(folded):
            host = affixes.host(folded)
            is_known = uses[host] > (count if host in token.words else 0)  # from other tokens
            rows.append(spelling_features(token.written, affixes, tags[host] if is_known else ""))
            labels.append(tuple(affixes.reading(folded)) == token.words)
    return _fitted(hashed(rows) if rows else np.zeros((0, 1), np.int64), labels, 2)


def _context_classifier(
    tokens: list[Token], readings: dict[str, list[tuple[str, ...]]], tags: dict[str, str]
) -> LogLinear:
    rows, labels = [], []
    for row, token in enumerate(tokens):
        rivals = readings.get(fold(token.written), [])
        if len(rivals) > 1 and token.words in rivals:
            rows.append(row)
            labels.append(rivals.index(token.words))
    written = Column.of_text([token.written for token in tokens])
    return _fitted(context_features(written, np.array(rows, np.int64), tags), labels, MOST_READINGS)


def _fitted(features: Array, labels: Sequence[int], size: int) -> LogLinear:
    return LogLinear.fit(features, np.array(labels, np.int64), size, epochs=16, penalty=0.3)


def _inner_words(
    documents: Sequence[Document], by_document: list[list[Token]]
) -> dict[str, tuple[tuple[str | None, ...], ...]]:
    """For each token with more words than letters, the commonest analysis of those words."""
    analyses: Counter[tuple[str, tuple[tuple[str | None, ...], ...]]] = Counter()
    for document, tokens in zip(documents, by_document):
        for token in tokens:
            if len(token.words) > len(token.written):
                own = document.tokens.take(slice(token.rows.start, token.rows.stop))
                columns = [own.column(name).texts() for name in INNER_FEATURES[1:]]
                analyses[fold(token.written), tuple(zip(token.words, *columns))] += 1
    return dict(pair for pair, _ in reversed(analyses.most_common()))

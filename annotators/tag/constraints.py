"""Limits on tags. Given tags, candidates, a lexicon and patterns all become masks of labels."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import filterfalse, repeat
from pathlib import Path

import numpy as np

from ...pipeline import CaslineError, Context, Document
from ...pipeline.arrays.index import Index
from ...pipeline.arrays.kernels import Array
from ...pipeline.arrays.strings import Strings
from ...pipeline.data.column import Column, combinations
from ...pipeline.errors import suggest
from ...pipeline.files.decoding import lines
from ..learning.examples import Label
from ..learning.words import is_plain_word, normalize_word
from .tagger import Allowed

_COMPARISON = re.compile(
    r"""(?<=[\w)%]) . [-−.]?\d               # P<0.001
      | (?<=[\w,;)%]\s) (?<!\n) . \s?[-−.$€£]?\d  # aged >65
      | (?<=\() . \s?[-−.]?\d                # (<5 mm)
      | (?<=[\w)%]\s) (?<!\n) [<=] [^\S\n][\w(]  # a < b
      | (?<=\b\w\s) (?<!\n) > [^\S\n]\w       # a > b, but not a quoted line of mail
      | (?<=\b\w) . \w\b                     # x=y
    """,
    re.VERBOSE,
)
_NOT_MERGEABLE = re.compile(r"\\[1-9]|\(\?(?:[P(]|[a-zA-Z]+\))")
"""Finds a named group, a reference to a group, or a flag for the whole pattern."""

_FREE, _QUOTE, _OPERATOR, _ENCLITIC = -1, -2, -3, -4
"""The codes of a word that nothing limits, and of those whose limit depends on their context."""
_BY_CONTEXT = {'"': _QUOTE} | dict.fromkeys("<>=~", _OPERATOR)
_PRONOUN = "PRON"
_HYPHENS = "-\u2010\u2011"


def read_lexicon(context: Context, name: str, tags: Collection[str] = ()) -> dict[str, str]:
    """Reads a tag dictionary file; see `parse_lexicon`."""
    return parse_lexicon(context.text(name), context.path(name), tags)


def parse_lexicon(text: str, path: Path, tags: Collection[str] = ()) -> dict[str, str]:
    """Returns each word's tags, joined by spaces. Tags outside a given `tags` are refused."""
    lexicon: dict[str, str] = {}
    for number, line in enumerate(lines(text), 1):
        word, *rest = line.strip().split("\t") if "\t" in line.strip() else line.split() or [""]
        word_tags = " ".join(rest).split()
        if not word or (word.startswith("#") and "\t" not in line):
            continue
        if not word_tags:
            raise CaslineError(f"{path}:{number}: '{word}' has no tags. Write: word TAG TAG")
        check_tags(word_tags, tags, f"{path}:{number}")
        word = normalize_word(word.strip())
        lexicon[word] = " ".join(dict.fromkeys([*lexicon.get(word, "").split(), *word_tags]))
    return lexicon


def check_tags(used: Iterable[str], tags: Collection[str], place: str) -> None:
    """Raises an error for a tag that is not in `tags`, unless that is empty."""
    for tag in used:
        if tags and tag not in tags:
            close = [known for known in tags if known.lower() == tag.lower()]
            hint = f"Did you mean '{close[0]}'?" if close else suggest(tag, sorted(tags)[:80])
            raise CaslineError(f"{place}: there is no tag '{tag}'. {hint}")


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise CaslineError(f"the pattern '{pattern}' is faulty: {error}. Correct it.") from None


def _merged(patterns: list[re.Pattern[str]]) -> list[re.Pattern[str]]:
    """Returns as few patterns as possible that together match what these do."""
    simple = [pattern for pattern in patterns if not _NOT_MERGEABLE.search(pattern.pattern)]
    union = [re.compile("|".join(pattern.pattern for pattern in simple))] if simple else []
    return union + [pattern for pattern in patterns if pattern not in simple]


class WordLimits:
    """The tags that a lexicon, or else the first pattern that fits, allows a word."""

    def __init__(
        self, lexicon: dict[str, str], patterns: dict[str, str], enclitics: Collection[str] = ()
    ) -> None:
        """The words in `enclitics` are pronouns where a hyphen attaches them to another word."""
        self._lexicon = lexicon
        self._patterns = [(compiled(pattern), tags) for pattern, tags in patterns.items()]
        self._screens = _merged([pattern for pattern, _ in self._patterns])
        self._enclitics = enclitics
        pronoun = [_PRONOUN] if enclitics else []
        self._table = Strings(dict.fromkeys([*lexicon.values(), *patterns.values(), *pronoun]))
        self._codes = {tags: code for code, tags in enumerate(self._table.values)}
        self._opening, self._closing, self._comparison = self._limit_codes(list("“”≤"))[0].tolist()

    def _limit_codes(self, words: list[str]) -> tuple[Array]:
        """Returns the code of each word's allowed tags, or else a negative one."""
        unusual = filterfalse(is_plain_word, words)
        normal = {word: form for word in unusual if (form := normalize_word(word)) != word}
        code_of = dict(_BY_CONTEXT) | dict.fromkeys(self._enclitics, _ENCLITIC)
        # Few words fit any pattern, and one call finds that out.
        fitting = [word for screen in self._screens for word in filter(screen.fullmatch, words)]
        for pattern, tags in reversed(self._patterns):
            matching = [word for word, form in normal.items() if pattern.fullmatch(form)]
            matching += filter(pattern.fullmatch, fitting)
            code_of |= dict.fromkeys(matching, self._codes[tags])
        for word in words if self._lexicon else ():
            form = normal.get(word, word)
            if listed := self._lexicon.get(form) or self._lexicon.get(form.lower()):
                code_of[word] = self._codes[listed]
        return (np.fromiter(map(code_of.get, words, repeat(_FREE)), np.int32, len(words)),)

    def column(self, document: Document) -> Column:
        """Returns each token's allowed tags, joined by spaces; unset if it is unconstrained."""
        words = document.words
        if not self._codes:
            return Column.unset(len(words))
        [codes] = words.strings.arrays(self, self._limit_codes)
        codes = codes.take(words.codes)
        if len(rows := (codes < _FREE).nonzero()[0]):
            is_quote, is_operator = codes[rows] == _QUOTE, codes[rows] == _OPERATOR
            codes[rows] = _FREE
            if is_quote.any():
                self._tell_sides_of_quotes(document, rows[is_quote], codes)
            if self._comparison >= 0 and is_operator.any():
                self._tell_operators_from_brackets(document, rows[is_operator], codes)
            if self._enclitics:
                self._limit_enclitics(document, rows[~is_quote & ~is_operator], codes)
        return Column(codes, self._table)

    def _limit_enclitics(self, document: Document, rows: Array, codes: Array) -> None:
        """Limits to `PRON` a word that ends a hyphenated cluster: `vi-o`, `deu-lho`, `va-t'en`."""
        begin, end, text = document.tokens.begin, document.tokens.end, document.text
        rows = rows[end[rows - 1] == begin[rows]]
        for row, before, at in zip(rows.tolist(), begin[rows - 1].tolist(), begin[rows].tolist()):
            follows_pronoun = text[before] in _HYPHENS and text[before + 1 : at][:1].isalpha()
            if text[at] in _HYPHENS or follows_pronoun:
                codes[row] = self._codes[_PRONOUN]

    def _tell_sides_of_quotes(self, document: Document, rows: Array, codes: Array) -> None:
        """A straight quote that touches only one neighbour counts as the curly one of that side."""
        begin, end = document.tokens.begin, document.tokens.end
        touches_left = end[rows - 1] == begin[rows]
        touches_right = begin.take(rows + 1, mode="clip") == end[rows]
        if len(document.batch_boundaries):
            boundaries = Index(document.batch_boundaries)
            touches_left &= boundaries.find(begin[rows]) < 0
            touches_right &= boundaries.find(end[rows]) < 0
        codes[rows[touches_right & ~touches_left]] = self._opening
        codes[rows[touches_left & ~touches_right]] = self._closing

    def _tell_operators_from_brackets(self, document: Document, rows: Array, codes: Array) -> None:
        """A `<`, `>`, `=` or `~` that stands in a comparison counts as `≤`, which is no bracket."""
        begin, text = document.tokens.begin, document.text
        edges = np.union1d(document.batch_boundaries, [0, len(text)]).astype(np.int64)
        zones = np.searchsorted(edges, begin[rows], side="right")
        for row, at, zone in zip(rows.tolist(), begin[rows].tolist(), zones.tolist()):
            start, stop = max(edges[zone - 1], at - 4), min(edges[zone], at + 8)
            if _COMPARISON.match(text[start:stop], at - start):
                codes[row] = self._comparison


@lru_cache(4096)
def _labels_named(labels: tuple[Label, ...], text: str, all_universal: bool) -> Array:
    """Returns the mask of the labels that have one of the space-separated tags in `text`."""
    tags = {text, *text.split()}
    universal = tags if all_universal else tags - {label[0] for label in labels}
    return np.array([label[0] in tags or label[-1] in universal for label in labels])


def allowed_labels(labels: Sequence[Label], limits: Mapping[str, Column]) -> Allowed | None:
    """Returns the label masks that columns of space-separated tags allow, or None for no limit.

    A name that is both fine and universal, as SYM is, means the fine tag, except in the limit named
    `upos`. A limit that would leave a token no label is skipped, so earlier ones win.
    """
    limits = {name: limit for name, limit in limits.items() if np.count_nonzero(limit.is_set())}
    if not limits:
        return None
    is_limited = reduce(np.logical_or, [limit.is_set() for limit in limits.values()])
    rows, labels = is_limited.nonzero()[0], tuple(labels)
    numbers, firsts = combinations(*(limit.take(rows) for limit in limits.values()))
    masks = np.ones((len(firsts), len(labels)), np.bool_)
    for name, limit in limits.items():
        for mask, text in zip(masks, limit.take(rows[firsts]).texts()):
            if text:
                fitting = mask & _labels_named(labels, text, name == "upos")
                mask &= fitting if fitting.any() else mask
    which = np.full(len(is_limited), -1)
    which[rows] = np.where(np.asarray(masks.all(axis=1))[numbers], -1, numbers)
    return Allowed(which, masks)

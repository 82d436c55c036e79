"""Telling a text's language by its commonest words, or else by its letters."""

import itertools
import re
from collections import Counter, defaultdict
from functools import cache

import chardet

from ..config.languages import language_of, languages

_CODE = re.compile(r"(?<![!-~])[!-~]*?(?:[/\\@#=_]|[a-z]\.[a-z])[!-~]*")
"""An address, a path or a formula, whose pieces are no words."""
_WORD = re.compile(r"(?<![\w-])[^\W\d_]+(?![\w-])")
_LATIN = re.compile(r"[a-z\u00e0-\u024f\u1e00-\u1eff]")
_SAMPLE_CHARACTERS = 400
_FEWEST_WORDS, _LEAST_SHARE, _LEAD = 3, 0.1, 2
"""So many different common words, which are this share of the text, tell a language."""
_FEWEST_LETTERS = 12


@cache
def _speakers() -> dict[str, list[str]]:
    """The languages in which each word is common."""
    found = defaultdict(list)
    for language in languages().values():
        for word in language.common_words:
            found[word].append(language.code)
    return dict(found)


def _sample(text: str) -> str:
    """From the start, the middle and the end, since a title or a licence may be in English."""
    size = _SAMPLE_CHARACTERS
    if len(text) <= 4 * size:
        return text
    starts = [len(text) * quarter // 8 - size // 2 for quarter in (1, 3, 5, 7)]
    return " ".join(text[start : start + size] for start in starts)


def _words(text: str) -> list[str]:
    chunks = text.split()
    others = " ".join(itertools.filterfalse(str.isalpha, chunks))  # patterns are slow
    return [*filter(str.isalpha, chunks), *_WORD.findall(_CODE.sub(" ", others))]


def likeliest_language(text: str, expected: str | None = None) -> str | None:
    """None if the text is too short or too mixed to tell. `expected` has the benefit of doubt."""
    if expected and expected not in languages():
        return None
    sample = _sample(text).lower()
    words = _words(sample)
    if sample.isascii() or not _is_in_other_script("".join(words)):
        return _by_words(words, expected)
    if expected and not languages()[expected].common_words:
        return None  # letters alone do not tell Russian from Bulgarian surely enough
    return _by_letters(sample)


def _by_letters(text: str) -> str | None:
    return language_of(chardet.detect(text.encode(errors="replace"))["language"])


def _is_in_other_script(letters: str) -> bool:
    others = len(_LATIN.sub("", letters))
    return others >= _FEWEST_LETTERS and 2 * others > len(letters)


def _by_words(words: list[str], expected: str | None) -> str | None:
    speakers = _speakers()
    counts = Counter(filter(speakers.__contains__, words))
    scores: Counter[str] = Counter()
    for word, count in counts.items():
        for code in speakers[word]:
            scores[code] += count
    top = max(scores.values(), default=0)
    tied = [code for code in languages() if scores[code] == top]
    best = tied[0]
    if tied[1:] and top >= _FEWEST_WORDS and expected not in tied:
        guess = _by_letters(" ".join(words))
        best = guess if guess and guess in tied else best
    telling = [word for word in counts if best in speakers[word] and expected not in speakers[word]]
    are_initials = all(len(word) == 1 for word in telling)
    if are_initials or scores[best] < _LEAST_SHARE * len(words):
        return None
    if len(telling) < _FEWEST_WORDS:  # notes in a telegram's style have few common words
        is_telegram = len(telling) == _FEWEST_WORDS - 1 and not scores[expected or ""]
        return best if is_telegram and _by_letters(" ".join(words)) == best else None
    evidence = sum(counts[word] for word in telling)
    against = scores[expected or ""] - (scores[best] - evidence)
    return best if evidence > _LEAD * against else None

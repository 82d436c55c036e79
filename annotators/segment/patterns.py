"""The tokenizer's regular expressions, each compiled and tried only where it could match."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ...pipeline import CaslineError
from ...pipeline.arrays.characters import SPACES
from ...pipeline.config.settings import StrictSettings
from ..learning.words import memoized

_CACHED_SYMBOL_SETS, _MOST_CACHED_SYMBOLS = 5_000, 16


class GuardedPattern(StrictSettings):
    """A token's pattern, which is tried only on a chunk that contains one of the cues."""

    cues: list[str]
    """Parts of the chunk in lower case, or of its shape: `a` for each letter, `0` for a digit."""
    pattern: str


@lru_cache(maxsize=1000)
def compiled(pattern: str) -> Any:
    """Returns a compiled pattern. A text of plain words needs none, nor the library's import."""
    import regex

    try:
        return regex.compile(pattern, regex.S)
    except regex.error as error:
        raise CaslineError(f"the pattern {pattern!r} is faulty: {error}") from None


class _Shapes(dict[int, str]):
    """A table for `str.translate` that gives a chunk's shape, with straight apostrophes."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        if character.isalpha():
            shape = "a"
        elif character.isdecimal():
            shape = "0"
        elif unicodedata.category(character)[0] == "M":
            shape = ""
        else:
            shape = " " if character in SPACES else "'" if character in "‘’" else character
        if point < 0x10000:  # which bounds the table
            self[point] = shape
        return shape


_SHAPES = _Shapes()


class TokenPatterns:
    """The patterns of a set of rules, in their order of precedence."""

    def __init__(self, patterns: list[str | GuardedPattern]) -> None:
        self._patterns_by_cue = [
            (cue, cue.translate(_SHAPES), entry if isinstance(entry, str) else entry.pattern)
            for entry in patterns
            for cue in ([""] if isinstance(entry, str) else entry.cues)
        ]
        self._by_symbols: dict[frozenset[str], list[tuple[str, str, str]]] = {}
        self._of_shape = memoized(self._candidates)

    def matchers(self, chunk: str) -> list[Callable[..., Any]]:
        """Returns the `match` method of each pattern that could match somewhere in the chunk."""
        candidates = self._of_shape(chunk.translate(_SHAPES))
        if not candidates:
            return []
        lowered = chunk.lower().replace("’", "'")
        return [compiled(pattern).match for text, pattern in candidates if text in lowered]

    def _candidates(self, shape: str) -> list[tuple[str, str]]:
        """Returns the patterns that a chunk of this shape may need, each after any text that the
        chunk must have too.
        """
        symbols = frozenset(shape)
        entries = self._by_symbols.get(symbols)
        if entries is None:
            entries = [entry for entry in self._patterns_by_cue if symbols.issuperset(entry[1])]
            if len(self._by_symbols) < _CACHED_SYMBOL_SETS and len(symbols) < _MOST_CACHED_SYMBOLS:
                self._by_symbols[symbols] = entries
        # No cue can be in a chunk unless its shape is in the chunk's shape.
        return [
            ("" if cue in shape else cue, pattern)
            for cue, cue_shape, pattern in entries
            if cue_shape in shape
        ]

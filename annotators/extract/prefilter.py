"""Sparing a regular expression the stretches of a text in which it cannot match.

Most rules need a digit or a sign such as `@`, and cannot reach far from it.
"""

import re
from functools import lru_cache
from re import _constants as kinds  # type: ignore[attr-defined]
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

_REPEATS = (kinds.MAX_REPEAT, kinds.MIN_REPEAT, kinds.POSSESSIVE_REPEAT)
_FLAGS = re.compile(r"(?<!\\)\(\?(?:V1|i)\)")
_PROPERTY = re.compile(r"\\p\{(?:S[cmko]?|L[lu]?|N[dlo]?|P\w?)\}")
_FOREIGN = re.compile(r"\[[^\]]*(\[|&&|--|\|\||~~)|\{[^}]*[a-z<]|\(\?[a-zA-OQ-Z]")
"""What the standard parser would read otherwise than `regex` does."""
_MOST_BLANKS = 8
_UNBOUNDED = 1000


class _Needs(NamedTuple):
    sign: re.Pattern[str]
    """A character that is in every match, with the rest of its word."""
    reach: re.Pattern[str]
    """From there, past as many blanks as a match can hold, and one more."""


def stretches_for(expression: Any, text: str) -> list[tuple[int, int]]:
    needs = _needs(expression.pattern)
    if needs is None:
        return [(0, len(text))]
    found: list[tuple[int, int]] = []
    places = _first_in_each_word(needs.sign, text)
    backwards = text[::-1] if places else ""
    for place in places:
        ahead = needs.reach.match(text, place)
        behind = needs.reach.match(backwards, len(text) - place)
        assert ahead and behind
        begin = len(text) - behind.end()
        if found and begin <= found[-1][1]:
            begin = found.pop()[0]
        found.append((begin, ahead.end()))
    return found


@lru_cache(8)  # since the rules of a file mostly share their signs
def _first_in_each_word(sign: re.Pattern[str], text: str) -> list[int]:
    return [found.start() for found in sign.finditer(text)]


@lru_cache(4096)
def _needs(pattern: str) -> _Needs | None:
    # These stand-ins match more than the originals, and no blank.
    simpler = _PROPERTY.sub(r"\\S", _FLAGS.sub("", pattern))
    if _FOREIGN.search(simpler):
        return None
    try:
        tree = _parser.parse(simpler)
        blanks, sign = _blanks(tree), _sign(tree)
    except (re.error, NotImplementedError, RecursionError):
        return None
    if sign is None or blanks > _MOST_BLANKS:
        return None
    return _Needs(re.compile(rf"[{sign}]\S*"), re.compile(rf"(?:\S*+\s?){{{blanks + 1}}}"))


def _is_blank(kind: Any, value: Any) -> bool:
    if kind is kinds.LITERAL:
        return chr(value).isspace()
    if kind is kinds.RANGE:
        return bool(value[0] <= 32 or value[1] >= 0x85)
    return value not in (kinds.CATEGORY_DIGIT, kinds.CATEGORY_WORD, kinds.CATEGORY_NOT_SPACE)


def _blanks(tree: Any) -> int:
    """The most that a match can hold. Whatever looks beyond the match is not supported."""
    total = 0
    for kind, value in tree:
        if kind in (kinds.LITERAL, kinds.IN, kinds.ANY, kinds.NOT_LITERAL):
            members = value if kind is kinds.IN else [(kind, value)]
            total += any(_is_blank(*each) for each in members)
        elif kind is kinds.SUBPATTERN:
            total += _blanks(value[-1])
        elif kind is kinds.BRANCH:
            total += max(map(_blanks, value[1]))
        elif kind in _REPEATS:
            total += min(value[1], _UNBOUNDED) * _blanks(value[2])
        elif kind is not kinds.AT or value is not kinds.AT_BOUNDARY:
            raise NotImplementedError
    return total


def _sign(tree: Any) -> str | None:
    """The inside of a class without letters or blanks, of which every match has a character."""
    signs = []
    for kind, value in tree:
        if kind in (kinds.LITERAL, kinds.IN):
            parts = [_spelled(*each) for each in (value if kind is kinds.IN else [(kind, value)])]
        elif kind is kinds.BRANCH:
            parts = list(map(_sign, value[1]))
        elif kind is kinds.SUBPATTERN or (kind in _REPEATS and value[0] > 0):
            parts = [_sign(value[-1])]
        else:
            continue
        signs += ["".join(filter(None, parts))] if all(parts) else []
    return min(signs, key=lambda sign: sum(map(sign.count, ".,-'\"")), default=None)


def _spelled(kind: Any, value: Any) -> str | None:
    if kind is kinds.LITERAL and not chr(value).isalpha() and not chr(value).isspace():
        return re.escape(chr(value))
    is_digits = kind is kinds.RANGE and chr(value[0]).isdigit() and value[1] <= ord("9")
    return r"\d" if is_digits or value is kinds.CATEGORY_DIGIT else None

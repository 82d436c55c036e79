"""A place where a rule matched or nearly did, shown in its line of text."""

import re
from typing import NamedTuple

_CONTEXT = 50
"""The most characters that are shown to each side."""
_LINE_END = re.compile(r"[\r\n]")
COMPLETE = float("inf")
"""The progress of a match that is complete, and yet no hit."""


class NearMiss(NamedTuple):
    """A place where a rule matched in part."""

    progress: float
    """How much of the rule matched. It ranks the misses of one rule."""
    offset: int
    """Where it begins in the document."""
    excerpt: str
    reason: str


def excerpt(text: str, begin: int, end: int) -> str:
    """Returns a stretch of text in square brackets, with some of its line to each side."""
    before = _LINE_END.split(text[max(begin - _CONTEXT, 0) : begin])[-1]
    after = _LINE_END.split(text[end : end + _CONTEXT])[0]
    if len(before) == _CONTEXT:
        before = f"… {before.partition(' ')[2]}"
    if len(after) == _CONTEXT:
        after = f"{after.rpartition(' ')[0]} …"
    marked = text[begin:end]
    if len(marked) > 3 * _CONTEXT:
        marked = f"{marked[:_CONTEXT]} … {marked[-_CONTEXT:]}"
    return " ".join(f"{before}[{marked}]{after}".split())

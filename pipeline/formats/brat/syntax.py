"""The kinds of entry and the offsets that the brat reader and writer share."""

import re

LAYERS = {"T": "name", "E": "event", "R": "relation", "A": "attribute", "M": "attribute"}
LAYERS |= {"N": "normalization", "#": "note", "*": "equivalence"}
_FRAGMENT = r"\d{1,10} \d{1,10}"
FRAGMENTS = re.compile(rf"{_FRAGMENT}(?:;{_FRAGMENT})*")
_LINE = re.compile("[^\n\v\f\r\x1c-\x1e\x85\u2028\u2029]+")
"""brat cuts its file into lines as `str.splitlines` does."""


def fragments_of(text: str, spans: list[tuple[int, int]]) -> str:
    """Returns spans as brat offsets, such as `0 4;5 9`, cut at every line break in the text."""
    pieces = [line.span() for begin, end in spans for line in _LINE.finditer(text, begin, end)]
    return format_offsets(pieces or [(spans[0][0], spans[0][0])])


def format_offsets(spans: list[tuple[int, int]]) -> str:
    """Formats spans as brat offsets, such as `0 4;5 9`."""
    return ";".join(f"{begin} {end}" for begin, end in spans)


def parse_offsets(fragments: str) -> list[tuple[int, int]]:
    """Parses brat offsets, such as `0 4;5 9`, into pairs of begin and end."""
    return [(int(begin), int(end)) for begin, end in map(str.split, fragments.split(";"))]

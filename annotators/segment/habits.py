"""How a corpus cuts words with marks in them. A habit is adopted if it saves mistakes."""

import itertools
import re
from collections import Counter

from .rules import AT_END, Rules, Splitter, fold

Chunks = Counter[tuple[str, ...]]
"""Runs of tokens that touch."""

_ELISION = re.compile(r"[^\W\d]{1,7}['-]")
_CLITIC = re.compile(r"(?:['-][^\W\d]{1,5}){1,2}")
_WHOLE = (
    r"\w{1,30}+(?:[-&]\w{1,30}+){0,3}:\p{Ll}{1,12}\b",  # NATO:n
    r"\p{L}{2,40}+-(?![\w-])",  # land- en tuinbouw
    r"(?<![\w)-])-\p{L}{2,40}+(?:-\w{1,40}+){0,3}",  # -listalla
    r"(?<!['‘])\p{L}{1,30}+['’](?!\w)",  # ta'
    r"\p{L}{1,12}+\"\p{L}{1,3}\b",  # Hebrew's acronyms
    r"['’](?:\d\d|\p{Ll})\b",  # '30 and 't
    r"\d{1,12}+(?:[.,]\d{1,12}+){0,3}%",
    r"\d{1,12}+(?:[.,]\d{1,12}+){0,3}[-–]\d{1,12}+(?:[.,]\d{1,12}+){0,3}\b(?!-)",
    r"\d{1,12}+(?:/\w{1,12}+){1,4}",
    r"\p{L}{1,30}+(?:/\p{L}{1,30}+){1,4}",
    r"\p{Lu}{1,3}\$",
    r"[!?]",  # each of !!! by itself
)
"""Patterns of tokens that some treebanks keep whole."""
_MIN_GAIN = 3
_MOST_CHUNKS = 4_000


def learn_habits(chunks: Chunks, learned: Rules, base: Rules) -> Rules:
    """`learned`, with the habits that make the rules cut more like the corpus."""
    marked = Counter({chunk: n for chunk, n in chunks.items() if _has_inner_mark(chunk)})
    marked = Counter(dict(marked.most_common(_MOST_CHUNKS)))
    habits = [
        *_affixes(chunks),
        Rules(split_hyphens=not base.split_hyphens),
        Rules(ordinals=not base.ordinals),
        *(Rules(patterns=[pattern]) for pattern in _WHOLE),
    ]
    fewest = _mistakes(marked, learned.over(base))
    for habit in habits:
        mistakes = _mistakes(marked, habit.over(learned).over(base))
        if mistakes <= fewest - _MIN_GAIN:
            learned, fewest = habit.over(learned), mistakes
    return learned


def _has_inner_mark(chunk: tuple[str, ...]) -> bool:
    text = "".join(chunk)
    return not text.strip('(),.;:!?"').isalpha() and len(text.split()) == 1


def _mistakes(chunks: Chunks, rules: Rules) -> int:
    splitter, total = Splitter(rules), 0
    for chunk, count in chunks.items():
        text = "".join(chunk)
        spans = splitter.split(text + AT_END if chunk[-1] == "." else text)
        if tuple(text[begin:end] for begin, end in spans) != chunk:
            total += count
    return total


def _affixes(chunks: Chunks) -> list[Rules]:
    """Elisions such as `l'` and `il-`, and clitics such as `-t-il`."""
    prefixes: Counter[str] = Counter()
    suffixes: Counter[str] = Counter()
    for chunk, count in chunks.items():
        words = list(map(fold, chunk))
        for first, second in itertools.pairwise(words):
            if _ELISION.fullmatch(first) and second[:1].isalnum():
                prefixes[first] += count
            if _CLITIC.fullmatch(second) and first[-1:].isalpha():
                suffixes[second] += count
    for suffix, count in list(suffixes.items()):  # where "-t-elle" is a token, so is "-elle"
        if "-" in suffix[1:]:
            suffixes[suffix[suffix.rfind("-") :]] += count
    return [
        Rules(prefixes=sorted(word for word, count in prefixes.items() if count >= 2)),
        Rules(suffixes=sorted(word for word, count in suffixes.items() if count >= 2)),
    ]

"""The annotator for sections."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ...pipeline import Context, Document
from .rule_based import Rule, RuleBasedAnnotator, RuleHits
from .rules import declare
from .spelling import folded
from .term_files import read_entries

_LONGEST_HEADING = 100
_LINE = re.compile(r"[^\r\n]+")
_DECORATION = re.compile(r"^[\s#*=_-]*(?:(?:\d+(?:\.\d+)*[.)]?|[A-Za-z][.)]|[IVX]+[.)])\s+)?")
_IN_CAPITALS = re.compile(r"(?<=\s)(?:[^\W\d_a-z]{1,30}[ /&-]{1,3}){0,7}[^\W\d_a-z]{2,30}:")


class _Heading(NamedTuple):
    begin: int
    end: int
    features: dict[str, str | None]


def _heading_key(heading: str) -> str:
    """Returns a heading's lookup key: its words, without case, accents or numbering."""
    return " ".join(re.findall(r"[^\W_]+", folded(_DECORATION.sub("", heading))))


class Sections(RuleBasedAnnotator):
    """Adds a section from each heading to the next. Later steps split sentences at its edges."""

    headings: str | dict[str, str] | None = Field(
        default=None,
        description="A file of headings, each with its label, or a mapping of them. Without it, "
        "the headings of the document's markup.",
    )
    layer: str = Field(default="section", description="The layer or type to write.")

    def load(self, context: Context) -> None:
        super().load(context)
        place = self.headings if isinstance(self.headings, str) else "headings"
        self._rule = Rule(name=PurePath(place).name, place=place, layers=[self.layer])
        self._summary = []
        if isinstance(self.headings, str):
            terms, features = entries = read_entries(context, self.headings)
            self._summary = [f"{self.headings}: {entries.summary()}"]
        else:
            mapping = self.headings or {}
            terms, features = list(mapping), {"value": list(mapping.values())}
        labels = features.get("value") or next(iter(features.values()), terms)
        self._known = {
            _heading_key(term): {name: cells[row] for name, cells in features.items()}
            | {"value": labels[row] or term}
            for row, term in enumerate(terms)
        }
        self._names = list(dict.fromkeys(["value", *features]))
        declare(context, self.layer, [*self._names, "heading"])
        self.set_capabilities(provides=[self.layer])

    def feature_types(self) -> dict[str, dict[str, type]]:
        return {self.layer: dict.fromkeys([*self._names, "heading"], str)}

    def listed_rules(self) -> list[Rule]:
        return [self._rule]

    def summary(self) -> list[str]:
        return self._summary

    def process(self, document: Document) -> None:
        if len(document.select(self.layer)):
            return
        text, marked = document.text, document.select("heading")
        by_begin = {heading.begin: heading for heading in self._listed_headings(text)}
        for begin, end, title in zip(marked.begin.tolist(), marked.end.tolist(), marked.texts()):
            by_begin[begin] = _Heading(
                begin, end, self._known.get(_heading_key(title), {"value": title})
            )
        headings = [by_begin[begin] for begin in sorted(by_begin)]
        stops = [*(heading.begin for heading in headings[1:]), len(text)]
        begins = [heading.begin for heading in headings]
        spans = [
            (begin, begin + len(text[begin:stop].rstrip())) for begin, stop in zip(begins, stops)
        ]
        features = {
            name: [heading.features.get(name) for heading in headings] for name in self._names
        }
        if self._observer:
            offsets = np.array([heading[:2] for heading in headings], np.int64).reshape(-1, 2)
            self._observer(RuleHits(self._rule, document, offsets))
        added = document.add(
            self.layer,
            spans,
            heading=[text[heading.begin : heading.end] for heading in headings],
            **features,
        )
        self._record_rule(self._rule, added)

    def _listed_headings(self, text: str) -> Iterator[_Heading]:
        """Yields the headings in the text that the user listed.

        A heading starts its line, and fills it or has a colon. In capitals it may stand anywhere.
        """
        for line in _LINE.finditer(text) if self._known else ():
            title, position = (
                line[0][: _LONGEST_HEADING + 1].partition(":")[0].rstrip(),
                line.start(),
            )
            is_heading = len(title) <= _LONGEST_HEADING and not title.endswith((".", ","))
            if is_heading and (features := self._known.get(_heading_key(title))):
                position += len(title)
                yield _Heading(position - len(title.lstrip()), position, features)
            for inner in (
                _IN_CAPITALS.finditer(text, position, line.end()) if ":" in line[0] else ()
            ):
                yield from self._in_capitals(inner)

    def _in_capitals(self, capitals: re.Match[str]) -> Iterator[_Heading]:
        """Yields the longest listed heading that ends a run of words in capitals, if any."""
        for word in re.finditer(r"\w+", capitals[0]):
            if features := self._known.get(_heading_key(capitals[0][word.start() :])):
                yield _Heading(capitals.start() + word.start(), capitals.end() - 1, features)
                return

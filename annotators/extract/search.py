"""Searching a corpus with the pattern language."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import regex

from ...pipeline import CaslineError, Document, Pipeline
from ...pipeline.arrays.kernels import Array
from ...pipeline.cas.output import Output
from ...pipeline.config.languages import default_language, language_of
from ...pipeline.data.document import PathLike
from ...pipeline.data.roles import ROLES
from ...pipeline.errors import located, suggest
from ...pipeline.formats.base import Format, as_output
from ...pipeline.loading.choosing import bundled_pipelines
from ...pipeline.runs.record import Record
from ...pipeline.runs.run import stream_corpus
from ...pipeline.stage import holds
from .cql.conditions import column_of, token_role
from .cql.matching import Matcher, find
from .cql.syntax import Comparison, Query, Series, Token, parse
from .patterns import offsets_of_rows

TARGET = "target"
"""The label whose tokens are counted, if a query has it."""


class Hit(NamedTuple):
    document: str
    begin: int
    end: int
    left: str
    text: str
    right: str
    value: str | None
    """Of the feature that is counted."""
    metadata: dict[str, str]


class Finder:
    """A pattern; or a bare word or phrase, in any case, which is cut as the document's text is."""

    def __init__(self, query: str, count: str | None = None, context: int = 40) -> None:
        self.query, self.count, self.context = query, count, context
        self._phrases: dict[str | None, Matcher] = {}
        if not query.strip():
            raise CaslineError("the query is empty. Give a word, or a pattern.")
        with located("the query"):
            self._matcher = Matcher(parse(query)) if re.search(r'["\[<]', query) else None

    def _matcher_for(self, document: Document) -> Matcher:
        if self._matcher:
            return self._matcher
        language = language_of(document.language)
        if language not in self._phrases:
            words = _tokenizer(language)(Document(self.query)).words.texts()
            tokens = (Token(Comparison("word", "=", regex.escape(word), "c")) for word in words)
            self._phrases[language] = Matcher(Query(Series(tuple(tokens))))
        return self._phrases[language]

    def _needs(self) -> list[str]:
        pairs = self._matcher.needs() if self._matcher else []
        pairs += [("token", token_role(self.count))] if self.count else []
        roles = (feature if layer == "token" else layer for layer, feature in pairs)
        return ["token", *(role for role in roles if role not in ("word", "text"))]

    def is_ready(self, document: Document) -> bool:
        return all(holds(document, role) for role in self._needs())

    def _check(self, document: Document) -> None:
        """A slip in a name must not pass for a search without a match."""
        present = {*document.tokens.features, *document.tables, *document.expected}
        for role in self._needs():
            if role in present or "." in role or role in ("paragraph", "heading", "element"):
                continue
            if role not in ROLES:
                raise CaslineError(f"there is no '{role}'. {suggest(role, present | {'word'})}")
            raise CaslineError(f"it has no '{role}'. Name a pipeline that gives that with -p.")

    def matches(self, document: Document) -> tuple[Array, Array]:
        """The rows of each match's tokens, and of those to count."""
        self._check(document)
        [found] = find(document, [self._matcher_for(document)])
        return found.whole, found.labels.get(TARGET, found.whole)

    def spans(self, document: Document) -> list[list[int]]:
        if not len(document.tokens):
            return []
        return list(offsets_of_rows(document, self.matches(document)[0]).tolist())

    def write(self, documents: Sequence[Document]) -> list[Output]:
        return [as_output(json.dumps(self._result(document))) for document in documents]

    def _result(self, document: Document) -> list[Any]:
        metadata = document.metadata | {"language": document.language or ""}
        hits = list(self._hits(document)) if len(document.tokens) else []
        return [document.name, metadata, len(document.tokens), hits]

    def _hits(self, document: Document) -> Iterator[list[Any]]:
        text, (whole, counted) = document.text, self.matches(document)
        values = column_of(document.tokens, self.count, True) if self.count else None
        for (begin, end), rows in zip(offsets_of_rows(document, whole).tolist(), counted.tolist()):
            left, right = text[max(begin - self.context, 0) : begin], text[end : end + self.context]
            shown = [re.sub(r"\s+", " ", each) for each in (left, text[begin:end], right)]
            own = values.take(slice(*rows)).texts() if values else []
            yield [begin, end, *shown, " ".join(filter(None, own)) or None]


@cache
def _tokenizer(language: str | None) -> Pipeline:
    model = bundled_pipelines().get(language or default_language())
    return Pipeline.of("whitespace_tokenizer", model=model, language=language)


class Frequency(NamedTuple):
    group: str
    value: str
    hits: int
    per_million: float


@dataclass
class Results:
    """Iterate over it for the hits, in the order of the inputs. It searches as you go, and once."""

    _documents: Iterator[bytes]
    record: Record

    def __iter__(self) -> Iterator[Hit]:
        for name, metadata, _, hits in map(json.loads, self._documents):
            yield from (Hit._make([name, *hit, metadata]) for hit in hits)

    def frequencies(self, by: str | None = None) -> list[Frequency]:
        """By group, the commonest first. `by` is a field of the metadata, or `document`."""
        counts, sizes, fields = Counter[tuple[str, str]](), Counter[str](), set[str]()
        for name, metadata, tokens, hits in map(json.loads, self._documents):
            metadata = {"document": name} | metadata
            group, fields = metadata.get(by, ""), fields | metadata.keys()
            sizes[group] += tokens
            counts.update((group, hit[-1] or "") for hit in hits)
        if by and fields and by not in fields:
            raise CaslineError(f"--by: no document has '{by}'. {suggest(by, fields)}")
        ranked = sorted(counts.items(), key=lambda item: (item[0][0], -item[1], item[0][1]))
        return [Frequency(*key, n, round(n * 1e6 / sizes[key[0]], 2)) for key, n in ranked]


def search(
    query: str,
    inputs: PathLike | Iterable[PathLike],
    pipeline: Pipeline | None = None,
    count: str | None = None,
    context: int = 40,
    **options: Any,
) -> Results:
    """Documents that lack what the query needs are annotated first. The options are `run`'s."""
    finder = Finder(query, count, context)
    hits = Format("hits", "", (".json",), write=finder.write, is_ready=finder.is_ready)
    return Results(*stream_corpus(pipeline or Pipeline.load(), inputs, to=hits, **options))

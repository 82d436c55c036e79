"""The dictionary (gazetteer) annotator."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import Literal

import numpy as np
from pydantic import Field

from ...pipeline import Annotator, Context, Document, Layer
from ...pipeline.arrays.kernels import Array, code_points, ranges, starts_of, windows
from ...pipeline.arrays.strings import Vocabulary
from ...pipeline.cas.headers import header_references
from ...pipeline.data.column import Column, as_text, combinations
from ..learning.words import normalize_word
from ..lemma.stemmer import Stemmer
from ..segment.gaps import PARAGRAPH, gaps_after, layer_offsets
from ..segment.tokenizer import WhitespaceTokenizer
from .cql.conditions import evaluate_condition
from .cql.parser import parse
from .cql.syntax import TokenPattern
from .rule_based import Rule, RuleBasedAnnotator, RuleHits
from .rules import declare, requirement_for
from .scopes import is_whole_text, layer_of, value_at
from .spelling import Pieces, WordNormalizer, folded, loose_pieces, whole_word
from .term_checks import TermChecks
from .term_files import read_entries
from .terms import PhraseIndex, is_leftmost_longest
from .values import convert_values, declared_value_type

_ENTRIES_AT_ONCE = 50_000
_LINE_END_HYPHEN = re.compile(r"[-‐‑][ \t]*[\r\n]\s*")
_FOLDS: dict[str, Callable[[str], str]] = {
    "text": lambda word: word if word.isascii() else normalize_word(word),
    "lowercase": str.lower,
    "titles": lambda word: word.lower() if re.fullmatch("[A-Z][a-z]+", word) else word,
    "digits": lambda word: word.lower() if re.search("[0-9]", word) else word,
}


def shared_annotator(context: Context, annotator_class: type[Annotator]) -> Annotator:
    """Returns the pipeline's annotator of this class, or loads a default one if it has none."""
    if annotator_class not in context.shared:
        annotator_class().load(context)
    annotator: Annotator = context.shared[annotator_class]
    return annotator


def tokenized(
    phrases: Sequence[str], steps: Sequence[Annotator]
) -> Iterator[tuple[Document, Array]]:
    """Runs `steps` on batches of phrases, each batch joined into one document.

    Yields that document, and the index of each phrase's first token followed by the token count.
    """
    for window in windows(len(phrases), _ENTRIES_AT_ONCE):
        document, lines = Document(""), phrases[window]
        document.text = "\n\n".join(lines)
        for step in steps:
            step.process(document)
        offsets = starts_of([len(phrase) + 2 for phrase in lines])
        yield document, np.searchsorted(document.tokens.begin, offsets)


def _split_terms(terms: list[str], separator: str) -> tuple[str, Array, Array, Array]:
    """Splits all terms into words at a separator.

    Returns a text with a paragraph for each term, the begin and end of each word in it, and the
    index of each term's first word followed by the word count.
    """
    masked = "\0\0".join(terms).replace(separator, "\0" * len(separator))
    edges = np.flatnonzero(np.diff(code_points(masked) != 0, prepend=False, append=False))
    begin, end = edges.reshape(-1, 2).T.copy()
    offsets = starts_of(np.fromiter(map(len, terms), np.int64, len(terms)) + 2)
    text = "\n\n".join(terms).replace(separator, " " * len(separator))
    return text, begin, end, np.searchsorted(begin, offsets)


def _with_line_end_hyphens(tokens: Layer) -> list[Column]:
    """Returns a column that spells each token divided at a line's end with its hyphen kept.

    The tokenizer may read `x-` and `ray` as `xray`, where the term is `x-ray`. Other tokens have
    no value in the column, and the list is empty if no token is divided.
    """
    text = tokens.document.text
    line_starts = [hyphen.end() for hyphen in _LINE_END_HYPHEN.finditer(text)]
    if not line_starts or not len(tokens):
        return []
    rows = np.searchsorted(tokens.begin, line_starts) - 1
    rows = np.unique(rows[(rows >= 0) & (tokens.end[rows] > line_starts)])
    if not len(rows):
        return []
    spellings = [_LINE_END_HYPHEN.sub("-", word) for word in tokens.take(rows).texts()]
    spelling_of = np.full(len(tokens), len(rows))
    spelling_of[rows] = np.arange(len(rows))
    return [Column.of_text([*spellings, None]).take(spelling_of)]


class Dictionary(RuleBasedAnnotator):
    """Looks up terms of one or more words. The file's other columns become features."""

    file: str = Field(description="A word list, TSV, CSV or workbook; or UIMA's XML.")
    layer: str = Field(default="term", description="The layer or type to write.")
    match: Literal["folded", "text", "lemma", "stem", "lowercase", "titles", "digits"] = Field(
        default="folded",
        description="`folded` ignores case and accents, as `lemma` and `stem` do too. `titles` "
        "lowers only capitalized words, and `digits` those with a digit.",
    )
    acronyms: bool = Field(
        default=True,
        description="Whether an acronym such as `WHO` matches only in capitals, under `folded`, "
        "`lemma` and `stem`.",
    )
    overlap: Literal["longest", "all"] = Field(
        default="longest", description="Which of overlapping matches to keep."
    )
    within: str = Field(
        default="sentence", description="The layer that a match must lie within, or `text`."
    )
    term_column: str | int | None = Field(
        default=None, description="The heading of the terms' column, or its number from 1."
    )
    sheet: str | None = Field(default=None, description="The sheet, if a workbook has several.")
    columns: list[str] = Field(
        default=[], description="The names of the feature columns, if there is no header."
    )
    rename: dict[str, str] = Field(default={}, description="New names for features.")
    ignore: list[str] = Field(
        default=[], description="Stop words, which are skipped in terms and text."
    )
    only: str | None = Field(
        default=None,
        description='A condition that selects the tokens to match, as in `[upos!="PUNCT"]`.',
    )
    tokens: str = Field(default="token", description="The layer whose annotations are the words.")
    feature: str | None = Field(
        default=None, description="A feature of the tokens to match in place of their text."
    )
    separator: str | None = Field(
        default=None,
        description="Splits terms here instead of tokenizing them; `none` keeps them whole.",
    )
    exact: bool = Field(
        default=False, description="Whether the hyphens and periods inside a term must match too."
    )
    tokens_feature: str | None = Field(
        default=None, description="A feature to fill with the matched tokens."
    )
    within_feature: str | None = Field(
        default=None, description="A feature to fill with the enclosing annotation of `within`."
    )

    may_repeat = True

    def load(self, context: Context) -> None:
        super().load(context)
        term_column = None if self.term_column is None else str(self.term_column)
        entries = read_entries(context, self.file, self.columns, term_column, self.sheet)
        terms, features = entries
        self._features = {
            self.rename.get(name, name): Column.of_text(cells) for name, cells in features.items()
        }
        split = whole_word if self.exact else loose_pieces
        self._normalizer = WordNormalizer(_FOLDS.get(self.match, folded), split, self.ignore)
        query = parse(self.only) if self.only else None
        self._only = query.pattern if query else None
        name = PurePath(self.file).name
        self._rule = Rule(name=name, place=self.file, layers=[self.layer], query=query)
        self._terms = PhraseIndex()
        for pieces, starts in self._tokenize(terms, context):
            self._terms.add(pieces, starts)
        self._checks = TermChecks(
            terms,
            acronyms=self.acronyms and self.match not in _FOLDS and not self.feature,
            final_periods=not self.exact and not self.feature,
            sentence_ends=self.within == "sentence",
        )
        self._feature_sets = np.zeros(len(terms), np.int64)
        if features:
            self._feature_sets = combinations(*self._features.values())[0].astype(np.int64)
        self._terms.close(self._checks.refine(self._feature_sets))
        self._summary = [f"{self.file}: {entries.summary()}", *self._checks.summary()]
        reference_features = filter(None, (self.tokens_feature, self.within_feature))
        declare(context, self.layer, [*self._features, *reference_features])
        self._declare_capabilities(context)

    def _declare_capabilities(self, context: Context) -> None:
        """Sets what this step requires and provides, and whether documents may be batched."""
        requires = [
            "token" if layer == "token" else requirement_for(context, layer, "")
            for layer in (self.tokens, self.within)
            if not is_whole_text(layer)
        ]
        if self.match in ("lemma", "stem"):
            requires.append(self.match)
        has_plain_scope = self.within == "sentence" or is_whole_text(self.within)
        self.set_capabilities(
            requires=filter(None, requires),
            provides=[self.layer],
            batchable=self.tokens == "token" and has_plain_scope and not self.only,
        )

    def _tokenize(self, terms: list[str], context: Context) -> Iterator[tuple[Pieces, Array]]:
        """Yields, for each batch of terms, their words' pieces and each term's first word."""
        if self.separator:
            mark = "\0" if self.separator == "none" else self.separator
            text, begin, end, starts = _split_terms(terms, mark)
            words = Vocabulary()
            column = Column(words.intern(text, code_points(text), begin, end), words)
            yield self._normalizer.pieces(column, text, begin, end), starts
            return
        steps = [shared_annotator(context, WhitespaceTokenizer)]
        steps += [shared_annotator(context, Stemmer)] if self.match == "stem" else []
        for document, starts in tokenized(terms, steps):
            column = document.tokens.column("stem") if self.match == "stem" else document.words
            yield self._normalizer.token_pieces(column, document.tokens), starts

    def feature_types(self) -> dict[str, dict[str, type]]:
        references = {self.tokens_feature: list, self.within_feature: object}
        features: dict[str, type] = dict.fromkeys(self._features, str)
        return {self.layer: features | {name: kind for name, kind in references.items() if name}}

    def listed_rules(self) -> list[Rule]:
        return [self._rule]

    def summary(self) -> list[str]:
        return self._summary

    def process(self, document: Document) -> None:
        tokens = layer_of(document, self.tokens)
        if isinstance(self._only, TokenPattern):
            tokens = tokens.take(evaluate_condition(tokens, self._only.condition, self.tokens))
        starts, scope_of = self._token_runs(tokens)
        spellings = self._spellings(tokens)
        matches = self._terms.find(spellings, self._hard_boundaries(tokens, starts))
        runs = np.searchsorted(starts, matches[:, 0], "right") - 1
        is_accepted = scope_of[runs] >= 0
        matches, runs = matches[is_accepted], runs[is_accepted]
        is_accepted = self._checks.passing(matches, tokens, starts, self._feature_sets)
        if self.overlap == "longest":
            is_accepted[is_accepted] = is_leftmost_longest(matches[is_accepted])
        matches, scopes = matches[is_accepted], scope_of[runs[is_accepted]]
        spans = np.stack([tokens.begin[matches[:, 0]], tokens.end[matches[:, 1] - 1]], axis=1)
        if self._observer:
            self._observer(RuleHits(self._rule, document, spans))
        added = document.add(self.layer, spans)
        if len(added):
            self._set_features(added, matches)
            self._set_references(added, tokens, spellings[0], matches, scopes)
            self._record_rule(self._rule, added)

    def _hard_boundaries(self, tokens: Layer, starts: Array) -> Array:
        """Returns `starts` without the sentence breaks that a term such as `Hep. B` may cross."""
        if not self._checks.may_cross_sentences or len(starts) < 3:
            return starts
        document, inner = tokens.document, starts[1:-1]
        gaps = gaps_after(document.points, tokens.begin, tokens.end, layer_offsets(document))
        last_characters = document.points[tokens.end[inner - 1] - 1]
        is_crossable = np.isin(last_characters, list(b".!?")) & (gaps[inner - 1] < PARAGRAPH)
        return np.concatenate([starts[:1], inner[~is_crossable], starts[-1:]])

    def _spellings(self, tokens: Layer) -> list[Pieces]:
        """Returns the alternative spellings under which each token is looked up.

        Under `match: lemma` these are the word and its lemma, so that `bleeding gums` matches too.
        """
        document = tokens.document
        if self.feature in tokens.scalar_features:
            columns = [tokens.column(self.feature or "")]
        elif self.feature:
            values = (value_at(document, token, self.feature) for token in tokens)
            texts = [None if value is None else as_text(value) for value in values]
            columns = [Column.of_text(texts)]
        elif self.tokens == "token" and not self.only:
            columns = [document.words]
        else:
            columns = [Column.of_text(tokens.texts())]
        if self.match == "stem":
            columns = [tokens.column("stem")]
        if self.match == "lemma":
            columns.append(tokens.column("lemma"))
        if not self.exact and not self.feature:
            columns += _with_line_end_hyphens(tokens)
        return [self._normalizer.token_pieces(column, tokens) for column in columns]

    def _token_runs(self, tokens: Layer) -> tuple[Array, Array]:
        """Splits the tokens into runs at the edges of the `within` annotations.

        Returns the runs' starts, and for each run the index of its enclosing annotation, or -1.
        """
        if is_whole_text(self.within):
            joints = np.searchsorted(tokens.begin, tokens.document.batch_boundaries)
            return np.array([0, *joints, len(tokens)]), np.zeros(len(joints) + 1, np.int64)
        spans = tokens.document.select(self.within)
        first, stop = np.searchsorted(tokens.begin, [spans.begin, spans.end])
        starts = np.unique(np.concatenate([[0, len(tokens)], first, stop]))
        enclosing = np.searchsorted(first, starts[:-1], "right") - 1
        is_within = np.append(np.maximum.accumulate(stop), 0)[enclosing] > starts[:-1]
        return starts, np.where(is_within, enclosing, -1)

    def _set_features(self, added: Layer, matches: Array) -> None:
        """Sets the dictionary's columns as features of the new annotations."""
        document = added.document
        for name, column in self._features.items():
            values, kind = column.take(matches[:, 2]), declared_value_type(added, name)
            if kind in (None, "string"):
                added.put(name, values)
            else:
                added.put(name, convert_values(values.texts(), kind, name, document))

    def _set_references(
        self, added: Layer, tokens: Layer, pieces: Pieces, matches: Array, scopes: Array
    ) -> None:
        """Points the new annotations to their tokens and their enclosing one, where asked for."""
        document = added.document
        if self.tokens_feature:
            words = np.flatnonzero(pieces.first < pieces.last)  # a stop word has no pieces
            first, stop = np.searchsorted(words, matches[:, :2].T)
            matched, offsets = words[ranges(first, stop - first)], starts_of(stop - first)
            added.put(self.tokens_feature, tokens.references(matched, offsets=offsets))
        if self.within_feature and is_whole_text(self.within):
            added.put(self.within_feature, header_references(document, added.begin))
        elif self.within_feature:
            added.put(self.within_feature, document.select(self.within).references(scopes))

"""The tokenizer: it cuts text into chunks, and applies the rules once to each unusual one."""

from functools import cached_property, partial
from typing import Literal

import numpy as np
from pydantic import Field

from ...pipeline import Annotator, Context, Document
from ...pipeline.arrays.kernels import Array, kernel, windows
from ...pipeline.arrays.strings import vocabulary
from ...pipeline.config.languages import default_language, language_of
from ...pipeline.config.settings import validate
from ...pipeline.data.column import Column
from ...pipeline.model import Model
from ..learning.words import dehyphenate
from .chunks import CHUNK, CHUNK_AT_END, CHUNK_BEFORE_NUMBER, ChunkCutter
from .enclitics import EncliticRules
from .gaps import layer_offsets
from .hyphenation import add_forms, join_divided_words
from .multiwords import MultiwordSplitter, add_multiwords, clitic_group_spans
from .rules import (
    AT_END,
    BEFORE_NUMBER,
    IN_NAME,
    ChunkSplitter,
    Rules,
    load_rules,
    rules_of_language,
)
from .splits import Splits, intern_spans
from .uima_tokens import uima_tokens

_CONTEXTS = {CHUNK_AT_END: AT_END, CHUNK_BEFORE_NUMBER: BEFORE_NUMBER}
_BLANK = ord("\t")
"""White space that no token has inside it."""


@kernel
def _blank_out(points: Array, begin: Array, end: Array) -> None:
    """Overwrites the spans of the code points with white space."""
    for row in range(len(begin)):
        points[begin[row] : end[row]] = _BLANK


def rules_for(name: str | None, context: Context) -> Rules:
    """Returns the named tokenizer rules, or the language's, merged with the model's
    learned ones.
    """
    model = context.find_model("tokenizer")
    learned = model.parts.get("tokenizer", {}) if model else {}
    language = context.language or (model.language if model else None)
    name = (
        name
        or learned.get("extends")
        or rules_of_language(language_of(language) or default_language())
    )
    rules = load_rules(name, context, context.folder)
    if model and learned and learned.get("extends") in (name, rules.extends):
        # The user's own rules come before the learned ones.
        extra = validate(Rules, learned, model.name)
        return extra.over(rules) if learned["extends"] == name else rules.over(extra)
    return rules


def _tagger_words(model: Model) -> list[str]:
    """Returns the words of the training data of a model's POS tagger, if it has one."""
    words: list[str] = model.parts.get("pos", {}).get("words", [])
    return words


class WhitespaceTokenizer(Annotator):
    """Tokenizes text at white space, then splits each chunk by rules. Existing tokens are kept."""

    rules: str | None = Field(
        default=None,
        description="A language such as german, generic, uima, none, or a YAML file. "
        "By default the model's.",
    )
    multiwords: bool = Field(
        default=True, description="Whether to split tokens such as `zum`, if the model knows any."
    )

    delimiters: str = Field(default="", description="Characters that count as white space.")
    text_feature: Literal["text", "lowercase"] | None = Field(
        default=None, description="Copies each token into the feature `text`, for ConceptMapper."
    )

    provides = ("token",)
    batchable = True

    def load(self, context: Context) -> None:
        self._splitter = ChunkSplitter(rules_for(self.rules, context))
        self._cutter = ChunkCutter(self._splitter, joins_spaces=not self.delimiters)
        context.shared[WhitespaceTokenizer] = self
        model = context.find_model("pos") if self._splitter.rules.splitting is None else None
        self._tagger_model = model if model and "pos" in model.parts else None
        self._multiwords = None
        model = context.find_model("multiwords") if self._finds_multiwords else None
        if model and "multiwords" in model.parts:
            enclitics = EncliticRules(self._splitter.rules, language_of(model.language))
            key = model.cache_key(enclitics.cache_key)
            self._multiwords = model.build(
                "multiwords",
                lambda part: MultiwordSplitter(part, enclitics, key, partial(_tagger_words, model)),
            )

    @property
    def loaded_rules(self) -> Rules:
        return self._splitter.rules

    @property
    def _finds_multiwords(self) -> bool:
        return self.multiwords and self._splitter.rules.splitting in (None, "rules")

    @cached_property
    def _known_words(self) -> set[str]:
        """The words of the tagger's training data, in lower case."""
        return set(map(str.lower, _tagger_words(self._tagger_model) if self._tagger_model else ()))

    def _is_word(self, word: str) -> bool:
        """Returns whether the tagger's training data has this word, in any case."""
        return dehyphenate(word).lower() in self._known_words

    def process(self, document: Document) -> None:
        spans, joined = self._spans(document)
        if not len(spans):
            return
        if self._multiwords:
            self._multiwords.add_tokens(document, spans)
        else:
            document.add("token", spans)
        if joined:
            add_forms(document, joined)
        if self._multiwords:
            return
        if self.text_feature:
            words, strings = document.words, document.words.strings
            if self.text_feature == "lowercase":
                strings = strings.mapped(self, partial(map, str.lower))
            document.tokens.fill("text", Column(words.codes, strings))
        if self._finds_multiwords and self._splitter.rules.clitics_are_words:
            add_multiwords(document, clitic_group_spans(document, spans))

    def _spans(self, document: Document) -> tuple[Array, list[int]]:
        """Returns the spans of the new tokens, and the begins of those that span a line's end."""
        # Existing tokens are blanked out, so that their offsets need not be cuts.
        points, cuts = self._untokenized(document), layer_offsets(document, "sentence")
        if self._splitter.rules.splitting == "uima":
            return uima_tokens(document, points, cuts), []
        pieces, kinds = self._cutter.cut(points, cuts)
        parts = [self._split_chunks(document, pieces, kinds, rows) for rows in windows(len(kinds))]
        spans = parts[0] if len(parts) == 1 else np.concatenate([pieces[:0], *parts])
        if self._tagger_model is None:
            return spans, []
        return join_divided_words(document, spans, cuts, self._splitter.rules, self._is_word)

    def _untokenized(self, document: Document) -> Array:
        """Returns the text's code points, with delimiters and existing tokens blanked out."""
        if not self.delimiters and "token" not in document.tables:
            return document.points
        points, given = document.points.copy(), document.tokens
        for delimiter in self.delimiters:
            points[points == ord(delimiter)] = _BLANK
        if len(given):
            _blank_out(points, given.begin, given.end)
        points.flags.writeable = False  # as `document.points`, so that kernels compile once
        return points

    def _split_chunks(
        self, document: Document, pieces: Array, kinds: Array, window: slice
    ) -> Array:
        """Returns the token spans of a window of pieces, splitting each distinct chunk once."""
        rows = kinds[window].nonzero()[0] + window.start
        if not len(rows):
            return pieces[window]
        text, chunks = document.text, vocabulary("chunks")
        codes = intern_spans(chunks, document, pieces.take(rows, axis=0))
        in_context = (kinds[rows] != CHUNK).nonzero()[0]
        if len(in_context):
            variants = self._with_contexts(text, pieces, kinds, rows[in_context])
            codes[in_context] = chunks.intern_strings(variants)
        splits = chunks.memo(self._splitter, Splits)
        if len(splits) < len(chunks.values):
            splits.extend(list(map(self._splitter.split, chunks.values[len(splits) :])))
        return splits.apply(pieces[window], rows - window.start, codes)

    def _with_contexts(self, text: str, pieces: Array, kinds: Array, rows: Array) -> list[str]:
        """Returns the chunks at these rows, each with the mark of its context appended."""
        variants = []
        for row, kind, (begin, end) in zip(
            rows.tolist(), kinds[rows].tolist(), pieces[rows].tolist()
        ):
            context = _CONTEXTS.get(kind)
            if context is None:
                before, after = (text[slice(*pieces[near])] for near in (row - 1, row + 1))
                context = IN_NAME if self._splitter.is_in_name(before, after) else ""
            variants.append(text[begin:end] + context)
        return variants

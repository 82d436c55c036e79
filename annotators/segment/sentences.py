"""The sentence splitter."""

from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from ...pipeline import Annotator, Context, Document
from ...pipeline.arrays.kernels import Array, kernel
from .boundaries import LIKELY, BoundaryRules
from .end_classifier import EndClassifier
from .gaps import LINE, gaps_after, layer_offsets, overlapping
from .tokenizer import WhitespaceTokenizer, rules_for
from .uima_tokens import is_java_space


class SentenceSplitter(Annotator):
    """Groups tokens into sentences. A blank line or a zone's edge always ends one."""

    mode: Literal["auto", "rules", "lines", "uima"] = Field(
        default="auto",
        description="`auto` adds what the model learned to `rules`. `lines` is one sentence a "
        "line, and `uima` is Java's rule.",
    )
    requires = ("token",)
    provides = ("sentence",)
    batchable = True

    def load(self, context: Context) -> None:
        self._classifier = None
        if self.mode in ("auto", "rules"):
            tokenizer = context.shared.get(WhitespaceTokenizer)
            rules = tokenizer and tokenizer.loaded_rules
            self._boundaries = BoundaryRules(
                rules if rules and not rules.splitting else rules_for(None, context)
            )
        model = context.find_model("sentences") if self.mode == "auto" else None
        if model and "sentences" in model.parts:
            self._classifier = model.build(
                "sentences", partial(EndClassifier, cache_key=model.cache_key())
            )

    def process(self, document: Document) -> None:
        tokens = document.tokens
        cuts = layer_offsets(document, "sentence")
        if self.mode == "uima":
            spans = _uima_sentences(document, cuts)
        elif len(tokens) and not _has_all_sentences(document):
            gaps = gaps_after(document.points, tokens.begin, tokens.end, cuts)
            ends = gaps >= LINE if self.mode == "lines" else self._ends(document, gaps)
            spans = _sentence_spans(tokens.begin, tokens.end, ends)
        else:
            return
        if "sentence" in document.tables:
            spans = spans[~overlapping(document.sentences, spans)]
        document.add("sentence", spans)

    def _ends(self, document: Document, gaps: Array) -> Array:
        """Returns a mask of the tokens that end a sentence, by the rules and the model's
        classifier.
        """
        verdicts = self._boundaries.by_rule(document, gaps)
        if self._classifier is None:
            return verdicts >= LIKELY
        return self._classifier.ends(document, gaps, verdicts, self._boundaries)


def _has_all_sentences(document: Document) -> bool:
    """Returns whether every token already begins in a sentence."""
    if "sentence" not in document.tables:
        return False
    begins, sentences = document.tokens.begin, document.sentences
    firsts, stops = begins.searchsorted(sentences.begin), begins.searchsorted(sentences.end)
    return bool((np.append(firsts, len(begins)) <= np.append(0, stops)).all())


@kernel
def _sentence_spans(begin: Array, end: Array, is_last: Array) -> Array:
    """Returns the spans of the sentences, given the tokens' offsets and which of them end one."""
    spans = np.empty((len(begin), 2), np.int64)
    count = first = reach = 0
    for row in range(len(begin)):
        reach = max(reach, end[row])
        if is_last[row]:
            spans[count, 0], spans[count, 1] = begin[first], reach
            count, first, reach = count + 1, row + 1, 0
    return spans[:count]


def _uima_sentences(document: Document, cuts: Array) -> Array:
    """Returns sentence spans by Java UIMA's rule: each ends at `.`, `!` or `?` before white space.

    The next sentence starts right there, with the white space.
    """
    points = document.points
    marks = np.flatnonzero((points[:-1] == 46) | (points[:-1] == 33) | (points[:-1] == 63)) + 1
    bounds = np.sort(
        np.concatenate([[0], marks[is_java_space(points[marks])], cuts, [len(points)]])
    )
    spans = np.stack([bounds[:-1], bounds[1:]], axis=1)
    return spans[spans[:, 0] < spans[:, 1]]

"""The lemmatizer."""

from functools import cached_property, lru_cache

import numpy as np
from pydantic import Field

from ...pipeline import CaslineError, Context, Document
from ...pipeline.arrays.index import Index, hash_strings
from ...pipeline.arrays.kernels import Array, GrowingArray, windows
from ...pipeline.arrays.strings import Strings
from ...pipeline.config.languages import language_of
from ...pipeline.data.column import Column, combinations
from ..learning.known_words import KnownStrings
from ..learning.lexicon import Lexicon, hash_word, load_lexicon
from ..learning.spelling import LexiconFeatures
from ..trainable import TrainableAnnotator, TrainingRun
from .context import SentenceContext
from .lemmas import Lemmas

Analysis = tuple[str | None, ...]
"""A fine tag, a universal tag and features."""
_ANY_FEATURES = "*"
"""Stands for the features at first, since most lemmas don't depend on them."""


class _SeenLemmas:
    """The lemmas found so far for the words of one vocabulary."""

    def __init__(self) -> None:
        self.lemmas = Strings()
        self.index = Index()
        """The lemmas' codes, by word and analysis, or by their hash if context decided them."""
        self.is_undecided = GrowingArray(np.zeros(0, np.bool_))
        """Marks the empty lemmas, which stand for those that depend on the features."""

    def extend(self, lemmas: list[str]) -> None:
        """Appends the lemmas for the keys that were last added to the index."""
        self.lemmas.values += lemmas
        self.is_undecided.extend(~np.fromiter(map(bool, lemmas), np.bool_, len(lemmas)))


class Lemmatizer(TrainableAnnotator):
    """Gives each token the lemma for its tag and features, from a lexicon or by rules."""

    model: str | None = Field(default=None, description="A model file. By default the pipeline's.")
    lexicon: str | None = Field(
        default=None,
        description="A table of words, their lemmas and perhaps tags, which win over the model's.",
    )
    join_particles: bool | None = Field(
        default=None,
        description="Whether a separable verb's lemma gets its separated particle. "
        "By default as in the treebank: for Dutch, but not for German.",
    )
    requires = ("token", "pos")
    provides = ("lemma",)
    batchable = True

    @classmethod
    def train(cls, run: TrainingRun) -> None:
        """Adds a lemmatizer to the model, if the corpus has lemmas."""
        from .learn import learn_lemmas, lemma_entries

        with_features = "morph" in run.model.parts
        gold = lemma_entries(run.gold, with_features)
        distilled = lemma_entries(run.distilled, with_features)
        hints = run.recipe.hints or LexiconFeatures.of({})
        lexicon = (
            load_lexicon(language_of(run.model.language))
            if any(entry.lemma for entry in (*gold, *distilled))
            else None
        )
        if part := learn_lemmas(gold, distilled, hints, run.recipe.outside_lemmas, lexicon):
            run.model.parts["lemmas"] = part
            run.model.annotators.append("lemmatizer")

    def load(self, context: Context) -> None:
        self._model = model = context.model("lemmas", self.model)
        self._lexicon = lexicon = load_lexicon(language_of(model.language))
        key = model.cache_key(lexicon and lexicon.key)
        if key is None or "lemmas" not in model.parts:
            _ = self._lemmas  # a damaged model fails now; a bundled one is read when it is needed
        self._known = KnownStrings("lemmas", key, self._known_words, self._known_lemmas)
        self._user_lexicon = None
        if self.lexicon:
            from .user_lexicon import UserLexicon

            self._user_lexicon = UserLexicon(context, self.lexicon, self._lemmas.tag_names)
        self._context = self._sentence_context(lexicon)

    def _sentence_context(self, lexicon: Lexicon | None) -> SentenceContext | None:
        """Returns what changes lemmas by the words around them; None without a lexicon."""
        if self.join_particles and not (lexicon and lexicon.rules.has_separable_verbs):
            raise CaslineError("join_particles is for German and Dutch models. Remove it.")
        if lexicon is None:
            return None
        mark = self._lemmas.verb_mark if lexicon.rules.has_separable_verbs else ""
        # A treebank that marks the particle in a verb's lemma also rejoins a separated one.
        is_joined = bool(mark) if self.join_particles is None else self.join_particles
        return SentenceContext(lexicon, mark if is_joined else None)

    @cached_property
    def _lemmas(self) -> Lemmas:
        return self._model.build("lemmas", lambda part: Lemmas(part, self._lexicon))

    @cached_property
    def _known_analyses(self) -> list[Analysis]:
        """The analysis that each class of the model's HMM is first looked up with."""
        hmm, morph = self._model.parts["pos"], _ANY_FEATURES if self._lexicon else None
        labels = (hmm["labels"][label] for label, _ in hmm["classes"])
        return [(pos or None, upos or None, morph) for pos, upos in labels]

    def _known_words(self) -> tuple[list[str], Array]:
        """Returns each word that the HMM has seen, with the hash of each of its analyses."""
        hmm = self._model.parts["pos"]
        words, classes = hmm["emissions"][:2]
        hashes = np.array(list(map(_hash_analysis, self._known_analyses)))
        return [hmm["words"][word] for word in words.tolist()], hashes[classes]

    def _known_lemmas(self, words: list[str], hashes: Array) -> list[str]:
        """Returns the lemmas of the `_known_words`."""
        analyses = {_hash_analysis(analysis): analysis for analysis in self._known_analyses}
        return list(map(self._compute_lemma, words, map(analyses.__getitem__, hashes.tolist())))

    def _compute_lemma(self, word: str, analysis: Analysis) -> str:
        """Returns a word's lemma. With `_ANY_FEATURES`, it is empty if it depends on them."""
        model, (pos, upos, morph) = self._lemmas, analysis
        if morph == _ANY_FEATURES:
            return model.lemma_for_any_features(word, pos, upos)
        return model.lemma(word, model.group_of(pos, upos, morph))

    def lemma_of(self, word: str, pos: str) -> str:
        """Returns the lemma of one word with the given fine POS tag."""
        group = self._lemmas.group_of(pos, None)
        listed = self._user_lexicon and self._user_lexicon.lemma(word, pos, group.word_class)
        return listed or self._lemmas.lemma(word, group)

    def process(self, document: Document) -> None:
        tokens = document.tokens
        if not len(tokens) or tokens.is_filled("lemma"):
            return
        columns = [document.words, *map(tokens.column, ("pos", "upos", "morph"))]
        seen = document.words.strings.memo(self._known, _SeenLemmas)
        codes = np.empty(len(tokens), np.int32)
        for rows in windows(len(tokens)):
            window = [column.take(rows) for column in columns]
            if self._lexicon is None:
                codes[rows] = self._lemma_codes(seen, *window)
                continue
            codes[rows] = self._lemma_codes(seen, *window[:-1])
            if len(undecided := seen.is_undecided.array[codes[rows]].nonzero()[0]):
                window = [column.take(undecided) for column in window]
                codes[rows][undecided] = self._lemma_codes(seen, *window)
        if self._context:
            self._apply_context(self._context, document, codes, seen)
        tokens.fill("lemma", Column(codes, seen.lemmas))

    def _lemma_codes(self, seen: _SeenLemmas, words: Column, *tags: Column) -> Array:
        """Returns the code of each token's lemma in `seen`, to which it adds the new ones.

        `tags` are the columns of an `Analysis`. Without the last, the features are `_ANY_FEATURES`.
        """
        analysis_of, firsts = combinations(*tags)
        parts = [[text or None for text in column.take(firsts).texts()] for column in tags]
        analyses = [(*analysis, _ANY_FEATURES)[:3] for analysis in zip(*parts)]
        hashes = np.array(list(map(_hash_analysis, analyses))).take(analysis_of)
        codes, new_rows = seen.index.add(hashes + words.codes)
        if len(new_rows):
            new_words, numbers = words.take(new_rows).texts(), analysis_of[new_rows].tolist()
            lemmas, unknown = self._known.look_up(new_words, hashes[new_rows])
            for row in unknown:
                lemmas[row] = self._compute_lemma(new_words[row], analyses[numbers[row]])
            if user_lexicon := self._user_lexicon:
                for row, (word, number) in enumerate(zip(new_words, numbers)):
                    lemmas[row] = user_lexicon.lemma(word, *analyses[number][:2]) or lemmas[row]
            seen.extend(lemmas)
        return codes

    def _apply_context(
        self, context: SentenceContext, document: Document, codes: Array, seen: _SeenLemmas
    ) -> None:
        """Changes the `codes` of the lemmas that depend on other words, unless a user set them."""
        changes = dict(context.changes(document, Column(codes, seen.lemmas)))
        if user_lexicon := self._user_lexicon:
            words, pos, upos = document.words, *map(document.tokens.column, ("pos", "upos"))
            changes = {
                row: lemma
                for row, lemma in changes.items()
                if not user_lexicon.lemma(words[row], pos[row], upos[row])
            }
        if changes:
            lemmas = list(changes.values())
            codes[list(changes)], firsts = seen.index.add(hash_strings(lemmas))
            seen.extend([lemmas[first] for first in firsts.tolist()])


@lru_cache(4096)
def _hash_analysis(analysis: Analysis) -> int:
    """Returns a hash of an analysis, small enough that a word's code can be added to it."""
    return hash_word(repr(analysis)) >> 2

"""The lemmatizer."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from pydantic import Field

from ...pipeline import CaslineError, Context, Document
from ...pipeline.arrays.index import SEED, Index, hash_strings, mix
from ...pipeline.arrays.kernels import Array, GrowingArray, bare_kernel, windows
from ...pipeline.arrays.strings import Strings
from ...pipeline.config.languages import language_of
from ...pipeline.data.column import Column
from ..learning.known_words import KnownStrings
from ..learning.lexicon import Lexicon, load_lexicon
from ..learning.spelling import LexiconFeatures
from ..trainable import TrainableAnnotator, TrainingRun
from .context import SentenceContext
from .lemmas import Lemmas

Analysis = tuple[str | None, ...]
"""A fine tag, a universal tag and perhaps features.

With a full-form lexicon, a lemma is first sought without the features, which seldom decide it.
"""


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
    def _known_analyses(self) -> tuple[list[Analysis], Array]:
        """The analysis that each class of the model's HMM is first looked up with, and its hash."""
        hmm, features = self._model.parts["pos"], () if self._lexicon else (None,)
        analyses = [(*hmm["labels"][label], *features) for label, _ in hmm["classes"]]
        return analyses, _hash_analyses(list(map(Column.of_text, zip(*analyses))))

    def _known_words(self) -> tuple[list[str], Array]:
        """Returns each word that the HMM has seen, with the hash of each of its analyses."""
        hmm, (_, hashes) = self._model.parts["pos"], self._known_analyses
        words, classes = hmm["emissions"][:2]
        return [hmm["words"][word] for word in words.tolist()], hashes[classes]

    def _known_lemmas(self, words: list[str], hashes: Array) -> list[str]:
        """Returns the lemmas of the `_known_words`."""
        analyses, known_hashes = self._known_analyses
        by_hash = dict(zip(known_hashes.tolist(), analyses))
        return list(map(self._compute_lemma, words, map(by_hash.__getitem__, hashes.tolist())))

    def _compute_lemma(self, word: str, analysis: Analysis) -> str:
        """Returns a word's lemma; empty if the analysis lacks the features that decide it."""
        model, pos, upos = self._lemmas, analysis[0] or None, analysis[1] or None
        if len(analysis) == 2:
            return model.lemma_for_any_features(word, pos, upos)
        return model.lemma(word, model.group_of(pos, upos, analysis[2] or None))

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

        `tags` are the columns of an `Analysis`.
        """
        hashes = _hash_analyses(tags)
        codes, new_rows = seen.index.add(hashes + words.codes)
        if len(new_rows):
            new_words = words.take(new_rows).texts()
            lemmas, unknown = self._known.look_up(new_words, hashes[new_rows])
            for row, analysis in zip(unknown, _analyses(tags, new_rows[unknown])):
                lemmas[row] = self._compute_lemma(new_words[row], analysis)
            if user_lexicon := self._user_lexicon:
                for row, (word, analysis) in enumerate(zip(new_words, _analyses(tags, new_rows))):
                    lemmas[row] = user_lexicon.lemma(word, *analysis[:2]) or lemmas[row]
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


def _analyses(tags: Sequence[Column], rows: Array) -> Iterator[Analysis]:
    """Returns the `Analysis` of each of these rows, given its columns."""
    return zip(*(column.take(rows).texts() for column in tags))


def _hash_tags(tags: list[str]) -> tuple[Array]:
    """Returns the hash of each tag."""
    return (hash_strings(tags),)


@bare_kernel
def _mix_in_tags(hashes: Array, codes: Array, tag_hashes: Array) -> None:
    """Mixes each row's tag into its hash. An unset tag counts as the empty string."""
    for row, code in enumerate(codes):
        hashes[row] = mix(hashes[row], tag_hashes[np.uint64(code)] if code >= 0 else SEED)


def _hash_analyses(tags: Sequence[Column]) -> Array:
    """Returns the hash of each row's `Analysis`, given its columns."""
    hashes = np.zeros(len(tags[0]), np.int64)
    for column in tags:
        [tag_hashes] = column.strings.arrays(_hash_tags, _hash_tags)
        _mix_in_tags(hashes, column.codes.astype(np.int64), tag_hashes)
    return hashes

"""The annotator that gives morphological features."""

import dataclasses
from collections import defaultdict
from functools import lru_cache

import numpy as np
from pydantic import Field

from ...pipeline import Context, Document
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column
from ..learning.examples import NO_FEATURES, Examples, morph_corpus
from ..learning.words import Sequences, tag_pairs
from ..trainable import TrainableAnnotator, TrainingRun
from .tagger import Allowed, tagger_class, tagger_of, train_tagger

_TOKENS_AT_ONCE = 16_384
_KEPT_MASKS = 4096


def bundles_of_tags(corpus: Examples) -> dict[str, list[int]]:
    """Maps each tag pair, and each universal tag, to the feature bundles seen with it."""
    assert corpus.sequences.context is not None
    seen = defaultdict(set)
    for pair, label in set(zip(corpus.sequences.context.texts(), corpus.gold.tolist())):
        if label >= 0:
            seen[pair].add(label)
            seen[pair.partition("\t")[2]].add(label)
    return {tag: sorted(labels) for tag, labels in seen.items()}


class MorphTagger(TrainableAnnotator):
    """Gives each token features such as `Case=Dat|Number=Sing` that suit its tag, unless the
    document has some."""

    model: str | None = Field(default=None, description="A model file. By default the pipeline's.")

    requires = ("token", "sentence", "pos")
    provides = ("morph",)
    batchable = True

    @classmethod
    def train(cls, run: TrainingRun) -> None:
        """Adds a morphological tagger to the model, if the corpus has features."""
        recipe, name = run.recipe, run.recipe.morph_tagger
        run = run.with_feature("morph")
        if name == "none" or not run.documents():
            return
        settings = {}
        if recipe.tagger in (name, "hmm"):  # the HMM's settings include its network's
            accepted = tagger_class(name).Settings.model_fields
            settings = {key: value for key, value in recipe.settings.items() if key in accepted}
        recipe = dataclasses.replace(recipe, tagger=name, settings=settings)
        examples = morph_corpus(run.documents())
        part = train_tagger(examples, dataclasses.replace(run, recipe=recipe))
        run.model.parts["morph"] = part | {"bundles": bundles_of_tags(examples)}
        run.model.annotators.append("morph_tagger")

    def load(self, context: Context) -> None:
        model = context.model("morph", self.model)
        self._tagger = tagger_of(model, "morph")
        self._bundles: dict[str, list[int]] = model.parts["morph"]["bundles"]
        self._mask = lru_cache(_KEPT_MASKS)(self._mask_of)
        names = [None if name == NO_FEATURES else name for (name,) in self._tagger.labels]
        self._names = Column.of_text(names).narrowed()

    def possible_values(self) -> dict[str, set[str]]:
        """Returns the feature bundles that it can write."""
        return {"morph": set(self._names.strings.values)}

    def _mask_of(self, pair: str) -> Array:
        """Returns a mask of the feature bundles that a pair of tags allows."""
        mask = np.zeros(len(self._names), np.bool_)
        mask[self._bundles.get(pair) or self._bundles.get(pair.partition("\t")[2], [])] = True
        return mask if mask.any() else ~mask

    def process(self, document: Document) -> None:
        tokens = document.tokens
        # Many tokens rightly have no features, so a gap among given ones is none to fill.
        if not len(tokens) or tokens.column("morph").is_set().any():
            return
        pairs = tag_pairs(document)
        masks = np.array([self._mask(pair) for pair in [*pairs.strings.values, ""]])
        labels = np.empty(len(tokens), np.int32)
        sequences = Sequences(document.words, document.sentence_starts(), pairs)
        for rows, part in sequences.slices(_TOKENS_AT_ONCE):
            labels[rows] = self._tagger.tag(part, Allowed(pairs.codes[rows], masks))
        tokens.put("morph", self._names.take(labels))

"""The annotators that give parts of speech."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from ...pipeline import CaslineError, Context, Document, Layer
from ...pipeline.arrays import kernels
from ...pipeline.arrays.kernels import Array
from ...pipeline.arrays.strings import Strings
from ...pipeline.config.settings import validate
from ...pipeline.config.tagmap import TagMap
from ...pipeline.data.column import Column, concatenate
from ..learning.examples import NO_FEATURES, Label
from ..learning.lexicon import load_lexicon
from ..learning.words import Sequences
from ..trainable import Recipe, Target, TrainableAnnotator, TrainingRun
from .constraints import WordLimits, allowed_labels, check_tags, read_lexicon
from .hmm.tagger import Hmm, Parameters
from .lexicon_prior import add_lexicon_prior
from .possessives import PossessiveChecker
from .subjects import SubjectChecker
from .tagger import Allowed, Candidates, Tagger, tagger_of, tagger_settings

_THOUSANDTHS = Strings((str(n / 1000) for n in range(1001)), float)


def confidence_column(probabilities: Any) -> Column:
    """Returns probabilities as a column, rounded to three decimals."""
    return Column(
        np.rint(np.asarray(probabilities) * 1000).clip(0, 1000).astype(np.int64), _THOUSANDTHS
    )


class PosTagger(TrainableAnnotator):
    """Tags with a model of any kind. A tag that exists is kept, and informs its neighbours'."""

    model: str | None = Field(default=None, description="A model file. By default the pipeline's.")
    upos: bool = Field(default=True, description="Whether to give universal tags too.")
    tag_map: str | None = Field(default=None, description="Maps the fine tags that are written.")
    upos_map: str | None = Field(
        default=None, description="Derives the universal tag from the fine one."
    )
    lexicon: str | None = Field(
        default=None, description="A file of lines `word TAG...` that limits tags."
    )
    patterns: dict[str, str] = Field(
        default={}, description="Regular expressions for whole words, and the tags that they allow."
    )
    check_possessives: bool = Field(
        default=False, description="With Penn tags, retags an `'s` that no noun follows as a verb."
    )
    enclitic_pronouns: list[str] = Field(
        default=[], description="Words that are `PRON` where a hyphen attaches them to a verb."
    )
    subject_pronouns: list[str] = Field(
        default=[], description="With universal tags, a verb form after one of these is a verb."
    )
    confidence: bool = Field(
        default=False, description="Writes each tag's probability as `confidence`."
    )
    n_best: int = Field(default=0, ge=0, description="Writes so many tags as `alternatives`.")
    prune: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Drops `candidates` under this share of the likeliest.",
    )
    requires = ("token", "sentence")
    provides = ("pos", "upos")
    batchable = True
    learns = ("pos", "upos", "morph", "lemma", "stem")

    @classmethod
    def training_settings(cls, recipe: Recipe) -> Any:
        if Target.parse(recipe.layer).layer == "stem":
            raise CaslineError("--layer stem: stems come from Snowball's rules, not from training.")
        return tagger_settings(recipe)

    @classmethod
    def train(cls, run: TrainingRun) -> None:
        from .pos_training import train_pos_tagger

        train_pos_tagger(run)

    @classmethod
    def get_labels(cls, document: Document, target: Target) -> Sequence[Label | None]:
        from .pos_training import get_analyses

        return get_analyses(document)

    @classmethod
    def set_labels(cls, document: Document, labels: list[Label | None], run: TrainingRun) -> None:
        from .pos_training import set_analyses

        set_analyses(document, labels, run.gold)

    @classmethod
    def scored_labels(cls, document: Document, target: Target) -> dict[str, Sequence[str | None]]:
        features = ("pos", "upos", "morph", "lemma", target.layer)
        labels: dict[str, Sequence[str | None]] = {
            feature: document.tokens.column(feature).texts() for feature in features
        }
        if any(labels["morph"]):  # to have no features is a label too
            labels["morph"] = [bundle or NO_FEATURES for bundle in labels["morph"]]
        return labels

    @property
    def known_words(self) -> frozenset[str]:
        return self._tagger.known_words

    def possible_values(self) -> dict[str, set[str]]:
        """Returns the fine and the universal tags that it can write."""
        return {"pos": set(self._fine.strings.values), "upos": set(self._universal.strings.values)}

    def confidences(self, gold: Document, predicted: Document, target: Target) -> list[float]:
        is_fine = "pos" in gold.tokens.features and target.layer != "upos"
        feature = "pos" if is_fine else "upos"
        untagged = gold.copy({"token": gold.tokens, "sentence": gold.sentences}, ("form",))
        rows = zip(self.lattice(untagged, feature), predicted.tokens.column(feature).texts())
        return [dict(distribution).get(tag, 0.0) for distribution, tag in rows]

    @property
    def tagger(self) -> Tagger:
        return self._tagger

    def load(self, context: Context) -> None:
        self._load(self, dict.fromkeys(type(self).model_fields, context))

    def _load(self, chosen: "PosTagger", contexts: dict[str, Context]) -> None:
        """Loads the model, tag maps and lexicon, each relative to the file that names it."""
        self._chosen = chosen
        model = contexts["model"].model("pos", chosen.model)
        self._tagger = tagger_of(model, "pos")
        if isinstance(self._tagger, Hmm):
            add_lexicon_prior(self._tagger, model.language)
        self._checkers: list[PossessiveChecker | SubjectChecker] = []
        if chosen.check_possessives:
            self._checkers.append(PossessiveChecker(self._tagger.labels))
        if pronouns := chosen.subject_pronouns:
            forms = load_lexicon(model.language)
            self._checkers.append(SubjectChecker(self._tagger.labels, pronouns, forms))
        fine_map, universal_map = (
            name and TagMap.load(name, contexts[key].resources, contexts[key].folder)
            for key, name in (("tag_map", chosen.tag_map), ("upos_map", chosen.upos_map))
        )
        self._labels = tuple(
            (
                (fine_map(pos) or pos) if fine_map else pos,
                (universal_map(pos) or "") if universal_map else upos,
            )
            for pos, upos in self._tagger.labels
        )
        self._fine, self._universal = (
            Column.of_text([label[side] or None for label in self._labels]).narrowed()
            for side in (0, 1)
        )
        tags = {tag for label in self._labels for tag in label if tag}
        for pattern, allowed_tags in chosen.patterns.items():
            check_tags(allowed_tags.split(), tags, f"pattern '{pattern}'")
        if chosen.enclitic_pronouns:
            check_tags(["PRON"], tags, "enclitic_pronouns")
        lexicon = read_lexicon(contexts["lexicon"], chosen.lexicon, tags) if chosen.lexicon else {}
        self._limits = WordLimits(lexicon, chosen.patterns, chosen.enclitic_pronouns)
        self._declare_outputs()

    def with_probabilities(self) -> "PosTagger":
        other, wanted = self.model_copy(), {"confidence": True, "n_best": self._chosen.n_best or 5}
        other._chosen = self._chosen.model_copy(update=wanted)
        other._declare_outputs()
        return other

    def _declare_outputs(self) -> None:
        """Sets `provides` to the token features that the parameters and the model call for."""
        optional = {
            "upos": self._chosen.upos and self._universal.strings.values,
            "confidence": self._chosen.confidence,
            "alternatives": self._chosen.n_best,
        }
        self.set_capabilities(provides=["pos", *(name for name in optional if optional[name])])

    def process(self, document: Document) -> None:
        tokens, chosen = document.tokens, self._chosen
        if not len(tokens) or (all(map(tokens.is_filled, self.provides)) and not chosen.prune):
            return
        sequences, allowed = Sequences.of(document), self._allowed(document)
        labels, extra_columns = np.empty(len(tokens), np.int32), defaultdict(list)
        for rows, part in sequences.slices(kernels.WINDOW):
            window_allowed = allowed and Allowed(allowed.which[rows], allowed.masks)
            labels[rows] = self._tagger.tag(part, window_allowed)
            for checker in self._checkers:
                checker.correct(labels[rows], part, window_allowed)
            if chosen.confidence or chosen.n_best or chosen.prune:
                candidates = self._tagger.candidates(part, window_allowed)
                for role, column in self._confidence_columns(
                    tokens.take(rows), candidates, labels[rows]
                ):
                    extra_columns[role].append(column)
        for role, columns in extra_columns.items():
            write = tokens.put if role == "candidates" else tokens.fill
            write(role, concatenate(columns))
        tokens.fill("pos", self._fine.take(labels))
        if "upos" in self.provides:
            tokens.fill("upos", self._universal.take(labels))

    def _allowed(self, document: Document) -> Allowed | None:
        """Returns the constraints from existing tags, candidates, the lexicon and patterns."""
        tokens, features = document.tokens, document.tokens.features
        given = {
            role: tokens.column(role) for role in ("pos", "upos", "candidates") if role in features
        }
        return allowed_labels(self._labels, given | {"lexicon": self._limits.column(document)})

    def lattice(self, document: Document, role: str = "pos") -> list[list[tuple[str, float]]]:
        """Returns each token's tags with their probabilities, likeliest first."""
        candidates = self._tagger.candidates(Sequences.of(document), self._allowed(document))
        return self._ranked(candidates, self._fine if role == "pos" else self._universal)

    @staticmethod
    def _ranked(candidates: Candidates, names: Column) -> list[list[tuple[str, float]]]:
        """Returns each token's (tag, probability) pairs, summed by tag, likeliest first."""
        tags, values = names.take(candidates.labels).texts(), candidates.probabilities.tolist()
        edges, result = candidates.starts.tolist(), []
        for start, end in itertools.pairwise(edges):
            merged: dict[str, float] = defaultdict(float)
            for at in range(start, end):
                merged[tags[at]] += values[at]
            pairs = [(tag, min(value, 1.0)) for tag, value in merged.items() if tag and value]
            result.append(sorted(pairs, key=lambda pair: -pair[1]))
        return result

    def _confidence_columns(
        self, tokens: Layer, candidates: Candidates, labels: Array
    ) -> Iterator[tuple[str, Column]]:
        """Yields the requested columns `confidence`, `alternatives` and `candidates`."""
        chosen = self._chosen
        if chosen.confidence:
            yield "confidence", confidence_column(candidates.share(self._fine.codes, labels))
        ranked = self._ranked(candidates, self._fine) if chosen.n_best or chosen.prune else []
        if chosen.n_best:
            best = (
                " ".join(f"{t} {p:.3f}" for t, p in distribution[: chosen.n_best])
                for distribution in ranked
            )
            yield "alternatives", Column.of_text(list(best))
        if chosen.prune and "candidates" in tokens.features:
            pruned = []
            for distribution, before in zip(ranked, tokens.column("candidates").texts()):
                likely = {
                    tag for tag, value in distribution if value >= chosen.prune * distribution[0][1]
                }
                pruned.append(
                    before and (" ".join(t for t in before.split() if t in likely) or before)
                )
            yield "candidates", Column.of_text(pruned)


class HmmTagger(PosTagger, Parameters):
    """Tags with a hidden Markov model. A tag that exists is kept, and informs its neighbours'."""

    parameter_file: str | None = Field(
        default=None, description="A YAML file of these parameters. Those given here override it."
    )

    def load(self, context: Context) -> None:
        contexts, chosen = dict.fromkeys(HmmTagger.model_fields, context), self
        if self.parameter_file:
            content, path = context.yaml(self.parameter_file, "parameters")
            inline = {name: getattr(self, name) for name in self.model_fields_set}
            if "parameter_file" in content:
                raise CaslineError(f"{content.places['parameter_file']}: cannot name another one.")
            chosen = validate(HmmTagger, content, content.place).model_copy(update=inline)
            there = dataclasses.replace(context, folder=path.parent)
            contexts |= dict.fromkeys(content.keys() - inline.keys(), there)
        self._load(chosen, contexts)
        if not isinstance(self._tagger, Hmm):
            raise CaslineError("the model is not an HMM. Use the annotator 'tagger' for it.")
        self._tagger.configure(chosen)

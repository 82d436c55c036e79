"""The annotator that gives dependency trees."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
from pydantic import Field

from ...pipeline import CaslineError, Context, Document, Model, Pipeline
from ...pipeline.arrays.kernels import Array, single_threaded_blas
from ...pipeline.arrays.strings import Strings
from ...pipeline.config.settings import StrictSettings
from ...pipeline.data.column import Column
from ...pipeline.formats.tokens import sentence_rows
from ..learning.examples import Label, tag_labels
from ..learning.words import tagger_form
from ..neural.encoder import Encoder, batches_of_runs, segment_starts
from ..neural.features import TAG_FEATURES, input_columns
from ..tag.pos import confidence_column
from ..trainable import Target, TrainableAnnotator, TrainingRun
from . import trees
from .biaffine import NO_RELATION, UNKNOWN_RELATION, BiaffineHeads, Parse

CONFIDENCE = "deprel_confidence"
_TOKENS_AT_ONCE = 8192
_TAGGER_SHARE = 0.1
"""The share of the progress bar that training the taggers takes."""


class DependencyParser(TrainableAnnotator):
    """Gives each sentence a dependency tree. Heads and relations that exist are kept, and
    constrain the rest."""

    model: str | None = Field(default=None, description="A model file. By default the pipeline's.")
    confidence: bool = Field(
        default=False,
        description=f"Writes the probability of each head with its relation as `{CONFIDENCE}`.",
    )
    requires = ("token", "sentence")
    provides = ("head", "deprel")
    batchable = True
    learns = ("deprel", "head")

    class TrainingSettings(StrictSettings):
        epochs: int | None = Field(
            default=None, ge=1, description="Passes over the corpus; 10 to 60, by its size."
        )
        hidden: int = Field(
            default=64, ge=1, le=1024, description="The size of each direction's LSTM state."
        )
        dropout: float = Field(default=0.25, ge=0, lt=1, description="The dropout rate.")
        rate: float = Field(default=0.005, gt=0, le=1, description="The highest learning rate.")
        batch: int = Field(default=600, ge=1, description="Tokens in a batch.")

    @classmethod
    def train(cls, run: TrainingRun) -> None:
        """Adds the taggers that the corpus can teach to the model, and then the parser."""
        if run.gold or not run.label_untagged:
            _relations_of(run.gold, "the corpus")  # fails before the slow steps
        from .training import Treebank, train_parser

        _train_taggers(run)
        run = dataclasses.replace(run, gold=[_retagged(run.gold, run.model)] if run.gold else [])
        run = run.with_distilled()
        relations = _relations_of(run.gold or run.distilled, "what --teacher gives")
        treebank = Treebank(run.documents(), relations)
        tick = _scaled(run.recipe.tick, _TAGGER_SHARE, 1)
        parts = train_parser(treebank, cls.training_settings(run.recipe), tick).save()
        words = {word for text in run.gold + run.distilled for word in text.words.distinct()}
        parts["deprel"]["words"] = sorted(set(map(tagger_form, words)))
        run.model.parts |= parts
        run.model.annotators.append("parser")

    @classmethod
    def get_labels(cls, document: Document, target: Target) -> Sequence[Label | None]:
        return [(str(arc[0]), arc[1]) if arc else None for arc in trees.relative_arcs(document)]

    @classmethod
    def set_labels(cls, document: Document, labels: list[Label | None], run: TrainingRun) -> None:
        heads = np.array(
            [token + int(arc[0]) if arc else trees.NO_HEAD for token, arc in enumerate(labels)]
        )
        heads[heads >= len(heads)] = trees.NO_HEAD  # a teacher's arc may leave its sentence
        trees.set_tree(document, heads, [(arc[1] or None) if arc else None for arc in labels])

    @classmethod
    def scored_labels(cls, document: Document, target: Target) -> dict[str, Sequence[str | None]]:
        return trees.attachment_labels(document)

    @staticmethod
    def label_category(label: str) -> str:
        return label.partition(" ")[2]

    @classmethod
    def count_correct_words(
        cls, gold: Document, predicted: Document, alignment: Sequence[tuple[int, int]]
    ) -> dict[str, int]:
        return trees.count_correct_attachments(gold, predicted, alignment)

    @property
    def known_words(self) -> frozenset[str]:
        return frozenset(self._words)

    def confidences(self, gold: Document, predicted: Document, target: Target) -> list[float]:
        segments = {"token": predicted.tokens, "sentence": predicted.sentences}
        unparsed = predicted.copy(segments, ("form", *TAG_FEATURES))
        self.with_probabilities().process(unparsed)
        return unparsed.tokens.values(CONFIDENCE)

    def load(self, context: Context) -> None:
        model = context.model("deprel", self.model)
        self._words: list[str] = model.build("deprel", lambda part: part["words"])
        self._encoder = model.build("encoder", Encoder)
        self._heads = model.build("deprel", lambda part: BiaffineHeads(part, self._encoder.width))
        self._relations = Strings(self._heads.relations)
        self._relation_ids = {name: number for number, name in enumerate(self._heads.relations)}
        self._declare_capabilities()

    def with_probabilities(self) -> "DependencyParser":
        other = self.model_copy(update={"confidence": True})
        other._declare_capabilities()
        return other

    def _declare_capabilities(self) -> None:
        """Declares the tags that the model reads, and the confidences if they were asked for."""
        tags = ["pos"] if self._encoder.vocabulary.has_tags else []
        self.set_capabilities(
            requires=["token", "sentence", *tags],
            provides=["head", "deprel", *([CONFIDENCE] if self.confidence else [])],
        )

    def process(self, document: Document) -> None:
        tokens = document.tokens
        given_heads, given_relations = trees.head_indexes(document), self._given_relations(document)
        lacks_head = given_heads == trees.NO_HEAD
        is_incomplete = lacks_head | (given_relations == NO_RELATION)
        if is_incomplete.any():
            parse = self._parse(document, given_heads, given_relations)
            given_heads = np.where(lacks_head, parse.heads, given_heads)
            tokens.fill("deprel", Column(parse.relations.clip(NO_RELATION), self._relations))
            if parse.probabilities is not None:
                confidences = confidence_column(parse.probabilities[is_incomplete])
                tokens.take(is_incomplete).put(CONFIDENCE, confidences)
        # A token whose head was removed needs a new one, and a root may have only its relation.
        if (is_new := lacks_head | ~tokens.any_column("head").is_set()).any():
            tokens.take(is_new).put("head", tokens.references(given_heads[is_new]))

    def _given_relations(self, document: Document) -> Array:
        """Returns the number of each token's relation, or NO_RELATION, or UNKNOWN_RELATION."""
        column = document.tokens.column("deprel")
        ids = [self._relation_ids.get(name, UNKNOWN_RELATION) for name in column.strings.values]
        return np.asarray(np.array([*ids, NO_RELATION])[column.codes])

    def _parse(self, document: Document, given_heads: Array, given_relations: Array) -> Parse:
        """Parses all sentences of a document in batches, under the given heads and relations.

        In the result, a given head outside its token's sentence is not a valid index.
        """
        columns, starts = input_columns(document), document.sentence_starts()
        given_heads, parses = trees.heads_within(given_heads, starts), []
        with single_threaded_blas():
            for rows, sentences in batches_of_runs(starts, _TOKENS_AT_ONCE):
                segments, heads = segment_starts(sentences), given_heads[rows]
                given = Parse(np.where(heads < 0, heads, heads - rows.start), given_relations[rows])
                feature_ids = self._encoder.vocabulary.ids(columns, rows)
                vectors = self._encoder.encode(feature_ids, segments)
                parse = self._heads.parse(vectors, given, sentences, segments, self.confidence)
                parses.append(parse._replace(heads=parse.heads + rows.start))
        all_heads, relations, probabilities = zip(*parses)
        return Parse(
            np.concatenate(all_heads),
            np.concatenate(relations),
            np.concatenate(probabilities) if self.confidence else None,
        )


def _scaled(tick: Callable[[float], None], start: float, stop: float) -> Callable[[float], None]:
    """Returns a progress callback for the stretch of the training from `start` to `stop`."""
    return lambda share: tick(start + share * (stop - start))


def _relations_of(documents: Sequence[Document], source: str) -> list[str]:
    """Returns the relations of the documents' arcs, and raises an error if there are none."""
    arcs = (arc for document in documents for arc in trees.relative_arcs(document))
    relations = sorted({arc[1] for arc in arcs if arc and arc[1]})
    if not relations:
        raise CaslineError(
            f"--layer deprel: {source} has no dependency trees. Name a treebank, such as CoNLL-U "
            "with HEAD and DEPREL, or XMI with DKPro's Dependency."
        )
    return relations


def _train_taggers(run: TrainingRun) -> None:
    """Adds the steps for POS tags, morphology and lemmas to the model, if the corpus has tags."""
    from ..tag.pos_training import train_pos_tagger

    if any(any(tag_labels(document)) for document in run.gold):
        tick = _scaled(run.recipe.tick, 0, _TAGGER_SHARE)
        recipe = dataclasses.replace(run.recipe, layer="pos", settings={}, tick=tick)
        train_pos_tagger(TrainingRun(run.model, recipe, Target.parse("pos"), run.gold))


def _retagged(gold: Sequence[Document], model: Model) -> Document:
    """Returns the corpus as one document, with its trees and the tags that the model predicts.

    The parser so learns from the tagset and the features that it will get from the model.
    """
    sentences, heads, relations = [], [], list[str | None]()
    for document in gold:
        words, indexes = document.words.texts(), trees.head_indexes(document)
        sentences += [words[rows.start : rows.stop] for rows in sentence_rows(document)]
        heads.append(np.where(indexes < 0, trees.NO_HEAD, indexes + len(relations)))
        relations += document.tokens.column("deprel").texts()
    joined = Pipeline.load(model=model, language=model.language)(Document.from_words(sentences))
    trees.set_tree(joined, np.concatenate(heads), relations)
    return joined

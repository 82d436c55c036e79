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
from ...pipeline.data.heads import NO_HEAD, head_indexes
from ...pipeline.formats.tokens import add_spans, bio_labels, sentence_rows
from ..learning.examples import Label, tag_labels
from ..neural.encoder import Encoder
from ..neural.features import TAG_FEATURES
from ..tag.pos import confidence_column
from ..trainable import Target, TrainableAnnotator, TrainingRun
from . import trees
from .biaffine import NO_RELATION, UNKNOWN_RELATION, BiaffineHeads, Parse

CONFIDENCE = "deprel_confidence"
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
        encoder: str | None = Field(
            default=None,
            description="A Hugging Face transformer, by name or folder, whose frozen vectors the "
            "LSTM reads. It makes a slow and more accurate parser, to use as a teacher.",
        )
        layers: int | None = Field(
            default=None, ge=1, description="Keeps only so many of the transformer's first layers."
        )
        int8: bool = Field(
            default=False, description="Runs it with 8-bit weights, which is faster on a CPU."
        )

    @classmethod
    def train(cls, run: TrainingRun) -> None:
        """Adds the taggers that the corpus can teach to the model, and then the parser.

        If the corpus or the teacher has named entities too, the encoder learns them as well.
        """
        if run.gold or not run.label_untagged:
            _relations_of(run.gold, "the corpus")  # fails before the slow steps
        from .training import train_parser

        _train_taggers(run)
        run = dataclasses.replace(run, gold=retagged(run.gold, _pipeline_of(run.model)))
        run = run.with_distilled()
        relations = _relations_of(run.gold or run.distilled, "what --teacher gives")
        tick = _scaled(run.recipe.tick, _TAGGER_SHARE, 1)
        parts = train_parser(run.documents(), relations, cls.training_settings(run.recipe), tick)
        run.model.parts |= parts
        run.model.annotators += ["parser", "name_tagger"] if "name" in parts else ["parser"]

    @classmethod
    def get_labels(cls, document: Document, target: Target) -> Sequence[Label | None]:
        """Returns the distance to each token's head, its relation, and its entity's BIO label."""
        arcs, entity_labels = trees.relative_arcs(document), bio_labels(document, "name")
        return [arc and (str(arc[0]), arc[1], entity) for arc, entity in zip(arcs, entity_labels)]

    @classmethod
    def set_labels(cls, document: Document, labels: list[Label | None], run: TrainingRun) -> None:
        heads = np.array(
            [token + int(arc[0]) if arc else NO_HEAD for token, arc in enumerate(labels)]
        )
        heads[heads >= len(heads)] = NO_HEAD  # a teacher's arc may leave its sentence
        trees.set_tree(document, heads, [(arc[1] or None) if arc else None for arc in labels])
        add_spans(document, "name", [arc[2] if arc else None for arc in labels])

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
        return frozenset(self._encoder.known_words)

    def confidences(self, gold: Document, predicted: Document, target: Target) -> list[float]:
        segments = {"token": predicted.tokens, "sentence": predicted.sentences}
        unparsed = predicted.copy(segments, ("form", *TAG_FEATURES))
        self.with_probabilities().process(unparsed)
        return unparsed.tokens.values(CONFIDENCE)

    def load(self, context: Context) -> None:
        model = context.model("deprel", self.model)
        model.build("deprel", dict)  # a model without a parser is reported as that
        self._encoder = Encoder.of(model, context)
        self._heads = model.build("deprel", lambda part: BiaffineHeads(part, self._encoder.width))
        self._relations = Strings(self._heads.relations)
        self._relation_ids = {name: number for number, name in enumerate(self._heads.relations)}
        self._declare_capabilities()

    def possible_values(self) -> dict[str, set[str]]:
        return {"deprel": set(self._heads.relations)}

    def with_probabilities(self) -> "DependencyParser":
        other = self.model_copy(update={"confidence": True})
        other._declare_capabilities()
        return other

    def _declare_capabilities(self) -> None:
        """Declares the tags that the model reads, and the confidences if they were asked for."""
        self.set_capabilities(
            requires=self._encoder.requires,
            provides=["head", "deprel", *([CONFIDENCE] if self.confidence else [])],
        )

    def process(self, document: Document) -> None:
        tokens = document.tokens
        given_heads, given_relations = head_indexes(document), self._given_relations(document)
        lacks_head = given_heads == NO_HEAD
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
        given_heads, parses = trees.heads_within(given_heads, document.sentence_starts()), []
        with single_threaded_blas():
            for (rows, sentences, segments, *_), vectors in self._encoder.encode_document(document):
                heads = given_heads[rows]
                given = Parse(np.where(heads < 0, heads, heads - rows.start), given_relations[rows])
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


def _pipeline_of(model: Model) -> Pipeline:
    return Pipeline.load(model=model, language=model.language)


def retagged(corpus: Sequence[Document], tagger: Pipeline) -> list[Document]:
    """Returns the corpus with its trees and entities, and the tags that `tagger` predicts.

    The parser so learns from the tags that it will get. Documents with entities are joined into
    one, and those without into another, since these may just not be annotated for them.
    """
    with_entities = [document for document in corpus if len(document.select("name"))]
    without = [document for document in corpus if not len(document.select("name"))]
    return [_joined(documents, tagger) for documents in (with_entities, without) if documents]


def _joined(documents: Sequence[Document], tagger: Pipeline) -> Document:
    """Returns one newly tagged document with the words, trees and entities of them all."""
    sentences, heads, relations, entity_labels = [], [], list[str | None](), []
    for document in documents:
        words, indexes = document.words.texts(), head_indexes(document)
        sentences += [words[rows.start : rows.stop] for rows in sentence_rows(document)]
        heads.append(np.where(indexes < 0, NO_HEAD, indexes + len(relations)))
        relations += document.tokens.column("deprel").texts()
        entity_labels += bio_labels(document, "name")
    joined = tagger(Document.from_words(sentences))
    trees.set_tree(joined, np.concatenate(heads), relations)
    add_spans(joined, "name", entity_labels)
    return joined

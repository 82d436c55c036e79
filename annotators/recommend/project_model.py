"""What the recommender has learned from one annotator for one feature."""

from collections.abc import Callable
from typing import TypeVar

from ...pipeline import Model
from ...pipeline.model import Part
from ..relations.model import RelationModel
from ..tag.tagger import load_tagger
from .feedback import Feedback
from .sentences import SentenceClassifier

T = TypeVar("T")


class ProjectModel:
    """The parts of a model file in the server's state folder. Any of them may be missing."""

    def __init__(self, model: Model) -> None:
        """Builds every part now, so that a damaged file fails on loading, not in a prediction."""

        def build(part: str, load: Callable[[Part], T]) -> T | None:
            return model.build(part, load) if part in model.parts else None

        self.tagger = build("tagger", load_tagger)
        self.lemmas: dict[str, dict[str, int]]
        self.lemmas = build("corrections", lambda part: dict(part["lemmas"])) or {}
        self.sentence_classifier = build("sentence_labels", SentenceClassifier.load)
        self.relations = build("relations", RelationModel.load)
        self.feedback = build("feedback", Feedback.load) or Feedback()

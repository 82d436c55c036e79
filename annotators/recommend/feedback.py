"""What an annotator made of the served pipeline's findings: kept, relabelled or passed over.

It rests on the pipeline's output alone, so it works alike for rules and for any kind of model.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ...pipeline.model import Part
from .target import Suggestion

_TRUSTED_ANNOTATIONS = 20
"""With fewer, an annotator who passed over more phrases than that number has skipped text."""
_PHRASES_TO_RELABEL = 2
_PHRASES_TO_WITHDRAW, _SHARE_TO_WITHDRAW = 5, 0.8

Verdict = str | None
"""The annotator's label for one of the pipeline's findings; None if they made no annotation."""


class Judgement(NamedTuple):
    """One finding of the pipeline in text that the annotator has read."""

    label: str
    phrase: str
    """The words by which the same finding is recognized elsewhere."""
    verdict: Verdict


class Feedback:
    """Corrects the pipeline's findings as the annotator corrected earlier ones."""

    def __init__(self, verdicts: dict[str, dict[str, Verdict]] | None = None) -> None:
        """`verdicts` has the verdict on each phrase, by the label that the pipeline gave it."""
        self._verdicts = verdicts or {}
        self._counts = {label: Counter(row.values()) for label, row in self._verdicts.items()}

    @staticmethod
    def of(judgements: Iterable[Judgement], annotation_count: int) -> "Feedback":
        """Keeps each phrase's commonest verdict. In a tie, a label wins over passing over."""
        votes: dict[tuple[str, str], Counter[Verdict]] = defaultdict(Counter)
        for label, phrase, verdict in judgements:
            if verdict != "" or not label:  # an annotation may get its label later
                votes[label, phrase][verdict] += 1
        chosen = {
            key: max(counts, key=lambda verdict: (counts[verdict], verdict is not None))
            for key, counts in votes.items()
        }
        passed_over = sum(verdict is None for verdict in chosen.values())
        has_skipped = annotation_count < min(passed_over, _TRUSTED_ANNOTATIONS)
        verdicts: dict[str, dict[str, Verdict]] = {}
        for (label, phrase), verdict in chosen.items():
            phrases = verdicts.setdefault(label, {})
            if verdict is not None or not has_skipped:
                phrases[phrase] = verdict
        return Feedback(verdicts)

    def save(self) -> Part:
        """Returns the verdicts as a part of a model file."""
        return {"verdicts": self._verdicts}

    @staticmethod
    def load(part: Part) -> "Feedback":
        """Reads the feedback that `save` stored."""
        return Feedback({label: dict(row) for label, row in dict(part["verdicts"]).items()})

    @property
    def labels(self) -> set[str]:
        """The pipeline's labels, and those that the annotator gave to its findings."""
        verdicts = (verdict for counts in self._counts.values() for verdict in counts)
        return {*self._counts, *filter(None, verdicts)}

    def revise(self, finding: Suggestion, phrase: str) -> Suggestion | None:
        """Returns a finding with the label that the annotator would give it, or None to drop it.

        A new phrase follows the verdicts on its label, and loses confidence where they disagree.
        """
        verdicts = self._verdicts.get(finding.label, {})
        if phrase in verdicts:
            label = verdicts[phrase]
            return None if label is None else finding._replace(label=label)
        counts = self._counts.get(finding.label)
        if not counts:
            return finding
        [(verdict, count)], total = counts.most_common(1), counts.total()
        if verdict is None and count >= max(_PHRASES_TO_WITHDRAW, _SHARE_TO_WITHDRAW * total):
            return None
        is_relabelled = count >= _PHRASES_TO_RELABEL and 2 * count > total
        label = verdict if verdict and is_relabelled else finding.label
        agreement = (counts[label] + 1) / (total + 1)
        return finding._replace(label=label, confidence=finding.confidence * agreement)

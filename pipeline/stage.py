"""One annotator in a pipeline: created from its step, loaded, and applied to documents."""

import traceback
from collections.abc import Collection
from pathlib import Path

from .annotator import Annotator, Context
from .config.resources import Resources
from .config.settings import place_of, validate
from .data.cleanup import added_from_now, drop_duplicates
from .data.document import Document
from .data.roles import ROLES, RULE_FEATURE, SEGMENTS, is_feature_of
from .errors import CaslineError, describe, located
from .loading.descriptor import Step
from .loading.discovery import find_annotator_class


class Stage:
    """An annotator, with the descriptor's step that configured it."""

    def __init__(self, step: Step, annotator: Annotator, provenance: bool = False) -> None:
        self.step, self.annotator = step, annotator
        self.is_built_in = _is_built_in(type(annotator))
        self._provenance = provenance

    @staticmethod
    def of(step: Step, resources: Resources) -> "Stage":
        """Creates the step's annotator with validated parameters, and doesn't load it yet."""
        if isinstance(step.annotator, str):
            folder = step.folder or resources.cwd
            with located(step.place):
                annotator_class = find_annotator_class(step.annotator, folder, resources)
        else:
            annotator_class = step.annotator
        return Stage(step, validate(annotator_class, step.parameters, step.place))

    def with_probabilities(self) -> "Stage":
        """Returns a stage whose annotator also writes confidences, if it has any."""
        return Stage(self.step, self.annotator.with_probabilities(), self._provenance)

    @property
    def provides(self) -> tuple[str, ...]:
        return self.annotator.provides

    @property
    def is_batchable(self) -> bool:
        """Whether the annotator may be given many documents joined into one."""
        annotator_class = type(self.annotator)
        extends_built_in = not self.is_built_in and any(map(_is_built_in, annotator_class.__mro__))
        if extends_built_in and "batchable" not in vars(annotator_class):
            return False  # the base class's declaration says nothing of what the subclass does
        return self.annotator.batchable and not self.step.views

    @property
    def only_labels_tokens(self) -> bool:
        """Whether it is a built-in step that adds only token features such as `pos` or `lemma`."""
        inputs = set(self.annotator.requires).difference(SEGMENTS)
        return self.is_built_in and all(
            is_feature_of("token", role) and ROLES[role].kind is not object
            for role in (*inputs, *self.provides)
        )

    def load(self, context: Context) -> None:
        """Loads the annotator. An error names the descriptor line that most likely caused it."""
        step, self._provenance = self.step, context.provenance
        try:
            self.annotator.load(context)
        except Exception as error:  # the user's annotator may raise anything
            message = describe(error)
            quoted = [name for name, value in step.parameters.items() if f"'{value}'" in message]
            place = place_of(step.parameters, quoted[0], step.place) if quoted else step.place
            inner_place, _, rest = message.partition(": ")
            if rest and inner_place.rpartition(":")[0] == place.rpartition(":")[0] != "":
                place, message = inner_place, rest  # a rule within the descriptor has its own line
            raise CaslineError(f"{place}: {step.name}: {message}") from error

    def apply(self, document: Document, given: Collection[str] = ()) -> None:
        """Runs the annotator on a document, and drops any duplicates that it adds.

        `given` lists the roles that the descriptor expects the input to have.
        """
        annotator = self.annotator
        provided = self.provides
        may_skip = provided and not annotator.fills_gaps
        if may_skip and all(has_role(document, role) for role in provided):
            return
        for role in set(SEGMENTS).intersection(given, annotator.requires) if given else ():
            if document.text.strip() and not has_role(document, role):
                raise CaslineError(
                    f"{self.step.name} expects '{role}' annotations in the input, and there are "
                    "none. Use a pipeline that makes them, or name their types with --read-types."
                )
        may_repeat = annotator.may_repeat and any(has_role(document, role) for role in provided)
        is_new = added_from_now(document) if may_repeat or not self.is_built_in else None
        try:
            annotator.process(document)
        except Exception as error:  # the user's annotator may raise anything
            raise CaslineError(f"{self.step.name}: {self._describe_failure(error)}") from error
        if is_new:  # recording the rules must not change which annotations there are
            drop_duplicates(document, is_new, [RULE_FEATURE] if self._provenance else ())

    def _describe_failure(self, error: Exception) -> str:
        """Returns the error's message, with the file and line if a plug-in raised it."""
        method = getattr(self.annotator, "process_cas", self.annotator.process)
        file = method.__code__.co_filename
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        place = f" ({Path(file).name}:{lines[-1]})" if lines and not self.is_built_in else ""
        return describe(error) + place


def _is_built_in(annotator_class: type) -> bool:
    """Returns whether the class is one of casline's own annotators."""
    return annotator_class.__module__.startswith("casline.annotators.")


def has_role(document: Document, role: str) -> bool:
    """Returns whether the document has this token feature, or any annotation of this layer."""
    tokens = document.tables.get("token")
    if tokens is not None and role in tokens.feature_names():
        return True
    return (role in document.tables or "." in role) and document.count(role) > 0

"""One annotator in a pipeline: made from its step, loaded, and applied to a document."""

import traceback
from collections.abc import Collection
from pathlib import Path

from .annotator import Annotator, Context
from .config.resources import Resources
from .config.settings import place_of, validate
from .data.document import Document
from .data.repeats import added_from_now, drop_repeats
from .data.roles import SEGMENTS
from .errors import CaslineError, describe, located
from .loading.descriptor import Step
from .loading.discovery import annotator_class


class Stage:
    def __init__(self, step: Step, annotator: Annotator) -> None:
        self.step, self.annotator = step, annotator
        self.is_built_in = type(annotator).__module__.startswith("casline.annotators.")

    @staticmethod
    def of(step: Step, resources: Resources) -> "Stage":
        found = step.annotator
        if isinstance(found, str):
            with located(step.place):
                found = annotator_class(found, step.folder or resources.cwd, resources)
        return Stage(step, validate(found, step.parameters, step.place))

    @property
    def is_joinable(self) -> bool:
        return self.is_built_in and self.annotator.is_joinable and not self.step.views

    def load(self, context: Context) -> None:
        step = self.step
        try:
            self.annotator.load(context)
        except Exception as error:  # the user's annotator may raise anything
            message = describe(error)
            named = [key for key, value in step.parameters.items() if f"'{value}'" in message]
            place = place_of(step.parameters, named[0], step.place) if named else step.place
            raise CaslineError(f"{place}: {step.name}: {message}") from error

    def apply(self, document: Document, given: Collection[str] = ()) -> None:
        """`given` is what the descriptor expects of the input."""
        annotator = self.annotator
        gives = () if annotator.fills_gaps else annotator.gives()
        if gives and all(holds(document, role) for role in gives):
            return
        for role in set(SEGMENTS).intersection(given, annotator.needs()):
            if document.text.strip() and not holds(document, role):
                raise CaslineError(
                    f"{self.step.name} expects '{role}' annotations in the input, and there are "
                    "none. Use a pipeline that makes them, or name their types with --read-types."
                )
        may_repeat = annotator.may_repeat and any(holds(document, r) for r in annotator.gives())
        is_new = added_from_now(document) if may_repeat or not self.is_built_in else None
        try:
            annotator.process(document)
        except Exception as error:  # the user's annotator may raise anything
            raise CaslineError(f"{self.step.name}: {self._with_line(error)}") from error
        if is_new:
            drop_repeats(document, is_new)

    def _with_line(self, error: Exception) -> str:
        """An error in the user's own code also says where in it."""
        file = getattr(self.annotator, "process_cas", self.annotator.process).__code__.co_filename
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        place = f" ({Path(file).name}:{lines[-1]})" if lines and not self.is_built_in else ""
        return describe(error) + place


def holds(document: Document, role: str) -> bool:
    if role in document.tokens.features:
        return True
    return (role in document.tables or "." in role) and len(document.select(role)) > 0

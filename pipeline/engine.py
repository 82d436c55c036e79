"""The `Pipeline`, which users load once and then run over documents.

It hands the work to an `Aggregate` of annotators, or to a `Router` with one for each language.
"""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .aggregate import Aggregate, Overrides
from .annotator import Annotator
from .batch import batches
from .config.resources import Resources
from .data.document import Document, PathLike
from .errors import CaslineError
from .loading.choosing import ModelChoice, choose_by_language
from .loading.descriptor import Descriptor, Step, parse_steps
from .model import Model
from .plugins import services
from .routing import Router
from .stage import Stage
from .typesystem.maps import TypeMap

if TYPE_CHECKING:
    from .runs.record import RunRecord

StepChoice = str | dict[str, Any] | Annotator
OnError = Callable[[Document, CaslineError], None]
_PIPE_BATCH_DOCUMENTS = 256


class Pipeline:
    """Annotators in sequence, for one language or several. Make one with `load` or `of`."""

    def __init__(self, engine: Aggregate | Router) -> None:
        self._engine = engine
        self._language_pipelines: dict[Aggregate, Pipeline] = {}
        self.resources: Resources = engine.resources
        self.overrides: Overrides = engine.overrides
        self.language: str | None = engine.language
        self.types: TypeMap | None = engine.types

    @staticmethod
    def load(
        name: PathLike | Sequence[PathLike] | None = None,
        *,
        model: ModelChoice | Sequence[ModelChoice] = (),
        language: str | None = None,
        types: PathLike | None = None,
        type_system: PathLike | None = None,
        replace: Iterable[str] = (),
        provenance: bool = False,
    ) -> "Pipeline":
        """Loads a built-in pipeline, a YAML or UIMA descriptor, or a trained model's pipeline.

        With none of these, with `full`, or with pipelines or models of several languages, each
        document goes to the pipeline of its language.
        """
        resources = Resources()
        models = (model,) if isinstance(model, str | os.PathLike | Model) else tuple(model)
        names = (name,) if isinstance(name, str | os.PathLike) else tuple(name or ())

        def language_of_models(descriptor: Descriptor) -> str | None:
            return Aggregate(descriptor, resources, Overrides()).language

        choices = choose_by_language(names, models, language, resources, language_of_models)
        routes = {
            code: (
                descriptor.with_types(resources, types, type_system),
                Overrides(language_models, language, tuple(replace), provenance=provenance),
            )
            for code, (descriptor, language_models) in choices.items()
        }
        if len(routes) == 1:
            [(descriptor, overrides)] = routes.values()
            return Pipeline(Aggregate(descriptor, resources, overrides))
        router = Router(routes, resources)
        router.load_users_parts()
        return Pipeline(router)

    @staticmethod
    def of(
        *steps: StepChoice,
        model: ModelChoice | None = None,
        language: str | None = None,
        types: PathLike | None = None,
        type_system: PathLike | None = None,
        given: Iterable[str] = (),
    ) -> "Pipeline":
        """Builds a pipeline of annotator names, `{name: parameters}` entries and annotators."""
        resources = Resources()
        descriptor = Descriptor(parse_steps(list(steps), "pipeline"), language, given=tuple(given))
        descriptor = descriptor.with_types(resources, types, type_system)
        return Pipeline(Aggregate(descriptor, resources, Overrides((model,) if model else ())))

    def extended(self, *steps: StepChoice, type_system: PathLike | None = None) -> "Pipeline":
        """Returns a new pipeline with these steps after this one's."""
        added_steps = parse_steps(list(steps), "pipeline", Path.cwd())
        return Pipeline(self._engine.extended(added_steps, type_system))

    def with_probabilities(self) -> "Pipeline":
        """Returns a copy whose taggers also write `confidence` and `alternatives`."""
        return Pipeline(self._engine.with_probabilities())

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self._engine,)

    def __call__(self, document: str | Document) -> Document:
        """Annotates a text, or a document in place, and returns the document."""
        document = _as_document(document)
        self.process([document])
        return document

    def pipe(
        self, documents: Iterable[str | Document], on_error: OnError | None = None
    ) -> Iterator[Document]:
        """Yields the annotated documents in order, reading at most one small batch ahead.

        A document that fails ends the stream, or is handed to `on_error` and left out.
        """
        # An item that is no text gets a placeholder, so that its error comes in its turn.
        invalid: dict[Document, CaslineError] = {}

        def with_length(item: object) -> tuple[Document, int]:
            try:
                document = _as_document(item)
            except CaslineError as error:
                document = Document("")
                invalid[document] = error
            return document, len(document.text)

        numbers = itertools.count(1)
        items = [documents] if isinstance(documents, str) else documents
        for batch in batches(map(with_length, items), count=_PIPE_BATCH_DOCUMENTS):
            valid = [document for document in batch if document not in invalid]
            failures = self.attempt(valid) | invalid
            invalid.clear()
            for document, number in zip(batch, numbers):
                if document not in failures:
                    yield document
                    continue
                name = repr(document.text[:30]) if document.name == "document" else document.name
                error = CaslineError(f"document {number} ({name}): {failures[document]}")
                if on_error is None:
                    raise error from failures[document]
                on_error(document, error)

    def run(
        self, inputs: PathLike | Iterable[PathLike], output: PathLike, **options: Any
    ) -> "RunRecord":
        """Annotates a corpus as `casline run` does. The options are the fields of `RunOptions`."""
        record: RunRecord = services().run_corpus(self, inputs, output, **options)
        return record

    def process(self, documents: Sequence[Document]) -> None:
        """Annotates a batch in place, and raises the first failure."""
        for error in self.attempt(documents).values():
            raise error

    def attempt(self, documents: Sequence[Document]) -> dict[Document, CaslineError]:
        """Annotates a batch in place. Returns the error of each document that failed."""
        return self._engine.attempt(documents)

    def for_language(self, language: str | None) -> "Pipeline":
        """Returns the pipeline that annotates this language, or the default language for None.

        A pipeline that doesn't route by language returns itself.
        """
        return self._pipeline_of(self._engine.for_language(language))

    def for_document(self, document: Document) -> "Pipeline":
        """Returns the pipeline for the document's language, which is detected if need be."""
        return self._pipeline_of(self._engine.for_document(document))

    def distinct_languages(self) -> list["Pipeline"]:
        """Returns the default language's pipeline, and those with the user's steps or models.

        Bundled pipelines are all alike, so those of the other languages stay unloaded.
        """
        others = self._engine.load_users_parts() if isinstance(self._engine, Router) else []
        return list(dict.fromkeys([self.for_language(None), *map(self._pipeline_of, others)]))

    def _pipeline_of(self, aggregate: Aggregate) -> "Pipeline":
        """Wraps an aggregate, in the same object each time, so that callers can cache by it."""
        if aggregate is self._engine:
            return self
        return self._language_pipelines.setdefault(aggregate, Pipeline(aggregate))

    @property
    def stages(self) -> list[Stage]:
        """The loaded steps; with several languages, those of the default language."""
        return self._engine.for_language(None).stages

    @property
    def steps(self) -> list[Step]:
        return [stage.step for stage in self.stages]

    @property
    def annotators(self) -> list[Annotator]:
        return [stage.annotator for stage in self.stages]

    @property
    def languages(self) -> list[str]:
        """The codes of all the languages that this pipeline has models or descriptors for."""
        return self._engine.languages

    @property
    def model_languages(self) -> set[str]:
        """The codes of the languages of the models that `stages` use."""
        return self._engine.for_language(None).model_languages

    @property
    def is_built_in(self) -> bool:
        """Whether all annotators are casline's own, so that no plug-in code runs."""
        return self._engine.is_built_in

    @property
    def provides(self) -> set[str]:
        """The layers and token features that the annotators add."""
        return self._engine.provides

    def warm_up(self) -> Document:
        """Annotates and returns a sample, so that no document's time limit pays to load kernels."""
        return self._engine.warm_up()

    def fingerprint(self) -> str:
        """Returns a hash that changes whenever the same input could give another result."""
        return self._engine.fingerprint()

    def settings(self) -> dict[str, Any]:
        """Returns the annotators' parameters and the pipeline's options, for the run record."""
        return self._engine.settings()


def _as_document(item: object) -> Document:
    if not isinstance(item, str | Document):
        raise CaslineError(f"{item!r:.60} is no text or Document. For a file, use Document.read.")
    return Document(item) if isinstance(item, str) else item

"""The `Pipeline`, which users load once and then run over documents.

It hands the work to an `Aggregate` of annotators, or to a `Router` with one for each language.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from .aggregate import Aggregate, Overrides
from .annotator import Annotator
from .config.resources import Resources
from .data.document import Document, PathLike
from .errors import CaslineError
from .frames import annotations_frame
from .loading.choosing import ModelChoice, choose_by_language
from .loading.descriptor import Descriptor, Step, parse_steps
from .model import Model
from .plugins import services
from .routing import Router
from .stage import Stage
from .streams import OnError, annotate_stream, as_document, as_items, refuse_data_frame
from .typesystem.maps import TypeMap

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]

    from .runs.record import RunRecord

StepChoice = str | dict[str, Any] | Annotator
ContextT = TypeVar("ContextT")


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

    def __repr__(self) -> str:
        languages = ", ".join(self.languages) or self.language or "any language"
        annotators = self.settings()["annotators"]  # unlike `steps`, it loads no language
        step_names = [name for annotator in annotators for name in annotator]
        return f"<Pipeline for {languages}: {', '.join(step_names)}>"

    def __call__(self, document: str | Document) -> Document:
        """Annotates a text, or a document in place, and returns the document."""
        document = as_document(document)
        self.process([document])
        return document

    @overload
    def pipe(
        self,
        documents: Iterable[str | Document | None],
        on_error: OnError | None = None,
        *,
        workers: int = 1,
        as_tuples: Literal[False] = False,
    ) -> Iterator[Document]: ...
    @overload
    def pipe(
        self,
        documents: Iterable[tuple[str | Document | None, ContextT]],
        on_error: OnError | None = None,
        *,
        workers: int = 1,
        as_tuples: Literal[True],
    ) -> Iterator[tuple[Document, ContextT]]: ...
    def pipe(
        self,
        documents: Iterable[Any],
        on_error: OnError | None = None,
        *,
        workers: int = 1,
        as_tuples: bool = False,
    ) -> Iterator[Any]:
        """Yields the annotated documents in order, reading only a few batches ahead.

        With `as_tuples` it takes (text, context) pairs, and yields (document, context) pairs.
        With several `workers`, which are processes, a given `Document` may come back as a copy.

        A missing text, such as NaN, gives an empty document, and a failure ends the stream. If
        there is an `on_error`, it gets both instead, and a document that it returns is yielded.
        """
        items = as_items(documents)
        if as_tuples:
            return annotate_stream(self._engine, items, on_error, workers)
        pairs = annotate_stream(self._engine, ((item, None) for item in items), on_error, workers)
        return (document for document, _ in pairs)

    def to_dataframe(
        self,
        texts: Iterable[Any],
        layer: str = "token",
        *,
        workers: int = 1,
        text_field: str | None = None,
    ) -> "DataFrame":
        """Annotates texts, and returns a pandas data frame with a row for each annotation.

        `texts` is a list, a Series, or a data frame whose column `text_field` has them. Each row
        has its text's index. A missing or failed text gives no rows, and one warning counts them.
        """
        return annotations_frame(self._engine, texts, layer, workers, text_field)

    def run(
        self, inputs: PathLike | Iterable[PathLike], output: PathLike, **options: Any
    ) -> "RunRecord":
        """Annotates a corpus as `casline run` does. The options are the fields of `RunOptions`."""
        refuse_data_frame(inputs)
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

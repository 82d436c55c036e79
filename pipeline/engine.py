"""The pipeline: checked and loaded once, then run over documents."""

import dataclasses
import itertools
import logging
import os
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

from .annotator import Annotator, Context
from .arrays.characters import language_of
from .batch import Joined, batches
from .cas.reread import adopt_waiting
from .config.resources import BUILT_IN, Resources
from .config.settings import place_of, validate
from .data.column import drop_vocabularies
from .data.document import Document, PathLike
from .data.layer import TOKEN_ROLES
from .errors import CaslineError, describe, located, suggest
from .loading.descriptor import Descriptor, Step, read_descriptor, steps_of
from .loading.discovery import annotator_class, source_digest
from .loading.uima_descriptor import read_uima_descriptor
from .model import Model
from .plugins import installed
from .typesystem.maps import TypeMap

if TYPE_CHECKING:
    from .runs.record import Record

ModelChoice = PathLike | Model
# What goes stale with a role. Tokens take their features with them.
_STALE_WITH = {
    "pos": ("upos", "confidence", "alternatives", "candidates"),
    "upos": ("pos", "confidence", "alternatives", "candidates"),
    "sentence": ("deps", "rows_before", "rows_after"),  # CoNLL-U's numbering within a sentence
}


_USUAL_ROLES = {"pos", "upos", "lemma", "stem"}
"""What a built-in pipeline or a model gives, without the user asking for each."""
_NOT_DESCRIPTORS = {
    ".model": "Name a model with --model.",
    ".py": "List its annotator in a YAML file as 'module:Class', and name that file.",
}


@dataclass(frozen=True)
class Overrides:
    """What the command line changes in a descriptor."""

    models: tuple[ModelChoice, ...] = ()
    language: str | None = None
    replace: tuple[str, ...] = ()
    probabilities: bool = False


class Pipeline:
    """Annotators in sequence. Make one with `load` or `of`."""

    def __init__(self, descriptor: Descriptor, resources: Resources, overrides: Overrides) -> None:
        self.descriptor, self.resources, self.overrides = descriptor, resources, overrides
        drop_vocabularies()  # or the new steps would work through all that earlier ones have met
        context = Context(resources, default_model=descriptor.model)
        context.chosen_models = _of_one_language(
            [_model(choice, resources) for choice in overrides.models], overrides.language
        )
        self.steps = descriptor.steps or _steps_of_models(context.chosen_models)
        languages = [model.language for model in context.chosen_models] or [descriptor.language]
        self.language = context.language = overrides.language or languages[0]
        self.annotators = [self._create(step) for step in self.steps]
        for number, (step, annotator) in enumerate(zip(self.steps, self.annotators)):
            later = {role for other in self.annotators[number + 1 :] for role in other.provides}
            _load(
                step,
                annotator,
                dataclasses.replace(context, folder=step.folder, provided_later=later),
            )
        if overrides.probabilities:
            self.annotators = [annotator.with_probabilities() for annotator in self.annotators]
        self.model_languages = context.languages
        self.language = self.language or min(context.languages, default=None)
        self.types = descriptor.types or (TypeMap.load("dkpro") if self.steps else None)
        is_users_own = any(step.folder != BUILT_IN / "pipelines" for step in descriptor.steps)
        self._incidental = {"token", "sentence"} | (set() if is_users_own else _USUAL_ROLES)
        self._check()

    @staticmethod
    def load(
        name: PathLike | None = None,
        *,
        model: ModelChoice | Sequence[ModelChoice] = (),
        language: str | None = None,
        types: PathLike | None = None,
        replace: Iterable[str] = (),
    ) -> "Pipeline":
        """A built-in pipeline, a YAML or UIMA descriptor, or the pipeline of a trained model."""
        resources = Resources()
        models = (model,) if isinstance(model, str | os.PathLike | Model) else tuple(model)
        if models and name in (None, "english"):
            descriptor = Descriptor([])
        else:
            path = resources.find(name or "english", kind="pipelines")
            if advice := _NOT_DESCRIPTORS.get(path.suffix.lower()):
                raise CaslineError(f"{name} is no descriptor. {advice}")
            read = read_uima_descriptor if path.suffix.lower() == ".xml" else read_descriptor
            descriptor = read(path, resources)
        if types:
            descriptor.types = TypeMap.load(types, resources)
        return Pipeline(descriptor, resources, Overrides(models, language, tuple(replace)))

    @staticmethod
    def of(
        *steps: str | dict[str, Any] | Annotator,
        model: ModelChoice | None = None,
        language: str | None = None,
        types: PathLike | None = None,
        given: Iterable[str] = (),
    ) -> "Pipeline":
        """A pipeline of names, `{name: parameters}` entries and annotator objects."""
        resources = Resources()
        descriptor = Descriptor(steps_of(list(steps), "pipeline"), language, given=tuple(given))
        descriptor.types = TypeMap.load(types, resources) if types else None
        return Pipeline(descriptor, resources, Overrides((model,) if model else ()))

    def with_probabilities(self) -> "Pipeline":
        """This pipeline, with its taggers also writing `confidence` and `alternatives`."""
        other = object.__new__(Pipeline)
        vars(other).update(vars(self))
        other.overrides = dataclasses.replace(self.overrides, probabilities=True)
        other.annotators = [annotator.with_probabilities() for annotator in self.annotators]
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.descriptor, self.resources, self.overrides)

    def __call__(self, document: str | Document) -> Document:
        [result] = self.pipe([document])
        return result

    def pipe(self, documents: Iterable[str | Document]) -> Iterator[Document]:
        """Annotates lazily and in order, reading at most one small batch ahead."""
        made = map(_document, [documents] if isinstance(documents, str) else documents)
        for batch in batches(((document, len(document.text)) for document in made), count=256):
            self.process(batch)
            yield from batch

    def run(
        self, inputs: PathLike | Iterable[PathLike], output: PathLike, **options: Any
    ) -> "Record":
        """Annotates a corpus as `casline run` does. The options are the fields of `RunOptions`."""
        from .runs.run import run_corpus  # which is built on pipelines

        return run_corpus(self, inputs, output, **options)

    def process(self, documents: Sequence[Document]) -> None:
        """Annotates a batch in place."""
        for document in documents:
            self._prepare(document)
        pairs = zip(self.steps, self.annotators)
        for joinable, group in itertools.groupby(pairs, lambda p: p[1].joinable and not p[0].views):
            steps = list(group)
            fresh = [d for d in documents if joinable and not d.layers and not d.source]
            joined = Joined(fresh) if len(fresh) > 1 else None
            singles = [d for d in documents if not joined or d.layers or d.source]
            for document in [joined.whole, *singles] if joined else singles:
                for step, annotator in steps:
                    for view in [document.view(name) for name in step.views] or [document]:
                        self._apply(step, annotator, view)
            if joined:
                joined.hand_back()

    @property
    def is_built_in(self) -> bool:
        return all(_is_ours(annotator) for annotator in self.annotators)

    def gives(self) -> set[str]:
        return {role for annotator in self.annotators for role in annotator.gives()}

    def warm_up(self) -> Document:
        """Loads the kernels of our own steps, so that no document's time limit pays for it."""
        document = Document("It is warm. It is ready.")
        for annotator in itertools.takewhile(_is_ours, self.annotators):
            if not self.descriptor.given:
                annotator.process(document)
        return document

    def fingerprint(self) -> str:
        """Changes whenever the same input could give another result."""
        digest = xxhash.xxh3_128()
        for content in self.resources.contents.values():
            digest.update(xxhash.xxh3_128_digest(content))
        for choice in self.overrides.models:
            digest.update(choice.to_bytes() if isinstance(choice, Model) else b"")
        for annotator in self.annotators:
            digest.update(source_digest(annotator))
        digest.update(repr((self.settings(), [step.views for step in self.steps])).encode())
        return digest.hexdigest()

    def settings(self) -> dict[str, Any]:
        steps = zip(self.steps, self.annotators)
        return {
            "annotators": [{step.name: each.model_dump(mode="json")} for step, each in steps],
            "language": self.language,
            "language_is_forced": bool(self.overrides.language),
            "probabilities": self.overrides.probabilities,
            "replace": list(self.overrides.replace),
            "types": self.types.name if self.types else None,
        }

    def _create(self, step: Step) -> Annotator:
        found = step.annotator
        if isinstance(found, str):
            with located(step.place):
                found = annotator_class(found, step.folder or self.resources.cwd, self.resources)
        return validate(found, step.parameters, step.place)

    def _check(self) -> None:
        own, languages = language_of(self.language), self.model_languages
        if languages and own not in languages:
            clash = f"the language is '{own}', but the model is for '{min(languages)}'"
            if not self.overrides.language:
                raise CaslineError(f"{self.steps[0].place}: {clash}. Name a model for it.")
            logging.getLogger("casline").warning(f"{clash}; --model names another")
        available = set(self.descriptor.given)
        for number, (step, annotator) in enumerate(zip(self.steps, self.annotators)):
            for role in annotator.needs():
                if role not in available:
                    raise CaslineError(
                        f"{step.place}: {step.name} needs '{role}', which no earlier step "
                        f"provides. {self._remedy(role, number)}"
                    )
            available.update(annotator.gives())
        provided = self.gives()
        for role in self.overrides.replace:
            if role not in provided:
                raise CaslineError(
                    f"--replace: no step of this pipeline provides '{role}'. "
                    f"{suggest(role, provided)}"
                )

    def _remedy(self, role: str, number: int) -> str:
        for step, annotator in list(zip(self.steps, self.annotators))[number + 1 :]:
            if role in annotator.gives():
                return f"Move {step.name} above it."
        names = [name for name, p in installed("annotators").items() if role in p.load().provides]
        adding = f"Add {names[0]} above it. " if names else ""
        return f"{adding}If the input already has it, say 'given: [{role}]'."

    def _apply(self, step: Step, annotator: Annotator, document: Document) -> None:
        gives = annotator.gives()
        if gives and not annotator.fills_gaps and all(_holds(document, role) for role in gives):
            return
        for role in {"token", "sentence"}.intersection(self.descriptor.given, annotator.needs()):
            if document.text.strip() and not _holds(document, role):
                raise CaslineError(
                    f"{step.name} expects '{role}' annotations in the input, and there are none. "
                    "Use a pipeline that makes them, or name their types with --read-types."
                )
        try:
            annotator.process(document)
        except Exception as error:  # the user's annotator may raise anything
            raise CaslineError(f"{step.name}: {_with_line(error, annotator)}") from error
        if "token" in gives and not step.views:
            adopt_waiting(document)

    def _prepare(self, document: Document) -> None:
        document.types = self.types or document.types
        document.incidental |= {role for role in self._incidental if not _holds(document, role)}
        named = dict.fromkeys(name for step in self.steps for name in step.views)
        views = [document.view(name) for name in named]
        if not self.steps or not all(step.views for step in self.steps):
            views.append(document)
        for view in views:
            declared = language_of(view.language)
            if self.overrides.language or not declared:
                view.language = self.language or view.language
            elif self.model_languages and declared not in self.model_languages:
                raise CaslineError(
                    f"the document's language is '{view.language}', but the model is for "
                    f"'{min(self.model_languages)}'. Choose a model for it with --model, "
                    "or override the document's language with --language."
                )
            document.notes += self._clear(view) if self.overrides.replace else []

    def _clear(self, document: Document) -> list[str]:
        """Removes what is to be replaced. Returns notes on what else that affects."""
        before, notes = set(document.tokens.features), []
        for role in self.overrides.replace:
            for stale in (role, *_STALE_WITH.get(role, ())):
                document.remove(stale)
        provided = self.gives()
        left = document.tokens.features.keys()
        if not document.source and (lost := before - left - provided):
            notes.append(f"--replace also removed: {', '.join(sorted(lost))}")
        if "pos" in self.overrides.replace and "lemma" in left:
            notes.append("the lemmas were kept; to suit the new tags, use --replace pos,lemma")
        return notes


def _document(item: object) -> Document:
    if not isinstance(item, str | Document):
        raise CaslineError(f"{item!r:.60} is no text or Document. For a file, use Document.read.")
    return Document(item) if isinstance(item, str) else item


def _with_line(error: Exception, annotator: Annotator) -> str:
    """An error in the user's own code also says where in it."""
    file = annotator.process.__code__.co_filename
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    place = f" ({Path(file).name}:{lines[-1]})" if lines and not _is_ours(annotator) else ""
    return describe(error) + place


def _is_ours(annotator: Annotator) -> bool:
    return type(annotator).__module__.startswith("casline.")


def _model(choice: ModelChoice, resources: Resources) -> Model:
    if isinstance(choice, Model):
        return choice
    path = resources.find(choice, kind="models")
    return Model.from_bytes(resources.read(path), path)


def _of_one_language(models: list[Model], wanted: str | None) -> list[Model]:
    """Of models for several languages, --language picks."""
    languages = {language_of(model.language) for model in models} - {None}
    if len(languages) < 2:
        return models
    if language_of(wanted) not in languages:
        names = " and ".join(sorted(f"'{language}'" for language in languages))
        raise CaslineError(f"the models are for {names}. Choose one of these with --language.")
    return [model for model in models if language_of(model.language) in (None, language_of(wanted))]


def _steps_of_models(models: list[Model]) -> list[Step]:
    """The steps that the models name, each once, and a tagger's before those that may need it."""
    steps: dict[tuple[str, object], Step] = {}
    for model in sorted(models, key=lambda model: "pos" not in model.parts):
        for step in steps_of(model.annotators, model.name):
            if step.name not in installed("annotators"):  # a model file must never name code
                raise CaslineError(f"{model.name}: unknown annotator '{step.name}'. Install it.")
            steps.setdefault((step.name, step.parameters.get("layer")), step)
    return list(steps.values())


def _load(step: Step, annotator: Annotator, context: Context) -> None:
    try:
        annotator.load(context)
    except Exception as error:  # the user's annotator may raise anything
        message = describe(error)
        named = [key for key, value in step.parameters.items() if f"'{value}'" in message]
        place = place_of(step.parameters, named[0], step.place) if named else step.place
        raise CaslineError(f"{place}: {step.name}: {message}") from error


def _holds(document: Document, role: str) -> bool:
    return role in document.tokens.features or (
        role not in TOKEN_ROLES and len(document.select(role)) > 0
    )

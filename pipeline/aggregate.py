"""The annotators for one language, loaded, checked and run in order: UIMA's aggregate engine."""

import copy
import dataclasses
import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import xxhash

from .annotator import Context
from .arrays.kernels import single_threaded_blas
from .arrays.strings import drop_vocabularies
from .batch import JoinedDocuments, JoinedTokens
from .config.languages import described, language_of
from .config.resources import Resources
from .data.document import Document, PathLike
from .data.roles import ROLES, SEGMENTS, ZONES, is_feature_of
from .data.table import InputSnapshot
from .errors import CaslineError, suggest
from .loading.choosing import ModelChoice, load_model
from .loading.descriptor import Descriptor, Step, steps_of_models
from .loading.discovery import plugin_source_digest
from .loading.language_detection import (
    NO_MODEL_ADVICE,
    check_declared_language,
    detect_document_language,
)
from .model import Model
from .plugins import installed
from .stage import Stage, has_role
from .typesystem.maps import TypeMap, with_type_map

_MARKUP_LAYERS = frozenset({*ZONES, "element", "name"})
"""The layers that a reader of markup may add to a document that has no tokens yet."""
_DEFAULT_ROLES = frozenset({"pos", "upos", "morph", "lemma", "stem", "multiword", "inner_word"})
"""What a built-in pipeline or a model provides without the user asking for it."""
Failures = dict[Document, CaslineError]


@dataclass(frozen=True)
class Overrides:
    """The command-line options that change how a descriptor is loaded and run."""

    models: tuple[ModelChoice, ...] = ()
    language: str | None = None
    replace: tuple[str, ...] = ()
    probabilities: bool = False
    provenance: bool = False


class Aggregate:
    """Loads and checks the steps of one descriptor, and applies them to batches of documents."""

    def __init__(self, descriptor: Descriptor, resources: Resources, overrides: Overrides) -> None:
        self.descriptor, self.resources, self.overrides = descriptor, resources, overrides
        drop_vocabularies()  # or the new steps would process every word that earlier ones have met
        models = [load_model(choice, resources) for choice in overrides.models]
        language = overrides.language or (models[0].language if models else descriptor.language)
        context = Context(
            resources,
            language=language,
            chosen_models=models,
            default_model=descriptor.model,
            provenance=overrides.provenance,
        )
        steps = descriptor.steps or steps_of_models(models)
        self.stages = [Stage.of(step, resources) for step in steps]
        for number, stage in enumerate(self.stages):
            later_stages = self.stages[number + 1 :]
            later = {role for other in later_stages for role in other.annotator.provides}
            stage.load(dataclasses.replace(context, folder=stage.step.folder, provided_later=later))
        if overrides.probabilities:
            self.stages = [stage.with_probabilities() for stage in self.stages]
        self.model_languages = context.languages
        self.language = language or min(context.languages, default=None)
        self.types = descriptor.types or (TypeMap.load("dkpro") if self.stages else None)
        users_stages = [stage for stage in self.stages if not stage.step.is_bundled]
        requested_roles = _provided_by(users_stages) if descriptor.steps else set()
        self._unrequested = (_DEFAULT_ROLES - requested_roles).union(SEGMENTS)
        self._all_roles = frozenset({*self.provides, *descriptor.given})
        views = [stage.step.views for stage in self.stages]
        self._view_names = list(dict.fromkeys(itertools.chain.from_iterable(views)))
        self._uses_default_view = not views or not all(views)
        self._check_language()
        self._check_requirements()

    def __reduce__(self) -> tuple[Any, ...]:
        return Aggregate, (self.descriptor, self.resources, self.overrides)

    def extended(self, added_steps: list[Step], type_system: PathLike | None) -> "Aggregate":
        """Loads a new aggregate with more steps after this one's."""
        resources = copy.deepcopy(self.resources)
        steps = [stage.step for stage in self.stages] + added_steps
        descriptor = dataclasses.replace(self.descriptor, steps=steps)
        descriptor = descriptor.with_types(resources, None, type_system)
        return Aggregate(descriptor, resources, self.overrides)

    def with_probabilities(self) -> "Aggregate":
        """Returns a copy that shares the loaded models, and whose taggers write confidences."""
        duplicate = object.__new__(Aggregate)  # `copy.copy` would load the models again
        vars(duplicate).update(vars(self))
        duplicate.overrides = dataclasses.replace(self.overrides, probabilities=True)
        duplicate.stages = [stage.with_probabilities() for stage in self.stages]
        return duplicate

    @property
    def is_built_in(self) -> bool:
        return all(stage.is_built_in for stage in self.stages)

    @property
    def languages(self) -> list[str]:
        return sorted(self.model_languages)

    @property
    def provides(self) -> set[str]:
        return _provided_by(self.stages)

    def for_language(self, language: str | None) -> "Aggregate":
        """Returns itself: unlike a `Router`, it has no alternatives."""
        return self

    def for_document(self, document: Document) -> "Aggregate":
        """Returns itself: unlike a `Router`, it has no alternatives."""
        return self

    @single_threaded_blas()
    def attempt(self, documents: Sequence[Document]) -> Failures:
        """Annotates a batch in place. Returns the error of each document that failed."""
        failures: Failures = {}
        prepared = []
        for document in documents:
            try:
                if self._prepare(document):
                    prepared.append(document)
            except CaslineError as error:
                failures[document] = error
        for is_batchable, group in itertools.groupby(self.stages, lambda stage: stage.is_batchable):
            stages = list(group)
            pending = [document for document in prepared if document not in failures]
            if is_batchable:
                pending = self._apply_to_joined(stages, pending)
            if is_batchable and len(pending) > 1:
                failures |= self._apply_to_annotated(stages, pending)
            else:
                failures |= self._apply_to_each(stages, pending)
        return failures

    def _apply_to_each(self, stages: list[Stage], documents: list[Document]) -> Failures:
        """Runs the stages on one document after another, and returns the errors."""
        failures = {}
        for document in documents:
            try:
                self._apply(stages, document)
            except CaslineError as error:
                failures[document] = error
        return failures

    def _apply_to_annotated(self, stages: list[Stage], documents: list[Document]) -> Failures:
        """Runs batchable stages on documents that have annotations, and returns the errors.

        The stages that only label tokens take those of many documents at once.
        """
        failures: Failures = {}
        for labels_tokens, run in itertools.groupby(stages, lambda stage: stage.only_labels_tokens):
            group = list(run)
            pending = [document for document in documents if document not in failures]
            joinable = list(filter(JoinedTokens.accepts, pending)) if labels_tokens else []
            if len(joinable) > 1 and self._try_joined(group, JoinedTokens(joinable)):
                done = set(joinable)
                pending = [document for document in pending if document not in done]
            failures |= self._apply_to_each(group, pending)
        return failures

    def _apply_to_joined(self, stages: list[Stage], documents: list[Document]) -> list[Document]:
        """Annotates the documents that have no annotations but markup as one joined document.

        Returns the documents that are still to be annotated one by one.
        """
        if len(documents) < 2:
            return documents
        required_roles = {role for stage in stages for role in stage.annotator.requires}
        # The joined document keeps only the boundaries of the markup, and not its layers.
        uses_markup = not _MARKUP_LAYERS.isdisjoint(required_roles | _provided_by(stages))
        allowed_layers = frozenset() if uses_markup else _MARKUP_LAYERS
        plain, others = [], []
        for document in documents:
            has_own_types = document.source or document.declared or document.types is not self.types
            if document.tables.keys() <= allowed_layers and not has_own_types:
                plain.append(document)
            else:
                others.append(document)
        is_done = len(plain) > 1 and self._try_joined(stages, JoinedDocuments(plain))
        return others if is_done else documents

    def _try_joined(self, stages: list[Stage], joined: JoinedDocuments | JoinedTokens) -> bool:
        """Annotates joined documents. After an error it returns False, and they are unchanged."""
        joined.whole.pipeline_layers = self._all_roles
        try:
            self._apply(stages, joined.whole)
            joined.hand_back()
        except CaslineError:
            return False  # one by one, an error is reported for the document that causes it
        finally:
            joined.whole.close()
        return True

    def _apply(self, stages: list[Stage], document: Document) -> None:
        """Runs each stage on the document, or on the views that its step names."""
        for stage in stages:
            for view in [document.view(name) for name in stage.step.views] or [document]:
                stage.apply(view, self.descriptor.given)

    def warm_up(self) -> Document:
        """Runs the leading built-in steps on a sample, to load their kernels, and returns it."""
        document = Document("It is warm. It is ready.")
        document.types, document.pipeline_layers = self.types, self._all_roles
        if not self.descriptor.given:
            for stage in itertools.takewhile(lambda stage: stage.is_built_in, self.stages):
                stage.annotator.process(document)
        return document

    def fingerprint(self) -> str:
        """Returns a hash of the files, models, plug-in source and settings in use."""
        digest = xxhash.xxh3_128()
        for content in self.resources.contents.values():
            digest.update(xxhash.xxh3_128_digest(content))
        for choice in self.overrides.models:
            if isinstance(choice, Model):
                digest.update(choice.to_bytes())
        for stage in self.stages:
            digest.update(plugin_source_digest(stage.annotator))
        views = [stage.step.views for stage in self.stages]
        digest.update(repr((self.settings(), views)).encode())
        return digest.hexdigest()

    def settings(self) -> dict[str, Any]:
        return settings_record(self.stages, self.language, self.overrides, self.types)

    def _check_language(self) -> None:
        """Refuses a descriptor whose language is not its model's; with --language, only warns."""
        language = language_of(self.language)
        if self.model_languages and language not in self.model_languages:
            model_language = min(self.model_languages)
            clash = f"the language is '{language}', but the model is for '{model_language}'"
            if not self.overrides.language:
                raise CaslineError(f"{self.stages[0].step.place}: {clash}. Name a model for it.")
            logging.getLogger("casline").warning(f"{clash}; --model names another")

    def _check_requirements(self) -> None:
        """Raises if a step's input, or a role named in --replace, is provided by nothing."""
        available = set(self.descriptor.given)
        for number, stage in enumerate(self.stages):
            for role in stage.annotator.requires:
                if role not in available:
                    advice = _missing_role_advice(role, self.stages[number + 1 :])
                    raise CaslineError(
                        f"{stage.step.place}: {stage.step.name} needs '{role}', which no earlier "
                        f"step provides. {advice}"
                    )
            available.update(stage.annotator.provides)
        for role in self.overrides.replace:
            if role not in self.provides:
                raise CaslineError(
                    f"--replace: no step of this pipeline provides '{role}'. "
                    f"{suggest(role, self.provides)}"
                )

    def _prepare(self, document: Document) -> bool:
        """Sets the types and language of the views to annotate, and applies --replace to them.

        Returns False for a CAS without text, which is to be left as it is.
        """
        if self.types:
            document.types = with_type_map(document.types, self.types)
        view_names = self._view_names
        views = [document.view(name) for name in view_names]
        if self.stages and not view_names and document.source and not document.source.has_text:
            document.notes.append("has no text, so it was copied without annotation")
            return False
        if self._uses_default_view:
            views.append(document)
        for view in views:
            unrequested = self._unrequested
            if view.tables:
                unrequested = frozenset(role for role in unrequested if not has_role(view, role))
            view.types = document.types
            view.pipeline_layers = _union(view.pipeline_layers, self._all_roles)
            view.unrequested_roles = _union(view.unrequested_roles, unrequested)
            self._assign_language(view)
            if self.overrides.replace:
                document.notes += self._remove_replaced(view)
            if view.input_snapshot is None or self.overrides.replace:
                view.input_snapshot = InputSnapshot.of(view.tables, self._all_roles)
        return True

    def _assign_language(self, document: Document) -> None:
        """Sets the document's language, and raises if the models are for another one."""
        language = language_of(document.language)
        if self.model_languages and not self.overrides.language:
            was_detected = language and language != language_of(document.declared_language)
            if not language:
                default = language_of(self.language) or min(self.model_languages)
                language = detect_document_language(document, [default])
            elif language in self.model_languages and not was_detected:
                check_declared_language(document, language)
            if language not in self.model_languages:
                raise CaslineError(
                    f"the document's language is {described(language)}, but the model is for "
                    f"{described(min(self.model_languages))}. {NO_MODEL_ADVICE}"
                )
        if self.language and (self.overrides.language or not language_of(document.language)):
            document.assume_language(self.language)

    def _remove_replaced(self, document: Document) -> list[str]:
        """Removes the roles named in --replace and those that depend on them. Returns any notes."""
        replaced = list(self.overrides.replace)
        if "token" in replaced:
            replaced += sorted(role for role in self.provides if is_feature_of("token", role))
        stale = [other for role in replaced if role in ROLES for other in ROLES[role].stale]
        for role in sorted({*replaced, *stale}, key=lambda role: role == "token"):  # tokens last
            document.remove(role)
        if "pos" in replaced and "lemma" in document.tokens.features:
            return ["the lemmas were kept; to suit the new tags, use --replace pos,lemma"]
        return []


def settings_record(
    stages: list[Stage], language: str | None, overrides: Overrides, types: TypeMap | None
) -> dict[str, Any]:
    """Returns the annotators' parameters and the pipeline's options as JSON data."""
    return {
        "annotators": [
            {stage.step.name: stage.annotator.model_dump(mode="json")} for stage in stages
        ],
        "language": language,
        "language_is_forced": bool(overrides.language),
        "probabilities": overrides.probabilities,
        **({"provenance": True} if overrides.provenance else {}),  # earlier runs still resume
        "replace": list(overrides.replace),
        "types": types.name if types else None,
    }


def _union(old: frozenset[str], new: frozenset[str]) -> frozenset[str]:
    """Returns the union. Fresh documents share the set `new`, instead of a copy for each."""
    return old | new if old else new


def _provided_by(stages: list[Stage]) -> set[str]:
    """Returns the layers and token features that these stages add."""
    return {role for stage in stages for role in stage.provides}


def _missing_role_advice(role: str, later_stages: list[Stage]) -> str:
    """Returns advice on which step to move or add so that a required role is provided."""
    for stage in later_stages:
        if role in stage.provides:
            return f"Move {stage.step.name} above it."
    provided = {name: point.load().provides for name, point in installed("annotators").items()}
    providers = [name for name, roles in provided.items() if role in roles]
    narrowest = min(providers, key=lambda name: len(provided[name]), default=None)
    addition = f"Add {narrowest} above it. " if narrowest else ""
    return f"{addition}If the input already has it, say 'given: [{role}]'."

"""Routing: each document goes to the annotators for its language."""

import copy
import dataclasses
import threading
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xxhash

from .aggregate import Aggregate, Overrides, settings_record
from .annotator import FULL_MODEL_PARTS, full_model_path
from .config.languages import described, language_of
from .config.resources import BUILT_IN, Resources
from .data.document import Document, PathLike
from .errors import CaslineError
from .loading.choosing import NO_PARSER_ADVICE, load_model
from .loading.descriptor import Descriptor, Step, steps_of_models
from .loading.discovery import plugin_source_digest
from .loading.language_detection import NO_MODEL_ADVICE, detect_document_language
from .model import Model
from .stage import Stage
from .typesystem.maps import TypeMap

Route = tuple[Descriptor, Overrides]


class Router:
    """Holds an `Aggregate` for each language, and loads it when its first document comes.

    The first language is the default, which an ambiguous text gets.
    """

    def __init__(self, routes: dict[str, Route], resources: Resources) -> None:
        self.routes, self.resources = routes, resources
        self.languages = list(routes)
        self.language = self.languages[0]
        default_descriptor, self.overrides = routes[self.language]
        self.types = default_descriptor.types or TypeMap.load("dkpro")
        self._descriptor_files = list(resources.contents)
        self._aggregates: dict[str, Aggregate] = {}
        self._without_probabilities: Router | None = None
        """The router that this one was derived from, and whose loaded models it shares."""
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Router, (self.routes, self.resources)

    def for_language(self, language: str | None) -> Aggregate:
        """Returns the aggregate for a language, or the default one for None. Raises if none is."""
        code = language_of(language) or self.language
        if code not in self.routes:
            has_parser = any(descriptor.has_parser for descriptor, _ in self.routes.values())
            raise CaslineError(
                f"the document's language is {described(code)}, which has no model here. "
                + (NO_PARSER_ADVICE if has_parser else NO_MODEL_ADVICE)
            )
        with self._lock:
            if code not in self._aggregates:
                self._aggregates[code] = self._load_aggregate(code)
        return self._aggregates[code]

    def _load_aggregate(self, code: str) -> Aggregate:
        if self._without_probabilities:
            return self._without_probabilities.for_language(code).with_probabilities()
        descriptor, overrides = self.routes[code]
        return Aggregate(descriptor, self.resources, overrides)

    def for_document(self, document: Document) -> Aggregate:
        """Returns the aggregate for the document's language, detecting and setting it if unset."""
        if language_of(document.language):
            return self.for_language(document.language)
        language = detect_document_language(document, self.languages)
        aggregate = self.for_language(language)
        document.assume_language(language)
        return aggregate

    def attempt(self, documents: Sequence[Document]) -> dict[Document, CaslineError]:
        """Annotates a batch in place, by language. Returns the error of each failed document."""
        failures = {}
        documents_by_aggregate = defaultdict(list)
        for document in documents:
            try:
                aggregate = self.for_document(document)
            except CaslineError as error:
                failures[document] = error
            else:
                documents_by_aggregate[aggregate].append(document)
        for aggregate, batch in documents_by_aggregate.items():
            failures |= aggregate.attempt(batch)
        return failures

    def extended(self, added_steps: list[Step], type_system: PathLike | None) -> "Router":
        """Returns a new router with more steps after those of each language."""
        resources = copy.deepcopy(self.resources)
        routes = {}
        for code, (descriptor, overrides) in self.routes.items():
            steps = [stage.step for stage in self._unloaded_stages(code)] + added_steps
            longer = dataclasses.replace(descriptor, steps=steps)
            routes[code] = longer.with_types(resources, None, type_system), overrides
        return Router(routes, resources)

    def with_probabilities(self) -> "Router":
        """Returns a router that shares this one's models, and whose taggers write confidences."""
        routes = {
            code: (descriptor, dataclasses.replace(overrides, probabilities=True))
            for code, (descriptor, overrides) in self.routes.items()
        }
        router = Router(routes, self.resources)
        router._without_probabilities = self
        return router

    def _unloaded_stages(self, code: str) -> list[Stage]:
        """Returns a language's stages with their parameters set, without calling `load`."""
        descriptor, overrides = self.routes[code]
        models = [load_model(choice, self.resources) for choice in overrides.models]
        steps = descriptor.steps or steps_of_models(models)
        return [Stage.of(step, self.resources) for step in steps]

    def load_users_parts(self) -> list[Aggregate]:
        """Loads and returns enough languages to use each of the user's own steps and models once.

        Their faults then show before any document. What is bundled is known without loading it.
        """
        aggregates, loaded_steps = [], list[Step]()
        for code, (descriptor, overrides) in self.routes.items():
            steps = [step for step in descriptor.steps if not step.is_bundled]
            has_model = descriptor.model and not descriptor.model.is_relative_to(BUILT_IN)
            if overrides.models or has_model or any(step not in loaded_steps for step in steps):
                aggregates.append(self.for_language(code))
                loaded_steps += steps
        return aggregates

    def _users_stages(self) -> list[Stage]:
        """Returns the loaded stages of the languages that `load_users_parts` loads."""
        return [stage for aggregate in self.load_users_parts() for stage in aggregate.stages]

    @property
    def is_built_in(self) -> bool:
        return all(stage.is_built_in for stage in self._users_stages())

    @property
    def provides(self) -> set[str]:
        """The roles that the default language adds, and those that the user's own steps add."""
        stages = self._unloaded_stages(self.language) + self._users_stages()
        return {role for stage in stages for role in stage.provides}

    def warm_up(self) -> Document:
        """Returns an empty document and loads nothing, since no language is known yet."""
        return Document("")

    def settings(self) -> dict[str, Any]:
        """Returns the default language's settings, with the list of all languages."""
        stages = self._unloaded_stages(self.language)
        settings = settings_record(stages, self.language, self.overrides, self.types)
        return settings | {"languages": list(self.languages)}

    def fingerprint(self) -> str:
        """Returns a hash of every language's files and settings. Bundled models stay unloaded."""
        digest = xxhash.xxh3_128(repr(self.settings()).encode())
        for stage in self._users_stages():
            digest.update(plugin_source_digest(stage.annotator))
            digest.update(
                repr((stage.annotator.model_dump(mode="json"), stage.step.views)).encode()
            )
        users_files = [
            path for path in self.resources.contents if not path.is_relative_to(BUILT_IN)
        ]
        for path in dict.fromkeys(self._descriptor_files + users_files):
            digest.update(self.resources.read(path))
        uses_full_models = not self.provides.isdisjoint(FULL_MODEL_PARTS)
        for code, (descriptor, overrides) in self.routes.items():
            for model_path in (descriptor.model, uses_full_models and full_model_path(code)):
                if model_path and model_path.is_relative_to(BUILT_IN):
                    digest.update(_listed_checksums(model_path))
            for model in overrides.models:
                if isinstance(model, Model):
                    digest.update(model.to_bytes())
        return digest.hexdigest()


def _listed_checksums(model: Path) -> bytes:
    """Returns the checksums that a model file lists for its members, without reading those."""
    with zipfile.ZipFile(model) as archive:
        return repr([(member.filename, member.CRC) for member in archive.infolist()]).encode()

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
from .config.languages import described, language_of
from .config.resources import Resources
from .data.document import Document, PathLike
from .errors import CaslineError
from .loading.choosing import load_model, steps_of_models
from .loading.descriptor import Descriptor, Step
from .loading.language_detection import NO_MODEL_ADVICE, detect_document_language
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
            raise CaslineError(
                f"the document's language is {described(code)}, which has no model here. "
                + NO_MODEL_ADVICE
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

    @property
    def _is_bundled(self) -> bool:
        """Whether all steps and models come with casline, so that we know them without loading."""
        return all(
            not overrides.models and all(step.is_bundled for step in descriptor.steps)
            for descriptor, overrides in self.routes.values()
        )

    @property
    def is_built_in(self) -> bool:
        stages = (stage for code in self.routes for stage in self._unloaded_stages(code))
        return self._is_bundled or all(stage.is_built_in for stage in stages)

    @property
    def provides(self) -> set[str]:
        """The roles that any language adds; for bundled pipelines, those of the default one."""
        if not self._is_bundled:
            return {role for code in self.routes for role in self.for_language(code).provides}
        stages = self._unloaded_stages(self.language)
        return {role for stage in stages for role in stage.annotator.provides}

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
        if not self._is_bundled:
            return "".join(self.for_language(code).fingerprint() for code in self.routes)
        digest = xxhash.xxh3_128(repr(self.settings()).encode())
        for path in self._descriptor_files:
            digest.update(self.resources.read(path))
        for descriptor, _ in self.routes.values():
            if descriptor.model:
                digest.update(_listed_checksums(descriptor.model))
        return digest.hexdigest()


def _listed_checksums(model: Path) -> bytes:
    """Returns the checksums that a model file lists for its members, without reading those."""
    with zipfile.ZipFile(model) as archive:
        return repr([(member.filename, member.CRC) for member in archive.infolist()]).encode()

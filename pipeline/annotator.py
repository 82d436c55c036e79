"""The base class of annotators, and the context from which they load models and files."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from .config.languages import default_language, described, language_of, name_of
from .config.resources import Resources, built_in
from .config.settings import LocatedMapping, StrictSettings, parse_yaml
from .data.document import Document
from .errors import CaslineError
from .model import JAVA_MODEL_ADVICE, Model

FULL_MODEL_PARTS = ("encoder", "deprel", "name")
"""The parts that a language bundles in a second model file, which only their steps load."""


def full_model_path(language: str) -> Path | None:
    """Returns the bundled model file with a language's parser and entities, if there is one."""
    return built_in("models").get(f"{name_of(language).lower()}-full")


@dataclass
class Context:
    """Gives an annotator's `load` method access to files, models and the pipeline's language."""

    resources: Resources = field(default_factory=Resources)
    folder: Path | None = None
    """Where relative paths start: the folder of the file that named the annotator."""
    language: str | None = None
    chosen_models: list[Model] = field(default_factory=list)
    """The models from --model, which take precedence over those that the descriptor names."""
    default_model: Path | None = None
    provided_later: Collection[str] = ()
    """The layers and token features that later steps of the pipeline add."""
    shared: dict[object, Any] = field(default_factory=dict)
    """What the steps of one pipeline have loaded, for the steps after them."""
    languages: set[str] = field(default_factory=set)
    """The languages of the models that were used."""
    provenance: bool = False
    """Whether rule-based annotators record which rule made each annotation."""

    def path(self, name: str, kind: str = "") -> Path:
        """Returns the path of a file beside the descriptor, or of a built-in one of this kind."""
        return self.resources.find(name, self.folder, kind)

    def text(self, name: str) -> str:
        """Returns the text of a file beside the descriptor.

        Files read this way reach remote workers, and a change in one redoes a resumed run.
        """
        return self.resources.text(self.path(name))

    def yaml(self, name: str, kind: str = "") -> tuple[LocatedMapping, Path]:
        """Returns the parsed content of a YAML file, and its path."""
        path = self.path(name, kind)
        return parse_yaml(self.resources.text(path), path), path

    def find_model(self, part: str, name: str | None = None) -> Model | None:
        """Returns a --model that holds the part, else the model `name`, else the pipeline's.

        Returns None if there is none of these. The last two may lack the part.
        """
        model = next((model for model in self.chosen_models if part in model.parts), None)
        if model is None:
            if name and name.lower().endswith(".dat"):
                try:  # where `casline train tagger.properties` puts its stand-in
                    name = str(self.path(f"{name[:-4]}.model"))
                except CaslineError:
                    raise CaslineError(f"{name}: {JAVA_MODEL_ADVICE}") from None
            path = self.path(name, "models") if name else self.default_model
            if path is None:
                return None
            if path not in self.shared:
                self.shared[path] = Model.from_bytes(self.resources.read(path), path)
            model = self.shared[path]
            chosen_languages = {language_of(other.language) for other in self.chosen_models}
            is_other_language = language_of(model.language) not in chosen_languages
            if not name and chosen_languages and is_other_language:
                return None
        if part in model.parts and (language := language_of(model.language)):
            self.languages.add(language)
        return model

    def model(self, part: str, name: str | None = None) -> Model:
        """Returns the model to take a part from: what `find_model` finds, or else a bundled one.

        A parser and entities come from the language's bundled model whenever neither the step nor
        the pipeline's models have them. Raises if there is no model at all.
        """
        model = self.find_model(part, name)
        language = language_of(self.language) or default_language()
        if part in FULL_MODEL_PARTS:
            language = min(self.languages, default=language)  # that of the steps before
            is_missing = model is None or not (name or part in model.parts)
            if is_missing and (path := full_model_path(language)):
                model = self.find_model(part, path.stem)
        elif model is None and not self.chosen_models:
            bundled = name_of(language).lower()
            model = self.find_model(part, bundled) if bundled in built_in("models") else None
        if model is None:
            raise CaslineError(
                f"needs a model that holds '{part}', and has none for {described(language)}. "
                "Make one with casline train, and name it with 'model:' or --model."
            )
        return model


class Annotator(StrictSettings):
    """One step of a pipeline. Its fields are its parameters; keep other state in `_names`."""

    requires: ClassVar[tuple[str, ...]] = ()
    """The layers and token features that an earlier step, or the input, must provide."""
    provides: ClassVar[tuple[str, ...]] = ()
    """The layers and token features that this annotator adds."""
    batchable: ClassVar[bool] = False
    """Whether `process` may get many small documents joined into one, which is faster.

    No token or sentence crosses from one of them into the next.
    """
    fills_gaps: ClassVar[bool] = True
    """If False, the annotator is skipped for a document that has everything in `provides`."""
    may_repeat: ClassVar[bool] = False
    """Whether a built-in annotator may add duplicates of the document's annotations.

    The pipeline then drops the duplicates, as it always does for a plug-in.
    """

    # Annotators own caches, which are keyed by identity.
    __hash__ = object.__hash__
    __eq__ = object.__eq__

    def load(self, context: Context) -> None:
        """Reads models and files before the first document. Raises `CaslineError` for bad ones."""

    def set_capabilities(
        self,
        *,
        requires: Iterable[str] | None = None,
        provides: Iterable[str] | None = None,
        batchable: bool | None = None,
    ) -> None:
        """Overrides the class attributes of these names for this instance.

        Call it in `load` if they depend on the parameters or the model.
        """
        attributes = vars(self)  # pydantic refuses to assign to a class variable
        if requires is not None:
            attributes["requires"] = tuple(requires)
        if provides is not None:
            attributes["provides"] = tuple(provides)
        if batchable is not None:
            attributes["batchable"] = batchable

    def summary(self) -> list[str]:
        """Returns lines on what was loaded from the user's files, for `casline check` to print."""
        return []

    def feature_types(self) -> dict[str, dict[str, type]]:
        """Returns, by layer, the type of each feature that it sets beside the built-in ones.

        `object` is a reference, and `list` an array of them. The server publishes them for Java.
        """
        return {}

    def possible_values(self) -> dict[str, set[str]]:
        """Returns every value that it can give, for each feature or layer with a closed tagset."""
        return {}

    def with_probabilities(self) -> "Annotator":
        """Returns a loaded copy that also writes confidences, or itself if it has none."""
        return self

    def process(self, document: Document) -> None:
        """Adds this annotator's annotations to the document."""
        raise NotImplementedError

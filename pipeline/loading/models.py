"""The models that the user names, and the steps that they call for."""

from ..arrays.characters import language_of
from ..config.resources import Resources
from ..data.document import PathLike
from ..errors import CaslineError
from ..model import Model
from ..plugins import installed
from .descriptor import Step, steps_of

ModelChoice = PathLike | Model


def load_model(choice: ModelChoice, resources: Resources) -> Model:
    if isinstance(choice, Model):
        return choice
    path = resources.find(choice, kind="models")
    return Model.from_bytes(resources.read(path), path)


def of_one_language(models: list[Model], wanted: str | None) -> list[Model]:
    """Of models for several languages, --language picks."""
    languages = {language_of(model.language) for model in models} - {None}
    if len(languages) < 2:
        return models
    if language_of(wanted) not in languages:
        names = " and ".join(sorted(f"'{language}'" for language in languages))
        raise CaslineError(f"the models are for {names}. Choose one of these with --language.")
    return [model for model in models if language_of(model.language) in (None, language_of(wanted))]


def steps_of_models(models: list[Model]) -> list[Step]:
    """The steps that the models name, each once, and a tagger's before those that may need it."""
    steps: dict[tuple[str, object], Step] = {}
    for model in sorted(models, key=lambda model: "pos" not in model.parts):
        for step in steps_of(model.annotators, model.name):
            if step.name not in installed("annotators"):  # a model file must never name code
                raise CaslineError(f"{model.name}: unknown annotator '{step.name}'. Install it.")
            steps.setdefault((step.name, step.parameters.get("layer")), step)
    return list(steps.values())

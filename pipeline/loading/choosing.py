"""Choosing a descriptor and models for each language, from the options that the user gave."""

import logging
import os
import re
from collections.abc import Callable, Sequence

from ..config.languages import described, language_of, languages
from ..config.resources import Resources, built_in
from ..data.document import PathLike
from ..errors import CaslineError
from ..model import Model
from .descriptor import Descriptor, read_descriptors

ModelChoice = PathLike | Model
Choice = tuple[Descriptor, tuple[ModelChoice, ...]]
LoadedLanguage = Callable[[Descriptor], str | None]
"""Loads a pipeline to find the language of its models."""

NO_PARSER_ADVICE = (
    "No parser is bundled for it. Train one with casline train TREEBANK --layer deprel, then run "
    "it with --model and no -p, or add a descriptor for it with a second -p."
)
_NOT_DESCRIPTORS = {
    ".model": "Name a model with --model.",
    ".py": "List its annotator in a YAML file as 'module:Class', and name that file.",
    ".ruta": "casline runs no Ruta scripts. The table 'From Ruta' in docs/guides/uima.md gives "
    "our rule for each of its common constructs.",
}
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}([-_][a-z]{2})?", re.IGNORECASE)
_SPACY_MODEL = re.compile(r"[a-z]{2,3}_(core|dep|ent)_\w+")


def load_model(choice: ModelChoice, resources: Resources) -> Model:
    """Loads a model from a path or a bundled model's name; a `Model` is returned as it is."""
    if isinstance(choice, Model):
        return choice
    path = resources.find(choice, kind="models")
    return Model.from_bytes(resources.read(path), path)


def bundled_pipelines() -> dict[str, str]:
    """Returns the name of each language's bundled pipeline by its code, the default first."""
    shipped = built_in("pipelines")
    names = {code: language.name.lower() for code, language in languages().items()}
    return {code: name for code, name in names.items() if name in shipped}


def choose_by_language(
    names: Sequence[PathLike],
    models: Sequence[ModelChoice],
    language: str | None,
    resources: Resources,
    loaded_language: LoadedLanguage,
) -> dict[str, Choice]:
    """Returns the descriptor and the models for each language code, the default first.

    `names`, `models` and `language` are the values of -p, --model and --language. If they leave
    nothing to choose by language, there is one entry, whose key may be empty.
    """
    bundled, forced_code = bundled_pipelines(), language_of(language)
    names = list(dict.fromkeys(_pipeline_name(name, resources) for name in names))
    if not names and not models:
        if forced_code and forced_code not in bundled:
            logging.getLogger("casline").warning(
                f"no bundled model is for {described(forced_code)}, so there are only tokens and "
                "sentences. For tags, name a model with --model, or use the annotator 'spacy'"
            )
            return {forced_code: (_load_descriptors("segments", resources)[0], ())}
        codes = [forced_code] if forced_code else list(bundled)
        return {code: (_load_descriptors(bundled[code], resources)[0], ()) for code in codes}
    if not names or (models and len(names) == 1 and names[0] in bundled.values()):
        descriptor = Descriptor([])
    else:
        named = [(name, loaded) for name in names for loaded in _load_descriptors(name, resources)]
        if len(named) > 1:
            return _choose_among_pipelines(named, models, forced_code, resources, loaded_language)
        [(_, descriptor)] = named
    groups = _group_models(models, forced_code, resources)
    return {code: (descriptor, group) for code, group in groups.items()}


def _pipeline_name(name: PathLike, resources: Resources) -> PathLike:
    """Returns the bundled pipeline's name for a language code such as `de`, else the name given."""
    text = os.fspath(name)
    if (resources.cwd / text).is_file():
        return name
    if _SPACY_MODEL.fullmatch(text):
        raise CaslineError(
            f"'{text}' is a pipeline of spaCy. casline's counterpart is 'full'; to run spaCy's "
            "as a step, use the annotator 'spacy'."
        )
    code = language_of(text) if _LANGUAGE_TAG.fullmatch(text) else None
    return bundled_pipelines().get(code or "", name)


def _choose_among_pipelines(
    named: Sequence[tuple[PathLike, Descriptor]],
    models: Sequence[ModelChoice],
    forced_code: str | None,
    resources: Resources,
    loaded_language: LoadedLanguage,
) -> dict[str, Choice]:
    """Returns each pipeline by its language, with the models that suit that language.

    `named` pairs each descriptor with the value of -p that it was read from.
    """
    descriptors: dict[str, Descriptor] = {}
    name_by_language: dict[str, PathLike] = {}
    for name, descriptor in named:
        code = language_of(descriptor.language or loaded_language(descriptor))
        if not code:
            raise CaslineError(
                f"{name} has no language, and of several pipelines each document gets the one for "
                "its language. Add a line such as 'language: en'."
            )
        if code in descriptors:
            raise CaslineError(
                f"{name_by_language[code]} and {name} are both for {described(code)}. Name one "
                "pipeline for each language; to run one after another, use 'extends'."
            )
        descriptors[code], name_by_language[code] = descriptor, name
    model_languages = [language_of(load_model(model, resources).language) for model in models]
    for code in (forced_code, *model_languages):
        if code and code not in descriptors:
            option = "--language" if code == forced_code else "a --model"
            has_parser = any(descriptor.has_parser for descriptor in descriptors.values())
            advice = NO_PARSER_ADVICE if has_parser else "Add a pipeline for it with -p."
            if code in model_languages:
                advice = "Drop -p, or add a second -p with a YAML file that says 'extends: MODEL'."
            raise CaslineError(
                f"the pipelines are for {', '.join(map(described, descriptors))}, but {option} is "
                f"for {described(code)}. {advice}"
            )
    codes = [forced_code] if forced_code else list(descriptors)
    return {code: (descriptors[code], _models_for(code, models, model_languages)) for code in codes}


def _load_descriptors(name: PathLike, resources: Resources) -> list[Descriptor]:
    """Reads a built-in pipeline by its name, or a YAML or UIMA XML descriptor by its path.

    A pipeline of several languages, such as `full`, gives a descriptor for each.
    """
    path = resources.find(name, kind="pipelines")
    if advice := _NOT_DESCRIPTORS.get(path.suffix.lower()):
        raise CaslineError(f"{name} is no descriptor. {advice}")
    if path.suffix.lower() == ".xml":
        from .uima import read_uima_descriptor

        return [read_uima_descriptor(path, resources)]
    return read_descriptors(path, resources)


def _group_models(
    models: Sequence[ModelChoice], forced_code: str | None, resources: Resources
) -> dict[str, tuple[ModelChoice, ...]]:
    """Groups the models by language, or under the key "" unless they have several languages."""
    if len(models) < 2:
        return {"": tuple(models)}
    model_languages = [language_of(load_model(model, resources).language) for model in models]
    codes = [code for code in dict.fromkeys(model_languages) if code]
    if len(codes) < 2:
        return {"": tuple(models)}
    if forced_code and forced_code not in codes:
        names = " and ".join(map(described, codes))
        raise CaslineError(f"the models are for {names}. Choose one of these with --language.")
    codes = [forced_code] if forced_code else codes
    return {code: _models_for(code, models, model_languages) for code in codes}


def _models_for(
    code: str, models: Sequence[ModelChoice], model_languages: Sequence[str | None]
) -> tuple[ModelChoice, ...]:
    """Returns the models that are for this language or for no particular one."""
    pairs = zip(models, model_languages)
    return tuple(model for model, language in pairs if language in (None, code))

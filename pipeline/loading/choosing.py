"""From what the user names, or leaves open, to a descriptor and models for each language."""

import logging
from collections.abc import Sequence

from ..config.languages import described, language_of, languages
from ..config.resources import Resources, built_in
from ..data.document import PathLike
from ..errors import CaslineError
from .descriptor import Descriptor, read_descriptor
from .models import ModelChoice, load_model
from .uima import read_uima_descriptor

Choice = tuple[Descriptor, tuple[ModelChoice, ...]]

_NOT_DESCRIPTORS = {
    ".model": "Name a model with --model.",
    ".py": "List its annotator in a YAML file as 'module:Class', and name that file.",
}


def bundled_pipelines() -> dict[str, str]:
    """By language code, the default first: the built-in pipelines that bear a language's name."""
    shipped = built_in("pipelines")
    names = {code: language.name.lower() for code, language in languages().items()}
    return {code: name for code, name in names.items() if name in shipped}


def choices(
    name: PathLike | None, models: Sequence[ModelChoice], language: str | None, resources: Resources
) -> dict[str, Choice]:
    bundled, wanted = bundled_pipelines(), language_of(language)
    if name is None and not models:
        if wanted and wanted not in bundled:
            logging.getLogger("casline").warning(
                f"no bundled model is for {described(wanted)}, so there are only tokens and "
                "sentences. For tags, name a model with --model, or use the annotator 'spacy'"
            )
            return {wanted: (_descriptor("segments", resources), ())}
        codes = [wanted] if wanted else list(bundled)
        return {code: (_descriptor(bundled[code], resources), ()) for code in codes}
    if name is None or (models and name in bundled.values()):
        descriptor = Descriptor([])
    else:
        descriptor = _descriptor(name, resources)
    return {code: (descriptor, own) for code, own in _grouped(models, wanted, resources).items()}


def _descriptor(name: PathLike, resources: Resources) -> Descriptor:
    path = resources.find(name, kind="pipelines")
    if advice := _NOT_DESCRIPTORS.get(path.suffix.lower()):
        raise CaslineError(f"{name} is no descriptor. {advice}")
    read = read_uima_descriptor if path.suffix.lower() == ".xml" else read_descriptor
    return read(path, resources)


def _grouped(
    models: Sequence[ModelChoice], wanted: str | None, resources: Resources
) -> dict[str, tuple[ModelChoice, ...]]:
    """By language, if they have several. A model of no language serves them all."""
    own = [language_of(load_model(each, resources).language) for each in models if models[1:]]
    codes = [code for code in dict.fromkeys(own) if code]
    if len(codes) < 2:
        return {"": tuple(models)}
    if wanted and wanted not in codes:
        names = " and ".join(map(described, codes))
        raise CaslineError(f"the models are for {names}. Choose one of these with --language.")
    return {
        code: tuple(model for model, its in zip(models, own) if its in (None, code))
        for code in ([wanted] if wanted else codes)
    }

"""Advice for Java annotators that casline cannot run: the YAML pipeline for DKPro Core's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...config.languages import default_language, language_of, name_of
from ...config.resources import built_in

_PACKAGES = ("org.dkpro.core.", "de.tudarmstadt.ukp.dkpro.core.")
_RUTA_PACKAGE = "org.apache.uima.ruta."
_STEPS_BY_CLASS = {
    r".*TokenSegmenter": (),  # these cut existing tokens again
    r".*(Segmenter|Tokenizer)": ("whitespace_tokenizer", "sentence_splitter"),
    r"TreeTaggerPos.*|MeCabTagger": ("hmm_tagger", "lemmatizer"),
    r"UDPipePosTagger": ("hmm_tagger", "morph_tagger", "lemmatizer"),
    r"RfTagger": ("hmm_tagger", "morph_tagger"),
    r".*MorphTagger": ("morph_tagger",),
    r".*Tagger": ("hmm_tagger",),
    r".*Lemmatizer": ("lemmatizer",),
    r".*Stemmer": ("stemmer",),
    r".*Parser": ("parser",),
    r".*(NamedEntityRecognizer|NameFinder)": ("name_tagger",),
    r".*Chunker": ("noun_chunker",),
}
"""DKPro names a class by its tool and its job. The first pattern that matches counts."""
_PREREQUISITES = {
    "whitespace_tokenizer": None,
    "sentence_splitter": "whitespace_tokenizer",
    "hmm_tagger": "sentence_splitter",
    "morph_tagger": "hmm_tagger",
    "lemmatizer": "hmm_tagger",
    "stemmer": "sentence_splitter",
    "parser": "morph_tagger",
    "name_tagger": "morph_tagger",
    "noun_chunker": "parser",
}
"""The steps in the order in which they run, each with the one whose output it reads."""
_DIFFERENCES = {
    "parser": "Universal Dependencies, and no constituents",
    "name_tagger": "PER, ORG and LOC",
    "noun_chunker": "noun chunks only",
}


class JavaAnnotator(NamedTuple):
    """A delegate whose class casline does not stand in for."""

    java_class: str
    place: str
    language: str | None = None
    """The value of its parameter `language`."""

    @property
    def short_name(self) -> str:
        return self.java_class.rpartition(".")[2]

    @property
    def is_writer(self) -> bool:
        """Whether it is one of DKPro's writers of files."""
        return is_dkpro(self.java_class) and self.java_class.endswith("Writer")

    @property
    def steps(self) -> tuple[str, ...]:
        """The steps that do its job; none unless it is one of DKPro's usual annotators."""
        for pattern, steps in _STEPS_BY_CLASS.items() if is_dkpro(self.java_class) else ():
            if re.fullmatch(pattern, self.short_name):
                return steps
        return ()


def is_dkpro(java_class: str) -> bool:
    """Returns whether a class lies in one of DKPro Core's packages."""
    return java_class.startswith(_PACKAGES)


def advice_on(annotators: Sequence[JavaAnnotator]) -> list[str]:
    """Returns lines that say what to do in place of these annotators. Any YAML comes last."""
    lines = []
    if any(annotator.java_class.startswith(_RUTA_PACKAGE) for annotator in annotators):
        lines.append('To port Ruta\'s rules, see the table "From Ruta" in docs/guides/uima.md.')
    if any(annotator.is_writer for annotator in annotators):
        lines.append("In place of DKPro's writers, give casline run -o FOLDER and --to FORMAT.")
    left = [
        annotator for annotator in annotators if not annotator.steps and not annotator.is_writer
    ]
    if others := [annotator.short_name for annotator in left]:
        lines.append(
            f"Keep {', '.join(dict.fromkeys(others))} in Java: run casline before or after, or "
            "call it from your aggregate as docs/guides/uima.md shows."
        )
    if replaceable := [annotator for annotator in annotators if annotator.steps]:
        lines += ["This pipeline does the job of DKPro's. Save it as a .yaml file for -p:", ""]
        lines += _pipeline_yaml(replaceable)
    return lines


def _pipeline_yaml(annotators: Sequence[JavaAnnotator]) -> list[str]:
    """Returns the lines of a YAML descriptor that does the job of these DKPro annotators."""
    declared = next(filter(None, (language_of(annotator.language) for annotator in annotators)), "")
    language = declared or default_language()
    name = name_of(language).lower()
    is_bundled = name in built_in("models")
    lines = [f"language: {language}" + ("" if declared else "  # the descriptor names none")]
    lines.append(f"model: {name}" if is_bundled else "# Train a model, and name it with --model.")
    needed = set[str]()
    for wanted in (step for annotator in annotators for step in annotator.steps):
        step: str | None = wanted
        while step:
            needed.add(step)
            step = _PREREQUISITES[step]
    parameters = {"hmm_tagger": f": {{parameter_file: hmm-{name}}}"} if is_bundled else {}
    lines.append("annotators:")
    for step in filter(needed.__contains__, _PREREQUISITES):
        replaced = [annotator.short_name for annotator in annotators if step in annotator.steps]
        remarks = [", ".join(dict.fromkeys(replaced)), _DIFFERENCES.get(step)]
        comment = f"  # {': '.join(filter(None, remarks))}" if replaced else ""
        if step == "morph_tagger" and not (replaced or is_bundled):
            comment = "  # leave it out if the model's treebank has no morphological features"
        lines.append(f"  - {step}{parameters.get(step, '')}{comment}")
    return lines

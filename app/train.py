"""`casline train`."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from ..pipeline import CaslineError, Document, Model
from ..pipeline.inputs.reading import read_documents, read_options
from ..pipeline.model import model_file
from . import corpora
from . import options as o
from .terminal import progress, say


@dataclass(frozen=True)
class Start:
    """Going on from a model or a dictionary."""

    adapt: Annotated[
        str | None, Option(metavar="MODEL", help="Goes on from this HMM, without its corpus.")
    ] = None
    weight: Annotated[float, Option(min=0.001, help="With --adapt: what a new token counts.")] = 2
    baum_welch: Annotated[
        int,
        Option(
            min=0, metavar="N", help="Iterations on untagged text; with --adapt or --dictionary."
        ),
    ] = 0
    dictionary: Annotated[
        str | None, Option(metavar="FILE", help="Lines `word TAG...` for Baum-Welch to start from.")
    ] = None
    dev: Annotated[
        list[str] | None,
        Option(metavar="CORPUS", help="Tagged data; Baum-Welch keeps its best iteration."),
    ] = None


@dataclass(frozen=True)
class Teaching:
    """Learning from a teacher."""

    untagged: Annotated[
        list[str] | None, Option(metavar="TEXTS", help="Files or folders for --teacher to label.")
    ] = None
    teacher: Annotated[
        str | None, Option(metavar="MODEL", help="A model or a pipeline that labels --untagged.")
    ] = None
    teacher_cache: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Keeps its labels. Default: ~/.cache/casline/teachers."),
    ] = None


def train(
    labels: o.LabelOptions,
    start: Start,
    teaching: Teaching,
    reading: o.InputOptions,
    corpus: o.Corpora = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="The model to write.")
    ] = None,
    tagger: o.Tagger = None,
    morph_tagger: Annotated[
        str, Option(metavar="NAME", help="The kind that learns morphological features, or none.")
    ] = "window",
    credits: Annotated[
        str, Option(metavar="TEXT", help="Who made the corpus, and its licence.")
    ] = "",
    force: o.Force = False,
) -> None:
    """Learn a model from a corpus, or as UIMA's tagger.properties says."""
    from ..annotators.segment.fit import report_fit
    from ..annotators.trainable import Recipe
    from ..annotators.training import recipes
    from ..annotators.training.corpora import corpus_language

    if properties := corpora.TaggerProperties.named_by(corpus):
        corpus, output = [properties.file("FILE")], output or Path(properties.model)
        reading, labels = corpora.as_in_properties(properties, reading, labels)
    if output is None:
        raise CaslineError("name the model to write with -o, as in -o my.model.")
    _check(start, tagger, labels)
    if (teaching.teacher or teaching.untagged) and (start.adapt or start.baum_welch):
        raise CaslineError("--teacher trains anew on a corpus. Drop --adapt and --baum-welch.")
    model_file(output, {}, None, force=True).check(corpus or [])
    started, recipe = time.monotonic(), corpora.recipe(labels, tagger)
    recipe["credits"] = credits
    target = Recipe(**recipe).checked_target()  # a wrong setting fails before the corpus is read
    with progress("training") as show, progress("labelling") as show_labelling:
        recipe["tick"] = lambda share: show(share, "")
        recipe["teacher_tick"] = lambda share: show_labelling(share, "")
        if start.baum_welch:
            model = _reestimated(corpus or [], start, reading, labels)
        elif tagger == "transformer" and not corpus and not teaching.teacher:
            model = recipes.from_classifier(**recipe)
        else:
            documents = []
            if corpus or not teaching.teacher:
                documents = corpora.documents(corpus, reading, labels)
                say(f"casline: learning from {_size(documents)}")
            if start.adapt:
                model = recipes.adapt(Model.load(start.adapt), documents, start.weight, **recipe)
            else:
                language = labels.language or corpus_language(documents)
                layer = target.checked_against(documents).layer
                model_file(output, {layer: {}}, language, force).check()
                tokenized = [document for document in documents if len(document.tokens)]
                texts = _texts(teaching.untagged, reading) if teaching.untagged else None
                recipe |= vars(teaching) | {"untagged": texts, "morph_tagger": morph_tagger}
                model = recipes.train(documents, **recipe)
                report_fit(model, tokenized)
    if properties and "hmm_tagger" in model.annotators:
        place = model.annotators.index("hmm_tagger")
        model.annotators[place] = {"hmm_tagger": {"order": properties.order}}
    model.save(output, force)
    say(
        f"casline: wrote {output} ({output.stat().st_size / 1e6:.1f} MB; {', '.join(model.parts)}; "
        f"language {model.language or 'unknown'}) in {time.monotonic() - started:.1f} s"
    )


def _size(documents: list[Document]) -> str:
    """Returns a corpus's size in tokens or, if it is not tokenized, in characters."""
    if token_count := sum(len(document.tokens) for document in documents):
        return f"{token_count:,} tokens"
    return f"{sum(len(document.text) for document in documents):,} characters"


def _check(start: Start, tagger: str | None, labels: o.LabelOptions) -> None:
    """Raises an error for options of adaptation and Baum-Welch that do not go together."""
    if (start.dictionary or start.dev) and not start.baum_welch:
        raise CaslineError("--dictionary and --dev are for Baum-Welch. Add --baum-welch 10.")
    if start.baum_welch and bool(start.adapt) == bool(start.dictionary):
        raise CaslineError("Baum-Welch starts from either --adapt MODEL or --dictionary FILE.")
    if start.adapt and (tagger not in (None, "hmm") or labels.settings):
        raise CaslineError(
            "--adapt keeps its model's tagger and settings. Drop --tagger and --set."
        )


def _reestimated(
    texts: list[str], start: Start, reading: o.InputOptions, labels: o.LabelOptions
) -> Model:
    """Returns the model that Baum-Welch re-estimates from the untagged texts."""
    from ..annotators.training.recipes import from_tag_dictionary
    from ..evaluation.experiments import baum_welch

    if start.dictionary:
        first = from_tag_dictionary(start.dictionary, labels.language)
    else:
        first = Model.load(start.adapt or "")
    dev = corpora.documents(start.dev, reading, labels) if start.dev else []
    untagged = read_documents(texts, read_options(**reading.arguments()))
    return baum_welch(first, untagged, start.baum_welch, dev, _report_iteration)


def _texts(names: list[str], reading: o.InputOptions) -> list[Document]:
    """Reads the untagged texts. Of the input options, only the encoding applies to them."""
    return read_documents(names, read_options(encoding=reading.encoding))


def _report_iteration(number: int, likelihood: float | None, score: float | None) -> None:
    facts = []
    if likelihood is not None:
        facts.append(f"log-likelihood {likelihood:,.1f}")
    if score is not None:
        facts.append(f"dev accuracy {score:.2f}")
    if facts:
        say(f"casline: iteration {number}: {', '.join(facts)}")

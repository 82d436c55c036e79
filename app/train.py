"""`casline train`."""

import time
import zipfile
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..pipeline import CaslineError, Model
from . import corpora
from . import options as o
from .terminal import progress, say


def train(
    corpus: o.Corpora = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="The model to write.")
    ] = None,
    tagger: o.Tagger = None,
    language: o.Language = None,
    layer: o.Layer = None,
    settings: o.Settings = None,
    tag_map: o.TagMap = None,
    upos_map: o.UposMap = None,
    credits: Annotated[
        str, Option(metavar="TEXT", help="Who made the corpus, and its licence.")
    ] = "",
    adapt: Annotated[
        str | None, Option(metavar="MODEL", help="Goes on from this HMM, without its corpus.")
    ] = None,
    weight: Annotated[float, Option(min=0.001, help="With --adapt: what a new token counts.")] = 2,
    baum_welch: Annotated[
        int,
        Option(
            min=0, metavar="N", help="Iterations on untagged text; with --adapt or --dictionary."
        ),
    ] = 0,
    dictionary: Annotated[
        str | None, Option(metavar="FILE", help="Lines `word TAG...` for Baum-Welch to start from.")
    ] = None,
    dev: Annotated[
        list[str] | None,
        Option(metavar="CORPUS", help="Tagged data; Baum-Welch keeps its best iteration."),
    ] = None,
    format: o.From = None,
    encoding: o.Encoding = None,
    columns: o.Columns = None,
    read_types: o.ReadTypes = None,
    type_system: o.TypeSystem = None,
    view: o.View = None,
) -> None:
    """Learn a model from a corpus, or as UIMA's tagger.properties says."""
    given = dict(locals())
    from ..annotators.training import recipes as training
    from ..annotators.training.uima_properties import TaggerProperties

    if properties := TaggerProperties.named_by(corpus):
        corpus, output = [properties.file("FILE")], output or Path(properties.model)
        given |= {"format": format or properties.format, "tag_map": tag_map or properties.tag_map}
    if output is None:
        raise CaslineError("name the model to write with -o, as in -o my.model.")
    o.refuse_to_replace(output, corpus or [])
    if output.is_file() and output.stat().st_size and not _is_model(output):
        raise CaslineError(f"{output} exists and is no casline model. Name another output.")
    if (dictionary or dev) and not baum_welch:
        raise CaslineError("--dictionary and --dev are for Baum-Welch. Add --baum-welch 10.")
    if adapt and (tagger not in (None, "hmm") or settings):
        raise CaslineError(
            "--adapt keeps its model's tagger and settings. Drop --tagger and --set."
        )
    started, recipe = time.monotonic(), corpora.recipe(given)
    recipe["credits"] = credits
    training.Recipe(**recipe).training()  # so that a wrong setting fails before the corpus is read
    with progress("training") as show:
        recipe["tick"] = lambda share: show(share, "")
        if baum_welch:
            model = _reestimated(corpus or [], given)
        elif tagger == "transformer" and not corpus:
            model = training.from_classifier(**recipe)
        else:
            documents = corpora.documents(corpus, given)
            say(f"casline: learning from {sum(len(d.tokens) for d in documents):,} tokens")
            if adapt:
                model = training.adapt(Model.load(adapt), documents, weight, **recipe)
            else:
                model = training.train(documents, **recipe)
    if properties and "hmm_tagger" in model.annotators:
        place = model.annotators.index("hmm_tagger")
        model.annotators[place] = {"hmm_tagger": {"order": properties.order}}
    model.save(output)
    say(
        f"casline: wrote {output} ({output.stat().st_size / 1e6:.1f} MB; {', '.join(model.parts)}; "
        f"language {model.language or 'unknown'}) in {time.monotonic() - started:.1f} s"
    )


def _is_model(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return path.suffix == ".model" and path.read_bytes().startswith(b"PK")  # a damaged one
    with zipfile.ZipFile(path) as archive:
        return "model.json" in archive.namelist()


def _reestimated(texts: list[str], given: dict[str, Any]) -> Model:
    from ..annotators.training.recipes import from_tag_dictionary
    from ..evaluation.experiments import baum_welch
    from ..pipeline.inputs.reading import read_documents

    if bool(given["adapt"]) == bool(given["dictionary"]):
        raise CaslineError("Baum-Welch starts from either --adapt MODEL or --dictionary FILE.")
    adapted = given["adapt"] and Model.load(given["adapt"])
    start = adapted or from_tag_dictionary(given["dictionary"], given["language"])
    dev = corpora.documents(given["dev"], given) if given["dev"] else []

    def report(number: int, likelihood: float | None, score: float | None) -> None:
        facts = [f"log-likelihood {likelihood:,.1f}"] if likelihood is not None else []
        if facts := facts + ([f"dev accuracy {score:.2f}"] if score is not None else []):
            say(f"casline: iteration {number}: {', '.join(facts)}")

    return baum_welch(
        start, read_documents(texts, corpora.reading(given)), given["baum_welch"], dev, report
    )

"""`casline evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..pipeline import CaslineError, Document, Pipeline
from ..pipeline.files.store import GuardedFile
from ..pipeline.wording import counted
from . import corpora
from . import options as o
from .terminal import print_json, print_table, say

if TYPE_CHECKING:
    from ..evaluation.reports import Curves
    from ..evaluation.results import Results

_TAGS_SHOWN, _MISMATCHES_SHOWN = 60, 40


def evaluate(
    labels: o.LabelOptions,
    reading: o.InputOptions,
    gold: o.Corpora = None,
    model: o.Models = None,
    pipeline: o.PipelineName = None,
    raw: Annotated[bool, Option("--raw", help="From raw text, not from the gold tokens.")] = False,
    folds: Annotated[
        int | None, Option(min=2, metavar="K", help="Trains and scores K times.")
    ] = None,
    gold_layer: o.GoldLayer = None,
    csv: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Also writes each error, in its sentence.")
    ] = None,
    report: o.Report = None,
    train: Annotated[
        list[str] | None,
        Option(metavar="CORPUS", help="What the report's learning curve trains on."),
    ] = None,
    json: o.Json = False,
    tagger: o.Tagger = None,
    force: o.Force = False,
) -> None:
    """Score a model or a pipeline against a gold corpus."""
    from ..annotators.trainable import Target
    from ..evaluation import experiments, reports, tagging
    from ..evaluation.raw import raw_scores

    if folds and (raw or model or gold_layer):
        raise CaslineError(
            "--folds trains its own models on gold tokens. Drop --raw, --model and --gold-layer."
        )
    if not folds and not report and (tagger or labels.settings):
        raise CaslineError("--tagger and --set say how to train. Add --folds, or name a --model.")
    inputs = (gold or []) + (train or [])
    page = corpora.report_file(report, force, inputs)
    table = GuardedFile(csv, "a list of mismatches", force).check(inputs) if csv else None
    order = None
    if properties := corpora.TaggerProperties.named_by(gold):
        if not model and not Path(properties.model).exists():
            raise CaslineError(f"no {properties.model} yet. Run: casline train {properties.path}")
        gold, model = [properties.file("GOLD_STANDARD")], model or [properties.model]
        reading, labels = corpora.as_in_properties(properties, reading, labels)
        order = properties.order
    documents, recipe = corpora.documents(gold, reading, labels), corpora.recipe(labels, tagger)
    loaded, extra = None, dict[str, Any]()
    if not folds:
        loaded = _load(pipeline, model or [], labels.language, order)
        loaded = _for_corpus(loaded, documents, labels.language)
        recipe["layer"] = labels.layer or tagging.default_layer(loaded, documents)
    is_token_feature = Target.parse(recipe["layer"]).is_token_feature
    if page and (folds or is_token_feature):
        reports.require_charts()
    if loaded:
        results = tagging.collect(loaded, documents, recipe["layer"], gold_layer, raw)
        if raw and is_token_feature:
            extra["raw"] = {
                n: counts.scores() for n, counts in raw_scores(loaded, documents).items()
            }
    else:
        results, extra["folds"] = experiments.cross_validate(
            documents, folds or 0, lambda result: Pipeline.load(pipeline, model=result), **recipe
        )
    summary = results.summary() | extra
    if warning := None if folds else results.training_data_warning():  # a fold is held out
        say(f"casline: {warning}")
    if page:
        training = corpora.documents(train, reading, labels) if train else None
        about = corpora.about(
            model=_model_names(loaded, recipe["tagger"], results),
            pipeline=pipeline,
            corpus=gold,
            split=f"{folds} folds, each scored by a model of the others"
            if folds
            else "none; the whole corpus is scored",
            warning=warning,
            layer=results.target if is_token_feature else recipe["layer"],
            tokens=corpora.token_source(documents, raw) + ", and gold" * ("raw" in summary),
        )
        curves = _curves(results, loaded, documents, training, recipe)
        page.write(reports.evaluation_page(about, results, summary, curves))
    if table:
        table.write(reports.mismatches_csv(results))
    if json:
        print_json(summary.get("raw", summary))
    elif "raw" in summary:
        rows = [[name, s["precision"], s["recall"], s["f1"]] for name, s in summary["raw"].items()]
        print_table([["", "precision %", "recall %", "F1 %"], *rows])
    elif isinstance(results, tagging.TokenResults):
        _print_accuracies(summary, list(results.gold))
    else:
        _print_matches(summary)


def _load(
    name: list[str] | None, models: list[str], language: str | None, order: int | None
) -> Pipeline:
    """Loads the pipeline to score. `order` is the HMM order from a `tagger.properties`."""
    if order and not name:
        tagger = {"hmm_tagger": {"order": order}}
        return Pipeline.of("whitespace_tokenizer", "sentence_splitter", tagger, model=models[0])
    return Pipeline.load(name, model=models, language=language)


def _for_corpus(pipeline: Pipeline, gold: list[Document], language: str | None) -> Pipeline:
    """Returns the pipeline for `--language` or the corpus's, and warns if it has other models."""
    from ..annotators.training.corpora import corpus_language

    detected = None if language else corpus_language(gold)
    pipeline = pipeline.for_language(language or detected)
    if detected and pipeline.model_languages - {detected}:
        say(f"casline: the corpus seems to be in '{detected}', and the model is not; see --model")
    return pipeline


def _new_model(tagger: str, results: "Results") -> str:
    """Returns what a report calls a model that was trained for it."""
    from ..evaluation.extraction import AnnotationResults
    from ..evaluation.selection import RELATION

    if isinstance(results, AnnotationResults) and results.kind == RELATION:
        return "a new relation classifier"
    return "a new parser" if results.layer in ("deprel", "head") else f"a new {tagger} tagger"


def _model_names(pipeline: Pipeline | None, tagger: str, results: "Results") -> list[str]:
    """Returns the names of the models that were scored; without a pipeline, those of the folds."""
    if pipeline is None:
        return [f"{_new_model(tagger, results)} for each fold"]
    files = [path.name for path in pipeline.resources.contents if path.suffix == ".model"]
    return files or list(map(str, pipeline.overrides.models))


def _curves(
    results: "Results",
    pipeline: Pipeline | None,
    gold: list[Document],
    training: list[Document] | None,
    recipe: dict[str, Any],
) -> "Curves | None":
    """Measures a report's learning and timing curves. Returns None for rules."""
    from ..annotators.training import train
    from ..evaluation import experiments, reports
    from ..evaluation.prediction import with_segments

    if pipeline and not results.is_learned:
        return None
    reports.require_charts()
    gold = list(map(with_segments, gold))
    recipe = recipe | {"language": recipe["language"] or "und"}
    test, source = gold, "the --train corpus"
    if training is None:
        count = min(5, experiments.sentence_count(gold))
        training, test = next(experiments.folds(gold, count)) if count > 1 else ([], gold)
        source = "the gold corpus and scored on its last fifth"
    shares = (*experiments.CURVE_SHARES, 0.6, 1)
    curve = experiments.learning_curve(training, test, shares, **recipe)
    note = f"{_new_model(recipe['tagger'], results)}, trained on parts of {source}"
    timing = experiments.timing_curve(
        pipeline or Pipeline.load(model=train(training, **recipe)), gold
    )
    return reports.Curves(curve, note, timing)


def _print_accuracies(summary: dict[str, Any], roles: list[str]) -> None:
    """Prints the scores of these token features."""
    from ..evaluation.reports import ACCURACY_COLUMNS

    print(
        f"{summary['tokens']:,} tokens ({summary['unknown_tokens']:,} unknown), "
        f"{summary['sentences']:,} sentences\n"
    )
    columns = ACCURACY_COLUMNS
    rows = [
        [role, *(s[key] for key in columns), "{:.2f} to {:.2f}".format(*s["interval"])]
        for role in roles
        if (s := summary.get(role))
    ]
    print_table([["", *(f"{name} %" for name in columns.values()), "95% interval"], *rows])
    tags = [
        [tag, s["gold"], s["precision"], s["recall"], s["f1"]] for tag, s in summary["tags"].items()
    ]
    _print_breakdowns(summary, ["label", "gold", "precision %", "recall %", "F1 %"], tags)
    if "calibration" in summary:
        print(f"Expected calibration error: {summary['calibration']['expected_error']:.2f} points")


def _print_matches(summary: dict[str, Any]) -> None:
    """Prints the scores of spans, relations or document labels, and the first mismatches."""
    from ..evaluation.places import bracketed
    from ..evaluation.reports import average_rows

    total, keys = summary[summary["target"]], ("precision", "recall", "f1")
    headings = ["precision %", "recall %", "F1 %"]
    print(
        f"{summary['target']}: {counted(total['gold'], summary['kind'])} in the gold and "
        f"{total['predicted']:,} predicted, in {counted(summary['documents'], 'document')}\n"
        f"Compared by: {', '.join(summary['compared'])}\n"
    )
    rows = [[name, *(s[key] for key in keys), ""] for name, s in average_rows(summary).items()]
    rows[0][-1] = "{:.2f} to {:.2f}".format(*total["interval"])
    print_table([["", *headings, "95% interval"], *rows])
    labels = [
        [label, s["gold"], s["predicted"], *(s[key] for key in keys), s["overlap"]["f1"]]
        for label, s in summary["tags"].items()
    ]
    _print_breakdowns(summary, ["label", "gold", "predicted", *headings, "overlap F1 %"], labels)
    mismatches = [
        [
            ":".join(filter(None, (row["document"], row["sentence"]))),
            *(row[key] for key in ("kind", "label", "text")),
            bracketed(row["pieces"]),
        ]
        for row in summary["mismatches"]
    ]
    if mismatches:
        header = ["document:sentence", "kind", "label", "text", "context"]
        print_table([header, *mismatches[:_MISMATCHES_SHOWN]])
    if len(mismatches) > _MISMATCHES_SHOWN:
        print(f"--csv and --report list all {len(mismatches):,} misses and false hits.")


def _print_breakdowns(summary: dict[str, Any], header: list[str], labels: list[list[Any]]) -> None:
    """Prints the scores by fold and by genre, and then the first rows of those by label."""
    if "folds" in summary:
        print_table([["fold", *range(1, len(summary["folds"]) + 1)], ["score", *summary["folds"]]])
    if "genres" in summary:
        print_table([["genre", summary["target"]], *summary["genres"].items()])
    print_table([header, *labels[:_TAGS_SHOWN]])
    if len(labels) > _TAGS_SHOWN:
        print(f"--json and --report list all {len(labels):,} labels.")

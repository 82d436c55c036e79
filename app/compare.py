"""`casline compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..pipeline import Model, Pipeline
from . import corpora
from . import options as o
from .terminal import print_json, print_table, say


def compare(
    labels: o.LabelOptions,
    reading: o.InputOptions,
    corpus: o.Corpora = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="CORPUS", help="To score on. Default: the corpus's last tenth."),
    ] = None,
    taggers: Annotated[
        list[str] | None,
        Option(
            "--tagger",
            metavar="NAME",
            help="A kind to train; repeat it. Default: unigram, hmm, memm.",
        ),
    ] = None,
    model: o.Models = None,
    pipelines: Annotated[
        list[str] | None,
        Option("-p", "--pipeline", metavar="NAME", help="A pipeline to score, such as rules."),
    ] = None,
    gold_layer: o.GoldLayer = None,
    report: o.Report = None,
    json: o.Json = False,
    force: o.Force = False,
) -> None:
    """Train or load several taggers, and score them on one split."""
    from ..annotators.training.corpora import corpus_language
    from ..evaluation import experiments, reports

    page = corpora.report_file(report, force, (corpus or []) + (test or []))
    if report:
        reports.require_charts()
    default_taggers = () if model or pipelines else ("unigram", "hmm", "memm")
    names = o.split_commas(",".join(taggers or ())) or default_taggers
    recipes = _recipes(names, corpora.recipe(labels, None) | {"language": labels.language or "und"})
    models = _by_shortest_name(model or [], names)
    training = corpora.documents(corpus, reading, labels) if names or not test else []
    gold = corpora.documents(test, reading, labels) if test else training
    if names and not test:
        training, gold = next(experiments.folds(training, 10))
    compared = []
    for recipe in recipes:
        say(f"casline: training {recipe['tagger']}")
        compared.append(experiments.train_and_measure(training, gold, bool(report), **recipe))
    held_out_count = 0 if test else len(compared)  # we kept their test sentences from them
    for name, loaded in models.items():
        compared.append(experiments.measure_model(name, loaded, gold, labels.layer, gold_layer))
    for name in pipelines or ():
        pipeline = Pipeline.load(name, language=labels.language)
        pipeline = pipeline.for_language(labels.language or corpus_language(gold))
        size = sum(map(len, pipeline.resources.contents.values()))
        compared.append(
            experiments.measure_pipeline(name, pipeline, size, gold, labels.layer, gold_layer)
        )
    warnings = [
        f"{entry.name}: {warning}"
        for entry in compared[held_out_count:]
        if (warning := entry.results.training_data_warning())
    ]
    for warning in warnings:
        say(f"casline: {warning}")
    summary = experiments.comparison(compared)
    if page:
        held_out = "the corpus's last tenth, trained on the rest" if names else "the whole corpus"
        about = corpora.about(
            models=[entry.name for entry in compared],
            corpus=corpus,
            split=f"scored on {', '.join(test) if test else held_out}",
            layer=compared[0].results.target,
            warning=warnings,
            tokens=f"{corpora.token_source(gold)}; {len(compared[0].results.words):,} were scored",
        )
        page.write(reports.comparison_page(about, summary))
    if json:
        print_json(summary)
    else:
        _print(summary, "tagger" if names or models else "pipeline")


def _print(summary: dict[str, Any], kind: str) -> None:
    """Prints each model's scores, speed and size, and the verdict on each pair.

    `kind` heads the column of their names.
    """
    averages = [key for key in ("macro", "overlap") if key in summary["taggers"][0]]
    rows = [
        [
            r["tagger"],
            r["score"],
            *(r[key] for key in averages),
            r["unknown"],
            f"{r['tokens_per_second']:,}",
            r["training_seconds"],
            r["model_bytes"] / 1e6,
        ]
        for r in summary["taggers"]
    ]
    print_table(
        [
            [
                kind,
                f"{summary['measure']} %",
                *(f"{key} F1 %" for key in averages),
                "unknown words %",
                "tokens/s",
                "training s",
                "model MB",
            ],
            *rows,
        ]
    )
    pairs = [
        [f"{d['better']} and {d['worse']}", f"{d['p']:.3f}", d["verdict"]]
        for d in summary["differences"]
    ]
    if pairs:
        print_table([[f"{kind}s", "p", "verdict"], *pairs])


def _by_shortest_name(paths: list[str], taggers: tuple[str, ...]) -> dict[str, Model]:
    """Loads the models, keyed by file name, or by path if two names clash."""
    names = [Path(path).name for path in paths]
    are_distinct = len({*names, *taggers}) == len(names) + len(taggers)
    return {name if are_distinct else path: Model.load(path) for name, path in zip(names, paths)}


def _recipes(names: tuple[str, ...], shared: dict[str, Any]) -> list[dict[str, Any]]:
    """Returns a validated recipe for each tagger, with the settings that it accepts."""
    from ..annotators.tag.tagger import tagger_class
    from ..annotators.trainable import Recipe

    fields = {name: tagger_class(name).Settings.model_fields for name in names}
    unused = [
        key
        for key in shared["settings"]
        if not any(key in accepted for accepted in fields.values())
    ]
    recipes: list[dict[str, Any]] = [
        shared
        | {
            "tagger": name,
            "morph_tagger": "none" if shared["morph_tagger"] == "none" else name,
            "settings": {
                k: v for k, v in shared["settings"].items() if k in accepted or k in unused
            },
        }
        for name, accepted in fields.items()
    ]
    for recipe in recipes:
        Recipe(**recipe).checked_target()
    return recipes

"""`casline evaluate` and `casline compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..pipeline import CaslineError, Document, Model, Pipeline
from ..pipeline.files.decoding import write_atomically
from . import corpora
from . import options as o
from .terminal import print_json, print_table, say

if TYPE_CHECKING:
    from ..evaluation.tagging import Results

_TAGS_SHOWN = 60


def evaluate(
    gold: o.Corpora = None,
    model: o.Models = None,
    pipeline: o.PipelineName = None,
    raw: Annotated[
        bool, Option("--raw", help="From raw text, as the official UD scorer does.")
    ] = False,
    folds: Annotated[
        int | None, Option(min=2, metavar="K", help="Trains and scores K times.")
    ] = None,
    report: o.Report = None,
    train: Annotated[
        list[str] | None,
        Option(metavar="CORPUS", help="What the report's learning curve trains on."),
    ] = None,
    json: o.Json = False,
    layer: o.Layer = None,
    language: o.Language = None,
    tagger: o.Tagger = None,
    settings: o.Settings = None,
    tag_map: o.TagMap = None,
    upos_map: o.UposMap = None,
    format: o.From = None,
    encoding: o.Encoding = None,
    columns: o.Columns = None,
    read_types: o.ReadTypes = None,
    type_system: o.TypeSystem = None,
    view: o.View = None,
) -> None:
    """Score a model or a pipeline against a gold corpus."""
    given = dict(locals())
    from ..annotators.training.recipes import Recipe, corpus_language
    from ..annotators.training.uima_properties import TaggerProperties
    from ..evaluation import experiments, reports, tagging
    from ..evaluation import raw as raw_text

    if folds and (raw or model):
        raise CaslineError("--folds trains its own models on gold tokens. Drop --raw and --model.")
    if not folds and not report and (tagger or settings):
        raise CaslineError("--tagger and --set say how to train. Add --folds, or name a --model.")
    o.refuse_to_replace(report, gold or [], ".html")
    if report:
        reports.require_charts()
    properties = TaggerProperties.named_by(gold)
    if properties:
        if not model and not Path(properties.model).exists():
            raise CaslineError(f"no {properties.model} yet. Run: casline train {properties.path}")
        gold, model = [properties.file("GOLD_STANDARD")], model or [properties.model]
        given |= {"format": format or properties.format, "tag_map": tag_map or properties.tag_map}
    documents, extra = corpora.documents(gold, given), {}
    if folds:
        results, extra["folds"] = experiments.cross_validate(
            documents,
            folds,
            lambda own: Pipeline.load(pipeline, model=own),
            **corpora.recipe(given),
        )
        loaded = None
    else:
        loaded = Pipeline.load(pipeline, model=model or (), language=language)
        if properties and not pipeline:
            steps = ["whitespace_tokenizer", "sentence_splitter"]
            loaded = Pipeline.of(
                *steps, {"hmm_tagger": {"order": properties.order}}, model=(model or [])[0]
            )
        own = language or corpus_language(documents)
        if own and loaded.model_languages - {own} and not language:
            say(f"casline: the corpus seems to be in '{own}', and the model is not; see --model")
        results = tagging.collect(loaded, documents, layer and Recipe(layer=layer).target[0])
    summary = tagging.summarize(results) | extra
    if report:
        write_atomically(report, _page(results, summary, loaded, documents, given))
    if raw and loaded:
        scores = {
            name: counts.scores() for name, counts in raw_text.raw_scores(loaded, documents).items()
        }
        rows = [[name, s["precision"], s["recall"], s["f1"]] for name, s in scores.items()]
        print_json(scores) if json else print_table([["", "precision", "recall", "F1"], *rows])
    else:
        print_json(summary) if json else _print_summary(summary, list(results.gold))


def _page(
    results: "Results",
    summary: dict[str, Any],
    pipeline: Pipeline | None,
    gold: list[Document],
    given: dict[str, Any],
) -> bytes:
    from ..annotators.training.recipes import train
    from ..evaluation import experiments, reports

    recipe = corpora.recipe(given) | {"language": given["language"] or "und"}
    recipe["layer"] = given["layer"] or (results.target if results.is_spans else "pos")
    note = f"a new {recipe['tagger']} tagger, trained on parts of "
    if given["train"]:
        training, test = corpora.documents(given["train"], given), gold
        note += "the --train corpus"
    else:
        count = min(5, experiments.sentence_count(gold))
        training, test = next(experiments.folds(gold, count)) if count > 1 else ([], gold)
        note += "the gold corpus and scored on its last fifth"
    curve = experiments.learning_curve(
        training, test, (*experiments.CURVE_SHARES, 0.6, 1), **recipe
    )
    pipeline = pipeline or Pipeline.load(model=train(training, **recipe))
    return reports.evaluation_page(
        results, summary, curve, note, experiments.timing_curve(pipeline, gold)
    )


def _print_summary(summary: dict[str, Any], roles: list[str]) -> None:
    print(
        f"{summary['tokens']:,} tokens ({summary['unknown_tokens']:,} unknown), "
        f"{summary['sentences']:,} sentences\n"
    )
    is_spans = "f1" in summary[summary["target"]]
    main = ["precision", "recall", "f1"] if is_spans else ["accuracy"]
    rest = [] if is_spans else ["known", "unknown", "sentence_accuracy"]
    rows = [
        [
            role,
            *(s[key] for key in main),
            "{:.2f} to {:.2f}".format(*s["interval"]),
            *(s[key] for key in rest),
        ]
        for role in roles
        if (s := summary.get(role))
    ]
    print_table([["", *main, "95% interval", *(key.replace("_", " ") for key in rest)], *rows])
    if "folds" in summary:
        print_table([["fold", *range(1, len(summary["folds"]) + 1)], ["score", *summary["folds"]]])
    if "genres" in summary:
        print_table([["genre", summary["target"]], *summary["genres"].items()])
    tags = [
        [tag, s["gold"], s["precision"], s["recall"], s["f1"]] for tag, s in summary["tags"].items()
    ]
    print_table([["label", "gold", "precision", "recall", "F1"], *tags[:_TAGS_SHOWN]])
    if len(tags) > _TAGS_SHOWN:
        print(f"--json and --report list all {len(tags):,} labels.")
    if "calibration" in summary:
        print(f"Expected calibration error: {summary['calibration']['expected_error']:.2f} points")


def compare(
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
    report: o.Report = None,
    json: o.Json = False,
    layer: o.Layer = None,
    language: o.Language = None,
    settings: o.Settings = None,
    tag_map: o.TagMap = None,
    upos_map: o.UposMap = None,
    format: o.From = None,
    encoding: o.Encoding = None,
    columns: o.Columns = None,
    read_types: o.ReadTypes = None,
    type_system: o.TypeSystem = None,
    view: o.View = None,
) -> None:
    """Train or load several taggers, and score them on one split."""
    given = dict(locals())
    from ..annotators.training.recipes import Recipe
    from ..evaluation import experiments, reports

    o.refuse_to_replace(report, (corpus or []) + (test or []), ".html")
    if report:
        reports.require_charts()
    names = o.listed(",".join(taggers or ())) or (() if model else ("unigram", "hmm", "memm"))
    recipes = _recipes(names, corpora.recipe(given) | {"language": language or "und"})
    models = {Path(name).name: Model.load(name) for name in model or ()}
    training = corpora.documents(corpus, given) if names or not test else []
    gold = corpora.documents(test, given) if test else training
    if names and not test:
        training, gold = next(experiments.folds(training, 10))
    entrants = []
    for recipe in recipes:
        say(f"casline: training {recipe['tagger']}")
        entrants.append(experiments.train_and_enter(training, gold, bool(report), **recipe))
    target = layer and Recipe(layer=layer).target[0]
    entrants += [experiments.enter(name, own, gold, target) for name, own in models.items()]
    summary = experiments.comparison(entrants)
    if report:
        write_atomically(report, reports.comparison_page(summary))
    if json:
        print_json(summary)
        return
    rows = [
        [
            r["tagger"],
            r["score"],
            r["unknown"],
            f"{r['tokens_per_second']:,}",
            r["training_seconds"],
            r["model_bytes"] / 1e6,
        ]
        for r in summary["taggers"]
    ]
    print_table(
        [["tagger", summary["measure"], "unknown", "tokens/s", "training s", "model MB"], *rows]
    )
    pairs = [
        [d["better"], d["worse"], f"{d['p']:.3f}", "yes" if d["significant"] else "no"]
        for d in summary["differences"]
    ]
    print_table([["better", "worse", "p", "significant"], *pairs])


def _recipes(names: tuple[str, ...], shared: dict[str, Any]) -> list[dict[str, Any]]:
    """Each tagger gets the settings that it has, and is checked before any is trained."""
    from ..annotators.tag.registry import tagger_class
    from ..annotators.training.recipes import Recipe

    fields = {name: tagger_class(name).Settings.model_fields for name in names}
    unused = [key for key in shared["settings"] if not any(key in own for own in fields.values())]
    recipes: list[dict[str, Any]] = [
        shared
        | {
            "tagger": name,
            "settings": {k: v for k, v in shared["settings"].items() if k in own or k in unused},
        }
        for name, own in fields.items()
    ]
    for recipe in recipes:
        Recipe(**recipe).training()
    return recipes

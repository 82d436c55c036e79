"""`casline agree`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..pipeline import CaslineError
from ..pipeline.files.decoding import write_atomically
from ..pipeline.formats import format_named
from ..pipeline.formats.page import figure
from . import corpora
from . import options as o
from .terminal import print_json, print_table, say


def agree(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="VERSION",
            help="Folders, files or an INCEpTION export. One corpus lists its slips.",
        ),
    ],
    layer: o.Layer = None,
    csv: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Also writes the disagreements.")
    ] = None,
    report: o.Report = None,
    json: o.Json = False,
    majority: Annotated[
        Path | None,
        Option(metavar="DIR", help="Writes the majority's version, with ties left open."),
    ] = None,
    to: o.To = None,
    force: o.Force = False,
    format: o.From = None,
    encoding: o.Encoding = None,
    columns: o.Columns = None,
    read_types: o.ReadTypes = None,
    type_system: o.TypeSystem = None,
    view: o.View = None,
) -> None:
    """Compare annotated versions of the same documents."""
    given = dict(locals())
    from ..evaluation import reports, versions
    from ..evaluation.majority import majority_version

    o.refuse_to_replace(csv, inputs, ".csv")
    o.refuse_to_replace(report, inputs, ".html")
    chosen = format_named(to or "xmi", writing=True)
    found = versions.read_versions(inputs, corpora.reading(given))
    documents = [document for own in found.values() for document in own.values()]
    layer = layer or ("pos" if any("pos" in d.tokens.features for d in documents) else "upos")
    if len(found) < 2:
        if majority:
            raise CaslineError("a majority needs two versions or more. Name them all.")
        summary = versions.likely_slips(documents, layer)
    else:
        found = versions.with_the_same_texts(found)
        units = versions.units_of(found, layer)
        summary = versions.compare_versions(list(found), units)
        if majority:
            if any(majority.resolve().is_relative_to(Path(name).resolve()) for name in inputs):
                raise CaslineError(f"{majority} is among the versions. Choose another folder.")
            merged = majority_version(found, units, layer)
            paths = [majority / f"{title}{chosen.suffixes[0]}" for title in merged]
            for path in paths:
                o.refuse_to_replace(path, inputs)
                if path.exists() and not force:
                    raise CaslineError(f"{path} exists. Choose another folder, or use --force.")
            for path, document in zip(paths, merged.values()):
                document.write(path, chosen.name)
            say(f"casline: wrote {len(paths):,} document(s) to {majority}")
    if csv:
        write_atomically(csv, reports.disagreements_csv(summary))
    if report:
        write_atomically(report, reports.agreement_page(summary))
    print_json(summary) if json else _print(summary, with_places=not (csv or report))


def _print(summary: dict[str, Any], with_places: bool) -> None:
    coders = summary["coders"]
    if "observed" in summary:
        scores = {
            "observed agreement": summary["observed"],
            **{f"Cohen's kappa, {pair}": kappa for pair, kappa in summary["cohen_kappa"].items()},
            "Fleiss' kappa": summary["fleiss_kappa"],
            "Krippendorff's alpha": summary["krippendorff_alpha"],
        }
        print(
            f"{summary['compared']:,} of {summary['tokens']:,} tokens compared; "
            f"{summary['tokenized_differently']:,} tokenized differently\n"
        )
        print_table([[figure(value, 3), name] for name, value in scores.items()])
        gaps = [
            [c, summary["missing_labels"][c], len(summary["missing_documents"][c])] for c in coders
        ]
        print_table([["version", "labels missing", "documents missing"], *gaps])
        if summary["confused"]:
            print_table([["confused", "with", "times"], *summary["confused"]])
    print(f"{len(summary['disagreements']):,} place(s) to look at")
    if with_places and summary["disagreements"]:
        rows = [
            [
                f"{r['document']}:{r['begin']}",
                r["kind"],
                *r["labels"],
                f"{r['before']}[{r['word']}]{r['after']}",
            ]
            for r in summary["disagreements"]
        ]
        print_table([["place", "kind", *coders, "context"], *rows])

"""`casline agree`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..pipeline import CaslineError, Document
from ..pipeline.files.store import GuardedFile
from ..pipeline.formats import format_named
from ..pipeline.formats.base import Format
from ..pipeline.formats.page.templates import figure
from ..pipeline.inputs.reading import read_options
from ..pipeline.runs.saving import document_file
from ..pipeline.wording import counted
from . import corpora
from . import options as o
from .terminal import print_json, print_table, say


def agree(
    reading: o.InputOptions,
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
) -> None:
    """Compare annotated versions of the same documents."""
    from ..evaluation import reports
    from ..evaluation.coders import read_coders
    from ..evaluation.majority import majority_version
    from ..evaluation.slips import likely_slips
    from ..evaluation.span_agreement import compare_annotations
    from ..evaluation.versions import compare_units, token_units

    table = GuardedFile(csv, "a list of disagreements", force).check(inputs) if csv else None
    page = corpora.report_file(report, force, inputs)
    format = format_named(to or "xmi", writing=True)
    coders = read_coders(inputs, read_options(**reading.arguments()), layer)
    names = list(coders.versions)
    if len(names) > 1 and coders.selection:
        summary = compare_annotations(coders, coders.selection)
    elif len(names) > 1:
        summary = compare_units(names, token_units(coders.versions, coders.layer))
    elif majority:
        raise CaslineError("a majority needs two versions or more. Name them all.")
    else:
        summary = likely_slips(coders)
    summary |= coders.gaps() | {"against_curation": coders.against_curation()}
    if majority:
        _write_all(majority_version(coders), majority, format, force, inputs)
    if table:
        table.write(reports.disagreements_csv(summary))
    if page:
        about = corpora.about(corpus=inputs, annotators=names, layer=coders.layer)
        page.write(reports.agreement_page(about, summary))
    if json:
        print_json(summary)
    else:
        _print(summary, coders.layer, with_places=not (csv or report))


def _write_all(
    documents: dict[str, Document], folder: Path, format: Format, force: bool, inputs: list[str]
) -> None:
    """Writes the documents into a folder, after checking that none overwrites other data."""
    if any(folder.resolve().is_relative_to(Path(name).resolve()) for name in inputs):
        raise CaslineError(f"{folder} is among the versions. Choose another folder.")
    paths = [str(folder / f"{title}{format.suffixes[0]}") for title in documents]
    for path, document in zip(paths, documents.values()):
        document_file(document, path, format, force).check(inputs)
    for path, document in zip(paths, documents.values()):
        document.write(path, format.name, force=force)
    say(f"casline: wrote {len(paths):,} document(s) to {folder}")


def _print_agreement(summary: dict[str, Any], layer: str) -> None:
    """Prints the coefficients, the scores of each label, and what each version lacks."""
    if "pairwise_f1" in summary:
        print(
            f"{layer}: {counted(summary['marked'], 'place')} marked by some version\n"
            f"Compared by: {', '.join(summary['compared_by'])}\n"
        )
        pairs = [
            [pair, s["f1"], s["macro"]["f1"], s["overlap"]["f1"]]
            for pair, s in summary["pairwise_f1"].items()
        ]
        print_table([["versions", "exact F1 %", "macro F1 %", "overlap F1 %"], *pairs])
    else:
        print(
            f"{layer}: {summary['compared']:,} of {summary['tokens']:,} tokens compared; "
            f"{summary['tokenized_differently']:,} tokenized differently\n"
        )
    scores = {
        "observed agreement": summary["observed"],
        **{f"Cohen's kappa, {pair}": kappa for pair, kappa in summary["cohen_kappa"].items()},
        "Fleiss' kappa": summary["fleiss_kappa"],
        "Krippendorff's alpha": summary["krippendorff_alpha"],
    }
    if has_units := "unitizing_alpha" in summary:
        scores["Krippendorff's unitizing alpha"] = summary["unitizing_alpha"]
    print_table([[figure(value, 3), name] for name, value in scores.items()])
    if "tags" in summary:
        rows = [["label", "exact F1 %", "overlap F1 %", "unitizing alpha"]] + [
            [label, s["f1"], s["overlap_f1"], figure(s.get("unitizing_alpha"), 3)]
            for label, s in summary["tags"].items()
        ]
        print_table(rows if has_units else [row[:-1] for row in rows])
    gaps = [
        [coder, summary["missing_labels"][coder], len(summary["missing_documents"][coder])]
        for coder in summary["coders"]
    ]
    print_table([["version", "labels missing", "documents missing"], *gaps])
    if summary["confused"]:
        print_table([["confused", "with", "times"], *summary["confused"]])


def _print(summary: dict[str, Any], layer: str, with_places: bool) -> None:
    """Prints the agreement, the scores against the curation, and the places to look at."""
    from ..evaluation.places import bracketed

    if "observed" in summary:
        _print_agreement(summary, layer)
    if scores := summary["against_curation"]:
        keys = ("documents", "precision", "recall", "f1")
        rows = [[coder, *(figures[key] for key in keys)] for coder, figures in scores.items()]
        print_table(
            [["against the curation", "documents", "precision %", "recall %", "F1 %"], *rows]
        )
    print(f"{counted(len(summary['disagreements']), 'place')} to look at")
    if with_places and summary["disagreements"]:
        rows = [
            [
                r["document"],
                f"{r['sentence']}:{r['word_number']}" if r["sentence"] else "",
                r["kind"],
                *r["labels"],
                (f"{r['text']}: " if len(r["pieces"]) > 3 else "") + bracketed(r["pieces"]),
            ]
            for r in summary["disagreements"]
        ]
        print_table([["document", "sentence:word", "kind", *summary["coders"], "context"], *rows])

"""The HTML annotation viewer, for `--to html`, notebooks and the server."""

import bisect
import html
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...cas.output import Output
from ...config.languages import language_of
from ...config.tagsets import Tagset, tagset_for
from ...data.annotation import Annotation
from ...data.document import Document
from ...data.layer import Layer
from ...data.roles import is_shown
from ...data.table import InputSnapshot
from ..base import Format, WriteOptions, as_output, each, unread_features
from ..jsonl import write_object
from ..markup import read_html, recognize_markup
from ..tokens import paragraphs_of, relation_ends
from .templates import TEMPLATES, viewer_page

GIVEN = "%given"
"""The key that marks an annotation from the input. On a token, it lists the input's features."""
_TAGSET_LAYERS = {"pos": "pos", "upos": "pos", "morph": "morph", "deprel": "deprel"}


def page_content(document: Document, tagsets: Sequence[Tagset] = ()) -> dict[str, Any]:
    """Returns the JSON data that the viewer draws: the name and all views, this one first."""
    views = {name: document.view(name) for name in document.views}
    order = sorted(views, key=lambda name: views[name] is not document)
    return {
        "name": document.name,
        "views": [_view_content(name, views[name], tagsets) for name in order],
    }


def _view_content(name: str, document: Document, tagsets: Sequence[Tagset]) -> dict[str, Any]:
    """Returns one view as in JSON Lines, plus its paragraphs, relations and tag descriptions."""
    content: dict[str, Any] = json.loads(write_object(document).data)
    layers = {key: layer for key, layer in document.layers.items() if key in content["layers"]}
    for key, layer in layers.items():
        _mark_given(content["layers"][key], layer)
    unread = [feature for layer in layers.values() for feature in unread_features(layer)]
    return content | {
        "view": name,
        "paragraphs": list(paragraphs_of(document)),
        "relations": {key: ends for key, layer in layers.items() if (ends := _arc_ends(layer))},
        "internal": [key for key in layers if not is_shown(key)],
        "undrawn": [key for key in document.layers if key not in layers] + unread,
        "glossary": _glossary(document, layers, tagsets),
    }


def _arc_ends(layer: Layer) -> tuple[str, str | None] | None:
    """Returns the features from which and to which a layer's arcs run; None for a layer of spans.

    The second is None where each annotation is itself the dependent of its `head`, as in cTAKES
    and JCoRe. A phrase whose `head` is one of its own words is a span.
    """
    ends = relation_ends(layer)
    if ends and "phead" not in ends:  # CoNLL-X's projective head is a second head, no dependent
        return ends
    if "head" not in layer.features or layer.tables[0].name == "token":
        return None
    spans = zip(layer.begin.tolist(), layer.end.tolist())
    is_inside = [
        begin <= head.begin and head.end <= end
        for (begin, end), head in zip(spans, layer.values("head"))
        if isinstance(head, Annotation)
    ]
    return ("head", None) if 2 * sum(is_inside) < len(is_inside) else None


def _mark_given(rows: list[dict[str, Any]], layer: Layer) -> None:
    """Adds the key GIVEN to the JSON rows of the annotations that came from the input file."""
    document, [table] = layer.document, layer.tables
    snapshot = document.input_snapshot or InputSnapshot.of(document.tables, ())
    for row, is_given in zip(rows, snapshot.rows(table)[layer.rows].tolist()):
        if is_given:
            row[GIVEN] = []
    for feature in layer.features if table.name == "token" else ():
        for row, is_given in zip(rows, snapshot.rows_with(table, feature)[layer.rows].tolist()):
            if is_given and feature in row:
                row[GIVEN].append(feature)
    for row in rows:  # a tagger is sure of a tag that it was given, which says nothing
        if {"pos", "confidence"}.intersection(row.get(GIVEN, ())) == {"pos"}:
            row.pop("confidence", None)
            row.pop("alternatives", None)


def _glossary(
    document: Document, layers: dict[str, Layer], user_tagsets: Sequence[Tagset]
) -> dict[str, dict[str, Any]]:
    """Returns, for each token feature and layer with a known tagset, the meanings of its tags."""
    values_by_name = {name: set(layer.column("value").distinct()) for name, layer in layers.items()}
    values_by_name |= {
        role: set(document.tokens.column(role).distinct()) for role in _TAGSET_LAYERS
    }
    alternative_tags = {
        tag
        for alternatives in document.tokens.column("alternatives").distinct()
        for tag in alternatives.split()[::2]
    }
    glossary = {}
    for name, values in values_by_name.items():
        tags = set(map(str, values))
        tagset = tagset_for(
            _TAGSET_LAYERS.get(name, name), tags, language_of(document.language), user_tagsets
        )
        if tagset:
            meanings = {
                tag: tagset.meaning(tag)
                for tag in tags | (alternative_tags if name == "pos" else tags)
            }
            glossary[name] = {"tagset": tagset.description, "meanings": meanings}
    return glossary


def plain_paragraphs(document: Document) -> Iterator[tuple[bool, list[tuple[str, str | None]]]]:
    """Yields each paragraph for the page without JavaScript, as `(is_heading, pieces)`.

    A piece is a token's text with its POS tag, or the text between tokens with None.
    """
    text, tokens = document.text, document.tokens
    tags = tokens.column("pos" if "pos" in tokens.features else "upos").texts()
    forms = tokens.column("form").texts()
    tags = [f"{form} {tag}" if form and tag else tag for form, tag in zip(forms, tags)]
    begins, ends = tokens.begin.tolist(), tokens.end.tolist()
    for position, end, is_heading in paragraphs_of(document):
        pieces: list[tuple[str, str | None]] = []
        for row in range(bisect.bisect_left(begins, position), bisect.bisect_left(begins, end)):
            if position <= begins[row] and ends[row] <= end:
                pieces.append((text[position : begins[row]], None))
                pieces.append((text[begins[row] : ends[row]], tags[row]))
                position = ends[row]
        yield is_heading, [*pieces, (text[position:end], None)]


def _write_page(document: Document, tagsets: Sequence[Tagset] = ()) -> Output:
    """Returns a self-contained HTML page that shows the document's annotations."""
    page = viewer_page(
        TEMPLATES / "document.html",
        title=document.name,
        content=page_content(document, tagsets),
        paragraphs=plain_paragraphs(document),
    )
    return as_output(page)


def notebook_frame(document: Document) -> str:
    """Returns a sandboxed `iframe` with the document's viewer page, for Jupyter."""
    style = "width: 100%; height: 28rem; border: 0; resize: vertical"
    page = html.escape(_write_page(document).data.decode())
    title = html.escape(document.name)
    return (
        f'<iframe sandbox="allow-scripts" title="{title}" style="{style}" srcdoc="{page}"></iframe>'
    )


def _with_options(options: WriteOptions) -> Format:
    """Returns the HTML format with the tagsets of `--tagset` loaded into its writer."""
    tagsets = list(map(Tagset.load, options.tagset))
    return replace(HTML, write=each(partial(_write_page, tagsets=tagsets)))


HTML = Format(
    "html",
    "in: a web page; out: a page that shows the annotations",
    (".html", ".htm", ".xhtml"),
    read_html,
    each(_write_page),
    recognize=partial(recognize_markup, "html"),
    configured=_with_options,
    options=("tagset",),
)

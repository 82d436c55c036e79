"""Writes vertical files that `cwb-encode` takes as they are."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...cas.output import Output
from ...data.document import Document
from ...data.layer import Layer
from ...data.roles import is_shown
from ...files.xml import escape
from ..base import as_output, check_tokens, loss_notes
from ..head_numbers import NUMBER_FIELDS
from ..regions import attribute_name, feature_name
from ..token_lines.roles import SPANS
from ..tokens import cells, multiword_tokens, paragraphs_of, token_fields
from .declaration import BUILT_IN, DOCUMENTS, Declaration, TagDeclaration

_FIRST_FIELDS = ("word", "pos", "lemma", "upos", "morph")
"""Written even where they are empty, so that the files of a corpus have the same columns."""
_TAGS = {"paragraph": "p", "heading": "head", "sentence": "s", "name": "name", "region": ""}
_TAGS |= {"chunk": "chunk"}
_RANKS = {"p": 1, "head": 1, "s": 2, "chunk": 3, "name": 4}
"""Of regions with the same tokens, the lower is outside."""
MAX_LINE_BYTES = 65_533
_SAFE_LINE_CHARACTERS = MAX_LINE_BYTES // 4
"""A line of fewer characters cannot pass the limit."""
_BREAKS = re.compile("[\t\n\r]")


class _Region(NamedTuple):
    """A tag to write around the tokens from `first` up to `stop`."""

    first: int
    stop: int
    name: str
    attributes: dict[str, str]


def write_vertical(document: Document, fields: Sequence[str] = ()) -> Output:
    """Serializes a document as a vertical file. `fields` chooses the columns."""
    check_tokens(document, "vrt")
    tokens = document.tokens
    present = [name for name in tokens.features if is_shown(name) and name != "head"]
    present += NUMBER_FIELDS if "head" in tokens.features else ()
    column_names = token_fields(document, fields) or list(dict.fromkeys([*_FIRST_FIELDS, *present]))
    columns = [_escaped(cells(document, name, " ")) for name in column_names]
    metadata = {"id": document.name} | document.metadata
    metadata |= {"lang": document.language} if document.language else {}
    regions = list(_regions(document))
    has_texts = any(region.name in DOCUMENTS for region in regions)
    if document.metadata or not has_texts:
        regions.insert(0, _Region(0, len(tokens), "text", _attributes(metadata)))
    structures = _structures(regions)
    if "chunk" in document.pipeline_layers:  # also in a file that has none, like its neighbours
        structures.setdefault("chunk", TagDeclaration(0, ("type",)))
    declaration = Declaration(list(map(attribute_name, column_names)), structures)
    rows = list(map("\t".join, zip(*columns)))
    lines = [*declaration.header(), *_lines(rows, _glued(document), regions)]
    held = {"token", "metadata", "form", *_TAGS, *(tokens.features if fields else column_names)}
    held |= {"head"} if "dephead" in column_names else set()
    for layer in ("token", *_TAGS):
        held |= {f"{layer}:{name}" for name in _scalar_features(document.select(layer))}
    notes = loss_notes(document, "vrt", held)
    for layer in SPANS:
        if not _holds_spans(document, layer):
            notes.append(f"vrt cannot hold a {layer} that crosses another, or lies inside a token")
    if any(
        len(line.encode(errors="replace")) > MAX_LINE_BYTES
        for line in lines
        if line[_SAFE_LINE_CHARACTERS:]
    ):
        notes.append(f"has a line of over {MAX_LINE_BYTES:,} bytes, at which cwb-encode stops")
    output = as_output("\n".join(lines) + "\n", notes)
    output.declaration = "\n".join(declaration.header())
    return output


def _holds_spans(document: Document, layer: str) -> bool:
    """Returns whether all spans of a layer lie on token boundaries, and none crosses another."""
    spans, tokens, open_ends = document.select(layer), document.tokens, list[int]()
    for begin, end in zip(spans.begin.tolist(), spans.end.tolist()):
        while open_ends and open_ends[-1] <= begin:
            open_ends.pop()
        if open_ends and open_ends[-1] < end:
            return False
        open_ends.append(end)
    return bool(np.isin(spans.begin, tokens.begin).all() and np.isin(spans.end, tokens.end).all())


def _escaped(values: list[str]) -> list[str]:
    """Returns the values with `&`, `<` and `>` as XML entities."""
    escapes = {
        v: v.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") for v in set(values)
    }
    return [escapes[value] for value in values]


def _scalar_features(layer: Layer) -> list[str]:
    return list(filter(is_shown, layer.scalar_features))


def _regions(document: Document) -> Iterator[_Region]:
    """Yields the regions to write. Without marked blocks, blank lines give the paragraphs."""
    tokens = document.tokens
    for layer, tag in _TAGS.items():
        spans = document.select(layer)
        features = {name: spans.column(name).texts() for name in _scalar_features(spans)}
        names = [tag] * len(spans)
        if layer == "region":
            names = features.pop("name", names)
        if layer in SPANS and "value" in features:
            features["type"] = features.pop("value")
        first = np.searchsorted(tokens.end, spans.begin, "right").tolist()
        stop = np.searchsorted(tokens.begin, spans.end).tolist()
        for row, name in enumerate(names):
            attributes = _attributes({attribute_name(k): v[row] for k, v in features.items()})
            tag_name = re.sub(r"(?a)[^\w-]", "_", name or "region")  # `:` and `+` mean more to CWB
            yield _Region(first[row], max(stop[row], first[row]), tag_name, attributes)
    if not any(len(document.select(layer)) for layer in ("paragraph", "heading", "region")):
        for begin, end, _ in paragraphs_of(document):
            first, stop = np.searchsorted(tokens.begin, [begin, end]).tolist()
            if first < stop:
                yield _Region(first, stop, "p", {})


def _attributes(values: Mapping[str, str | None]) -> dict[str, str]:
    """Returns the values that are set, escaped, under distinct names that CWB accepts."""
    attributes: dict[str, str] = {}
    for key, value in values.items():
        if value is not None:
            name = attribute_name(feature_name(key))
            while name in attributes:
                name += "_"
            attributes[name] = escape(_BREAKS.sub(" ", value))  # CWB does not decode `&#10;`
    return attributes


def _milestones(regions: list[_Region]) -> set[str]:
    """Returns the names of the tags that only mark places, as `<pb/>` does."""
    spanning = {region.name for region in regions if region.first < region.stop}
    return {region.name for region in regions} - spanning - {*BUILT_IN, *DOCUMENTS}


def _structures(regions: list[_Region]) -> dict[str, TagDeclaration]:
    """Returns how deep each tag nests in itself, and which attributes it has."""
    structures, milestones = dict(BUILT_IN), _milestones(regions)
    open_stops = defaultdict[str, list[int]](list)
    for region in sorted(regions, key=lambda region: (region.first, -region.stop)):
        stops = open_stops[region.name]
        while stops and stops[-1] <= region.first:
            stops.pop()
        depth = None if region.name in milestones else len(stops)
        structure = TagDeclaration(depth, tuple(region.attributes))
        structures[region.name] = structures.get(region.name, structure).merged(structure)
        stops.append(region.stop)
    return structures


def _glued(document: Document) -> list[bool]:
    """Returns for each token whether `<g/>` follows it, because the next one touches it.

    The words of a multiword token such as `zum` are not glued, since they are not its pieces.
    """
    tokens = document.tokens
    is_glued = np.append(tokens.begin[1:] == tokens.end[:-1], False)
    has_form = tokens.column("form").is_set()
    for _, rows in multiword_tokens(document):
        is_glued[rows.start : rows.stop - 1] &= not has_form[rows.start : rows.stop].any()
    return list(is_glued.tolist())


def _lines(rows: list[str], is_glued: list[bool], regions: list[_Region]) -> Iterator[str]:
    """Yields the token rows with the start tags, end tags and `<g/>` between them."""

    def rank(region: _Region) -> tuple[int, int, int]:
        is_large = region.name not in _RANKS and (region.first, region.stop) in blocks
        depth = 0 if is_large or region.name in DOCUMENTS else _RANKS.get(region.name, 3)
        return region.first, -region.stop, depth

    blocks = {(region.first, region.stop) for region in regions if _RANKS.get(region.name) == 1}
    opening, closing, milestones = defaultdict(list), defaultdict(list), _milestones(regions)
    for region in sorted(regions, key=rank):
        attributes = "".join(f' {name}="{value}"' for name, value in region.attributes.items())
        start_tag, end_tag = f"<{region.name}{attributes}>", f"</{region.name}>"
        if region.first < region.stop:
            opening[region.first].append(start_tag)
            closing[region.stop].append(end_tag)
            continue
        # CWB takes `<x/>` for a start tag, so one that may nest needs its end tag.
        empty = f"{start_tag[:-1]}/>" if region.name in milestones else f"{start_tag}\n{end_tag}"
        (opening if rows and not region.first else closing)[region.first].append(empty)
    for number, row in enumerate(rows):
        yield from reversed(closing.get(number, ()))
        yield from opening.get(number, ())
        yield row
        if is_glued[number]:
            yield "<g/>"
    yield from reversed(closing[len(rows)])

"""Writes TEI: inserts sentences, spans, tokens and trees into the input file, or a new one."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...cas.output import Output
from ...data.document import Document
from ...files.decoding import UNDECODED
from ...files.xml import escape
from ..base import loss_notes
from ..tokens import multiword_tokens, paragraphs_of
from .annotating import extract_text
from .links import LINK_GROUP
from .profile import Profile, built_in_profile
from .reading import ExtractedText
from .tei_changes import Replacement, escape_text
from .tei_edits import MarkupEdits, token_attributes
from .tei_masking import mask_outside_text
from .tei_trees import TreeWriter
from .tree import MarkupParser, Node
from .wrapping import (
    AlignedElement,
    ContentModel,
    NewElement,
    SpanWrapper,
    align_tree,
    insertions,
    runs_by_leaf,
)

_SUPPORTED = {"token", "sentence", "name", "name:value", "multiword", "inner_word", "form"}
_SUPPORTED |= {"pos", "upos", "morph", "lemma", "paragraph", "heading", "metadata"}
_SUPPORTED |= {"chunk", "chunk:value", "head", "deprel"}
_BLOCK_ROLES = {"notes", "blocks", "headings", "sentences"}
_MINIMAL_KEYS = ("title", "author", "date", "language")

# From TEI's schema: the elements that each new one may hold, and those with text that refuse it.
_IN_PC = "abbr add am c choice corr damage del ex expan g mod orig reg sic subst supplied unclear"
_IN_W = (
    f"{_IN_PC} anchor app caesura cb fw gap gb hi lb m milestone note pb pc q seg space surplus w"
)
_IN_S = (
    f"{_IN_W} addname address affiliation att cit cl code country date distinct email emph figure "
    "foreign forename formula genname geogname gi gloss graphic ident idno incident index kinesic "
    "measure mentioned name namelink num orgname pause persname phr placename ptr quote ref region "
    "rolename rs said settlement socalled surname term time title unit val vocal"
)
_TEXT_ONLY = (
    "activity age altident am att authority binaryobject c catdesc channel classcode code "
    "collection constitution constraint creation defaultval depth derivation desc dim domain egxml "
    "ex f fdescr factuality figdesc formula fsdescr funder g geo gi height ident idno institution "
    "interaction interp langknown language locale locus m mapping measuregrp meeting memberof "
    "metsym msname oref outputrendition pref pc postbox postcode preparedness principal purpose "
    "rendition repository resp series span sponsor string tag tagusage val valdesc width witness"
)
_NO_TEXT = (
    "choice subst app rdggrp cit div body front back text sp lg list table row figure address "
    "epigraph argument castlist castgroup listbibl titlepage doctitle postscript set"
)


def _content_model(children: str, also_not_in: str = "") -> ContentModel:
    """Returns a content model from space-separated names of allowed children and banned parents."""
    parents = f"{_TEXT_ONLY} {_NO_TEXT} {also_not_in}"
    return ContentModel(frozenset(children.split()), frozenset(parents.split()))


_CONTENT_MODELS = {
    "s": _content_model(_IN_S, "w line zone"),
    "name": _content_model(_IN_S, "w line zone"),
    "phr": _content_model(_IN_S, "w line zone"),
    "w": _content_model(_IN_W),
    "pc": _content_model(_IN_PC),
}
_BOM_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Original(NamedTuple):
    """The TEI file that a document was read from."""

    data: bytes
    encoding: str
    profile: Profile


def write_tei(document: Document) -> Output:
    """Returns the document as TEI: its input file with the annotations added, or a new file."""
    data, encoding, profile = document.original or _minimal_tei(document)
    # An encoding that names the byte order leaves the file's mark as it is.
    encoding = _BOM_ENCODINGS.get(data[:2], encoding)
    if encoding in ("utf-8-sig", "ascii") and not _declares_other_encoding(data):
        encoding = "utf-8"
    source = data.decode(encoding.removesuffix("-sig"), "surrogateescape")
    source = UNDECODED.sub("\ufffd", source)  # as the reader did with a stray byte
    root = MarkupParser(source, is_xml=True).root
    writer = _TeiWriter(document, source, root, extract_text(root, profile))
    written = _with_replacements(source, writer.replacements())
    if document.original and document.replaced_words:
        written = mask_outside_text(written, document.replaced_words)
    notes = writer.notes()
    if "head" in document.tokens.features or LINK_GROUP["type"] in source:
        trees = TreeWriter(document, written, profile)
        written = _with_replacements(written, trees.replacements())
        if trees.lost:
            notes.append(
                f"left out {trees.lost:,} dependencies whose tokens or sentence have no tag"
            )
    return Output([written.encode(encoding.removesuffix("-sig"), "xmlcharrefreplace")], notes=notes)


def _with_replacements(source: str, replacements: Iterable[Replacement]) -> str:
    """Returns a file's text with these ranges replaced."""
    pieces, position = [], 0
    for begin, end, text in sorted(replacements, key=lambda change: change[:2]):
        if begin >= position:  # else it lies within an element whose content was replaced
            pieces += [source[position:begin], text]
            position = end
    return "".join([*pieces, source[position:]])


def _declares_other_encoding(data: bytes) -> bool:
    """Returns whether a file's XML declaration names an encoding other than UTF-8."""
    return bool(re.match(rb"""<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf-8))""", data))


class _TeiWriter:
    """Computes the changes that put a document's annotations and edits into a TEI file."""

    def __init__(
        self, document: Document, source: str, root: Node, extracted: ExtractedText
    ) -> None:
        self.document, self.extracted, self.root = document, extracted, root
        top = next(child for child in root.children if isinstance(child, Node))
        self.prefix = top.name.removesuffix(top.name.rpartition(":")[2])
        self.edits = MarkupEdits(document, source, root, extracted) if document.original else None
        self.new_elements: list[NewElement] = []

    def replacements(self) -> Iterator[Replacement]:
        """Yields the changes to the file's own markup, and the new tags."""
        extracted, edits = self.extracted, self.edits
        block_ids = {
            id(span.node)
            for span in extracted.elements
            if extracted.profile.roles.labels(span.node) & _BLOCK_ROLES
        }
        runs = runs_by_leaf(extracted.leaves, (edits.unedited if edits else self.document).text)
        tree = align_tree(self.root, runs, block_ids, edits.changes.unwrapped if edits else set())
        for layer, spans in (
            ("sentence", self._span_elements("sentence", "s")),
            ("name", self._span_elements("name", "name")),
            ("chunk", self._span_elements("chunk", "phr")),
            ("token", self._token_elements()),
        ):
            marked = edits.still_marked[layer] if edits else set()
            self._wrap(tree, [span for span in spans if (span.begin, span.end) not in marked])
        yield from ((offset, offset, tag) for offset, tag in insertions(tree, self.prefix))
        if edits:
            yield from edits.replacements([run for leaf_runs in runs.values() for run in leaf_runs])

    def _wrap(self, tree: AlignedElement, spans: list[NewElement]) -> None:
        """Inserts one layer's elements into the tree, except any that overlaps an earlier one."""
        self.new_elements += spans
        disjoint: list[NewElement] = []
        for span in spans:
            if not disjoint or disjoint[-1].end <= span.begin:
                disjoint.append(span)
        if disjoint:
            SpanWrapper(disjoint, _CONTENT_MODELS).wrap(tree)

    def _span_elements(self, layer: str, name: str) -> list[NewElement]:
        """Returns an element called `name` for each annotation of a layer, its value as `type`."""
        spans = self.document.select(layer)
        kinds = [kind and "_".join(kind.split()) for kind in spans.column("value").texts()]
        rows = zip(spans.begin.tolist(), spans.end.tolist(), kinds)
        return [
            NewElement(begin, end, name, _format_attributes({"type": kind}))
            for begin, end, kind in rows
        ]

    def _token_elements(self) -> Iterator[NewElement]:
        """Yields a `w` or `pc` element for each token, and one `w` for each multiword token."""
        tokens, words = self.document.tokens, self.document.words.texts()
        columns = (tokens.column(role).texts() for role in ("lemma", "pos", "upos", "morph"))
        analyses = [token_attributes(*analysis) for analysis in zip(*columns)]
        multiwords = {rows.start: rows for _, rows in multiword_tokens(self.document)}
        begins, ends, row = tokens.begin.tolist(), tokens.end.tolist(), 0
        touches = (tokens.begin[1:] == tokens.end[:-1]).tolist()
        joins = [{"join": "right" if is_touching else None} for is_touching in (*touches, False)]
        has_form = tokens.column("form").is_set()
        while row < len(words):
            rows = multiwords.get(row)
            if rows and np.any(has_form[rows.start : rows.stop]):
                inner = (
                    _format_attributes({"norm": words[word]} | analyses[word]) for word in rows
                )
                empty = "".join(f"<{self.prefix}w{attributes}/>" for attributes in inner)
                yield NewElement(
                    begins[row], ends[rows[-1]], "w", _format_attributes(joins[rows[-1]]), empty
                )
                row = rows.stop
                continue
            name = "w" if any(map(str.isalnum, words[row])) else "pc"
            form = {"norm": words[row] if has_form[row] else None}
            yield NewElement(
                begins[row], ends[row], name, _format_attributes(form | analyses[row] | joins[row])
            )
            row += 1

    def notes(self) -> list[str]:
        """Returns warnings about the annotations and metadata that could not be written."""
        document, supported = self.document, set(_SUPPORTED)
        lost = [f"the metadata '{key}'" for key in document.metadata if key not in _MINIMAL_KEYS]
        if self.edits:  # the file has a place for each feature that was read from it
            unedited, lost = self.edits.unedited, self.edits.changes.lost
            layers = {name: unedited.select(name) for name in ("element", "token", "sentence")}
            supported |= {
                "element",
                *(
                    f"{name}:{feature}"
                    for name, layer in layers.items()
                    for feature in layer.features
                ),
            }
        notes = loss_notes(document, "tei", supported)
        notes += [f"tei has no place for {', '.join(lost)}"] if lost else []
        if count := sum(not element.pieces for element in self.new_elements):
            notes.append(f"left out {count:,} annotation(s) that overlap, or where TEI allows none")
        return notes


def _format_attributes(attributes: dict[str, str | None]) -> str:
    """Returns ` name="value"` for each attribute that has a value, escaped for XML."""
    return "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if value)


def _minimal_tei(document: Document) -> Original:
    """Builds a TEI file with a document's metadata, headings and paragraphs, and no annotations."""

    def field(name: str, value: str | None) -> str:
        return f"<{name}>{escape_text(value)}</{name}>" if value else ""

    metadata, body = document.metadata, "<div>\n"
    pieces: list[str] = []
    for begin, end, is_heading in paragraphs_of(document):
        start = "</div>\n<div>\n" if is_heading and pieces else ""
        pieces.append(f"{start}{field('head' if is_heading else 'p', document.text[begin:end])}\n")
    body += "".join(pieces) or "<p/>\n"
    title = field("title", metadata.get("title") or document.name)
    source = field("date", metadata.get("date")) + field("idno", document.name)
    is_valid = re.fullmatch(r"[A-Za-z]{1,8}(-[A-Za-z0-9]{1,8})*", document.language or "")
    language = _format_attributes({"xml:lang": document.language if is_valid else None})
    text = (
        '<?xml version="1.0" encoding="UTF-8"?>\n<TEI xmlns="http://www.tei-c.org/ns/1.0">\n'
        f"<teiHeader><fileDesc><titleStmt>{title}{field('author', metadata.get('author'))}"
        "</titleStmt><publicationStmt><p>Annotated with casline.</p></publicationStmt>"
        f"<sourceDesc><bibl>{source}</bibl></sourceDesc></fileDesc></teiHeader>\n"
        f"<text{language}><body>\n{body}</div>\n</body></text>\n</TEI>\n"
    )
    return Original(text.encode(errors="replace"), "utf-8", built_in_profile("tei"))

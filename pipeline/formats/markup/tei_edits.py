"""Writes a document's edits into the markup that its TEI file already has."""

import bisect
import html
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...arrays.characters import NOT_XML
from ...data.annotation import Annotation
from ...data.column import as_text
from ...data.document import Document
from ...data.masking import Replacements
from ...data.roles import is_feature_of
from ...errors import CaslineError
from ...files.xml import escape
from ..regions import feature_name
from .annotating import join_parts, labelled_spans, tree_to_document, trim_leading_space
from .reading import ElementSpan, ExtractedText
from .tree import ATTRIBUTES, Node, TextNode
from .wrapping import TextRun

Replacement = tuple[int, int, str]
"""A range of the file, and what stands there instead."""

_ATTRIBUTE = re.compile(r"""(\s+)([^\s=]+)(\s*=\s*)("[^"]*"|'[^']*')""")
_TAG = re.compile(rf"(<[^\s!?<>]{ATTRIBUTES}>)")
_BETWEEN_TAGS = re.compile(rf"<!--.*?-->|<\?.*?\?>|<{ATTRIBUTES}>|(\s+)", re.S)
_SYNTAX = re.compile(r"(<\?xml\s.*?\?>|<!\[CDATA\[|<![A-Z]+(?:\s+[\w.]+(?=\s*\[))?|&#?\w+;)", re.S)
_REFERENCE = re.compile(r"&#?\w+;")
_LABEL_ATTRIBUTES = re.compile(
    r"xmlns.*|xml:(lang|space)|join|part|break|pos|msd|type|rend|unit|targFunc"
)
_TEXT_EDGE = "\udfff"
"""Fences the document's text until `mask_outside_text` has run. No file can hold it."""
_REMEDY = "Write another format, or set document.original = None for a minimal TEI document."


def escape_text(text: str) -> str:
    """Escapes text for XML element content. Characters that XML forbids become spaces."""
    return NOT_XML.sub(" ", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def token_attributes(
    lemma: str | None, pos: str | None, upos: str | None, morph: str | None
) -> dict[str, str | None]:
    """Returns a token's `lemma`, `pos` and `msd` attributes, in the ParlaMint convention."""
    description = "|".join(filter(None, [upos and f"UPosTag={upos}", morph]))
    return {"lemma": lemma, "pos": pos or upos, "msd": description or None}


class MarkupEdits:
    """Compares a document with its TEI file as read afresh, to find what must change there."""

    def __init__(
        self, document: Document, source: str, root: Node, extracted: ExtractedText
    ) -> None:
        self.document, self.source, self.root, self.extracted = document, source, root, extracted
        self.profile = extracted.profile
        self.unedited = tree_to_document(root, self.profile, document.name)
        self.unwrapped: set[Node] = set()
        """The elements whose tags go, while their content stays."""
        self.still_marked: dict[str, set[tuple[int, int]]] = defaultdict(set)
        """For each layer, the spans that the file still marks."""
        self.lost: list[str] = []
        """The additions that have no place in the file."""
        self._attributes: dict[Node, dict[str, str | None]] = defaultdict(dict)
        self._renamed: dict[Node, str] = {}
        self._contents: dict[Node, str] = {}
        self._replacements: list[Replacement] = []
        self._attribute_name_cache: dict[str, dict[str, str]] = {}
        self._compare_tokens()
        self._compare_sentences()
        self._compare_elements()
        self._compare_names()
        self._compare_chunks()
        self._compare_blocks()
        self._compare_metadata()

    def _annotations_by_span(self, layer: str) -> dict[tuple[int, int], Annotation]:
        """Returns the edited document's first annotation of a layer for each `(begin, end)`."""
        annotations = reversed(list(self.document.select(layer)))
        return {(annotation.begin, annotation.end): annotation for annotation in annotations}

    def _with_pieces(
        self, spans: list[ElementSpan]
    ) -> Iterator[tuple[ElementSpan, list[ElementSpan]]]:
        """Yields each annotation's span, and the elements that `part` cuts it into."""
        pieces = trim_leading_space(spans, self.extracted.text)
        places = {piece.node: place for place, piece in enumerate(pieces)}
        joined = join_parts(pieces)
        starts = [*(places[span.node] for span in joined), len(pieces)]
        for span, start, stop in zip(joined, starts, starts[1:]):
            yield span, pieces[start:stop]

    def _unwrap(self, piece: ElementSpan) -> None:
        """Records the removal of an element's start and end tags. Its content stays."""
        node, text = piece.node, self.extracted.text
        if node in self.unwrapped:
            return
        self.unwrapped.add(node)
        self._replacements.append((node.begin, node.content_begin, ""))
        if node.end > node.content_begin:
            # Between two `w`, the reader sees a space that the file need not have.
            needs_space = text[piece.end : piece.end + 1] == " " and self.source[node.end] == "<"
            self._replacements.append((self._end_tag_offset(node), node.end, " " * needs_space))

    def _end_tag_offset(self, node: Node) -> int:
        return self.source.rindex("<", 0, node.end)

    def _compare_tokens(self) -> None:
        """Records attribute changes for edited tokens, and unwraps removed ones."""
        if not self.extracted.tokens:
            return
        old_tokens = list(self.unedited.tokens)
        begins = self.unedited.tokens.begin.tolist()
        tokens, multiwords = (
            self._annotations_by_span("token"),
            self._annotations_by_span("multiword"),
        )
        for span, pieces in self._with_pieces(self.extracted.tokens):
            rows = slice(
                bisect.bisect_left(begins, span.begin), bisect.bisect_left(begins, span.end)
            )
            pairs = [(old, tokens.get((old.begin, old.end))) for old in old_tokens[rows]]
            words = [
                child
                for child in span.node.children
                if isinstance(child, Node) and child.key == span.node.key
            ]
            is_multiword = len(pairs) > 1
            if not all(new for _, new in pairs) or (is_multiword and span[:2] not in multiwords):
                for piece in (*pieces, *(ElementSpan(0, 0, word) for word in words)):
                    self._unwrap(piece)
                continue
            self.still_marked["token"].add(span[:2])
            for number, (old, new) in enumerate(pairs):
                assert new is not None
                self.still_marked["token"].add((old.begin, old.end))
                nodes = [words[number]] if is_multiword else [piece.node for piece in pieces]
                self._compare_analyses(nodes, old, new)
                self._compare_features("token", nodes, old, new)

    def _compare_analyses(self, nodes: list[Node], old: Annotation, new: Annotation) -> None:
        """Records changes to a token's lemma, POS tag, morphology and form as attribute changes."""
        before, after = (
            token_attributes(token["lemma"], token["pos"], token["upos"], token["morph"])
            for token in (old, new)
        )
        # An `msd` in the user's own tagset gains no `UPosTag`.
        if old["morph"] and old["morph"] == new["morph"] and not old["upos"]:
            after["msd"] = before["msd"]
        changes = {}
        for role, key in (("lemma", "lemma"), ("pos", "pos"), ("morph", "msd")):
            if after[key] != before[key]:
                read_from = (
                    name
                    for name in self.profile.features.get(role, ())
                    if name in nodes[0].attributes
                )
                changes[next(read_from, key)] = after[key]
            if key not in nodes[0].attributes:
                changes.setdefault(key, after[key])
        if new["form"] != old["form"]:
            changes["norm"] = new["form"] or self.document.text[new.begin : new.end]
        self._set_attributes(nodes, changes)

    def _set_attributes(self, nodes: Sequence[Node], changes: Mapping[str, str | None]) -> None:
        """Records attribute changes for an element's pieces. Only the first gains new ones."""
        for node in nodes:
            for key, value in changes.items():
                if key in node.attributes or (node is nodes[0] and value is not None):
                    self._attributes[node][key] = value

    def _attribute_names(self, layer: str) -> dict[str, str]:
        """Returns the attribute that each of a layer's features was read from."""
        if layer not in self._attribute_name_cache:
            features = self.unedited.select(layer).features
            spans = {"token": self.extracted.tokens, "sentence": self.extracted.sentences}.get(
                layer
            )
            nodes = (span.node for span in spans or self.extracted.elements)
            names = self._attribute_name_cache[layer] = {}
            for key in sorted({key for node in nodes for key in node.attributes}):
                name = feature_name(key)
                name = f"{name}_attribute" if f"{name}_attribute" in features else name
                if name in features and not is_feature_of(layer, name):
                    names[name] = key
        return self._attribute_name_cache[layer]

    def _compare_features(
        self, layer: str, nodes: list[Node], old: Annotation, new: Annotation
    ) -> None:
        """Records attribute changes for the edited features that were read from attributes."""
        for feature, key in self._attribute_names(layer).items():
            before, after = old[feature], new[feature]
            is_link = before and (key == "xml:id" or before.startswith("#"))
            if is_link and after and self.document.replaced_words.apply(before) != before:
                continue  # `mask_outside_text` keeps ids valid and distinct
            if after != before:
                self._set_attributes(nodes, {key: None if after is None else as_text(after)})

    def _compare_sentences(self) -> None:
        """Records attribute changes for edited sentences, and unwraps removed ones."""
        sentences = self._annotations_by_span("sentence") if self.extracted.sentences else {}
        for (span, pieces), old in zip(
            self._with_pieces(self.extracted.sentences), self.unedited.sentences
        ):
            if new := sentences.get(span[:2]):
                self.still_marked["sentence"].add(span[:2])
                self._compare_features("sentence", [piece.node for piece in pieces], old, new)
            else:
                for piece in pieces:
                    self._unwrap(piece)

    def _compare_elements(self) -> None:
        """Records edits to the layer `element`. Fails if a structural element was removed."""

        def by_place(document: Document) -> dict[tuple[int, int, str], list[Annotation]]:
            places = defaultdict(list)
            for element in reversed(list(document.select("element"))):
                places[element.begin, element.end, element["name"]].append(element)
            return places

        old_elements, new_elements = by_place(self.unedited), by_place(self.document)
        for span in trim_leading_space(self.extracted.elements, self.extracted.text):
            place = span.begin, span.end, span.node.name
            if not old_elements[place]:
                continue
            old = old_elements[place].pop()
            if new_elements[place]:
                self._compare_features("element", [span.node], old, new_elements[place].pop())
            elif self.profile.roles.labels(span.node) or span.node.key in self.profile.choices:
                raise CaslineError(
                    f"the element <{span.node.name}> at offset {span.begin} was removed or "
                    f"renamed, but the TEI file's structure needs it. {_REMEDY}"
                )
            else:
                self._unwrap(span)
        if any(new_elements.values()):
            self.lost.append("new elements")

    def _compare_names(self) -> None:
        """Relabels the elements of edited named entities, and unwraps those of removed ones."""
        elements = trim_leading_space(self.extracted.elements, self.extracted.text)
        marked = [span for span in elements if self._entity_label(span.node)]
        begins, names = [span.begin for span in marked], self._annotations_by_span("name")
        for span, old_value in labelled_spans(elements, self.profile.names):
            nested = marked[
                bisect.bisect_left(begins, span.begin) : bisect.bisect_left(begins, span.end)
            ]
            if span[:2] not in names:
                for inner in nested:  # which would else be read as names in its place
                    self._unwrap(inner)
            elif span.node not in self.unwrapped:
                self.still_marked["name"].add(span[:2])
                if (value := names[span[:2]]["value"]) != old_value:
                    for piece in nested:
                        is_piece = (
                            piece.node.name == span.node.name and "part" in piece.node.attributes
                        )
                        if piece.node is span.node or is_piece:
                            self._relabel(piece.node, value and "_".join(as_text(value).split()))

    def _compare_chunks(self) -> None:
        """Unwraps the elements of removed and relabelled chunks. The latter are written anew."""
        phrases = [
            span
            for span in self.extracted.elements
            if span.node.name.rpartition(":")[2] in self.profile.chunks
        ]
        pieces_of = {span.node: pieces for span, pieces in self._with_pieces(phrases)}
        chunks = self._annotations_by_span("chunk") if phrases else {}
        trimmed = trim_leading_space(phrases, self.extracted.text)
        for span, old_value in labelled_spans(trimmed, self.profile.chunks):
            if span[:2] in chunks and chunks[span[:2]]["value"] == old_value:
                self.still_marked["chunk"].add(span[:2])
            else:
                for piece in pieces_of[span.node]:
                    self._unwrap(piece)

    def _entity_label(self, node: Node) -> str | None:
        """Returns the named entity label of an element; empty or None if it marks no entity."""
        kind = self.profile.names.get(node.name.rpartition(":")[2], "")
        return node.attributes.get(kind[1:]) if kind.startswith("@") else kind

    def _relabel(self, node: Node, value: str | None) -> None:
        """Changes a named entity's label, by renaming its element or by setting an attribute."""
        prefix, colon, local = node.name.rpartition(":")
        kind = self.profile.names[local]
        if not kind.startswith("@"):
            element_name = next(
                (name for name, label in self.profile.names.items() if label == value), None
            )
            self._renamed[node] = f"{prefix}{colon}{element_name or 'name'}"
            if element_name:
                return
        self._set_attributes([node], {kind[1:] if kind.startswith("@") else "type": value})

    def _compare_blocks(self) -> None:
        """Fails if a paragraph or heading was removed, and lists added ones in `lost`."""
        for layer in ("paragraph", "heading"):
            old = {(block.begin, block.end) for block in self.unedited.select(layer)}
            new = self._annotations_by_span(layer).keys()
            if old - new:
                raise CaslineError(
                    f"a {layer} was removed, but the TEI file's structure needs it. {_REMEDY}"
                )
            if new - old:
                self.lost.append(f"new {layer}s")

    def _compare_metadata(self) -> None:
        """Records the changes for each metadata value that was edited, the language included."""
        old = self.unedited.metadata
        new = {key: str(value) for key, value in self.document.metadata.items()}
        if self.document.declared_language != self.unedited.declared_language:
            new["language"] = self.document.declared_language or ""
        for key in [key for key in old | new if old.get(key, "") != new.get(key, "")]:
            if key == "id" and new.get(key) == self.document.replaced_words.apply(old.get(key, "")):
                continue  # `mask_outside_text` keeps ids valid
            self._set_metadata(key, new.get(key), old.get(key, ""))

    def _set_metadata(self, key: str, value: str | None, old_value: str) -> None:
        """Changes or removes a metadata value where it was read and where it is repeated."""
        nodes, places = list(self.root.elements()), []
        for selector in self.profile.metadata_selectors.get(key, ()):
            attribute = selector.attribute
            for node in filter(selector.matches, nodes):
                if node.attributes.get(attribute) if attribute else node.children:
                    places.append((node, attribute))
        old_values = {"".join(part.split()) for part in (old_value, *old_value.split("; "))} - {""}
        for node in nodes:
            if node.key == "teiheader":
                places += [
                    (inner, "") for inner in node.elements() if _has_only_text(inner, old_values)
                ]
        if value and not old_value:
            places = []
            self._add_metadata(key, value, nodes)
        for number, (node, attribute) in enumerate(dict.fromkeys(places)):
            current = node.attributes.get(attribute, "") if attribute else _text_of(node)
            if value and number and "".join(current.split()) not in old_values:
                continue  # another title or date. With no value it goes, or it would be read next
            is_coauthor = number and "; " in old_value
            new_value = None if is_coauthor else value or None
            if attribute:
                self._attributes[node][attribute] = new_value
            if not attribute or (attribute == "when" and node.children):
                self._contents.setdefault(node, new_value or "")

    def _add_metadata(self, key: str, value: str, nodes: list[Node]) -> None:
        """Adds a new language, title or author to the file. Any other key is listed in `lost`."""
        statement = next(
            (node for node in nodes if node.key == "titlestmt" and node.children), None
        )
        titles = [node for node in statement.elements() if node.key == "title"] if statement else []
        if key == "language":
            is_p4 = any(node.key.endswith(".2") for node in nodes[:2])
            for node in (node for node in nodes if node.key == "text"):
                self._attributes[node]["lang" if is_p4 else "xml:lang"] = value
        elif key in ("title", "author") and titles:
            name = titles[-1].name.removesuffix("title") + key
            element = f"<{name}>{escape_text(value)}</{name}>"
            self._replacements.append((titles[-1].end, titles[-1].end, element))
        else:
            self.lost.append(f"the metadata '{key}'")

    def replacements(self, runs: list[TextRun]) -> Iterator[Replacement]:
        """Yields all changes to the file. `runs` align the extracted text with it, in order."""
        yield from self._replacements
        yield from self._text_replacements(runs)
        for run in runs if self.document.replaced_words else ():
            yield from ((edge, edge, _TEXT_EDGE) for edge in (run.source_begin, run.source_end))
        for node in (self._attributes.keys() | self._renamed.keys()) - self.unwrapped:
            name = self._renamed.get(node, node.name)
            rest = self.source[node.begin + 1 + len(node.name) : node.content_begin]
            yield (
                node.begin,
                node.content_begin,
                f"<{name}{_rewrite_attributes(rest, self._attributes[node])}",
            )
            if node in self._renamed and node.end > node.content_begin:
                yield self._end_tag_offset(node), node.end, f"</{name}>"
        text_offsets = sorted(run.source_begin for run in runs) if self._contents else []
        for node, content in self._contents.items():
            if bisect.bisect_left(text_offsets, node.content_begin) < bisect.bisect_left(
                text_offsets, node.end
            ):
                raise CaslineError(f"the edited metadata in <{node.name}> is also text. {_REMEDY}")
            if node.end > node.content_begin:
                yield node.content_begin, self._end_tag_offset(node), escape_text(content)

    def _text_replacements(self, runs: list[TextRun]) -> Iterator[Replacement]:
        """Yields the changes to the file for the characters of the text that were edited."""
        old, new = self.unedited.text, self.document.text
        if old == new:
            return
        for run, following in zip(runs, [*runs[1:], None]):
            if run.is_literal and old[run.begin : run.end] != new[run.begin : run.end]:
                # One by one, since a new tag may stand between any two characters.
                for source_offset, offset in enumerate(range(run.begin, run.end), run.source_begin):
                    if old[offset] != new[offset]:
                        yield source_offset, source_offset + 1, escape_text(new[offset])
            elif old[run.begin : run.end] != new[run.begin : run.end]:
                before, after = old[run.begin - 1 : run.begin], old[run.end : run.end + 1]
                text = " " * (before == " ") + new[run.begin : run.end] + " " * (after == " ")
                is_cdata = self.source.startswith("<", run.source_begin)
                text = text if is_cdata else new[run.begin : run.end]
                yield run.source_begin, run.source_end, escape_text(text)
            gap = slice(run.end, following.begin if following else len(old))
            if following and old[gap] != new[gap]:
                yield from self._fill_gap(run, following, new[gap])

    def _fill_gap(self, run: TextRun, following: TextRun, text: str) -> Iterator[Replacement]:
        """Replaces the white space between two words, as masking 'Anna Berg' as a whole does."""
        parts = _BETWEEN_TAGS.finditer(self.source, run.source_end, following.source_begin)
        spaces = [part.span() for part in parts if part[1]]
        if not spaces or self.unedited.text[run.end : following.begin] != " ":
            raise CaslineError(
                f"the white space at offset {run.end} was edited, but in the TEI file it stands "
                f"for markup. Keep it. Or: {_REMEDY}"
            )
        yield *spaces[0], escape_text(text)
        yield from ((begin, end, "") for begin, end in spaces[1:])


def _text_of(node: Node) -> str:
    return "".join(
        child.text if isinstance(child, TextNode) else _text_of(child) for child in node.children
    )


def _has_only_text(node: Node, values: set[str]) -> bool:
    """Returns whether an element has no child elements and its text, unspaced, is in `values`."""
    is_innermost = all(isinstance(child, TextNode) for child in node.children)
    return is_innermost and "".join(_text_of(node).split()) in values


def _rewrite_attributes(rest: str, values: Mapping[str, str | None]) -> str:
    """Returns what follows a start tag's name, with attributes changed, removed or added."""
    pending = dict(values)

    def replaced(attribute: re.Match[str]) -> str:
        space, key, equals, _ = attribute.groups()
        if key not in pending:
            return attribute[0]
        value = pending.pop(key)
        return "" if value is None else f'{space}{key}{equals}"{escape(value)}"'

    rest = _ATTRIBUTE.sub(replaced, rest)
    added = "".join(
        f' {key}="{escape(value)}"' for key, value in pending.items() if value is not None
    )
    ending = "/>" if rest.endswith("/>") else ">"
    return rest.removesuffix(ending) + added + ending


def mask_outside_text(markup: str, words: Replacements) -> str:
    """Applies the document's word replacements to the TEI header, comments and attributes.

    Ids that contain a replaced word become `masked-N`, and references to them follow.
    """
    ids: dict[str, str] = {}

    def resolve_letter(reference: re.Match[str]) -> str:
        character = html.unescape(reference[0])
        return character if character.isalnum() else reference[0]

    def mask_text(text: str) -> str:
        parts = _SYNTAX.split(_REFERENCE.sub(resolve_letter, text))
        replaced = list(map(words.apply, parts[::2]))
        if replaced == parts[::2]:
            return text
        # This may be an attribute, a comment or an entity's value, so the mask must suit them all.
        parts[::2] = [
            "".join(
                "_" if before != after and after in "<>&\"'-%]" else after
                for before, after in zip(old, new)
            )
            for old, new in zip(parts[::2], replaced)
        ]
        return "".join(parts)

    def masked_id(id: str) -> str:
        return id if words.apply(id) == id else ids.setdefault(id, f"masked-{len(ids) + 1}")

    def mask_attribute(attribute: re.Match[str]) -> str:
        space, key, equals, quoted = attribute.groups()
        value = quoted[1:-1]
        if key == "xml:id":
            value = masked_id(value)
        elif value.startswith("#"):
            value = re.sub(r"[^\s#]+", lambda target: masked_id(target[0]), value)
        elif not _LABEL_ATTRIBUTES.fullmatch(key):
            value = mask_text(value)
        return f"{space}{key}{equals}{quoted[0]}{value}{quoted[0]}"

    def mask_markup(stretch: str) -> str:
        parts = _TAG.split(stretch)
        parts[::2] = map(mask_text, parts[::2])
        parts[1::2] = (_ATTRIBUTE.sub(mask_attribute, tag) for tag in parts[1::2])
        return "".join(parts)

    stretches = markup.split(_TEXT_EDGE)
    stretches[::2] = map(mask_markup, stretches[::2])
    return "".join(stretches)

"""Finds a document's edits by comparing it with its TEI file, and says what must change there."""

import bisect
from collections import defaultdict
from collections.abc import Iterator

from ...data.annotation import Annotation
from ...data.column import as_text
from ...data.document import Document
from ...data.roles import is_feature_of
from ...errors import CaslineError
from ..regions import feature_name
from .annotating import join_parts, labelled_spans, tree_to_document, trim_leading_space
from .reading import ElementSpan, ExtractedText
from .tei_changes import REMEDY, MarkupChanges, Replacement
from .tei_masking import text_replacements
from .tei_metadata import compare_metadata
from .tree import Node
from .wrapping import TextRun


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
        self.document, self.source, self.extracted = document, source, extracted
        self.profile = extracted.profile
        self.unedited = tree_to_document(root, self.profile, document.name)
        self.changes = MarkupChanges(source, extracted.text)
        self.still_marked: dict[str, set[tuple[int, int]]] = defaultdict(set)
        """For each layer, the spans that the file still marks."""
        self._attribute_name_cache: dict[str, dict[str, str]] = {}
        self._compare_tokens()
        self._compare_sentences()
        self._compare_elements()
        self._compare_names()
        self._compare_chunks()
        self._compare_blocks()
        compare_metadata(document, self.unedited, root, self.profile, self.changes)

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
                    self.changes.unwrap(piece)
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
        self.changes.set_attributes(nodes, changes)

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
                self.changes.set_attributes(nodes, {key: None if after is None else as_text(after)})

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
                    self.changes.unwrap(piece)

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
                    f"renamed, but the TEI file's structure needs it. {REMEDY}"
                )
            else:
                self.changes.unwrap(span)
        if any(new_elements.values()):
            self.changes.lost.append("new elements")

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
                    self.changes.unwrap(inner)
            elif span.node not in self.changes.unwrapped:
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
                    self.changes.unwrap(piece)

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
            self.changes.renamed[node] = f"{prefix}{colon}{element_name or 'name'}"
            if element_name:
                return
        self.changes.set_attributes([node], {kind[1:] if kind.startswith("@") else "type": value})

    def _compare_blocks(self) -> None:
        """Fails if a paragraph or heading was removed, and lists added ones in `lost`."""
        for layer in ("paragraph", "heading"):
            old = {(block.begin, block.end) for block in self.unedited.select(layer)}
            new = self._annotations_by_span(layer).keys()
            if old - new:
                raise CaslineError(
                    f"a {layer} was removed, but the TEI file's structure needs it. {REMEDY}"
                )
            if new - old:
                self.changes.lost.append(f"new {layer}s")

    def replacements(self, runs: list[TextRun]) -> Iterator[Replacement]:
        """Yields all changes to the file. `runs` align the extracted text with it, in order."""
        yield from self.changes.replacements(runs)
        yield from text_replacements(self.document, self.unedited.text, self.source, runs)

"""Builds a document from a markup tree: its text, annotations and metadata."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ...config.languages import language_of
from ...data.document import Document
from ..regions import Region, add_regions
from ..text import text_document
from ..tokens import UNIVERSAL_TAGS, word_offsets
from .links import add_trees
from .omission import Omissions
from .profile import Profile
from .reading import ElementSpan, ExtractedText, outermost
from .tree import Node, TextNode

_ELEMENTS_WITH_METADATA = 5_000
_MAX_AUTHORS = 50
_UPOS = "UPosTag="


def extract_text(root: Node, profile: Profile) -> ExtractedText:
    """Extracts a tree's text. If there is none, retries with the usually omitted visible parts."""
    text_roots = list(outermost(root, profile, "text")) or [root]
    extracted = ExtractedText(text_roots, profile, Omissions(root, profile))
    extracted.omissions.count_outside(text_roots)
    if not extracted.text and extracted.omissions.has_visible_words:
        lenient = ExtractedText(text_roots, profile, Omissions(root, profile, is_lenient=True))
        lenient.omissions.count_outside(text_roots)
        return lenient
    return extracted


def tree_to_document(root: Node, profile: Profile, name: str) -> Document:
    """Returns a document with a tree's text, metadata, blocks, elements, tokens and entities."""
    extracted = extract_text(root, profile)
    metadata = extract_metadata(root, profile)
    document = text_document(extracted.text, name, metadata)
    document.omitted += extracted.omissions.counts
    if language_of(metadata.get("language")):
        document.language = metadata["language"]
    for layer, is_heading in (("paragraph", False), ("heading", True)):
        if blocks := [block[:2] for block in extracted.blocks if block.is_heading == is_heading]:
            document.add(layer, np.array(blocks))
    spans = trim_leading_space(extracted.elements, extracted.text)
    segments = {span.node for span in (*extracted.tokens, *extracted.sentences)}
    elements: list[Region] = [
        (begin, end, node.name, node.attributes)
        for begin, end, node in spans
        if node.name and node not in segments
    ]
    add_regions(document, "element", elements)
    sentences = join_parts(trim_leading_space(extracted.sentences, extracted.text))
    add_regions(
        document,
        "sentence",
        [(begin, end, None, _remaining_attributes(node, ())) for begin, end, node in sentences],
    )
    _add_tokens(document, join_parts(trim_leading_space(extracted.tokens, extracted.text)), profile)
    add_trees(document, root)
    for layer, labels in (("name", profile.names), ("chunk", profile.chunks)):
        if labelled := labelled_spans(spans, labels):
            offsets = [span[:2] for span, _ in labelled]
            document.add(layer, offsets, value=[value for _, value in labelled])
    return document


def trim_leading_space(spans: list[ElementSpan], text: str) -> list[ElementSpan]:
    """Returns the spans with each begin moved past any white space."""
    trimmed = []
    for span in spans:
        begin, end, node = span
        while begin < end and text[begin].isspace():
            begin += 1
        trimmed.append(span if begin == span.begin else ElementSpan(begin, end, node))
    return trimmed


def join_parts(spans: Sequence[ElementSpan]) -> list[ElementSpan]:
    """Merges the spans of elements that TEI's `part="I"`, `"M"` and `"F"` mark as one."""
    joined: list[ElementSpan] = []
    for span in spans:
        is_continuation = span.node.attributes.get("part") in ("M", "F")
        if is_continuation and joined and joined[-1].node.attributes.get("part") in ("I", "M"):
            joined[-1] = joined[-1]._replace(end=span.end)
        else:
            joined.append(span)
    return joined


def labelled_spans(
    spans: list[ElementSpan], labels: dict[str, str]
) -> list[tuple[ElementSpan, str]]:
    """Returns the outermost named entities or chunks among elements, each with its label.

    `labels` gives each element's label, or names the attribute that holds it, as in `@type`.
    """
    labelled: list[tuple[ElementSpan, str]] = []
    candidates = [span for span in spans if span.node.name.rpartition(":")[2] in labels]
    for span in join_parts(candidates):
        kind = labels[span.node.name.rpartition(":")[2]]
        value = span.node.attributes.get(kind[1:]) if kind.startswith("@") else kind
        if value and span.begin < span.end and (not labelled or labelled[-1][0].end <= span.begin):
            labelled.append((span, value))
    return labelled


def _remaining_attributes(node: Node, used: Sequence[str]) -> dict[str, str]:
    """Returns an element's attributes, except `part`, `join` and those in `used`."""
    remaining = node.attributes.copy()
    for key in ("part", "join", *used):
        remaining.pop(key, None)
    return remaining


def _token_features(node: Node, profile: Profile) -> dict[str, str]:
    """Returns a token element's lemma, tags and morphology, and its other attributes."""
    features, used = {}, []
    for role, names in profile.features.items():
        for name in names:
            if value := node.attributes.get(name):
                features[role] = value
                used.append(name)
                break
    if features.get("morph", "").startswith(_UPOS):
        features["upos"], _, features["morph"] = features["morph"][len(_UPOS) :].partition("|")
        features = {role: value for role, value in features.items() if value}
    if features.get("pos") in UNIVERSAL_TAGS:
        features.setdefault("upos", features["pos"])
    return _remaining_attributes(node, used) | features


def words_of_multiword(token: Node) -> list[Node]:
    """Returns the tokens inside a token if each has a `norm`, as ParlaMint writes multiwords."""
    words = [
        child for child in token.children if isinstance(child, Node) and child.key == token.key
    ]
    return words if all(word.attributes.get("norm") for word in words) else []


def _add_tokens(document: Document, tokens: list[ElementSpan], profile: Profile) -> None:
    """Adds the token elements to the document as tokens and multiword tokens."""
    rows, multiwords = [], []
    for begin, end, node in tokens:
        words = words_of_multiword(node) if len(node.children) > 1 else []
        if not 1 < len(words) <= end - begin:
            rows.append((begin, end, None, _token_features(node, profile)))
            continue
        multiwords.append((begin, end))
        forms = [word.attributes["norm"] for word in words]
        for word, form, (start, stop) in zip(
            words, forms, word_offsets(document.text[begin:end], forms)
        ):
            features = _token_features(word, profile) | {"form": form}
            del features["norm"]
            rows.append((begin + start, begin + stop, None, features))
    add_regions(document, "token", rows, roles=(*profile.features, "upos", "form"))
    if multiwords:
        document.add("multiword", multiwords)


def extract_metadata(root: Node, profile: Profile) -> dict[str, str]:
    """Returns the metadata that the profile selects: the first value for a key, but all authors."""
    by_key = defaultdict(list)
    visible = _visible_elements(root, profile) if profile.hidden else root.elements()
    for node in itertools.islice(visible, _ELEMENTS_WITH_METADATA):
        by_key[node.key].append(node)
        by_key["*"].append(node)
    metadata = {}
    for key, selectors in profile.metadata_selectors.items():
        for selector in selectors:
            nodes = [node for node in by_key[selector.steps[-1].key] if selector.matches(node)]
            if not nodes:
                continue
            values = (_metadata_value(node, selector.attribute, profile) for node in nodes)
            limit = _MAX_AUTHORS if key == "author" else 1
            if selected := list(itertools.islice(filter(None, values), limit)):
                metadata[key] = "; ".join(dict.fromkeys(selected))
                break
    return metadata


def _visible_elements(root: Node, profile: Profile) -> Iterator[Node]:
    """Yields the elements outside hidden parts, whose text must not leak into the metadata."""
    pending = [root]
    while pending:
        node = pending.pop()
        roles = profile.roles.labels(node)
        if "hidden" not in roles or "keep" in roles:
            yield node
            pending += [child for child in reversed(node.children) if isinstance(child, Node)]


def _metadata_value(node: Node, attribute: str, profile: Profile) -> str:
    """Returns an attribute's value or, if none is named, up to 1,000 characters of the text."""
    if attribute:
        return node.attributes.get(attribute, "").strip()
    return " ".join(_metadata_text(node, profile).split())[:1000]


def _metadata_text(node: Node, profile: Profile) -> str:
    """Returns an element's text without notes and hidden parts.

    Children with no text between them are joined by spaces, as the parts of a name often touch.
    """
    has_text = any(isinstance(child, TextNode) and child.text.strip() for child in node.children)
    parts = [
        child.text if isinstance(child, TextNode) else _metadata_text(child, profile)
        for child in node.children
        if isinstance(child, TextNode) or not profile.roles.labels(child) & {"notes", "hidden"}
    ]
    return ("" if has_text else " ").join(parts)

"""Recognizes, splits and reads TEI, JATS and other XML or SGML, guided by a profile."""

import re
from collections.abc import Iterator

from ...config.resources import built_in
from ...data.document import Document
from ...errors import CaslineError, NotADocumentError
from ...files.xml import escape
from ..base import DocumentPart, Input, Likeness
from ..text import count_words
from .annotating import extract_metadata, extract_text, tree_to_document
from .profile import Profile, built_in_profile
from .reading import outermost
from .tei_writer import Original
from .tree import NON_CONTENT, MalformedXmlError, MarkupParser, Node, TooDeepError

_ROOT = re.compile(rf"(?:\s|{NON_CONTENT})*+<(?:[\w-]+:)?([^\W\d][\w.-]*)[\s/>]", re.S)
_NAMESPACE = re.compile(r"[^<>]{0,2000}?\sxmlns[:=]")
_START_CHARACTERS = 100_000
_XML_SUFFIXES = (".xml", ".nxml", ".tei", ".xhtml")
_SIGNATURES = {
    "article": re.compile(r"<(?:front|article-meta)[\s/>]|//NLM//|<article[^<>]*>\s*<body[\s>]"),
    "doc": re.compile(r"<DOC[\s>]|<docno>"),
}
"""For roots that many kinds of XML share: what else a file needs to get their profile."""


def root_name(source: Input) -> str:
    """Returns the lower-case local name of a file's root element, or "" if it has none."""
    match = _ROOT.match(source.text[:_START_CHARACTERS])
    return match[1].lower() if match else ""


def _profile_name(source: Input) -> str:
    """Returns the name of the built-in profile for a file's root element, by default `xml`."""
    root = root_name(source)
    signature = _SIGNATURES.get(root)
    if signature and not signature.search(source.text, 0, _START_CHARACTERS):
        return "xml"
    matching = (
        name
        for name in built_in("profiles")
        if root in map(str.lower, built_in_profile(name).roots)
    )
    return next(matching, "xml")


def _parse(name: str | None, source: Input) -> tuple[MarkupParser, Profile]:
    """Parses a file as XML or, if it is malformed and doesn't claim to be XML, as SGML.

    Also returns its profile: the user's, the built-in one called `name`, or the detected one.
    """
    name = name or _profile_name(source)
    is_xml = source.text.lstrip().startswith("<?xml") or source.name.lower().endswith(_XML_SUFFIXES)
    try:
        parser = MarkupParser(source.text, is_xml=True)
    except (MalformedXmlError, TooDeepError):
        if is_xml or name in ("tei", "jats"):
            raise
        parser = MarkupParser(source.text, is_xml=False)
    return parser, source.options.profile or built_in_profile(name)


def _check_attributes_for_text(root: Node) -> None:
    """Refuses a file whose text is all in attributes, where it would give an empty document."""
    for node in root.elements():
        for attribute, value in node.attributes.items():
            if sum(word.isalpha() for word in value.split()) > 1:
                raise CaslineError(
                    f"has text only in attributes, such as '{attribute}' of <{node.name}>, which "
                    "are not read. Convert it to plain text, CSV or JSON Lines."
                )


def read_markup(name: str | None, source: Input) -> Document:
    """Reads an XML or SGML file as one document, with the profile `name` or the detected one."""
    parser, profile = _parse(name, source)
    document = tree_to_document(parser.root, profile, source.name)
    if not document.text and profile.guess_blocks:
        _check_attributes_for_text(parser.root)
    if source.options.tagged and not len(document.tokens):
        raise NotADocumentError("marks no tokens, so it holds no tags. Name an annotated corpus.")
    if unresolved := sorted(parser.entities.unresolved):
        document.notes.append(f"no DTD is read, so these are not known: {' '.join(unresolved[:5])}")
    if root_name(source) in ("tei", "teicorpus", "tei.2", "teicorpus.2"):
        document.original = Original(source.data, source.encoding, profile)
    return document


def split_documents(name: str | None, source: Input) -> Iterator[DocumentPart]:
    """Yields each document of a multi-document file as XML of its own; nothing for a single one."""
    parser, profile = _parse(name, source)
    nodes = list(outermost(parser.root, profile, "documents"))
    top_elements = [child for child in parser.root.children if isinstance(child, Node)]
    if len(nodes) > 1 or (nodes and nodes != top_elements and name == "tei"):
        prolog = re.sub(
            r"""\s+encoding\s*=\s*["'][^"']*["']""", "", source.text[: top_elements[0].begin]
        )
        for node in nodes:
            wrapper = Node("", {}, None)
            wrapper.children.append(node)
            text = source.text[node.begin : node.end]
            yield DocumentPart(
                extract_metadata(wrapper, profile).get("id"),
                prolog + _with_inherited_language(text, node),
            )
        if not source.options.profile:
            yield from _remainder(parser, nodes, profile)


def _remainder(
    parser: MarkupParser, documents: list[Node], profile: Profile
) -> Iterator[DocumentPart]:
    """Yields the file without its documents, if any text stands between them."""
    begins = [0, *(node.end for node in documents)]
    ends = [*(node.begin for node in documents), len(parser.source)]
    rest = "\n".join(parser.source[begin:end] for begin, end in zip(begins, ends))
    if count_words(extract_text(MarkupParser(rest, parser.is_xml).root, profile).text):
        yield DocumentPart("remainder", rest)


def _with_inherited_language(text: str, node: Node) -> str:
    """Returns an element's markup with the `xml:lang` of its nearest ancestor added, if needed."""
    ancestor = node
    while ancestor.parent and "xml:lang" not in ancestor.attributes:
        ancestor = ancestor.parent
    if ancestor is node or ancestor.parent is None:
        return text
    name_end = len(node.name) + 1
    return (
        f'{text[:name_end]} xml:lang="{escape(ancestor.attributes["xml:lang"])}"{text[name_end:]}'
    )


def may_hold_several(name: str | None, source: Input) -> bool:
    """Guesses, without parsing the file, whether it contains several documents."""
    profile = source.options.profile or built_in_profile(name or _profile_name(source))
    document_tags = {re.split(r"[\[\s]", selector)[0].lower() for selector in profile.documents}
    if source.options.profile or (name or _profile_name(source)) == "xml":
        return any(f"<{key}" in source.text.lower() for key in document_tags)
    return bool(document_tags) and not (name == "tei" and root_name(source) in document_tags)


def recognize_root(name: str | None, source: Input) -> Likeness:
    """Returns how surely a file that starts with a tag is in the format `name`, by its root."""
    root = _ROOT.match(source.text[:_START_CHARACTERS])
    if not root or root[1] in ("XMI", "CAS"):
        return Likeness.NONE
    detected = _profile_name(source)
    if name:
        return Likeness.CERTAIN if detected == name else Likeness.NONE
    if detected in ("tei", "jats", "html"):
        return Likeness.NONE
    if source.name.lower().endswith(_XML_SUFFIXES) or _NAMESPACE.match(source.text, root.end(1)):
        return Likeness.CERTAIN
    is_declared = detected != "xml" or root[0].lstrip().startswith(("<?xml", "<!DOCTYPE"))
    # A file of tags often has lines such as <doc> around its tokens.
    is_closed = not source.options.tagged and source.text[-200:].rstrip().endswith(f"</{root[1]}>")
    is_plain = is_declared or is_closed or source.options.profile
    return Likeness.PLAIN if is_plain else Likeness.POSSIBLE

"""Reads DOCX, ODT and EPUB, which are zip files of markup."""

import posixpath
from urllib.parse import unquote

from ...data.document import Document
from ...errors import CaslineError, located
from ..base import Input
from .annotating import tree_to_document
from .docx import EMBEDDED, HEADERS, WordConverter
from .html import html_profile, parse_html
from .omission import Omissions
from .package import ZipPackage, encrypted_error
from .profile import built_in_profile
from .tree import Node

_PICTURES = (".jpg", ".jpeg", ".png", ".gif", ".webp")
_PARENT_STYLE = "style:parent-style-name"


def read_docx(source: Input) -> Document:
    """Reads a Word file, with its properties as metadata."""
    package = ZipPackage(source)
    converter = WordConverter(package)
    document = tree_to_document(converter.convert(), html_profile(source), source.name)
    document.omitted += converter.omitted
    return package.with_metadata(document, "docProps/core.xml")


def read_odt(source: Input) -> Document:
    """Reads an ODT file. Its headers and footers are read only if it has no other text."""
    package = ZipPackage(source)
    manifest = package.tree("META-INF/manifest.xml", False)
    if any(node.key == "encryption-data" for node in manifest.elements()):
        raise encrypted_error()
    profile = source.options.profile or built_in_profile("odt")
    content, styles = package.tree("content.xml"), package.tree("styles.xml", False)
    _apply_odt_styles(content, styles)
    document = tree_to_document(content, profile, source.name)
    master_pages = [node for node in styles.elements() if node.key == "master-page"]
    omissions = Omissions(styles, profile)
    for page in master_pages:
        omissions.count(page, HEADERS)
    if omissions.counts and not document.text:
        headers = Node("", {}, None)
        headers.children += master_pages
        return package.with_metadata(tree_to_document(headers, profile, source.name), "meta.xml")
    for name in package.names:
        if name.endswith("/content.xml"):
            omissions.count(package.tree(name), EMBEDDED)
    document.omitted += omissions.counts
    return package.with_metadata(document, "meta.xml")


def _apply_odt_styles(content: Node, styles: Node) -> None:
    """Sets the key of elements that a style hides, raises or lowers, for the profile to match."""
    keys: dict[str, str] = {}
    for node in (*styles.elements(), *content.elements()):
        attributes = node.attributes
        if node.key == "style" and (inherited := keys.get(attributes.get(_PARENT_STYLE, ""))):
            keys[attributes.get("style:name", "")] = inherited
        elif node.key == "text-properties" and node.parent:
            name = node.parent.attributes.get("style:name")
            position = attributes.get("style:text-position", "0")
            if name and attributes.get("text:display") == "none":
                keys[name] = "hidden-text"
            elif name and not position.startswith("0") and keys.get(name) != "hidden-text":
                keys[name] = "sub" if position.startswith(("sub", "-")) else "sup"
        else:
            key = keys.get(attributes.get("text:style-name", ""))
            if key and (node.key == "span" or key == "hidden-text"):
                node.key = key


def _attribute_values(root: Node, key: str, attribute: str) -> list[str]:
    """Returns one attribute's value for each element whose lower-case local name is `key`."""
    return [node.attributes.get(attribute, "") for node in root.elements() if node.key == key]


def read_epub(source: Input) -> Document:
    """Reads an EPUB's chapters, in the order of its spine, as one document."""
    package = ZipPackage(source)
    container = package.tree("META-INF/container.xml")
    path = next(iter(_attribute_values(container, "rootfile", "full-path")), "?")
    contents = package.tree(path)
    files = dict(
        zip(_attribute_values(contents, "item", "id"), _attribute_values(contents, "item", "href"))
    )
    encrypted_files = _attribute_values(
        package.tree("META-INF/encryption.xml", False), "cipherreference", "URI"
    )
    folder = posixpath.dirname(path)
    spine = (unquote(files.get(id, id)) for id in _attribute_values(contents, "itemref", "idref"))
    book, profile = Node("", {}, None), html_profile(source)
    for name in dict.fromkeys(posixpath.normpath(posixpath.join(folder, href)) for href in spine):
        if name in map(unquote, encrypted_files):
            raise CaslineError("is locked by DRM, so its text cannot be read. Use a free copy.")
        if not name.lower().endswith(_PICTURES):
            text = package.text(name)
            with located(name):
                book.children += parse_html(text, profile, is_xhtml=True).children
    document = package.with_metadata(tree_to_document(book, profile, source.name), path)
    document.language = document.metadata.get("language")
    return document

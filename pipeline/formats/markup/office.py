"""DOCX, ODT and EPUB, which are zips of markup."""

import io
import posixpath
from urllib.parse import unquote

from ...data.document import Document
from ...errors import CaslineError, describe, located, require
from ...files.archives import Archive, safe_path
from ...files.decoding import decode
from ..base import Format, Input
from .annotating import document_of, metadata_of
from .html import html_document
from .profile import built_in_profile
from .tree import Node, Scanner

MAX_MARKUP_BYTES = 100 << 20
_OLE = b"\xd0\xcf\x11\xe0"
_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Subtitle'] => h2:fresh"
_MARKUP_SUFFIXES = (".xml", ".rels", ".xhtml", ".html", ".htm", ".opf")


def _encrypted() -> CaslineError:
    return CaslineError("is encrypted, or in an old binary format. Save it without a password.")


class _Package:
    def __init__(self, source: Input) -> None:
        if source.data.startswith(_OLE):
            raise _encrypted()
        if not source.data.startswith(b"PK"):
            raise CaslineError(
                "is no zip, as its suffix would have it. Give its format with --from."
            )
        self.archive = Archive(io.BytesIO(source.data), len(source.data))
        members = self.archive.members
        self.markup = [name for name, *_ in members if name.lower().endswith(_MARKUP_SUFFIXES)]
        pictures = sum(
            size for name, size, _ in members if "/media/" in name or "Pictures/" in name
        )
        if sum(size for _, size, _ in members) - pictures > MAX_MARKUP_BYTES + len(source.data):
            raise CaslineError(
                f"unpacks to over the limit of {MAX_MARKUP_BYTES >> 20} MB. Split it."
            )

    def tree(self, name: str, is_needed: bool = True) -> Node:
        data = self.archive.find(safe_path(name))
        if data is None and is_needed:
            raise CaslineError(f"lacks its part {name}. Save it again.")
        with located(name):
            return Scanner(decode(data)[0] if data else "", is_xml=False).root

    def described(self, document: Document, part: str) -> Document:
        document.metadata |= metadata_of(self.tree(part, False), built_in_profile("office"))
        return document


def _read_docx(source: Input) -> Document:
    mammoth, package = require("mammoth", "documents"), _Package(source)
    for name in package.markup:
        if b"<!DOCTYPE" in (package.archive.find(name) or b"").replace(b"\0", b""):
            raise CaslineError(f"{name} has a DOCTYPE, which Word never writes. Save it again.")
    try:
        converted = mammoth.convert_to_html(
            io.BytesIO(source.data),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda _: [],
        )
    except Exception as error:  # mammoth lets through whatever a damaged file causes
        raise CaslineError(f"is damaged ({describe(error)[:200]}). Save it again.") from None
    return package.described(html_document(converted.value, source), "docProps/core.xml")


def _read_odt(source: Input) -> Document:
    package = _Package(source)
    manifest = package.tree("META-INF/manifest.xml", False)
    if any(node.key == "encryption-data" for node in manifest.elements()):
        raise _encrypted()
    profile = source.options.profile or built_in_profile("odt")
    document = document_of(package.tree("content.xml"), profile, source.name)
    return package.described(document, "meta.xml")


def _attributes(root: Node, key: str, attribute: str) -> list[str]:
    return [node.attributes.get(attribute, "") for node in root.elements() if node.key == key]


def _read_epub(source: Input) -> Document:
    package = _Package(source)
    path, *_ = [*_attributes(package.tree("META-INF/container.xml"), "rootfile", "full-path"), "?"]
    contents = package.tree(path)
    files = dict(zip(_attributes(contents, "item", "id"), _attributes(contents, "item", "href")))
    locked = _attributes(package.tree("META-INF/encryption.xml", False), "cipherreference", "URI")
    book = Node("", {}, None)
    for id in dict.fromkeys(_attributes(contents, "itemref", "idref")):
        name = posixpath.normpath(
            posixpath.join(posixpath.dirname(path), unquote(files.get(id, id)))
        )
        if name in map(unquote, locked):
            raise CaslineError("is locked by DRM, so its text cannot be read. Use a free copy.")
        book.children += package.tree(name).children
    profile = source.options.profile or built_in_profile("html")
    document = package.described(document_of(book, profile, source.name), path)
    document.language = document.metadata.get("language")
    return document


DOCX = Format("docx", "Word; needs the extra documents", (".docx",), _read_docx, aliases=("word",))
ODT = Format("odt", "OpenDocument text", (".odt",), _read_odt)
EPUB = Format("epub", "EPUB", (".epub",), _read_epub)

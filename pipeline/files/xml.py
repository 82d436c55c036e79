"""Parses XML 1.0 and 1.1 safely, and escapes names and values for writing XMI."""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from lxml import etree

from ..arrays.characters import NOT_XML, NOT_XML_1_1
from ..errors import CaslineError

XMI_NAMESPACE = "http://www.omg.org/XMI"
_PARSER_OPTIONS = {
    "resolve_entities": False,
    "no_network": True,
    "huge_tree": True,
    "remove_comments": True,
    "remove_pis": True,
}
_CHUNK_BYTES, _PROLOG_CHUNK_BYTES = 1 << 16, 1 << 10
_VERSION_1_1 = re.compile(
    r"""\ufeff?<\?xml\s+version\s*=\s*["']1\.1["'](?:\s+encoding\s*=\s*["']([\w.-]+))?"""
)
# libxml2 knows only XML 1.0, so references to control characters pass through it marked.
_MARK = "\ufdd0"
_TO_MARK = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&#(x[0-9a-fA-F]{1,8}|\d{1,9});|\ufdd0", re.S)
_MARKED = re.compile(f"{_MARK}([0-9a-f]{{4}})")
_AS_REFERENCES = re.compile("[\x01-\x1f\x7f-\x9f\u2028]")
_REFERENCE = re.compile("&([^;]+);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_NEEDS_ESCAPE = re.compile('[&<>"\x00-\x1f\x7f-\x9f\u2028\ud800-\udfff\ufffe\uffff]')


class _RootFoundError(Exception):
    """Stops the parser at the root element, and carries that element's tag."""

    pass


class _PrologTarget:
    """A parser target that stops at the root element, before any entity could be used."""

    def doctype(self, *_: object) -> None:
        raise CaslineError("has a DOCTYPE, and DTDs and entities are never resolved. Remove it.")

    def start(self, tag: str, *_: object) -> None:
        raise _RootFoundError(tag)

    def close(self) -> None:
        pass


_idle_prolog_parsers: list[Any] = []
"""Making one takes lxml longer than parsing a small file, and a Word file has a dozen of those."""


def _root_tag(data: bytes) -> str:
    """Returns the tag of an XML file's root. Raises an error if a DOCTYPE comes before it."""
    try:
        parser = _idle_prolog_parsers.pop()
    except IndexError:
        parser = etree.XMLParser(target=_PrologTarget(), **_PARSER_OPTIONS)
    try:
        for start in range(0, len(data), _PROLOG_CHUNK_BYTES):
            parser.feed(data[start : start + _PROLOG_CHUNK_BYTES])
        parser.close()
    except _RootFoundError as root:
        _idle_prolog_parsers.append(parser)  # the error has reset it
        return str(root.args[0])
    except etree.XMLSyntaxError as error:
        raise _malformed_error(error) from None
    return ""


class XmlFile:
    """An XML 1.0 or 1.1 file whose version and root tag are known. A DOCTYPE is refused."""

    def __init__(self, data: bytes) -> None:
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        declaration = _VERSION_1_1.match(
            data[:200].decode("utf-16" if is_utf16 else "utf-8", "ignore")
        )
        self.version = "1.1" if declaration else "1.0"
        self._has_marks = False
        if declaration:
            try:
                text = data.decode("utf-16" if is_utf16 else declaration[1] or "utf-8")
            except (LookupError, UnicodeError) as error:
                raise CaslineError(f"not in the encoding it declares: {error}.") from None
            text = re.sub("\r\x85|[\x85\u2028]", "\n", text.partition("?>")[2])
            text = _TO_MARK.sub(_mark_control_character, text)
            data, self._has_marks = text.encode(), _MARK in text
        self.data = data
        self.root_tag = _root_tag(data)

    def tree(self) -> Any:
        """Parses the whole file, and returns its lxml root element."""
        try:
            return etree.fromstring(self.data, etree.XMLParser(**_PARSER_OPTIONS))
        except etree.XMLSyntaxError as error:
            raise _malformed_error(error) from None

    def elements(self) -> Iterator[Any]:
        """Yields each child of the root, freeing it afterwards, and last the root itself."""
        parser, root = etree.XMLPullParser(("start",), tag=self.root_tag, **_PARSER_OPTIONS), None
        try:
            for start in range(0, len(self.data), _CHUNK_BYTES):
                parser.feed(self.data[start : start + _CHUNK_BYTES])
                for _, element in parser.read_events():
                    root = element if root is None else root
                if root is not None:  # its last child may not be whole yet
                    yield from root[:-1]
                    del root[:-1]
            root = parser.close()
        except etree.XMLSyntaxError as error:
            raise _malformed_error(error) from None
        yield from root
        yield root

    def restore(self, value: str) -> str:
        """Puts back in a parsed value the XML 1.1 control characters that were hidden from lxml."""
        return (
            _MARKED.sub(lambda match: chr(int(match[1], 16)), value) if self._has_marks else value
        )


def parse_tree(data: bytes) -> Any:
    """Returns the lxml root element of an XML file. Raises CaslineError if it is malformed."""
    return XmlFile(data).tree()


def _malformed_error(error: Any) -> CaslineError:
    """Converts lxml's syntax error to a CaslineError with the line number and a remedy."""
    problem = re.sub(r", line \d+, column \d+.*", "", str(error.msg), flags=re.S).strip()
    return CaslineError(
        f"line {error.lineno or 1}: not well-formed XML: {problem}. "
        "If the file was cut short, export or copy it again."
    )


def _mark_control_character(match: re.Match[str]) -> str:
    """Replaces a reference to a control character with a placeholder that XML 1.0 allows."""
    if not match[1]:
        return match[0].replace(_MARK, f"{_MARK}fdd0")
    code_point = int(match[1][1:], 16) if match[1][0] == "x" else int(match[1])
    needs_mark = code_point == ord(_MARK) or (0 < code_point < 32 and code_point not in (9, 10, 13))
    return f"{_MARK}{code_point:04x}" if needs_mark else match[0]


@lru_cache(4096)
def is_name(name: str) -> bool:
    """Returns whether a string is a valid local name for an XML element or attribute."""
    try:
        etree.QName(name)
    except ValueError:
        return False
    return "{" not in name


def escape(value: str, version: str = "1.0") -> str:
    """Escapes an attribute value or text. Characters that the XML version forbids become spaces."""
    if value.isalnum() or not _NEEDS_ESCAPE.search(value):
        return value
    value = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    value = value.replace('"', "&quot;").replace("\t", "&#9;")
    value = value.replace("\n", "&#10;").replace("\r", "&#13;")
    if value.isprintable():
        return value
    value = (NOT_XML if version == "1.0" else NOT_XML_1_1).sub(" ", value)
    # XML 1.1 demands references for these, and 1.0 allows them.
    return _AS_REFERENCES.sub(lambda match: f"&#{ord(match[0])};", value)


def unescape(raw: bytes, is_attribute: bool = True) -> str:
    """Decodes raw UTF-8 content as an XML parser would: resolves references and line ends.

    In an attribute value, literal tabs and line breaks become spaces.
    """
    text = raw.decode()
    if not text.isprintable():
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace("\n", " ").replace("\t", " ") if is_attribute else text
    return _REFERENCE.sub(_resolve_reference, text) if "&" in text else text


def _resolve_reference(reference: re.Match[str]) -> str:
    """Returns the character for a numeric reference or one of XML's five predefined entities."""
    name = reference[1]
    if name[0] != "#":
        return _ENTITIES[name]
    return chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))


@lru_cache(4096)
def type_of_tag(tag: str) -> str:
    """Returns the UIMA type name for a `{uri}name` tag, as Java's XmiCasDeserializer does."""
    uri, _, local = tag.lstrip("{").rpartition("}")
    try:
        parts = urlsplit(uri)
    except ValueError:
        raise CaslineError(f"'{uri}' is no namespace of a type. Correct it.") from None
    host = reversed(parts.netloc.removeprefix("www.").split("."))
    package = ".".join(
        filter(None, [*host, *unquote(parts.path).removesuffix(".ecore").split("/")])
    )
    return local if package in ("", "uima.noNamespace") else f"{package}.{local}"


def _namespace_of(package: str) -> str:
    """Returns the XMI namespace URI of a UIMA package: `http:///a/b.ecore` for `a.b`."""
    return f"http:///{quote(package.replace('.', '/'), errors='replace')}.ecore"


@lru_cache(4096)
def is_type_name(name: str) -> bool:
    """Returns whether a UIMA type name can be written as an XMI element and read back unchanged."""
    package, _, local = name.rpartition(".")
    return is_name(local) and type_of_tag(f"{{{_namespace_of(package)}}}{local}") == name


class Namespaces:
    """The namespace prefixes of one XMI file, which are assigned on first use."""

    def __init__(self, declared: dict[str, str] | None = None) -> None:
        """Starts from `declared`, which maps each prefix that the file already has to its URI."""
        self._declared = declared or {}
        self._prefixes = {uri: prefix for prefix, uri in self._declared.items()}
        self._prefixes[XMI_NAMESPACE] = "xmi"
        self._tags: dict[str, str] = {}

    def prefix(self, uri: str, preferred: str = "ns") -> str:
        """Returns a URI's prefix. A new URI gets `preferred`, numbered if that is taken."""
        if uri not in self._prefixes:
            taken = {*self._prefixes.values(), *self._declared, "xml", "xmlns"}
            number, prefix = 1, preferred
            while prefix in taken:
                number += 1
                prefix = f"{preferred}{number}"
            self._prefixes[uri] = prefix
        return self._prefixes[uri]

    def qualified(self, name: str) -> str:
        """Converts lxml's `{uri}name` to `prefix:name`."""
        uri, _, local = name.lstrip("{").rpartition("}")
        if uri == "http://www.w3.org/XML/1998/namespace":
            return f"xml:{local}"
        return f"{self.prefix(uri)}:{local}" if uri else local

    def tag(self, type_name: str) -> str:
        """Returns the prefixed element name for a UIMA type, such as `type:Token`."""
        if type_name not in self._tags:
            package, _, local = type_name.rpartition(".")
            package = package or "uima.noNamespace"
            preferred = re.sub(r"(?a)\W|^(?=\d)|^$", "_", package.rpartition(".")[2])
            self._tags[type_name] = f"{self.prefix(_namespace_of(package), preferred)}:{local}"
        return self._tags[type_name]

    def declarations(self) -> str:
        """Returns the `xmlns:` attributes for the prefixes that the file does not declare yet."""
        new = [
            (uri, prefix) for uri, prefix in self._prefixes.items() if prefix not in self._declared
        ]
        return "".join(f' xmlns:{prefix}="{escape(uri)}"' for uri, prefix in new)

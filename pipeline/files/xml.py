"""Reading XML safely, in versions 1.0 and 1.1, and spelling names and values for writing."""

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
_OPTIONS = {
    "resolve_entities": False,
    "no_network": True,
    "huge_tree": True,
    "remove_comments": True,
    "remove_pis": True,
}
_FED_BYTES = 1 << 16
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
    pass


class _Prolog:
    """A parser target that stops at the root element, before any entity could be used."""

    def doctype(self, *_: object) -> None:
        raise CaslineError("has a DOCTYPE, and DTDs and entities are never resolved. Remove it.")

    def start(self, tag: str, *_: object) -> None:
        raise _RootFoundError(tag)

    def close(self) -> None:
        pass


class XmlFile:
    def __init__(self, data: bytes) -> None:
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        declaration = _VERSION_1_1.match(data[:200].decode("utf-16" if wide else "utf-8", "ignore"))
        self.version = "1.1" if declaration else "1.0"
        self.marked = False
        if declaration:
            try:
                text = data.decode("utf-16" if wide else declaration[1] or "utf-8")
            except (LookupError, UnicodeError) as error:
                raise CaslineError(f"not in the encoding it declares: {error}.") from None
            text = re.sub("\r\x85|[\x85\u2028]", "\n", text.partition("?>")[2])
            text = _TO_MARK.sub(_mark, text)
            data, self.marked = text.encode(), _MARK in text
        self.data = data
        self.root_tag = ""
        parser = etree.XMLParser(target=_Prolog(), **_OPTIONS)
        try:
            for start in range(0, len(data), 4096):
                parser.feed(data[start : start + 4096])
            parser.close()
        except _RootFoundError as found:
            self.root_tag = found.args[0]
        except etree.XMLSyntaxError as error:
            raise _malformed(error) from None

    def tree(self) -> Any:
        try:
            return etree.fromstring(self.data, etree.XMLParser(**_OPTIONS))
        except etree.XMLSyntaxError as error:
            raise _malformed(error) from None

    def elements(self) -> Iterator[Any]:
        """Each child of the root, which is freed afterwards, and last the root itself."""
        parser, root = etree.XMLPullParser(("start",), tag=self.root_tag, **_OPTIONS), None
        try:
            for start in range(0, len(self.data), _FED_BYTES):
                parser.feed(self.data[start : start + _FED_BYTES])
                for _, element in parser.read_events():
                    root = element if root is None else root
                if root is not None:  # its last child may not be whole yet
                    yield from root[:-1]
                    del root[:-1]
            root = parser.close()
        except etree.XMLSyntaxError as error:
            raise _malformed(error) from None
        yield from root
        yield root

    def restore(self, value: str) -> str:
        """A value of this file, with its control characters."""
        return _MARKED.sub(lambda found: chr(int(found[1], 16)), value) if self.marked else value


def parse_tree(data: bytes) -> Any:
    return XmlFile(data).tree()


def _malformed(error: Any) -> CaslineError:
    problem = re.sub(r", line \d+, column \d+.*", "", str(error.msg), flags=re.S).strip()
    return CaslineError(
        f"line {error.lineno or 1}: not well-formed XML: {problem}. "
        "If the file was cut short, export or copy it again."
    )


def _mark(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0].replace(_MARK, f"{_MARK}fdd0")
    point = int(found[1][1:], 16) if found[1][0] == "x" else int(found[1])
    hidden = point == ord(_MARK) or (0 < point < 32 and point not in (9, 10, 13))
    return f"{_MARK}{point:04x}" if hidden else found[0]


@lru_cache(4096)
def is_name(name: str) -> bool:
    """Whether an element or an attribute can have it, after its prefix."""
    try:
        etree.QName(name)
    except ValueError:
        return False
    return "{" not in name


def escape(value: str, version: str = "1.0") -> str:
    """A value for an attribute or element. What this XML version cannot hold becomes a space."""
    if value.isalnum() or not _NEEDS_ESCAPE.search(value):
        return value
    value = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    value = value.replace('"', "&quot;").replace("\t", "&#9;")
    value = value.replace("\n", "&#10;").replace("\r", "&#13;")
    if value.isprintable():
        return value
    value = (NOT_XML if version == "1.0" else NOT_XML_1_1).sub(" ", value)
    # XML 1.1 demands references for these, and 1.0 allows them.
    return _AS_REFERENCES.sub(lambda found: f"&#{ord(found[0])};", value)


def unescape(raw: bytes, is_attribute: bool = True) -> str:
    """What a parser makes of well-formed UTF-8 text, or of an attribute's value."""
    text = raw.decode()
    if not text.isprintable():
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace("\n", " ").replace("\t", " ") if is_attribute else text
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    name = reference[1]
    if name[0] != "#":
        return _ENTITIES[name]
    return chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))


@lru_cache(4096)
def type_of_tag(tag: str) -> str:
    """The UIMA type that an element names, by the rule of Java's XmiCasDeserializer."""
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
    return f"http:///{quote(package.replace('.', '/'), errors='replace')}.ecore"


@lru_cache(4096)
def is_type_name(name: str) -> bool:
    """Whether XMI can spell it so that it reads back as the same type."""
    package, _, local = name.rpartition(".")
    return is_name(local) and type_of_tag(f"{{{_namespace_of(package)}}}{local}") == name


class Namespaces:
    """The prefixes of one XMI file, made as they are needed."""

    def __init__(self, declared: dict[str, str] | None = None) -> None:
        """`declared` has the URI of each prefix that the file has already."""
        self._declared = declared or {}
        self._prefixes = {uri: prefix for prefix, uri in self._declared.items()}
        self._prefixes[XMI_NAMESPACE] = "xmi"
        self._tags: dict[str, str] = {}

    def prefix(self, uri: str, wish: str = "ns") -> str:
        if uri not in self._prefixes:
            taken = {*self._prefixes.values(), *self._declared, "xml", "xmlns"}
            number, prefix = 1, wish
            while prefix in taken:
                number += 1
                prefix = f"{wish}{number}"
            self._prefixes[uri] = prefix
        return self._prefixes[uri]

    def qualified(self, name: str) -> str:
        """`prefix:name` for lxml's `{uri}name`."""
        uri, _, local = name.lstrip("{").rpartition("}")
        if uri == "http://www.w3.org/XML/1998/namespace":
            return f"xml:{local}"
        return f"{self.prefix(uri)}:{local}" if uri else local

    def tag(self, type_name: str) -> str:
        if type_name not in self._tags:
            package, _, local = type_name.rpartition(".")
            package = package or "uima.noNamespace"
            wish = re.sub(r"(?a)\W|^(?=\d)|^$", "_", package.rpartition(".")[2])
            self._tags[type_name] = f"{self.prefix(_namespace_of(package), wish)}:{local}"
        return self._tags[type_name]

    def declarations(self) -> str:
        """Of those that the file lacks."""
        new = [
            (uri, prefix) for uri, prefix in self._prefixes.items() if prefix not in self._declared
        ]
        return "".join(f' xmlns:{prefix}="{escape(uri)}"' for uri, prefix in new)

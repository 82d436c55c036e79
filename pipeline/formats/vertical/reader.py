"""Reads vertical files: rows become tokens, and tags become sentences, entities and regions."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...data.document import Document
from ...errors import CaslineError, NotADocumentError
from ...files.decoding import lines
from ..base import DocumentPart, Input
from ..head_numbers import NUMBER_FIELDS, add_heads, number_column
from ..markup.entities import Entities
from ..markup.tree import attributes_in
from ..regions import Region, add_regions, feature_name
from ..text import text_document
from ..token_lines.roles import FEATURES, SKIPPED, SPANS, heading_role, likeliest_roles, named_roles
from .declaration import DOCUMENTS, HEADER, TAG

LAYERS = {"s": "sentence", "sentence": "sentence", "p": "paragraph", "paragraph": "paragraph"}
LAYERS |= {"head": "heading"}
MAX_COLUMNS = 100

_ESCAPE = re.compile("&(amp|lt|gt|quot|apos);")
_CHARACTERS = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_NO_VALUE = ("", "_", "<unknown>", "__UNDEF__")
_LEMMA_WITH_TAG = re.compile(r".+-[a-z]")
_SENTENCE_TAGS = ("SENT", "$.")


class Tag(NamedTuple):
    """A line that holds a start tag, an end tag or an empty tag."""

    name: str
    attributes: dict[str, str]
    closes: bool
    is_empty: bool


_SENTENCE = Tag("s", {}, False, False)


def parse_tag(line: str) -> Tag | None:
    """Parses a line as a tag, or returns None if it is no tag."""
    match = line.lstrip().startswith("<") and TAG.fullmatch(line.strip())
    if not match:
        return None
    attributes = attributes_in(match[3], Entities(len(line))) if match[3] else {}
    return Tag(match[2], attributes, bool(match[1]), bool(match[4]))


class _Reader:
    """Collects the token rows and the regions of a vertical file."""

    def __init__(self) -> None:
        self.rows: list[list[str]] = []
        self.gaps: list[str] = []
        """The white space before each token."""
        self.regions: list[tuple[int, int, Tag]] = []
        """Each region's first token, the token after its last, and its start tag."""
        self.blank_lines: list[int] = []
        self.header: list[str] = []
        self._open: dict[str, list[int]] = defaultdict(list)
        self._gap = ""

    def read(self, text: str) -> None:
        """Reads all the lines, and then closes the regions that are still open."""
        for number, line in enumerate(lines(text), 1):
            if tag := parse_tag(line):
                self._add_tag(tag)
            elif line.startswith(("<!", "<?")) and "\t" not in line:
                match = HEADER.match(line)
                self.header = match[1].split() if match else self.header
            elif line.strip():
                self._add_token(line, number)
            else:
                self.blank_lines.append(len(self.rows))
        for name, open_regions in list(self._open.items()):
            for _ in range(len(open_regions)):
                self._add_tag(Tag(name, {}, True, False))

    def _add_token(self, line: str, number: int) -> None:
        if "&" in line:
            line = _ESCAPE.sub(lambda match: _CHARACTERS[match[1]], line)
        fields = [field.strip(" ") for field in line.rstrip("\t").split("\t")]
        if not fields[0] or fields[MAX_COLUMNS:]:
            raise CaslineError(
                f"line {number}: expected a word and at most {MAX_COLUMNS} columns. Correct it."
            )
        self.gaps.append(self._gap if self.rows else "")
        self.rows.append(fields)
        self._gap = " "

    def _add_tag(self, tag: Tag) -> None:
        """Opens or closes a region at the current token. `<g/>` removes the pending space."""
        token_index, layer = len(self.rows), LAYERS.get(tag.name)
        if tag.name == "g":
            self._gap = "" if self._gap == " " else self._gap
            return
        if layer in ("paragraph", "heading") or tag.name in DOCUMENTS:
            self._gap = "\n\n"
        if tag.closes and self._open[tag.name]:
            index = self._open[tag.name].pop()
            self.regions[index] = (self.regions[index][0], token_index, self.regions[index][2])
        elif not tag.closes:
            if layer and self._open[tag.name]:  # these do not nest, so the last one was not closed
                self._add_tag(tag._replace(closes=True))
            if not tag.is_empty:
                self._open[tag.name].append(len(self.regions))
            self.regions.append((token_index, token_index, tag))


def read_vertical(source: Input) -> Document:
    """Reads a vertical file as a document with tokens, sentences, entities and other regions."""
    reader = _Reader()
    reader.read(source.text)
    width = max(map(len, reader.rows), default=1)
    columns = [[row[n] if n < len(row) else "" for row in reader.rows] for n in range(width)]
    columns_by_name = _named_columns(columns, reader.header, source)
    words = columns_by_name.pop("word")
    if source.options.tagged and not columns_by_name:
        raise NotADocumentError("has only a column of words. Name an annotated corpus.")
    ends = list(itertools.accumulate(len(gap + word) for gap, word in zip(reader.gaps, words)))
    begins = [end - len(word) for end, word in zip(ends, words)]
    document = text_document("".join(map(str.__add__, reader.gaps, words)), source.name)
    document.add("token", list(zip(begins, ends)))
    layers: dict[str, list[Region]] = defaultdict(list)
    for first, stop, tag in reader.regions + _implied_sentences(reader, columns_by_name):
        end = ends[stop - 1] if stop else 0
        begin = begins[first] if first < stop else end
        is_whole = (first, stop) == (0, len(words)) and not document.metadata
        if tag.name in DOCUMENTS and is_whole:
            document.metadata = tag.attributes
            document.language = tag.attributes.get("lang") or tag.attributes.get("language")
        elif tag.name in SPANS and "type" in tag.attributes and first < stop:
            features = {"value" if key == "type" else key: v for key, v in tag.attributes.items()}
            layers[tag.name].append((begin, end, None, features))
        elif tag.name in LAYERS and first < stop:
            layers[LAYERS[tag.name]].append((begin, end, None, tag.attributes))
        elif tag.name not in LAYERS:
            layers["region"].append((begin, end, tag.name, tag.attributes))
    for layer, regions in layers.items():
        add_regions(document, layer, regions)
    _put_features(document, _features(columns_by_name, words))
    return document


def _put_features(document: Document, features: dict[str, list[str | None]]) -> None:
    """Sets the tokens' features. `ref` and `dephead` become heads if they fit the sentences."""
    if "dephead" in features:
        numbers = number_column(document, "ref").texts()
        if features.get("ref", numbers) == numbers and add_heads(document, features["dephead"]):
            features = {
                name: values for name, values in features.items() if name not in NUMBER_FIELDS
            }
    for name, values in features.items():
        document.tokens.put(name, values)


def _named_columns(
    columns: list[list[str]], header: list[str], source: Input
) -> dict[str, list[str]]:
    """Returns the columns by feature name, from --columns, the header or else their values.

    A column that has no role is kept as a feature of its own.
    """
    if source.options.columns:
        roles = named_roles(list(source.options.columns), len(columns))
    elif header:
        known = (heading_role(name) for name in header)
        roles = [r if r in FEATURES else name for r, name in zip(known, header)]
        roles = ["word", *roles[1:]]
    else:
        roles = likeliest_roles(columns)
    roles += [f"column{n + 1}" for n in range(len(roles), len(columns))]
    columns_by_name: dict[str, list[str]] = {}
    for number, (role, column) in enumerate(zip(roles, columns), 1):
        if role != SKIPPED:
            name = "head_attribute" if role == "head" else feature_name(role.rstrip("/"))
            columns_by_name[f"column{number}" if name in columns_by_name else name] = column
    return columns_by_name


def _features(columns: dict[str, list[str]], words: list[str]) -> dict[str, list[str | None]]:
    """Returns the token features, with None for placeholders, and lemmas split from `go-v`."""
    lemmas = columns.get("lemma", [])
    if 10 * sum(bool(_LEMMA_WITH_TAG.fullmatch(lemma)) for lemma in lemmas) > 9 * len(lemmas):
        columns = columns | {
            "lempos": lemmas,
            "lemma": [lemma.rpartition("-")[0] for lemma in lemmas],
        }
    features = {}
    for name, column in columns.items():
        is_lemma, no_value = name == "lemma", (*_NO_VALUE, "-") if name == "morph" else _NO_VALUE
        values = [
            None if value in no_value and not (is_lemma and value == word) else value
            for value, word in zip(column, words)
        ]
        if name == "morph":
            values = [value and value.replace(" ", "|") for value in values]
        if any(values):
            features[name] = values
    return features


def _implied_sentences(
    reader: _Reader, columns: dict[str, list[str]]
) -> list[tuple[int, int, Tag]]:
    """Returns the sentences that no `<s>` marks, as regions.

    These are the gaps between marked sentences. If none is marked, blank lines or sentence-final
    POS tags divide the tokens.
    """
    marked = [region[:2] for region in reader.regions if LAYERS.get(region[2].name) == "sentence"]
    if marked:
        edges = [0, *itertools.chain(*sorted(marked)), len(reader.rows)]
        gaps = zip(edges[::2], edges[1::2])
        return [(first, stop, _SENTENCE) for first, stop in gaps if first < stop]
    ends = {row for row in reader.blank_lines if 0 < row < len(reader.rows)}
    ends = ends or {n for n, tag in enumerate(columns.get("pos", ()), 1) if tag in _SENTENCE_TAGS}
    blocks = {row for row, gap in enumerate(reader.gaps) if gap == "\n\n"}
    edges = sorted({0, len(reader.rows), *ends, *blocks}) if ends else []
    return [(first, stop, _SENTENCE) for first, stop in itertools.pairwise(edges)]


def split_documents(source: Input) -> Iterator[DocumentPart]:
    """Yields each `<text>` or `<doc>` as a document, if there are several and no stray token."""
    header, texts = list[str](), list[tuple[str | None, list[str]]]()
    open_tag: str | None = None
    for line in lines(source.text):
        tag = parse_tag(line)
        if open_tag is None and tag and tag.name in DOCUMENTS and not tag.closes:
            open_tag = tag.name
            texts.append((tag.attributes.get("id"), []))
        if open_tag:
            texts[-1][1].append(line)
            open_tag = None if tag and tag.closes and tag.name == open_tag else open_tag
        elif line.startswith("<!"):
            header.append(line)
        elif line.strip() and not tag and not line.startswith("<?"):
            return
    for id, text_lines in texts if texts[1:] else ():
        yield DocumentPart(id, "\n".join(header + text_lines))

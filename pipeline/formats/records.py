"""Maps the fields of a record to a document's text, id, language, named entities and metadata."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from ..cas.offsets import Offsets, utf16_length
from ..config.languages import language_of, languages
from ..errors import CaslineError, suggest
from ..files.decoding import UNDECODED, replace_stray_bytes
from .base import ReadOptions, TextRow

_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}([-_][A-Za-z\d]{2,8})*")
_SPAN_FIELDS = ("spans", "entities", "ents", "label", "labels", "annotations")
"""Where Prodigy, doccano, spaCy and Label Studio keep a record's spans."""
_SPAN_KEYS = (
    ("start", "start_offset", "begin"),
    ("end", "end_offset"),
    ("label", "labels", "type"),
)
_REDUNDANT_SPAN_KEYS = ("text", "id", "token_start", "token_end", "source", "input_hash")


def find_field(names: Iterable[str], field: str) -> str | None:
    """Returns the name that equals `field`, or else one that does but for case and padding."""
    return _find_field(tuple(names), field)


@lru_cache(256)  # the records of a file mostly have the same fields
def _find_field(names: tuple[str, ...], field: str) -> str | None:
    matches = [name for name in names if name.strip().lower() == field.strip().lower()]
    return field if field in matches else next(iter(matches), None)


def text_row(line: int, fields: dict[str, Any], options: ReadOptions, notes: list[str]) -> TextRow:
    """Converts a record's fields to a `TextRow`. A faulty record gives one whose `error` is set."""
    try:
        return _text_row(line, fields, options, list(notes))
    except CaslineError as error:
        return TextRow(line, error=str(error))


def _text_row(line: int, fields: dict[str, Any], options: ReadOptions, notes: list[str]) -> TextRow:
    """Converts a record's fields to a `TextRow`, and raises an error for a faulty record."""
    text_field = options.text_field or "text"
    text_key = find_field(fields, text_field)
    if text_key is None:
        hint = suggest(text_field, fields)
        raise CaslineError(f"no field '{text_field}'. {hint} Name it with --text-field.")
    text, id_key = fields.pop(text_key), find_field(fields, options.id_field or "id")
    if options.id_field and id_key is None:
        raise CaslineError(f"no field '{options.id_field}'. {suggest(options.id_field, fields)}")
    if not isinstance(text, str):
        raise CaslineError(f"'{text_key}' is {_as_string(text)[:20]}, not text. Correct it.")

    def decoded(value: str) -> str:
        """Replaces undecodable bytes if the user gave --encoding, and otherwise raises an error."""
        if value.isascii() or not UNDECODED.search(value):
            return value
        if not options.encoding:
            raise CaslineError("not in the encoding of the file's start. Give its --encoding.")
        value, replacements = replace_stray_bytes(value, options.encoding, line)
        notes.extend(replacements)
        return value

    text = decoded(text)
    if not text.strip():
        notes.append(f"its field '{text_key}' is empty")
    entities = _take_entities(fields, text, notes)
    metadata = {name: decoded(_as_string(value)) for name, value in fields.items()}
    id = metadata.get(id_key) if id_key and fields.get(id_key) is not None else None
    language = _declared_language(fields, notes)
    row = TextRow(line, text, id, metadata, notes=notes, language=language)
    if entities is None:
        return row
    content = {"text": text, "language": language, "metadata": metadata}
    return row._replace(annotated=content | {"layers": {"name": entities}})


def _as_string(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _declared_language(fields: dict[str, Any], notes: list[str]) -> str | None:
    """Returns the language tag that a `language` or `lang` field gives, as a code or a name."""
    for key in filter(None, (find_field(fields, "language"), find_field(fields, "lang"))):
        value = _as_string(fields[key] or "").strip()
        if (code := language_of(value)) is None:
            continue
        if _LANGUAGE_TAG.fullmatch(value):
            return "-".join([code, *re.split("[-_]", value)[1:]])
        if code in languages():
            return code
        notes.append(f"its {key} '{value[:20]}' is no known language, so it is only metadata")
    return None


def _take_entities(
    fields: dict[str, Any], text: str, notes: list[str]
) -> list[dict[str, Any]] | None:
    """Returns the record's labelled spans as entities, or None if it has no usable field of spans.

    Removes that field from `fields`, unless it holds more than the entities do.
    """
    if fields.keys().isdisjoint(_SPAN_FIELDS):
        return None
    candidates = [
        key
        for key in _SPAN_FIELDS
        if isinstance(fields.get(key), list) and all(map(_parse_span, fields[key]))
    ]
    if not candidates:
        return None
    key, *others = [key for key in candidates if fields[key]] or candidates[:1]
    if fields.get("answer") in ("reject", "ignore"):  # in Prodigy, they are then not right
        notes.append(f"its answer is '{fields['answer']}', so its {key} are only metadata")
        return None
    entities = _entities(fields[key], text, key, notes)
    known = {*_REDUNDANT_SPAN_KEYS, *(name for names in _SPAN_KEYS for name in names)}
    has_extra_keys = any(isinstance(span, dict) and span.keys() - known for span in fields[key])
    unread = [*others, *(["relations"] if fields.get("relations") else [])]
    if unread:
        notes.append(f"its {' and '.join(unread)} are only metadata")
    if not has_extra_keys and not fields.get("relations"):
        del fields[key]
    return entities


def _parse_span(span: Any) -> tuple[int, int, str] | None:
    """Returns the begin, end and label of a list or an object; None if it is no labelled span."""
    if isinstance(span, dict):
        span = [next((span[key] for key in keys if key in span), None) for keys in _SPAN_KEYS]
    match span:
        case [int(begin), int(end), str(label) | [str(label)]]:
            return begin, end, label
    return None


def _entities(spans: list[Any], text: str, field: str, notes: list[str]) -> list[dict[str, Any]]:
    """Returns the spans as entities with checked offsets, in code points."""
    begins, ends, labels = zip(*filter(None, map(_parse_span, spans))) if spans else ((), (), ())
    offsets, units = list(zip(begins, ends)), utf16_length(text)
    # Tools that run in a browser may count an emoji as two, which shifts all the spans after it.
    if units > len(text) and all(0 <= begin <= end <= units for begin, end in offsets):
        points = Offsets.of(text).points(np.array(offsets, np.int64).ravel()).tolist()
        converted = list(zip(points[::2], points[1::2]))
        if _are_whole_words(converted, text) and not _are_whole_words(offsets, text):
            offsets = converted
            notes.append(f"the offsets of its {field} were read as UTF-16 units")
    for span, (begin, end) in zip(spans, offsets):
        _check_span(text, begin, end, span.get("text") if isinstance(span, dict) else None, field)
    return [{"begin": b, "end": e, "value": label} for (b, e), label in zip(offsets, labels)]


def _are_whole_words(offsets: list[tuple[int, int]], text: str) -> bool:
    """Whether each span lies in the text, has no space at an edge, and cuts no word."""
    return all(
        begin < end <= len(text)
        and not (text[begin].isspace() or text[end - 1].isspace())
        and not any(
            0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()
            for offset in (begin, end)
        )
        for begin, end in offsets
    )


def _check_span(text: str, begin: int, end: int, covered: Any, field: str) -> None:
    """Raises an error if a span lies outside the text, or differs from the text that it quotes."""
    if not 0 <= begin <= end <= len(text):
        problem = f"is outside the text of {len(text)} characters"
    elif isinstance(covered, str) and covered.strip() != text[begin:end].strip():
        problem = f"covers {text[begin:end][:30]!r}, not {covered[:30]!r}"
    else:
        return
    raise CaslineError(
        f"{field}: the span {begin}-{end} {problem}. Offsets count Unicode code points, from 0."
    )

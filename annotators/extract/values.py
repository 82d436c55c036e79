"""Parsing matched text as numbers and booleans, and validating check digits."""

import itertools
import re
from typing import Any, Literal

from ...pipeline import CaslineError, Document, Layer
from ...pipeline.config.languages import language_of

ValueType = Literal["string", "integer", "float", "boolean"]

_KINDS: dict[type | None, ValueType] = {
    str: "string",
    int: "integer",
    float: "float",
    bool: "boolean",
}
PYTHON_TYPES: dict[ValueType | None, type] = {name: kind for kind, name in _KINDS.items() if kind}
_WITH_DECIMAL_POINT = (None, "en", "zh", "ja", "ko", "he", "hi", "th", "mt", "ga")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}((,\d{2})*(,\d{3})+|(\.\d{3})+)")


def declared_value_type(layer: Layer, name: str) -> ValueType | None:
    """Returns a feature's value type in the type system, or None if it has no primitive one."""
    schema = layer.document.schema
    feature = schema.features(layer[0].type_name).get(name)
    return _KINDS.get(schema.describe(feature.range).kind) if feature else None


def convert_values(
    values: list[Any], kind: ValueType | None, feature: str, document: Document
) -> list[Any]:
    """Converts values to a type. One that does not parse becomes None, with a document note."""
    if kind in (None, "string"):
        return values
    languages = {member.language for member in document.batch_members} or {document.language}
    points = {"." if language_of(name) in _WITH_DECIMAL_POINT else "," for name in languages}
    if len(points) > 1:  # the pipeline then annotates the documents one by one
        raise CaslineError("the documents of a batch differ in their decimal separator.")
    [point] = points
    converted = {raw: _parse_value(str(raw), kind, point) for raw in set(values) - {None}}
    invalid = [str(raw) for raw, value in converted.items() if value is None and str(raw).strip()]
    if invalid:
        document.notes.append(f"'{min(invalid)[:30]}' is no {kind}, so '{feature}' is unset there")
    return list(map(converted.get, values))


def _parse_value(text: str, kind: ValueType | None, point: str) -> Any:
    """Parses text as a boolean, an integer or a float, or returns None.

    `point` is the language's decimal separator.
    """
    if kind == "boolean":
        return _TRUTHS.get(text.strip().lower())
    digits = _normalize_number(re.sub(r"[\s'’]", "", text).replace("−", "-"), point)
    if not _NUMBER.fullmatch(digits) or len(digits) > 300:
        return None
    number = float(digits)
    if kind == "float":
        return number
    if digits.lstrip("+-").isdecimal():
        return int(digits)
    return int(number) if number.is_integer() else None


def _normalize_number(digits: str, point: str) -> str:
    """Returns a number without thousands separators and with `.` as its decimal separator.

    The language's `point` decides where the digits do not, as in 1,250. What is no number, such as
    1,2,3, is returned as it is.
    """
    marks = re.sub(r"[^.,]", "", digits)
    if not marks or (_GROUPED.fullmatch(digits) and marks != point):
        return re.sub("[.,]", "", digits)
    whole, mark, fraction = digits.rpartition(marks[-1])
    is_foreign_comma = marks == "," and point == "."
    is_badly_grouped = marks[1:] and (mark in whole or not _GROUPED.fullmatch(whole))
    if is_foreign_comma or is_badly_grouped:
        return digits
    return f"{re.sub('[.,]', '', whole)}.{fraction}"


def _is_isbn(text: str) -> bool:
    """Returns whether the text's digits are an ISBN-10 or ISBN-13 with a right check digit."""
    digits = [
        10 if character == "X" else int(character)
        for character in re.findall("[0-9X]", text.upper())
    ]
    if len(digits) == 10:
        return sum(weight * digit for weight, digit in enumerate(digits, 1)) % 11 == 0
    weighted = sum(weight * digit for weight, digit in zip(itertools.cycle((1, 3)), digits))
    return len(digits) == 13 and 10 not in digits and weighted % 10 == 0


def _passes_luhn(text: str) -> bool:
    digits = list(map(int, reversed(re.findall("[0-9]", text))))
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return bool(digits) and (sum(digits[::2]) + sum(doubled)) % 10 == 0


def _is_other_card(text: str) -> bool:
    """Returns whether a card number passes Luhn, but is not of Amex, Visa or Mastercard."""
    digits = re.sub("[^0-9]", "", text)
    return _passes_luhn(digits) and not re.fullmatch("3[47].{13}|4.{15}|5[1-5].{14}", digits)


CHECKS = {"isbn": _is_isbn, "luhn": _passes_luhn, "other_card": _is_other_card}

"""Matched text as numbers and truth values, and the checks that some numbers carry."""

import itertools
import re
from typing import Any, Literal

from ...pipeline import Document, Layer
from ...pipeline.config.languages import language_of

Kind = Literal["string", "integer", "float", "boolean"]

_KINDS: dict[type | None, Kind] = {str: "string", int: "integer", float: "float", bool: "boolean"}
_WITH_DECIMAL_POINT = (None, "en", "zh", "ja", "ko", "he", "hi", "th", "mt", "ga")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}((,\d{2})*(,\d{3})+|(\.\d{3})+)")


def kind_of_feature(layer: Layer, name: str) -> Kind | None:
    """As the type system declares it, if it does."""
    schema = layer.document.schema
    feature = schema.features(layer[0].type_name).get(name)
    return _KINDS.get(schema.describe(feature.range).kind) if feature else None


def typed(values: list[Any], kind: Kind | None, feature: str, document: Document) -> list[Any]:
    """What is no such value is left unset, with a note."""
    if kind in (None, "string"):
        return values
    point = "." if language_of(document.language) in _WITH_DECIMAL_POINT else ","
    converted = {each: _converted(str(each), kind, point) for each in set(values) - {None}}
    wrong = [str(each) for each, value in converted.items() if value is None and str(each).strip()]
    if wrong:
        document.notes.append(f"'{min(wrong)[:30]}' is no {kind}, so '{feature}' is unset there")
    return list(map(converted.get, values))


def _converted(text: str, kind: Kind | None, point: str) -> Any:
    if kind == "boolean":
        return _TRUTHS.get(text.strip().lower())
    digits = _with_plain_point(re.sub(r"[\s'’]", "", text).replace("−", "-"), point)
    if not _NUMBER.fullmatch(digits) or len(digits) > 300:
        return None
    number = float(digits)
    if kind == "float":
        return number
    if digits.lstrip("+-").isdecimal():
        return int(digits)
    return int(number) if number.is_integer() else None


def _with_plain_point(digits: str, point: str) -> str:
    """The language's `point` decides where the digits do not, as in 1,250. 1,2,3 stays as it is."""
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
    digits = [10 if each == "X" else int(each) for each in re.findall("[0-9X]", text.upper())]
    if len(digits) == 10:
        return sum(weight * digit for weight, digit in enumerate(digits, 1)) % 11 == 0
    weighted = sum(weight * digit for weight, digit in zip(itertools.cycle((1, 3)), digits))
    return len(digits) == 13 and 10 not in digits and weighted % 10 == 0


def _passes_luhn(text: str) -> bool:
    digits = list(map(int, reversed(re.findall("[0-9]", text))))
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return bool(digits) and (sum(digits[::2]) + sum(doubled)) % 10 == 0


def _is_other_card(text: str) -> bool:
    """One that is not of American Express, Visa or Mastercard."""
    digits = re.sub("[^0-9]", "", text)
    return _passes_luhn(digits) and not re.fullmatch("3[47].{13}|4.{15}|5[1-5].{14}", digits)


CHECKS = {"isbn": _is_isbn, "luhn": _passes_luhn, "other_card": _is_other_card}

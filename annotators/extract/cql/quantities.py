"""Numbers and dates as people write them in metadata, for comparisons and for bins."""

import re
from decimal import Decimal

_NUMBER = re.compile(r"[-+]?\d{1,18}(?:[.,]\d{1,18})?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_DATES = (
    re.compile(r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d\d?)(?!\d)(?:[-/.](?P<day>\d\d?))?"),
    re.compile(r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})"),
    re.compile(r"(?<!\d)(?P<year>\d{4})(?P<month>[01]\d)(?P<day>[0-3]\d)(?!\d)"),
    re.compile(r"(?<!\d)(?P<year>\d{4})(?!\d)"),
)


def as_number(value: str) -> Decimal | None:
    """Returns a number that is written with a decimal point or comma, or else None.

    `12,345` gives None, since its comma may as well separate thousands.
    """
    if not _NUMBER.fullmatch(value) or _THOUSANDS_OR_DECIMALS.fullmatch(value):
        return None
    return Decimal(value.replace(",", "."))


def date_parts(value: str) -> list[int]:
    """Returns the year in a date, then its month and day as far as they are unambiguous."""
    for pattern in _DATES:
        if match := pattern.search(value):
            parts = [int(match.groupdict().get(name) or 0) for name in ("year", "month", "day")]
            return parts[:1] if not 1 <= parts[1] <= 12 else parts if parts[2] else parts[:2]
    return []


def number_or_year(value: str) -> Decimal | None:
    """Returns a value's number or, for a date such as `4.3.1890` or `c. 1890`, its year."""
    if (number := as_number(value)) is not None:
        return number
    date = date_parts(value)
    return Decimal(date[0]) if date else None

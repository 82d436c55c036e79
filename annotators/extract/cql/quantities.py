"""Numbers and dates as people write them in metadata, for comparisons and for bins."""

import re
from decimal import Decimal

_NUMBER = re.compile(r"[-+]?\d{1,18}(?:[.,]\d{1,18})?(?:[eE][-+]?\d\d?)?")
_GROUPED_NUMBER = re.compile(
    r"(?P<whole>[-+]?[1-9]\d{0,2}(?P<mark>[.,'’\s])\d{3}(?:(?P=mark)\d{3}){0,5})"
    r"(?:(?!(?P=mark))[.,](?P<decimals>\d{1,18}))?"
)
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MONTHS = (
    *("jan|jän|ene", "f[eé][bv]", "mar|mär|maa|mrt", "a[pvb]r", "ma[iy]|mei", "jun|juin"),
    *("jul|juil", "aug|ago|ao[uû]", "se[pt]", "o[ck]t|out", "nov", "d[eé][cz]|dic"),
)
"""How each month's name starts in the bundled languages."""
_MONTH_NAME = "(?:" + "|".join(_MONTHS) + r")[^\W\d]{0,7}"
_NAMED_DATE = re.compile(
    rf"(?i)(?:(?P<day>\d\d?)(?:st|nd|rd|th|er)?[-. ]+(?:de )?)?(?P<month>{_MONTH_NAME})[-. ]+"
    r"(?:de |(?P<day_after>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{4})"
)
_DATES = (
    re.compile(r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d\d?)(?!\d)(?:[-/.](?P<day>\d\d?))?"),
    re.compile(r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})"),
    re.compile(r"(?<!\d)(?P<year>\d{4})(?P<month>[01]\d)(?P<day>[0-3]\d)(?!\d)"),
    re.compile(r"(?<!\d)(?P<year>\d{4})(?!\d)"),
)


def as_number(value: str) -> Decimal | None:
    """Returns a number such as `3,25`, `1,250.5`, `1 250` or `1.2E+03`, or else None.

    `12,345` gives None, since its comma may as well separate thousands.
    """
    if _THOUSANDS_OR_DECIMALS.fullmatch(value):
        return None
    if _NUMBER.fullmatch(value):
        return Decimal(value.replace(",", "."))
    if grouped := _GROUPED_NUMBER.fullmatch(value):
        whole, decimals = grouped["whole"].replace(grouped["mark"], ""), grouped["decimals"]
        return Decimal(f"{whole}.{decimals}" if decimals else whole)
    return None


def date_parts(value: str) -> list[int]:
    """Returns the year in a date, then its month and day as far as they are unambiguous."""
    if named := _NAMED_DATE.fullmatch(value):
        month = next(n for n, name in enumerate(_MONTHS, 1) if re.match(name, named["month"], re.I))
        day = named["day"] or named["day_after"]
        return [int(named["year"]), month, *([int(day)] if day else [])]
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

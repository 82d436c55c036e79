from decimal import Decimal

import pytest

from casline.annotators.extract.cql.quantities import date_parts, number_or_year


@pytest.mark.parametrize("value", ["1250,5", "1.2505E+03", "1,250.5", "1.250,5", "1\u00a0250,5"])
def test_a_number_is_read_as_spreadsheets_write_it(value):
    assert number_or_year(value) == Decimal("1250.5")


def test_thousands_are_told_from_decimals_and_dates():
    values = ["12,345", "1,234,567", "12 345", "1.250", "4.3.1891"]
    assert list(map(number_or_year, values)) == [None, 1234567, 12345, Decimal("1.25"), 1891]


@pytest.mark.parametrize(
    "value",
    ["14 Jul 1895", "14-Jul-1895", "July 14th, 1895", "14 juillet 1895", "14 de julio de 1895"],
)
def test_a_month_may_be_named(value):
    assert date_parts(value) == [1895, 7, 14]


def test_a_date_gives_only_the_parts_that_are_certain():
    values = ["März 1895", "4/3/1895", "Spring 1895"]
    assert list(map(date_parts, values)) == [[1895, 3], [1895], [1895]]

"""A table of results, whose columns stay arrays until they are printed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...pipeline.arrays.kernels import Array
from ...pipeline.errors import require
from .phrases import Phrases

ResultColumn = Phrases | Array


@dataclass
class ResultTable:
    """Named columns of texts or numbers. A float that is NaN stands for no value."""

    names: list[str]
    columns: list[ResultColumn]
    total_rows: int
    """How many rows there were before any limit."""
    figures: dict[str, int] = field(default_factory=dict)
    """The totals that the rows were computed from, such as `hits` and `tokens`."""

    def __len__(self) -> int:
        column = self.columns[0]
        return len(column.starts) - 1 if isinstance(column, Phrases) else len(column)

    def take(self, rows: Array | slice) -> "ResultTable":
        """Returns a table of these rows."""
        columns = [c.take(rows) if isinstance(c, Phrases) else c[rows] for c in self.columns]
        return ResultTable(self.names, columns, self.total_rows, self.figures)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Yields the rows as Python values, with None for a missing number."""
        return zip(*map(_as_list, self.columns))

    def to_dataframe(self) -> Any:
        """Returns the table as a pandas data frame, with its `figures` in `attrs`."""
        values = (c.texts() if isinstance(c, Phrases) else c for c in self.columns)
        frame = require("pandas", "pandas").DataFrame(dict(enumerate(values)))
        frame.columns, frame.attrs = self.names, self.figures
        return frame


def _as_list(column: ResultColumn) -> list[Any]:
    """Returns a column as Python values."""
    if isinstance(column, Phrases):
        return column.texts()
    return [None if math.isnan(value) else value for value in column.tolist()]

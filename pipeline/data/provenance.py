"""What a document brought with it, to tell that from what a pipeline added."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from ..arrays.kernels import Array
from .table import Table


@dataclass
class Brought:
    sizes: dict[str, int] = field(default_factory=dict)
    values: dict[str, Array] = field(default_factory=dict)
    """For each of the tokens' features, the rows that had it."""

    @staticmethod
    def of(tables: dict[str, Table], may_change: Collection[str]) -> "Brought":
        brought = Brought({name: len(table) for name, table in tables.items()})
        if tokens := tables.get("token"):
            every = np.ones(len(tokens), np.bool_)
            for name in tokens.feature_names():
                brought.values[name] = tokens.column(name).is_set() if name in may_change else every
        return brought

    def rows(self, table: Table) -> Array:
        return np.arange(len(table)) < self.sizes.get(table.name, len(table.origins))

    def rows_with(self, tokens: Table, feature: str) -> Array:
        had = self.values.get(feature, np.zeros(0, np.bool_))
        return np.pad(had, (0, len(tokens) - len(had)))

"""Walking down a dependency tree, which a table stores only as each token's head."""

from functools import cached_property

from .column import packed
from .references import References
from .table import Table


class DependencyTree:
    """The dependents of each token of a table, by row number.

    It is plain Python, since most documents are too short to repay calls to NumPy.
    """

    def __init__(self, table: Table) -> None:
        self.order = table.order()
        """The tokens that it was made of. The table makes a new `Order` when they change."""
        rows = self.order.rows
        self._rows = range(rows.start, rows.stop) if isinstance(rows, slice) else rows.tolist()
        self.children: dict[int, list[int]] = {}
        """The rows of each head's dependents, in text order."""
        heads = packed(table.column("head"))
        if isinstance(heads, References):
            is_token_target = [*(target.table is table for target in heads.targets), False]
            pairs = heads.pairs.tolist()
            for row in self._rows:
                target, head = pairs[row]
                if is_token_target[target] and head != row:
                    self.children.setdefault(head, []).append(row)

    @staticmethod
    def of(table: Table) -> "DependencyTree":
        """Returns the table's tree, which is cached until a token or a head changes."""
        tree: DependencyTree | None = table.tree
        if tree is None or tree.order is not table.order():
            tree = table.tree = DependencyTree(table)
        return tree

    def subtree(self, top: int) -> list[int]:
        """Returns a row and the rows of all its descendants, in text order."""
        rows = [top]
        for row in rows:  # it grows as the loop descends; only `top` can close a cycle
            rows += [child for child in self.children.get(row, ()) if child != top]
        if isinstance(self._rows, range):
            return sorted(rows)
        return sorted(rows, key=lambda row: self._positions.get(row, -1))

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {row: position for position, row in enumerate(self._rows)}

    @cached_property
    def depths(self) -> dict[int, int]:
        """Each row's distance from its root. The rows in or below a cycle are missing."""
        dependents = {child for row in self._rows for child in self.children.get(row, ())}
        reached = [row for row in self._rows if row not in dependents]
        depths = dict.fromkeys(reached, 0)
        for row in reached:
            children = self.children.get(row, ())
            depths |= dict.fromkeys(children, depths[row] + 1)
            reached += children
        return depths

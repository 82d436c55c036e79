"""Finding the annotations, such as DKPro's POS, that hold features of a layer's rows."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from ..arrays.kernels import Array
from ..data.table import NO_ORIGINS, Attachment, Table
from ..typesystem.maps import (
    TypeMapping,
)

if TYPE_CHECKING:
    from .view import View


def attached_structures(view: "View", table: Table, part: TypeMapping) -> tuple[Array, Array]:
    """Finds the annotations, such as DKPro's POS, that belong to rows that have none yet.

    Returns those rows and the annotations' numbers. A row gets the annotation that it links to,
    that links to it, or else that has its offsets.
    """
    cas, structures = view.cas, view.cas.structures
    types, origins = cas.subtypes([part.type]), table.origins
    is_linked = part.link and len(origins) == len(table) and part.type not in table.attachments
    if not types and not (is_linked and structures.is_used(part.link or "")):
        return NO_ORIGINS, NO_ORIGINS
    before = np.full(len(table), -1)
    if attached := table.attachments.get(part.type):
        before[: len(attached.origins)] = attached.origins
    matches = before.copy()
    if is_linked:
        matches = structures.targets(origins, part.link or "")
    unmatched = _unmatched_annotations(view, types, part, matches)
    if part.dependent and len(unmatched):
        owners = structures.targets(unmatched, part.dependent)
        is_ours = (owners >= 0) & np.isin(owners, origins)
        rows = cas.location[1, owners[is_ours]]
        is_free = matches[rows] < 0
        matches[rows[is_free][::-1]] = unmatched[is_ours][is_free][::-1]  # the first one wins
        unmatched = unmatched[:0] if part.governor else unmatched[owners < 0]
    if len(unmatched):
        _match_by_offsets(view, table, unmatched, matches)
    rows = (matches != before).nonzero()[0]
    return rows, matches[rows]


def _unmatched_annotations(
    view: "View", types: list[str], part: TypeMapping, taken: Array
) -> Array:
    """Returns the view's annotations of these types that are not `taken` and belong to no layer."""
    cas, structures = view.cas, view.cas.structures
    is_free = structures.mask_of(types) & view.is_in_view & ~cas.has_bad_offsets
    is_free[taken[taken >= 0]] = False
    numbers: Array = is_free.nonzero()[0]
    if not len(numbers):
        return numbers
    # One that has a table of its type is still free; one that a role has taken is not.
    is_plain = [not isinstance(table, Attachment) and "." in table.name for _, table in cas.tables]
    ends = [name for name in (part.governor, part.dependent) if name]
    is_candidate = np.array([*is_plain, True])[cas.location[0, numbers]]
    is_candidate &= view.is_listed[numbers] | view.refers_to_unindexed(numbers, ends)
    for feature, value in part.constants.items():
        is_candidate &= [
            text in (None, value) for text in structures.column(numbers, feature).texts()
        ]
    return np.asarray(numbers[is_candidate])


def _match_by_offsets(view: "View", table: Table, unmatched: Array, matches: Array) -> None:
    """Gives each row whose entry in `matches` is -1 an unmatched annotation with its offsets, in
    place.
    """
    waiting = defaultdict(list)
    begin, end = view.points(unmatched)
    for number, span in zip(
        unmatched[::-1].tolist(), zip(begin[::-1].tolist(), end[::-1].tolist())
    ):
        waiting[span].append(number)
    is_open = (matches < 0) & np.isin(table.begin, begin)
    is_open &= ~table.removed_mask()
    for row in np.flatnonzero(is_open).tolist():
        if same_span := waiting.get((table.begin[row], table.end[row])):
            matches[row] = same_span.pop()

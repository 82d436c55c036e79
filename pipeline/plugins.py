"""Annotators, taggers, formats and readers of models all plug in through entry points."""

from functools import cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points


@cache
def _all() -> EntryPoints:
    """Read once, since that means opening every installed package."""
    found = entry_points()
    groups = [group for group in found.groups if group.startswith("casline.")]
    return EntryPoints(point for group in groups for point in found.select(group=group))


def installed(kind: str) -> dict[str, EntryPoint]:
    """What the group `casline.KIND` holds, by name."""
    return {point.name: point for point in _all().select(group=f"casline.{kind}")}

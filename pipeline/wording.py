"""Counts and lists as messages word them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun in the singular or plural, such as `1,200 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], total: int) -> str:
    """Returns the first few names of a `total` as a list, such as `a, b and 7 more`."""
    unnamed = total - len(names)
    return ", ".join(names) + (f" and {unnamed:,} more" if unnamed > 0 else "")

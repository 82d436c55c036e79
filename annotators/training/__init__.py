"""From corpora to models."""

from .recipes import adapt, train

__all__ = ["adapt", "train"]

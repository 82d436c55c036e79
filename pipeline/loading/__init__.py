"""Descriptors, and finding the annotators that they name."""

"""Relation extraction: a classifier over the pairs of spans that a document has."""

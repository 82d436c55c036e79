"""Corpus queries on files, documents and indexes: concordances, frequencies and associations."""

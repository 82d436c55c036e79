"""UIMA's data model: structures, type systems, and their way into and out of columns."""

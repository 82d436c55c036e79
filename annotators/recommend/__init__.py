"""Suggestions for INCEpTION, and learning from corrections."""

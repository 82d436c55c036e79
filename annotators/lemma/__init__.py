"""Lemmas and stems."""

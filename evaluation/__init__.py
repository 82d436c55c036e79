"""Scores, cross-validation, comparison of taggers, agreement, and their reports."""

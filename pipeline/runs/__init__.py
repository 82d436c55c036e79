"""Corpus runs: sharing out the work, and storing results to resume from."""

"""Corpus runs: finding inputs, sharing out the work, and storing results to resume from."""

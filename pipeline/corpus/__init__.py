"""Corpus runs: finding inputs, sharing out the work, and storing results so that a run can resume."""

"""Prints the results of corpus queries: as text, as CSV, or as a page with plots."""

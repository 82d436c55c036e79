"""Documents, and their layers of annotations as columns."""

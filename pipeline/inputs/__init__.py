"""Finding and reading documents: folders, archives, exports and URLs."""

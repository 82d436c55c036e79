"""Finding things in text: dictionaries, regular expressions, patterns, sections and context."""

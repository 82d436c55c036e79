"""The built-in annotators, and training their models."""

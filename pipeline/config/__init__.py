"""YAML settings, the files that a pipeline is made from, and tag maps."""

"""Data: pipelines, parameter files, tokenizer rules, type maps, tag maps and models."""

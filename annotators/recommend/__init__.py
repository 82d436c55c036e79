"""The INCEpTION recommender: suggests labels, spans and relations, and learns from annotators."""

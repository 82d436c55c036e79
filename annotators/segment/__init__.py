"""Tokens and sentences, and learning where they end."""

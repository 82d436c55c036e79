"""Bytes to text and XML, and the guard that every write goes through."""

"""Signals of a text's quality, limits on them, and junk lines (docs/quality.md)."""

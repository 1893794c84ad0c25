"""Edits to source."""

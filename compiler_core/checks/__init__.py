"""Diagnostics, one rule a file."""

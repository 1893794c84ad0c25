"""Passes that rewrite IR after it is built."""

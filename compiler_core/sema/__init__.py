"""Scopes, modules, types and constants."""

"""Expressions, and the memory that they read and write."""

"""Dependences, races and privacy."""

"""The state of mapped data."""

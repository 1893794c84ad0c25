"""Rules about mapped data."""

"""From sources to objects."""

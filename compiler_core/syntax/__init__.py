"""One statement or directive at a time, from text to immutable nodes."""

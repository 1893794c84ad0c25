"""What a statement reads and writes."""

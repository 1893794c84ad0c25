"""From the typed PFT to IR, one procedure and side at a time."""

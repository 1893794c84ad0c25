"""Rules about what device code may do."""

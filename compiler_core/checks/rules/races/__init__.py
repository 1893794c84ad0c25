"""Rules about races in device code."""

"""Intrinsic functions and subroutines."""

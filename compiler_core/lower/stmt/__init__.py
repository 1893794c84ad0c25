"""Fortran statements other than input and output."""

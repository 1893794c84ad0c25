"""Rules of the Fortran language."""

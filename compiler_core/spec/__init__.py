"""What the Fortran and OpenMP specifications say, as tables."""

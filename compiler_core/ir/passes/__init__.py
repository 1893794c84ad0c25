"""Passes that rewrite IR after it is built. They know nothing of Fortran, and leave the IR valid."""

"""The services of `spec/services.py`. Text is held as Latin-1, so that a character is a byte."""

from compiler_core.runtime.fortran.services import Fortran

__all__ = ["Fortran"]

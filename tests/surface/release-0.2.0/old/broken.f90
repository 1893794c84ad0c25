this is not Fortran

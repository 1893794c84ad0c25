"""MPI, on a real library with MPICH's ABI.

Such a library need have only MPI's C functions. `binding` is the Fortran binding over them, made from the
same table as the `mpi` module. `launcher` reads what `mpiexec` tells a process about itself.
"""

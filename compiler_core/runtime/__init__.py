"""Runs a compiled program, and serves the calls that it makes.

`process` takes a `ProgramCode`, and starts a child process so that a crash cannot take the server with it.
There, `child` has `loading` make objects of the code, binds their undefined symbols to Python functions, and
calls the main program. Output reaches them through `output_queue`. They are in four folders:

- `offload/` is OpenMP's side: mapping data, launching kernels, and the memory routines of `omp_lib`.
- `devices/` is what kernels run on: this processor, or an NVIDIA GPU.
- `fortran/` is Fortran's own library: input and output, clocks, arguments and random numbers.
- `mpi/` turns Fortran's calls of MPI into those of a real library.

Any of them ends the program by raising one of `outcomes`. For several processes of MPI, `ranks` puts
`mpiexec` between compiling and running.

`calling/` needs no program: it launches one built kernel from Python.
"""

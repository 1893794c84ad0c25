"""Calls one built kernel from Python, with no Fortran host. This is `compiler_core.load_kernel`.

`manifest` finds the kernel's entry. For each call, `binding` checks the keywords against it and works out the
hidden arguments, with `arrays` for other libraries' arrays and `scalars` for Python's numbers. `transfers`
lays the result out in the device's memory and copies it back, and `kernel` does the launch between the two.
"""

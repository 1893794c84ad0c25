"""Input, output and `stop`, as calls of services: the routines of the host in `spec/services.py`.

A service takes only integers and spans of bytes, so a kernel can call one as the host does.
`print *, x` becomes `begin_list_write`, `write_real` and `end_io`. `runtime/fortran` carries them out.
"""

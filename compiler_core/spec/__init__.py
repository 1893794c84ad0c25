"""What the Fortran and OpenMP specifications say, as tables. Nothing here reads a program.

    names          the names of directives, clauses and attributes, as types that mypy checks
    directives     a row for each directive: what it applies to, and what it combines with
    clauses        a row for each clause: how it is written, and which directives accept it
    restrictions   which clauses may be repeated, or exclude each other
    intrinsics     the arguments and result of each intrinsic procedure; `extensions` has the vendors'
    codes          the diagnostic codes and their severities
    services       what a compiled program asks of the host, such as output

The parser, the checks and completion all read these rows, so a new row reaches them all. To add a directive
or a clause, put its name in `names.py`, its row in its table, and its meaning in `ide/hover/meanings.py`. It
then parses and is checked. Lowering refuses it until `lower/omp` supports it.
"""

"""Lowering: from a typed procedure to IR, for the host or for the device.

It takes a unit's pre-FIR tree, its typed expressions and its OpenMP plans, and gives MLIR in the `omp`
dialect over FIR. Start reading at `procedures.py`. Each line below imports only the lines after it.

    modules                  joins procedures into the module of a kernel, a file or a program
    switches, common_blocks  what needs the whole module: dynamic types, and `block data`
    procedures               one memoised query for each procedure and side
    statements, expressions  choose the rule for each kind of node
    omp/                     OpenMP directives and clauses
    intrinsics/              intrinsic functions and subroutines
    io/                      input, output and `stop`
    stmt/                    the other statements, and the storage of declared variables
    expr/                    designators, operators, arrays, strings and calls
    library, convention      routines written in Fortran; the calling convention
    variants                 what OpenMP's context selectors choose
    types, context, ...      what every rule is given

Every rule takes a `Context`, and builds with `ctx.b`. Fortran is recursive but the imports are not: a rule
lowers a subexpression with `ctx.value(expr)` or `ctx.elements(expr)`, and a block with `ctx.body(nodes)`.

Code is lowered exactly or not at all. `ctx.refuse(reason)` raises, and the nearest `ctx.attempt` takes back
what was built, records the reason, and leaves a labelled opaque call. The rest of the procedure goes on.
"""

"""From sources to objects: decides what to compile, and runs the stages in turn.

`sources` takes lowered modules and gives LLVM IR text. It refuses what is unsupported, at its source line.
`backend` takes that text, links in the runtime and the maths library, and has LLVM optimise it and emit
assembly and an object. `toolchain` finds the vendors' optional tools. `signature` works out how to call a
kernel, for the manifest, and `header` says the same in C. `occupancy` and `memory_use` explain its resources.

For a run, `program` gathers all that the main program calls. `linking` makes a library of the user's objects,
and `omissions` decides what `--without` leaves out. `skeletons` and `separate` let an edit repeat only its
own procedure, and `forks` spreads their work over the cores.
In the child, `pieces` splits a large program by function, `tiered` chooses each one's form,
and `objects` compiles them on all cores and caches them.

The two steps are apart because LLVM can abort its process. The first runs beside the analysis, the second in
a child, and only the plain data of `codegen/products.py` passes between them.
"""

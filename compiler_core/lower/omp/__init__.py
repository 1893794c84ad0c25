"""OpenMP directives, as operations of the `omp` dialect.

The plans of `openmp` have already split each construct into leaves, and decided what is shared, private and
mapped. These files only emit that. A directive passes through them in this order:

    directives, supported         the entry; refuses what lowering would otherwise ignore
    metadirectives                the choice among variants
    target, arguments             `omp.target`, and how variables cross into it
    constructs, loops, nests      the other leaves, from the outside in
    data, maps, mappers           data directives; an `omp.map.info` for each list item
    clauses                       clauses that become operands or attributes
    privates, reductions, tasks,
    thread_copies                 copies of variables

`target teams distribute parallel do` thus nests `omp.target`, `omp.teams`, `omp.parallel`,
`omp.distribute`, `omp.wsloop` and `omp.loop_nest`.
"""

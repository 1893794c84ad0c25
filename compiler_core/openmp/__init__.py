"""What OpenMP's rules say about each construct: its leaves, its loops, and what happens to each variable.

It takes a unit's tree and scope, and gives plans. `kernels.unit_plans` is the entry point. Checks, hovers and
lowering all read the same plans, so they cannot disagree. For

    !$omp target teams distribute parallel do reduction(+: s)
    do i = 1, n
      s = s + a(i)

`leaves` splits the directive into its five leaves and gives each its clauses. `loops` finds the loop over
`i`. `sharing` finds that `s` is reduced, and that `a` and `n` come from outside. `mapping` maps `a` and `s`,
and makes `n` firstprivate. `kernels` finds that the region is one parallel loop, so that it runs in SPMD
mode.
"""

"""The checker behind `run --check`. It follows ARBALEST (IPDPS 2021) and OMPDataPerf (PPoPP 2026).

`ir/passes/checks` makes the program call a *hook* at each access. The hooks, in `native/`, keep a *shadow* of
the memory, and call Python only when they first meet a mistake at a site.

In the running program:

- `states` says what the shadow of a byte means, and `shadow` where it is.
- `device` is the cpu device, with its teams in turn and room around its blocks.
- `mappings` follows the data environment, and carries each map and copy over to the shadow. `tasks` knows
  which `nowait` constructs nothing has waited for, and `waste` judges the copies.
- `checker` joins them, and turns a hook's call into one of `events`. `mpi_buffers` adds what MPI accesses.

Events go to a file at once, so a crash loses none. After the run, `report/` words them as diagnostics.
"""

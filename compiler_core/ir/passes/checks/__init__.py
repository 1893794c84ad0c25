"""The pass of a checked run: it copies a module, with calls of the checker around all that touches memory.

    %x = fir.load %a.at      becomes      call @device_read8(%thread, %a.at, site, subscripts)
                                          %x = fir.load %a.at

A *site* is the number of one such place. `runtime/checker` defines the functions, which are called *hooks*,
and words a finding from the table of sites. Read the files in this order:

- `sites`: the table, and what the hooks and this pass agree on.
- `origins`: which variable each address lies in, and what is done with that variable.
- `rewriter`: the copying, and the checks that both sides make: accesses, subscripts and calls.
- `host`: the lives of variables, and tasks. `device`: teams, threads and iterations. `locals_`: what a
  kernel keeps for itself.
"""

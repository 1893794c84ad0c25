"""OpenMP's offload runtime: takes the `__tgt_*` calls of compiled host code, and drives a device.

A call arrives in `interface`. `entries` reads its arrays into a list of map entries. `environment` applies
OpenMP's reference counts to decide what to allocate, copy and free, and `storage` does it. The kernel is then
started, and `mailbox` answers it if it calls the host.

All that is slow in Python. So `journal` records the steps of a launch, and `launch_cache` repeats them when
the same kernel is launched on the same data. `routines` has the memory routines of `omp_lib`, and `trace`
prints `--trace`.
"""

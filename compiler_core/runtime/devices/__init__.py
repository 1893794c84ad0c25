"""The devices that kernels run on. They know nothing of OpenMP's mapping rules.

A `Device`, in `interface`, loads built code, chooses the shape of a launch, starts a kernel and waits for it.
Its `Memory` allocates and copies. `cpu` does this with threads and allocations of this process, and `cuda`
through NVIDIA's driver. `jit` loads objects into this process, for the `cpu` device and for the host's code.
`launcher` runs that device's threads.
`tiers` loads a large program, whose hot functions it replaces with optimised ones.
"""

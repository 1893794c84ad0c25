"""The features that OpenMP has gained since 4.5, by the version that brought them.

A feature is named in one of four ways, here and in `compilers`:

    tile                     a directive, alone or as a leaf; or a whole compound name
    order clause             a clause, wherever it stands
    thread_limit on target   a clause, where no other leaf of the directive takes it
    present in map           a modifier or keyword of a clause
"""

from __future__ import annotations

ALLOCATABLE_COMPONENTS = "allocatable components in map"
"""A mapped variable's type has them. This is the one feature that a directive's text does not show."""


def feature_list(text: str) -> frozenset[str]:
    return frozenset(" ".join(feature.split()) for feature in text.split(","))


_NEW_IN = {
    "5.0": """
        loop, parallel loop, master taskloop, parallel master, scan, depobj, metadirective,
        begin metadirective, declare mapper, declare variant, requires, device_type on declare target,
        device_num in device, use_device_addr clause, uses_allocators clause, in_reduction on target,
        close in map, mapper in map, allocatable components in map, none in defaultmap,
        firstprivate in defaultmap, aggregate in defaultmap, allocatable in defaultmap, pointer in defaultmap,
        order clause, nontemporal clause, if on simd, conditional in lastprivate, task in reduction,
        allocate on parallel, allocate on task, task_reduction clause, in_reduction on task, affinity clause,
        detach clause, mutexinoutset in depend, iterator in depend, depend on taskwait, acquire clause,
        release clause, acq_rel clause, relaxed clause, hint on atomic, allocate
    """,
    "5.1": """
        masked, scope, assume, assumes, dispatch, error, nothing, interop, tile, unroll, indirect clause,
        has_device_addr clause, thread_limit on target, present in map, iterator in map, present in to,
        present in from, present in defaultmap, reproducible in order, unconstrained in order,
        primary in proc_bind, inoutset in depend, omp_all_memory in depend, strict in grainsize,
        nowait on taskwait, compare clause, iterator in to, iterator in from
    """,
    "5.2": "allocators, enter clause, otherwise clause, doacross clause, step in linear, all in defaultmap",
    "6.0": """
        reverse, interchange, stripe, split, fuse, taskgraph, workdistribute, groupprivate, self_maps clause,
        local clause, storage in map, self in map, strict in num_threads
    """,
}

SINCE = {feature: version for version, features in _NEW_IN.items() for feature in feature_list(features)}

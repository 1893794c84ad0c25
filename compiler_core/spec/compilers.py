"""Other compilers: the macros by which source knows them, and the `features` that they lack.

The tests give gfortran and flang a sample of every feature, and require that they reject exactly those that
are listed here. Another vendor's feature is listed only if the document in `source` says that it is lacking.
"""

from __future__ import annotations

from compiler_core.records import immutable
from compiler_core.spec.features import feature_list


@immutable
class Compiler:
    macros: tuple[str, ...]
    lacks: frozenset[str] = frozenset()
    source: str = ""


COMPILERS = {
    "gfortran-12": Compiler(
        ("__GFORTRAN__=1", "__GNUC__=12", "_OPENMP=201511"),
        feature_list("""
            assumes, declare mapper, groupprivate, unified_shared_memory on requires,
            unified_address on requires, reverse_offload on requires, self_maps clause, enter clause,
            indirect clause, local clause, metadirective, begin metadirective, otherwise clause, allocators,
            assume, dispatch, interop, tile, unroll, partial clause, full clause, reverse, interchange,
            stripe, split, fuse, taskgraph, workdistribute, uses_allocators clause, present in map,
            mapper in map, iterator in map, storage in map, self in map, allocatable components in map,
            present in to, present in from, present in defaultmap, all in defaultmap, step in linear,
            strict in num_threads, inoutset in depend, omp_all_memory in depend, nowait on taskwait,
            doacross clause,
            allocate, iterator in to, iterator in from
        """),
    ),
    "flang-22": Compiler(
        ("__flang__=1", "__flang_major__=22"),
        feature_list("""
            assumes, declare variant, groupprivate, indirect clause, local clause, parallel loop,
            taskloop simd, scope, scan, depobj, metadirective, begin metadirective, otherwise clause,
            allocators, assume, dispatch, error, nothing, interop, partial clause, full clause, reverse,
            interchange, stripe, split, fuse, uses_allocators clause, in_reduction on target, iterator in map,
            order on do, conditional in lastprivate, task in reduction, allocate on parallel,
            allocate on task, strict in num_threads, task_reduction clause, in_reduction on task,
            affinity clause, iterator in depend, omp_all_memory in depend, depend on taskwait,
            nowait on taskwait, doacross clause, compare clause,
            acq_rel on flush, allocate, iterator in to, iterator in from
        """),
    ),
    "crayftn": Compiler(
        ("_CRAYFTN=1",),
        feature_list(
            "device clause, filter clause, present in defaultmap, nowait on taskwait, thread_limit on target"
        ),
        "intro_openmp(7) of June 2024",  # https://cpe.ext.hpe.com/docs/latest/cce/man7/intro_openmp.7.html
    ),
    "ifx": Compiler(("__INTEL_COMPILER=20250000", "__INTEL_LLVM_COMPILER=20250000")),
    "nvfortran": Compiler(("__NVCOMPILER=1",)),
}

"""The names of directives, clauses and attributes, as types, so that mypy rejects a misspelt one.

At run time they are plain strings. The parser takes its attribute keywords from these types, and a test holds
`DirectiveName` and `ClauseName` to the rows of their tables. `tools/mypy_literals.py` extends mypy's checks
to `in`, set operations and `match`.
"""

from __future__ import annotations

from typing import Literal

DirectiveName = Literal[
    "allocate", "allocators", "assume", "assumes", "atomic", "barrier", "begin metadirective", "cancel",
    "cancellation point", "critical", "declare induction", "declare mapper", "declare reduction",
    "declare simd", "declare target", "declare variant", "depobj", "dispatch", "distribute", "do", "error",
    "flush", "fuse", "groupprivate", "interchange", "interop", "loop", "masked", "master", "metadirective",
    "nothing", "ordered", "parallel", "requires", "reverse", "scan", "scope", "section", "sections", "simd",
    "single", "split", "stripe", "target", "target data", "target enter data", "target exit data",
    "target update", "task", "task iteration", "taskgraph", "taskgroup", "taskloop", "taskwait", "taskyield",
    "teams", "threadprivate", "tile", "unroll", "workdistribute", "workshare",
]  # fmt: skip
"""A leaf: a directive that is not a combination of others."""

ClauseName = Literal[
    "absent", "acq_rel", "acquire", "adjust_args", "affinity", "align", "aligned", "allocate", "allocator",
    "append_args", "apply", "at", "atomic_default_mem_order", "bind", "capture", "collapse", "collector",
    "combiner", "compare", "contains", "copyin", "copyprivate", "counts", "default", "defaultmap", "depend",
    "destroy", "detach", "device", "device_safesync", "device_type", "dist_schedule", "do", "doacross",
    "dynamic_allocators", "enter", "exclusive", "fail", "filter", "final", "firstprivate", "from", "full",
    "grainsize", "graph_id", "graph_reset", "has_device_addr", "hint", "holds", "if", "in_reduction",
    "inbranch", "inclusive", "indirect", "induction", "inductor", "init", "init_complete", "initializer",
    "interop", "is_device_ptr", "lastprivate", "linear", "link", "local", "looprange", "map", "match",
    "memscope", "mergeable", "message", "no_openmp", "no_openmp_constructs", "no_openmp_routines",
    "no_parallelism", "nocontext", "nogroup", "nontemporal", "notinbranch", "novariants", "nowait",
    "num_tasks", "num_teams", "num_threads", "order", "ordered", "otherwise", "parallel", "partial",
    "permutation", "priority", "private", "proc_bind", "read", "reduction", "relaxed", "release",
    "replayable", "reverse_offload", "safelen", "safesync", "schedule", "sections", "self_maps", "seq_cst",
    "severity", "shared", "simd", "simdlen", "sizes", "task_reduction", "taskgroup", "thread_limit",
    "threads", "threadset", "to", "transparent", "unified_address", "unified_shared_memory", "uniform",
    "untied", "update", "use", "use_device_addr", "use_device_ptr", "uses_allocators", "weak", "when",
    "write",
]  # fmt: skip

StatementAttribute = Literal[
    "allocatable", "asynchronous", "automatic", "codimension", "contiguous", "dimension", "enumerator",
    "external", "final", "intrinsic", "optional", "private", "protected", "public", "save", "sequence",
    "static", "target", "value", "volatile",
]  # fmt: skip
"""Its keyword can also begin a statement, as in `save :: a`."""

ListAttribute = Literal[
    "abstract", "bind", "deferred", "extends", "kind", "len", "non_overridable", "nopass", "parameter",
    "pass", "pointer", "rank",
]  # fmt: skip
"""The other keywords that may stand before the `::` of a declaration."""

CudaAttribute = Literal["constant", "device", "managed", "pinned", "shared", "texture", "unified"]
Intent = Literal["intent(in)", "intent(out)", "intent(inout)"]
Prefix = Literal["pure", "impure", "simple", "elemental", "recursive", "non_recursive", "module"]

ImpliedAttribute = Literal[
    "attributes",  # Has CUDA Fortran's `attributes(...)`.
    "construct",  # A name that a construct declares, such as an associate name.
    "cray pointee",
    "cray pointer",
    "data",  # Initialised by a `data` statement.
    "declare target",
    "dummy",
    "equivalence",
    "index",  # The counter of an implied loop, `forall` or `do concurrent`.
    "link",  # In a `link` clause of `declare target`.
    "parent",  # The component that holds what an extended type inherits.
    "result",
    "structure",  # A DEC `structure`, `union` or `map`.
    "threadprivate",
]
"""What other statements, or the place of a declaration, say about a name."""

MpiAttribute = Literal["mpi in place", "mpi root only", "mpi address only"]
"""How an MPI routine uses a buffer; see `sema/mpi.py`."""

AttributeName = Literal[
    StatementAttribute, ListAttribute, CudaAttribute, Intent, Prefix, ImpliedAttribute, MpiAttribute
]

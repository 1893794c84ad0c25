"""The clauses of OpenMP 4.5 to 6.0: how each is written, and which leaves accept it."""

from __future__ import annotations

from typing import Literal, cast

from compiler_core.records import immutable
from compiler_core.spec.directives import DIRECTIVES
from compiler_core.spec.names import ClauseName, DirectiveName

Shape = Literal[
    "none",
    "variables",  # Designators and common blocks.
    "expressions",
    "words",  # OpenMP's own vocabulary, or names that are not Fortran variables.
    "schedule",  # A word, then an expression.
    "directives",
    "stylized",  # An expression, assignment or call over `omp_in`, `omp_priv` and the like.
]


@immutable
class ClauseSpec:
    name: ClauseName
    shape: Shape
    leaves: frozenset[DirectiveName]
    """The leaf directives that accept it."""
    optional: bool
    """The parentheses may be left out."""
    modifiers: frozenset[str]
    """The keywords that may stand on the other side of a colon."""
    other_modifier: Shape
    """What any other modifier is: `words` for a reduction's operator, `expressions` for a linear step."""
    modifiers_last: bool
    keywords: frozenset[str]
    """Arguments that are keywords. A clause of `words` that lists some accepts no others."""


_LEAVES = {name.replace(" ", "_"): name for name in DIRECTIVES}


def _row(
    name: ClauseName,
    shape: Shape,
    leaves: str = "",
    *,
    optional: bool = False,
    modifiers: str = "",
    other: Shape = "none",
    last: bool = False,
    keywords: str = "",
) -> ClauseSpec:
    accepting = frozenset(_LEAVES[leaf] for leaf in leaves.split())
    return ClauseSpec(
        name,
        shape,
        accepting,
        optional,
        frozenset(modifiers.split()),
        other,
        last,
        frozenset(keywords.split()),
    )


def _flags(names: str, leaves: str) -> list[ClauseSpec]:
    """Clauses that stand alone or, since OpenMP 6.0, take a logical expression."""
    return [
        _row(name, "expressions", leaves, optional=True) for name in cast(list[ClauseName], names.split())
    ]


_MOTION = "target_enter_data target_exit_data target_update"
_DEVICE = f"target target_data {_MOTION}"
_PRIVATE = "distribute do parallel scope sections single target task taskloop teams"
_TRANSFORMS = "fuse interchange nothing reverse split stripe tile unroll"
_META = "metadirective begin_metadirective"
_ASSUME = "assume assumes"
_MAP_MODIFIERS = (
    "to from tofrom alloc release delete storage always close present self mapper iterator "
    "ref_ptr ref_ptee ref_ptr_ptee ompx_hold"
)
_DEPENDENCES = "in out inout inoutset mutexinoutset depobj"
_MEMORY_ORDERS = "seq_cst acq_rel release acquire relaxed"
_CATEGORIES = "scalar aggregate allocatable pointer all"
_SCHEDULES = "static dynamic guided auto runtime"

CLAUSES: dict[ClauseName, ClauseSpec] = {
    row.name: row
    for row in (
        # Data sharing
        _row(
            "default",
            "words",
            "parallel task taskloop teams target target_data " + _META,
            modifiers=_CATEGORIES,
            last=True,
            keywords="shared private firstprivate none",
        ),
        _row("shared", "variables", "parallel task taskloop teams target_data"),
        _row("private", "variables", f"{_PRIVATE} loop simd target_data"),
        _row("firstprivate", "variables", f"{_PRIVATE} target_data", modifiers="saved"),
        _row(
            "lastprivate", "variables", "distribute do loop sections simd taskloop", modifiers="conditional"
        ),
        _row(
            "linear",
            "variables",
            "declare_simd do simd",
            modifiers="val ref uval step",
            other="expressions",
            last=True,
        ),
        _row(
            "reduction",
            "variables",
            "do loop parallel scope sections simd taskloop teams",
            modifiers="inscan task default original",
            other="words",
        ),
        _row("in_reduction", "variables", "target target_data task taskloop", other="words"),
        _row("task_reduction", "variables", "taskgroup", other="words"),
        _row(
            "induction",
            "variables",
            "distribute do simd taskloop",
            modifiers="step strict relaxed",
            other="words",
        ),
        _row("copyin", "variables", "parallel"),
        _row("copyprivate", "variables", "single"),
        _row("inclusive", "variables", "scan"),
        _row("exclusive", "variables", "scan"),
        *_flags("init_complete", "scan"),
        # Devices and mapping
        _row(
            "map",
            "variables",
            "declare_mapper target target_data target_enter_data target_exit_data",
            modifiers=_MAP_MODIFIERS,
        ),
        _row(
            "defaultmap",
            "words",
            "target",
            modifiers=_CATEGORIES,
            last=True,
            keywords="alloc storage to from tofrom firstprivate private self none default present",
        ),
        _row("to", "variables", "declare_target target_update", modifiers="present mapper iterator"),
        _row("from", "variables", "target_update", modifiers="present mapper iterator"),
        _row("enter", "variables", "declare_target", modifiers="automap"),
        _row("link", "variables", "declare_target"),
        _row("local", "variables", "declare_target"),
        *_flags("indirect", "declare_target"),
        _row("device", "expressions", f"{_DEVICE} dispatch interop", modifiers="ancestor device_num"),
        _row("device_type", "words", "declare_target groupprivate target", keywords="host nohost any"),
        _row("is_device_ptr", "variables", "dispatch target"),
        _row("has_device_addr", "variables", "dispatch target"),
        _row("use_device_ptr", "variables", "target_data"),
        _row("use_device_addr", "variables", "target_data"),
        _row("uses_allocators", "expressions", "target", modifiers="memspace traits"),
        # Parallelism and loops
        _row(
            "if",
            "expressions",
            f"{_DEVICE} cancel parallel simd task task_iteration taskgraph taskloop teams",
        ),
        _row("num_teams", "expressions", "teams", other="expressions"),
        _row("num_threads", "expressions", "parallel", modifiers="strict"),
        _row("thread_limit", "expressions", "target teams"),
        _row("proc_bind", "words", "parallel", keywords="master primary close spread"),
        _row("safesync", "expressions", "parallel", optional=True),
        _row("filter", "expressions", "masked"),
        _row("collapse", "expressions", "distribute do loop simd taskloop"),
        _row("ordered", "expressions", "do", optional=True),
        _row(
            "order",
            "words",
            "distribute do loop simd",
            modifiers="reproducible unconstrained",
            keywords="concurrent",
        ),
        _row("schedule", "schedule", "do", modifiers="monotonic nonmonotonic simd", keywords=_SCHEDULES),
        _row("dist_schedule", "schedule", "distribute", keywords="static"),
        _row("bind", "words", "loop", keywords="teams parallel thread"),
        *_flags("nowait", f"{_DEVICE} dispatch do interop scope sections single taskwait workshare"),
        _row("aligned", "variables", "declare_simd simd", other="expressions", last=True),
        _row("nontemporal", "variables", "simd"),
        _row("safelen", "expressions", "simd"),
        _row("simdlen", "expressions", "declare_simd simd"),
        _row("uniform", "variables", "declare_simd"),
        *_flags("inbranch notinbranch", "declare_simd"),
        # Loop transformations
        _row("sizes", "expressions", "stripe tile"),
        _row("counts", "expressions", "split", keywords="omp_fill"),
        _row("permutation", "expressions", "interchange"),
        _row("looprange", "expressions", "fuse"),
        _row("partial", "expressions", "unroll", optional=True),
        *_flags("full", "unroll"),
        _row(
            "apply",
            "directives",
            _TRANSFORMS,
            modifiers="fused grid identity interchanged intratile offsets reversed split unrolled",
        ),
        # Tasks
        _row(
            "depend",
            "variables",
            f"{_DEVICE} depobj dispatch interop ordered task task_iteration taskwait",
            modifiers=f"{_DEPENDENCES} iterator sink source",
            keywords="source omp_all_memory omp_cur_iteration",
        ),
        _row("affinity", "variables", "target_data task task_iteration", modifiers="iterator"),
        _row("detach", "variables", "target_data task"),
        _row("final", "expressions", "task taskloop"),
        _row("priority", "expressions", f"{_DEVICE} task taskgraph taskloop"),
        _row("grainsize", "expressions", "taskloop", modifiers="strict"),
        _row("num_tasks", "expressions", "taskloop", modifiers="strict"),
        _row("threadset", "words", "task taskloop", keywords="omp_pool omp_team"),
        _row("graph_id", "expressions", "taskgraph"),
        *_flags("graph_reset", "taskgraph"),
        *_flags("untied", "task taskloop"),
        *_flags("mergeable transparent", "target_data task taskloop"),
        *_flags("nogroup", "target_data taskgraph taskloop"),
        *_flags("replayable", f"target {_MOTION} task taskloop taskwait"),
        # Synchronisation
        _row(
            "doacross", "expressions", "ordered", modifiers="sink source", keywords="source omp_cur_iteration"
        ),
        *_flags("threads simd", "ordered"),
        _row("hint", "expressions", "atomic critical"),
        *_flags("read write capture compare weak", "atomic"),
        _row(
            "update",
            "expressions",
            "atomic depobj",
            optional=True,
            modifiers=_DEPENDENCES,
            keywords=_DEPENDENCES,
        ),
        *_flags(_MEMORY_ORDERS, "atomic flush"),
        _row("fail", "words", "atomic", keywords="seq_cst acquire relaxed"),
        _row("memscope", "words", "atomic flush", keywords="all cgroup device"),
        _row("parallel", "none", "cancel cancellation_point"),
        _row("do", "none", "cancel cancellation_point"),
        _row("sections", "none", "cancel cancellation_point"),
        _row("taskgroup", "none", "cancel cancellation_point"),
        # Memory and interoperability
        _row(
            "allocate",
            "variables",
            f"{_PRIVATE} allocators target_data taskgroup",
            modifiers="allocator align",
            other="expressions",
        ),
        _row("allocator", "expressions", "allocate"),
        _row("align", "expressions", "allocate"),
        _row(
            "init", "variables", "depobj interop", modifiers=f"target targetsync prefer_type {_DEPENDENCES}"
        ),
        _row("use", "variables", "interop"),
        _row("destroy", "variables", "depobj interop", optional=True),
        # Variants
        _row("when", "directives", _META, other="words"),
        _row("otherwise", "directives", _META, optional=True),
        _row("match", "words", "declare_variant"),
        _row("adjust_args", "words", "declare_variant", modifiers="nothing need_device_ptr need_device_addr"),
        _row("append_args", "words", "declare_variant"),
        _row("interop", "variables", "dispatch"),
        _row("novariants", "expressions", "dispatch"),
        _row("nocontext", "expressions", "dispatch"),
        # User-defined reductions and inductions
        _row("initializer", "stylized", "declare_reduction"),
        _row("combiner", "stylized", "declare_reduction"),
        _row("inductor", "stylized", "declare_induction"),
        _row("collector", "stylized", "declare_induction"),
        # Information
        *_flags(
            "reverse_offload unified_address unified_shared_memory dynamic_allocators self_maps "
            "device_safesync",
            "requires",
        ),
        _row("atomic_default_mem_order", "words", "requires", keywords=_MEMORY_ORDERS),
        _row("absent", "words", _ASSUME),
        _row("contains", "words", _ASSUME),
        _row("holds", "expressions", _ASSUME),
        *_flags("no_openmp no_openmp_constructs no_openmp_routines no_parallelism", _ASSUME),
        _row("at", "words", "error", keywords="compilation execution"),
        _row("severity", "words", "error parallel", keywords="fatal warning"),
        _row("message", "expressions", "error parallel"),
    )
}
"""Any clause may also name a leaf before a colon, as in `if(target: n > 100)`."""

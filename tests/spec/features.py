"""For each feature in the tables, a small valid procedure that uses it."""

LOOP = "\ndo i = 1, 8\na(i) = 0\nend do"
NEST = "\ndo i = 1, 8\ndo j = 1, 8\na(i) = j\nend do\nend do"
_KERNEL = "\na(1) = 0\n!$omp end target"
_TEAM = "\na(1) = 0\n!$omp end parallel"
_TASK = "\na(1) = 0\n!$omp end task"

DECLARATIONS = {
    "allocate": "!$omp allocate(j)",
    "assumes": "!$omp assumes no_openmp",
    "declare mapper": "!$omp declare mapper(pair :: v) map(v%x)",
    "declare variant": "!$omp declare variant(variant) match(construct={parallel})",
    "groupprivate": "!$omp groupprivate(kept)",
    "requires": "!$omp requires atomic_default_mem_order(seq_cst)",
    "unified_shared_memory on requires": "!$omp requires unified_shared_memory",
    "unified_address on requires": "!$omp requires unified_address",
    "reverse_offload on requires": "!$omp requires reverse_offload",
    "dynamic_allocators on requires": "!$omp requires dynamic_allocators",
    "self_maps clause": "!$omp requires self_maps",
    "device_type on declare target": "!$omp declare target to(kept) device_type(any)",
    "enter clause": "!$omp declare target enter(kept)",
    "indirect clause": "!$omp declare target enter(other) indirect",
    "local clause": "!$omp declare target local(kept)",
}
STATEMENTS = {
    "loop": "!$omp target teams loop" + LOOP,
    "parallel loop": "!$omp parallel loop" + LOOP,
    "taskloop simd": "!$omp taskloop simd" + LOOP,
    "master taskloop": "!$omp master taskloop" + LOOP,
    "masked taskloop": "!$omp masked taskloop" + LOOP,
    "parallel master": "!$omp parallel master\na(1) = 0\n!$omp end parallel master",
    "masked": "!$omp masked\na(1) = 0\n!$omp end masked",
    "parallel masked": "!$omp parallel masked\na(1) = 0\n!$omp end parallel masked",
    "filter clause": "!$omp masked filter(1)\na(1) = 0\n!$omp end masked",
    "scope": "!$omp scope\na(1) = 0\n!$omp end scope",
    "scan": "!$omp do reduction(inscan, +: n)\ndo i = 1, 8\nn = n + i\n"
    "!$omp scan inclusive(n)\na(i) = n\nend do",
    "depobj": "!$omp depobj(object) depend(in: n)",
    "metadirective": "!$omp metadirective when(user={condition(.true.)}: barrier)",
    "begin metadirective": "!$omp begin metadirective when(user={condition(.true.)}: parallel)\n"
    "a(1) = 0\n!$omp end metadirective",
    "otherwise clause": "!$omp metadirective when(user={condition(.true.)}: barrier) otherwise(taskyield)",
    "allocators": "!$omp allocators allocate(omp_default_mem_alloc: heap)\nallocate(heap(8))",
    "assume": "!$omp assume holds(n > 0)\na(1) = 0\n!$omp end assume",
    "dispatch": "!$omp dispatch\ncall other()",
    "error": "!$omp error at(execution) severity(warning)",
    "nothing": "!$omp nothing",
    "interop": "!$omp interop init(targetsync: object8)",
    "tile": "!$omp tile sizes(2)" + LOOP,
    "unroll": "!$omp unroll" + LOOP,
    "partial clause": "!$omp unroll partial(2)" + LOOP,
    "full clause": "!$omp unroll full" + LOOP,
    "reverse": "!$omp reverse" + LOOP,
    "interchange": "!$omp interchange" + NEST,
    "stripe": "!$omp stripe sizes(2)" + LOOP,
    "split": "!$omp split counts(2, omp_fill)" + LOOP,
    "fuse": f"!$omp fuse{LOOP}{LOOP}\n!$omp end fuse",
    "taskgraph": "!$omp taskgraph\na(1) = 0\n!$omp end taskgraph",
    "workdistribute": "!$omp target teams workdistribute\na = 0\n!$omp end target teams workdistribute",
    "device clause": "!$omp target device(0)" + _KERNEL,
    "device_num in device": "!$omp target device(device_num: 0)" + _KERNEL,
    "has_device_addr clause": "!$omp target has_device_addr(a)" + _KERNEL,
    "use_device_addr clause": "!$omp target data use_device_addr(a)\na(1) = 0\n!$omp end target data",
    "uses_allocators clause": "!$omp target uses_allocators(omp_default_mem_alloc)" + _KERNEL,
    "thread_limit on target": "!$omp target thread_limit(4)" + _KERNEL,
    "in_reduction on target": "!$omp target in_reduction(+: n)\nn = n + 1\n!$omp end target",
    "close in map": "!$omp target map(close, to: a)" + _KERNEL,
    "present in map": "!$omp target map(present, to: a)" + _KERNEL,
    "mapper in map": "!$omp declare mapper(own: pair :: v) map(v%x)\n!$omp target map(mapper(own), to: two)"
    + _KERNEL,
    "iterator in map": "!$omp target map(iterator(k = 1:2), to: a(k))" + _KERNEL,
    "storage in map": "!$omp target map(storage: a)" + _KERNEL,
    "self in map": "!$omp target map(self, to: a)" + _KERNEL,
    "allocatable components in map": "!$omp target map(deep%x)" + _KERNEL,
    "iterator in to": "!$omp target update to(iterator(k = 1:2): a(k))",
    "iterator in from": "!$omp target update from(iterator(k = 1:2): a(k))",
    "present in to": "!$omp target update to(present: a)",
    "present in from": "!$omp target update from(present: a)",
    "none in defaultmap": "!$omp target defaultmap(none) map(a)" + _KERNEL,
    "firstprivate in defaultmap": "!$omp target defaultmap(firstprivate: scalar)" + _KERNEL,
    "aggregate in defaultmap": "!$omp target defaultmap(tofrom: aggregate)" + _KERNEL,
    "allocatable in defaultmap": "!$omp target defaultmap(tofrom: allocatable)" + _KERNEL,
    "pointer in defaultmap": "!$omp target defaultmap(tofrom: pointer)" + _KERNEL,
    "present in defaultmap": "!$omp target defaultmap(present: aggregate)" + _KERNEL,
    "all in defaultmap": "!$omp target defaultmap(tofrom: all)" + _KERNEL,
    "order clause": "!$omp simd order(concurrent)" + LOOP,
    "order on do": "!$omp do order(concurrent)" + LOOP,
    "reproducible in order": "!$omp simd order(reproducible: concurrent)" + LOOP,
    "unconstrained in order": "!$omp simd order(unconstrained: concurrent)" + LOOP,
    "nontemporal clause": "!$omp simd nontemporal(a)" + LOOP,
    "if on simd": "!$omp simd if(n > 0)" + LOOP,
    "conditional in lastprivate": "!$omp do lastprivate(conditional: n)" + LOOP,
    "step in linear": "!$omp simd linear(n: step(2))" + LOOP,
    "task in reduction": "!$omp parallel reduction(task, +: n)" + _TEAM,
    "allocate on parallel": "!$omp parallel private(n) allocate(n)" + _TEAM,
    "allocate on task": "!$omp task private(n) allocate(n)" + _TASK,
    "primary in proc_bind": "!$omp parallel proc_bind(primary)" + _TEAM,
    "strict in num_threads": "!$omp parallel num_threads(strict: 2)" + _TEAM,
    "task_reduction clause": "!$omp taskgroup task_reduction(+: n)\na(1) = 0\n!$omp end taskgroup",
    "in_reduction on task": "!$omp task in_reduction(+: n)" + _TASK,
    "affinity clause": "!$omp task affinity(a)" + _TASK,
    "detach clause": "!$omp task detach(event)" + _TASK,
    "mutexinoutset in depend": "!$omp task depend(mutexinoutset: n)" + _TASK,
    "inoutset in depend": "!$omp task depend(inoutset: n)" + _TASK,
    "iterator in depend": "!$omp task depend(iterator(k = 1:2), in: a(k))" + _TASK,
    "omp_all_memory in depend": "!$omp task depend(inout: omp_all_memory)" + _TASK,
    "strict in grainsize": "!$omp taskloop grainsize(strict: 2)" + LOOP,
    "depend on taskwait": "!$omp taskwait depend(in: n)",
    "nowait on taskwait": "!$omp taskwait depend(in: n) nowait",
    "doacross clause": "!$omp do ordered(1)\ndo i = 1, 8\n!$omp ordered doacross(sink: i - 1)\nend do",
    "compare clause": "!$omp atomic compare\nif (n == 1) n = 2",
    "acquire clause": "!$omp atomic read acquire\ni = n",
    "release clause": "!$omp atomic write release\nn = 1",
    "acq_rel clause": "!$omp atomic capture acq_rel\ni = n\nn = n + 1\n!$omp end atomic",
    "acq_rel on flush": "!$omp flush acq_rel",
    "relaxed clause": "!$omp atomic update relaxed\nn = n + 1",
    "hint on atomic": "!$omp atomic update hint(0)\nn = n + 1",
}

_PROCEDURE = """
subroutine uses_{number}(a, n)
use omp_lib
implicit none
interface
subroutine other()
end subroutine
subroutine variant(a, n)
integer :: a(8), n
end subroutine
end interface
type pair
real :: x, y
end type
type owner
real, allocatable :: x(:)
end type
type(pair) :: two
type(owner) :: deep
integer :: a(8), n, i, j
integer, save :: kept
integer, allocatable :: heap(:)
integer(omp_depend_kind) :: object
integer(8) :: object8
integer(omp_event_handle_kind) :: event
{text}
end subroutine
"""
SAMPLES = {
    feature: _PROCEDURE.format(number=number, text=text)
    for number, (feature, text) in enumerate((DECLARATIONS | STATEMENTS).items())
}

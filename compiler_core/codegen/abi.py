"""What generated code and the runtime agree on. The map types are those of LLVM 22's offload runtime."""

from __future__ import annotations

from compiler_core.records import NamedTuple

TO = 0x1
FROM = 0x2
ALWAYS = 0x4
DELETE = 0x8
TARGET_PARAM = 0x20
RETURN_PARAM = 0x40
PRIVATE = 0x80
LITERAL = 0x100
IMPLICIT = 0x200
CLOSE = 0x400
PRESENT = 0x1000
HOLD = 0x2000
ATTACH = 0x4000
"""The entry's base is a descriptor, of the entry's size, whose data includes the entry's first byte."""
MEMBER_SHIFT = 48
"""The bits from here up number, from 1, the entry's parent: the structure that it is a component of."""

DEVICE_COUNT = 1
"""The device's number is 0, and this is the host's."""

MAILBOX_SYMBOL = "__omp_lsp_mailbox"
SHORTFALL_SYMBOL = "__omp_lsp_shortfall"
"""On an NVIDIA GPU, null or the address at which a thread leaves the bytes that the heap has refused it."""
INITIAL_TASK_SYMBOL = "__omp_lsp_initial_task"
MAIN_SYMBOL = "_QQmain"
REFUSE_SYMBOL = "__omp_lsp_refuse"
"""Ends the run at something that could not be compiled. It takes an `ident_t` and the message."""
LOCATED = ".at"
"""Ends the symbol of a routine that is told where it is called, by an `ident_t` before its arguments."""


class HostTask(NamedTuple):
    """The 32-bit words of what a host thread knows of itself, which is `%task` in host.ll."""

    team: int = 0
    teams: int = 1
    thread: int = 0
    threads: int = 1
    thread_limit: int = 1024
    level: int = 0
    active_level: int = 0
    max_threads: int = 1
    max_active_levels: int = 1
    default_device: int = 0
    dynamic: int = 0
    max_teams: int = 0
    teams_thread_limit: int = 0
    schedule: int = 1
    chunk: int = 0
    allocator: int = 1


RUNTIME_ROUTINES = {
    "omp_get_wtime": "d:",
    "omp_get_wtick": "d:",
    "omp_get_num_procs": "i:",
    "omp_alloc": "p:qq",
    "omp_aligned_alloc": "p:qqq",
    "omp_calloc": "p:qqq",
    "omp_free": ":pq",
    "omp_init_allocator": "q:qip",
    "omp_destroy_allocator": ":q",
    "omp_get_mapped_ptr": "p:pi",
    "omp_target_alloc": "p:qi",
    "omp_target_free": ":pi",
    "omp_target_is_present": "i:pi",
    "omp_target_is_accessible": "i:pqi",
    "omp_target_memcpy": "i:ppqqqii",
    "omp_target_memcpy_async": "i:ppqqqiiip",
    "omp_target_memcpy_rect": "i:ppqipppppii",
    "omp_target_memcpy_rect_async": "i:ppqipppppiiip",
    "omp_target_associate_ptr": "i:ppqqi",
    "omp_target_disassociate_ptr": "i:pi",
}
"""Those of `omp_lib` that the runtime supplies: the result, then the parameters, in `struct`'s letters."""

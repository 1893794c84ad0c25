"""What `mpiexec` tells a process through its environment, by MPICH's process management interface."""

from __future__ import annotations

import os


def _number(name: str) -> int | None:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else None


def own_rank() -> int | None:
    """None unless `mpiexec` started this process or its parent."""
    return _number("PMI_RANK")


def rank_label() -> str:
    """What starts a message, so that those of several ranks can be told apart."""
    return f"rank {own_rank()}: " if (_number("PMI_SIZE") or 1) > 1 else ""


def launcher_descriptors() -> tuple[int, ...]:
    """Those that a child needs in order to take this process's place as a rank."""
    descriptor = _number("PMI_FD")
    return () if descriptor is None else (descriptor,)


def is_under_open_mpi() -> bool:
    """Under its launcher, MPICH would take each process for a whole job of its own."""
    return (_number("OMPI_COMM_WORLD_SIZE") or 1) > 1

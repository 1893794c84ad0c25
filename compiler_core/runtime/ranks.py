"""Runs a compiled job as several processes, under the `mpiexec` of the `mpi` extra.

The child that compiled the program becomes `mpiexec`, which starts the same module once for each rank. All
inherit the child's channels, and its standard streams, so their output does not pass through `mpiexec` and
none is lost when they are ended. What `mpiexec` itself prints goes to the parent.

`mpiexec` cannot tell the parent which rank failed first, or how. So each rank forks: one half runs the
program, and the other waits for it and reports its status.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NoReturn

from compiler_core.driver.toolchain import INSTALL_MPI, find_mpich
from compiler_core.runtime.mpi.launcher import own_rank
from compiler_core.runtime.outcomes import Failure
from compiler_core.runtime.process import CHILD, Channels, Job


def launch(job: Job, channels: Channels) -> NoReturn:
    if (mpich := find_mpich()) is None:
        raise Failure(f"there is no mpiexec; {INSTALL_MPI}")
    channels.write_job(job)
    streams = [os.dup(number) for number in range(3)]
    for descriptor in streams:
        os.set_inheritable(descriptor, True)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(channels.reports, 1)
    os.dup2(channels.reports, 2)
    # Always on this machine, even inside the job of a batch system.
    options = "-rmk", "user", "-launcher", "fork", "-hosts", "127.0.0.1", "-n", str(job.ranks)
    os.execv(mpich.mpiexec, [str(mpich.mpiexec), *options, *CHILD, *map(str, (*channels, *streams))])


def enter(channels: Channels, streams: Sequence[int]) -> int:
    """Returns the rank, in the half that is to run the program. Only rank 0 has the input."""
    rank = own_rank() or 0
    source = streams[0] if rank == 0 else os.open(os.devnull, os.O_RDONLY)
    for number, descriptor in enumerate([source, *streams[1:]]):
        os.dup2(descriptor, number)
    if runner := os.fork():
        channels.report_end(rank, os.waitstatus_to_exitcode(os.waitpid(runner, 0)[1]))
        os._exit(0)
    for descriptor in (*streams, channels.reports):
        os.close(descriptor)
    return rank

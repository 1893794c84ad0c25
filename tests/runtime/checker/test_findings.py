"""In `programs/`, `! expect: CODE WORDS` marks the line of each finding, and a part of its message."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from textwrap import dedent
from typing import NamedTuple

import pytest

from compiler_core.analysis import Analysis
from compiler_core.ir.passes.checks.sites import subscript_bits, unpack_subscripts
from compiler_core.runtime.process import Job, Process
from compiler_core.runtime.recording import Recording

PROGRAMS = {path.stem: path.read_text() for path in Path(__file__).parent.glob("programs/*.f90")}
MARK = re.compile(r"! expect: (\S+) ?(.*)")


class Checked(NamedTuple):
    status: int
    output: str
    findings: tuple
    transfers: tuple

    @property
    def mistakes(self):
        return [finding for finding in self.findings if finding.code != "wasted-transfer"]


def checked(folder, source, **options):
    path = folder / "main.f90"
    path.write_text(dedent(source).lstrip("\n"))
    analysis = Analysis(folder)
    program = analysis.program([path], "cpu", check=True)
    with Recording() as recording, TemporaryFile() as output:
        with Process(
            replace(Job(program, ("main",), recording=recording.folder), **options), output
        ) as process:
            outcome = process.wait()
        output.seek(0)
        record = recording.read()
        findings = analysis.run_findings(program, record)
        return Checked(outcome.status, output.read().decode(), findings, record.transfers)


def assert_as_marked(source, findings):
    lines = enumerate(dedent(source).lstrip("\n").split("\n"))
    marks = {(number, mark[1]): mark[2] for number, line in lines if (mark := MARK.search(line))}
    found = {(finding.span.line, finding.code): finding.message for finding in findings}
    assert sorted(found) == sorted(marks), found
    assert not {key: found[key] for key, words in marks.items() if words not in found[key]}


def test_mistakes_of_mapping_are_named_and_the_run_goes_on(tmp_path):
    ran = checked(tmp_path, PROGRAMS["mapping_mistakes"])
    assert_as_marked(PROGRAMS["mapping_mistakes"], ran.mistakes)
    first = ran.findings[0]
    assert [(note.span.line + 1, note.message) for note in first.related] == [
        (16, "the kernel wrote it here"),
        (14, "it was mapped here"),
        (159, "`stale_on_host` is called here"),
    ]
    assert (first.span.column, first.span.end_column) == (8, 9)
    fixes = {finding.fix.title for finding in ran.mistakes if finding.fix}
    assert fixes >= {"Change to map(to: a)", "Change to map(tofrom: a)", "Add map(tofrom: f%v)"}
    assert ran.status == 2  # The last mistake is one that OpenMP makes fatal.


@pytest.mark.parametrize("pieces", [None, "quick"])
def test_races_are_found_whichever_thread_runs_an_iteration(tmp_path, pieces):
    assert_as_marked(PROGRAMS["races"], checked(tmp_path, PROGRAMS["races"], pieces=pieces).mistakes)


def test_a_correct_program_gets_no_finding(tmp_path):
    ran = checked(tmp_path, PROGRAMS["correct"])
    assert (ran.status, ran.output, ran.mistakes) == (0, "", [])


def test_wasted_transfers_are_ranked_by_bytes(tmp_path):
    ran = checked(tmp_path, PROGRAMS["waste"])
    assert [(finding.span.line + 1, finding.severity, finding.message) for finding in ran.findings] == [
        (8, "hint", "`field` is copied to the device just as it came from there: 256 kB in 4 of 5 times"),
        (
            8,
            "hint",
            "`constant` is copied to the device with the same values as before: 128 kB in 4 of 5 times",
        ),
        (13, "hint", "`result` is copied to the device, but no kernel reads it: 24 kB"),
        (13, "hint", "`ignored` is copied from the device, but the host does not read it: 16 kB"),
        (12, "hint", "`needed` is copied to the device, but no kernel reads it: 8,000 bytes"),
        (17, "hint", "`spare` is copied to the device, though neither side has changed it: 8,000 bytes"),
        (12, "hint", "`idle` is mapped, but the device never uses it: 4,000 bytes"),
    ]
    rows = {(row.at.line, row.variable): row[2:] for row in ran.transfers}
    assert rows[8, "field"] == (0, 5, 320_000, 5, 320_000)
    assert rows[21, None] == (3, 0, 0, 0, 0)  # Two of those launches are repeated from the cache.


def test_an_array_that_is_too_large_is_named_and_the_rest_is_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_LSP_SHADOW_MB", "1")
    source = """
        real :: large(100000), small(4)
        !$omp target map(from: large) map(alloc: small) ! expect: not-checked `large` has 400 kB
        large = 1
        large(2) = small(1) ! expect: uninitialized-device-read
        !$omp end target
        if (large(100000) /= 1) error stop
        end
    """
    ran = checked(tmp_path, source)
    assert_as_marked(source, ran.mistakes)
    assert ran.status == 0


def test_unified_memory_needs_no_maps_but_can_race(tmp_path):
    source = """
        !$omp requires unified_shared_memory
        real :: a(8)
        a = 1
        !$omp target teams loop map(to: a)
        do i = 2, 8
          a(i) = a(i - 1) + 1 ! expect: loop-carried-dependence
        end do
        print *, a
        end
    """
    assert_as_marked(source, checked(tmp_path, source).findings)


def test_what_mpi_reads_and_writes_counts_once_for_all_ranks(tmp_path):
    source = """
        use mpi
        real :: sent(6), got(6), all(12), s
        integer :: rank, error, odd, status(mpi_status_size)
        call mpi_init(error)
        call mpi_comm_rank(mpi_comm_world, rank, error)
        call mpi_type_vector(3, 1, 2, mpi_real, odd, error)
        call mpi_type_commit(odd, error)
        sent = 1; got = 0; all = 0
        !$omp target data map(to: sent, got, all)
        !$omp target
        sent(4) = 2
        !$omp end target
        call mpi_sendrecv(sent, 1, odd, 1 - rank, 0, got, 1, odd, 1 - rank, 0, mpi_comm_world, status, error)
        call mpi_allgather(sent, 6, mpi_real, all, & ! expect: stale-host-read (on all ranks)
                           6, mpi_real, mpi_comm_world, error)
        !$omp target map(from: s)
        s = got(2)
        if (rank == 1) s = got(3) ! expect: stale-device-read (on rank 1)
        s = all(12) ! expect: stale-device-read
        !$omp end target
        !$omp target data use_device_addr(got)
        call mpi_bcast(got, 6, mpi_real, 0, mpi_comm_world, error) ! expect: stale-device-read on rank 0
        !$omp end target data
        !$omp end target data
        call mpi_finalize(error)
        end
    """
    ran = checked(tmp_path, source, ranks=2)
    assert_as_marked(source, ran.mistakes)
    assert ran.status == 0


def test_mpi_uses_no_buffer_for_the_null_process(tmp_path):
    source = """
        use mpi
        real :: sent(2), got(2), s
        integer :: error, status(mpi_status_size)
        call mpi_init(error)
        sent = 0; got = 0
        !$omp target data map(to: sent, got)
        !$omp target
        sent = 1; got = 1
        !$omp end target
        call mpi_sendrecv(sent, 2, mpi_real, mpi_proc_null, 0, &
                          got, 2, mpi_real, mpi_proc_null, 0, mpi_comm_self, status, error)
        !$omp target map(from: s)
        s = got(1)
        !$omp end target
        call mpi_sendrecv(sent, 2, mpi_real, 0, 0, & ! expect: stale-host-read `sent`
                          got, 2, mpi_real, 0, 0, mpi_comm_self, status, error)
        !$omp end target data
        call mpi_finalize(error)
        end
    """
    assert_as_marked(source, checked(tmp_path, source, ranks=1).mistakes)


def test_bytes_that_mpi_sends_may_be_padding_but_not_stale(tmp_path):
    source = """
        use mpi
        type :: padded
          integer(1) :: tag
          real(8) :: x
        end type
        type(padded) :: a, b
        integer :: error, status(mpi_status_size)
        call mpi_init(error)
        !$omp target map(from: a)
        a%tag = 1; a%x = 2
        !$omp end target
        call mpi_sendrecv(a, 16, mpi_byte, 0, 0, b, 16, mpi_byte, 0, 0, mpi_comm_self, status, error)
        !$omp target data map(to: b)
        !$omp target
        b%x = 3
        !$omp end target
        call mpi_sendrecv_replace(b, 16, mpi_byte, 0, 0, & ! expect: stale-host-read `b`
                                  0, 0, mpi_comm_self, status, error)
        !$omp end target data
        call mpi_finalize(error)
        end
    """
    assert_as_marked(source, checked(tmp_path, source, ranks=1).mistakes)


def test_a_thread_may_remember_that_an_earlier_iteration_set_a_private(tmp_path):
    source = """
        real :: a(8), cached, once
        integer :: i, key, last, limit
        !$omp target parallel private(cached, key, last) map(from: a)
        last = -1
        !$omp do
        do i = 1, 8
          key = i/4
          if (key /= last) cached = sqrt(real(key))
          last = key
          a(i) = cached
        end do
        !$omp end target parallel
        !$omp target parallel private(once, limit) map(from: a) num_threads(2)
        limit = 4
        !$omp do
        do i = 1, 8
          if (mod(i, limit) == 1) once = 1
          a(i) = once ! expect: uninitialized-private `once`
        end do
        !$omp end target parallel
        end
    """
    assert_as_marked(source, checked(tmp_path, source).mistakes)


def test_packing_an_argument_with_gaps_is_no_use_of_it(tmp_path):
    ran = checked(tmp_path, PROGRAMS["gaps"])
    assert_as_marked(PROGRAMS["gaps"], ran.mistakes)
    assert not [finding for finding in ran.findings if "`fetched` is copied from" in finding.message]
    assert ran.status == 0


@pytest.mark.parametrize("subscripts", [(-(2**40),), (3, -4), (1, -70000, 5), (1, 2, -3, 4, 5, -6, 7)])
def test_subscripts_survive_their_two_words(subscripts):
    bits, words = subscript_bits(len(subscripts)), [0, 0]
    for at, subscript in enumerate(subscripts):
        words[at % 2] |= subscript % 2**bits << at // 2 * bits
    assert unpack_subscripts(len(subscripts), *words) == subscripts

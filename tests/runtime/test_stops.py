"""What cannot be compiled for the host stops a run only when it is reached, or is left out on request."""

from textwrap import dedent

import pytest

from compiler_core.analysis import Analysis
from omp_lsp import cli


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    def run(source, *options):
        (tmp_path / "a.f90").write_text(dedent(source).lstrip("\n"))
        monkeypatch.chdir(tmp_path)
        return cli.run(["run", "a.f90", "--device", "cpu", *options]), *capfd.readouterr()

    return run


def gaps(folder, source, without=()):
    (folder / "a.f90").write_text(dedent(source).lstrip("\n"))
    program = Analysis(folder).program([folder / "a.f90"], "cpu", without)
    return [
        {note.span.line + 1: note.message for note in notes} for notes in (program.stops, program.left_out)
    ]


def test_only_what_is_reached_stops_the_run(run):
    source = """
        if (command_argument_count() > 5) call first
        print '(a)', 'on the way'
        if (command_argument_count() > 0) call other(1)
        if (command_argument_count() > 5) sync all
        print '(a)', 'done'
        end
    """
    status, out, note = run(source)
    assert (status, out) == (0, "on the way\ndone\n")
    assert note.splitlines()[:2] == [
        "omp-lsp: note: the run stops if it reaches one of these 3 statements:",
        "  nothing defines `first`, `other`: a.f90:1, a.f90:3",
    ]
    reached = "a.f90:3:1: error: the source of `other` was not found\n"
    assert run(source, "--", "x") == (1, "on the way\n", note + reached)


def test_a_kernel_that_cannot_be_built_is_still_refused_first(run):
    status, out, err = run("print *, 1\n!$omp target\ncall absent\n!$omp end target\nend\n")
    assert (status, out) == (1, "")
    assert "a.f90:3:1: error: the source of `absent` was not found" in err


def test_statements_that_need_a_module_are_left_out(run):
    source = """
        use plots
        implicit none
        integer(plot_id) :: figure
        integer :: n
        n = 1
        call open_plot(figure)
        if (plot_failed()) stop 3
        if (plot_failed()) then
          stop 4
        end if
        if (n > 0) n = plot_count
        call work(n)
        print '(i0)', n
        end
        subroutine work(n)
        n = n + 1
        end
    """
    note = "  the module `plots` was not found: a.f90:6, a.f90:7, a.f90:8 and 1 more\n"
    expected = 0, "2\n", f"omp-lsp: note: the run leaves out these 4 statements:\n{note}"
    assert run(source, "--without", "PLOTS") == expected


@pytest.mark.parametrize(
    "statement",
    [
        "x = 1",
        "call work(x)",
        "if (ready()) then; stop; else; print *; end if",
        "do n = 1, count_of(); end do",
        "select case (kind_of()); case (1); stop; end select",
    ],
)
def test_what_has_no_plain_way_to_be_left_out_still_stops(tmp_path, statement):
    source = f"use plots\ninteger n\n{statement}\ncall draw(y)\nend\nsubroutine work(x)\nend\n"
    assert [list(found) for found in gaps(tmp_path, source, ["plots"])] == [[3], [4]]


def test_every_module_that_may_declare_a_name_is_blamed_and_no_other(tmp_path):
    source = """
        use mpi
        use hdf5
        implicit none
        call work
        call out
        contains
        subroutine out
          use pnetcdf
          print *, mpi_comm_world
          print *, other
        end subroutine
        end
        subroutine work
        end
    """
    modules = "the module `pnetcdf` was not found, and the module `hdf5` was not found"
    both = f"`other` is unknown, because {modules}"
    assert gaps(tmp_path, source, ["pnetcdf"]) == [{10: both}, {}]
    assert gaps(tmp_path, source, ["pnetcdf", "hdf5"]) == [{}, {10: both}]


def test_openmps_routines_need_no_module(run):
    source = """
        integer :: omp_get_num_threads, threads
        logical :: omp_is_initial_device, on_host
        call omp_set_num_threads(3)
        !$omp parallel
        threads = omp_get_num_threads()
        !$omp end parallel
        !$omp target map(from: on_host)
        on_host = omp_is_initial_device()
        !$omp end target
        print '(i0, l2)', threads, on_host
        end
    """
    assert run(source)[:2] == (0, "3 F\n")

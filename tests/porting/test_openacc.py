"""What each of OpenACC's directives becomes, and that a whole program still computes the same."""

import re
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

from compiler_core.analysis import Analysis
from compiler_core.porting import api
from compiler_core.rewrite.splicing import spliced
from tests.porting.generated import nests
from tests.porting.porting import directives, ported, run_ours, run_with_gfortran
from tests.tools import tool

KERNEL = "target teams distribute parallel do"
PROGRAM = (Path(__file__).parent / "openacc_program.f90").read_text()
LOOP = "do i = 1, n\na(i) = 0\nend do"


def within(body):
    declarations = "integer :: n, i, j, q\n  real :: a(n), b(n), u(n, n), w(3), s, t"
    return f"subroutine work(n, a, b, u, s, q)\n  {declarations}\n{dedent(body).strip()}\nend\n"


def translated(folder, body, **settings):
    result = ported(folder, within(body), "openacc", **settings)
    assert result.undone == [] and "!$acc" not in result.text
    return directives(result.text)


def kept(folder, source):
    path = folder / "kept.f90"
    path.write_text(source)
    port = api.port(Analysis(folder).db, [path], "openacc", None, keep=True)
    return spliced(source, port.edits), [note.message for note in port.undone]


def test_a_program_prints_what_it_did_under_openacc(tmp_path):
    (tmp_path / "acc.f90").write_text(PROGRAM.replace("copy(b) async(2)", "copy(b)"))  # Too new for gfortran.
    subprocess.run([tool("gfortran"), "-fopenacc", "-foffload=disable", "acc.f90"], cwd=tmp_path, check=True)
    expected = subprocess.run(tmp_path / "a.out", capture_output=True, check=True).stdout.split()
    result = ported(tmp_path, PROGRAM, "openacc")
    assert result.undone == [] and not re.search(r"\$acc|acc_|openacc", result.text)
    assert run_ours(tmp_path, result.text) == expected
    for_gfortran = ported(tmp_path, PROGRAM, "openacc", compilers=["gfortran-12"]).text
    without_components = re.sub(r".*!\$omp .*: f\b.*", "", for_gfortran)  # It cannot map them.
    assert run_with_gfortran(tmp_path, without_components) == expected


def in_kernels(seed):
    """OpenACC makes the counters private, so their last values are not printed."""

    def wrapped(match):
        shown = re.sub(r"\b[ik]\b", "0", match[2])
        return f"!$acc kernels\nw(2) = t\nd = d + s\n{match[1]}top = top + s\n!$acc end kernels\n{shown}"

    return re.sub(r"(?s)(do j = 1, n\n.*?end do\nend do\n)(print [^\n]*)", wrapped, nests(seed))


def test_random_nests_in_kernels_print_what_they_did(tmp_path):
    source = in_kernels(1)
    result = ported(tmp_path, source, "openacc")
    assert "!$acc" not in result.text and "runs in order" in "".join(result.remarks)
    assert result.text.count(f"{KERNEL} collapse") > 0
    assert run_ours(tmp_path, result.text) == run_with_gfortran(tmp_path, source)


@pytest.mark.parametrize(
    ("openacc", "openmp"),
    [
        (
            "enter data pcopyin(a(1:n)) create(b) if(n > 0)",
            ["target enter data map(to: a(1:n)) map(alloc: b) if(n > 0)"],
        ),
        ("exit data copyout(a) delete(b)", ["target exit data map(from: a) map(release: b)"]),
        ("exit data copyout(a) finalize", ["target update from(a)", "target exit data map(delete: a)"]),
        ("update self(a), device(b) if_present", ["target update to(b) from(a)"]),
        (
            "update host(a) async wait(33)",
            ["target update from(a) depend(in: async_queue(1)) depend(inout: async_queue(0)) nowait"],
        ),
        ("update host(a) async(acc_async_sync) wait", ["taskwait", "target update from(a)"]),
        ("wait(q)", ["taskwait depend(in: async_queue(modulo(q, 32)))"]),
        ("wait(1) async(2)", ["task depend(in: async_queue(1)) depend(inout: async_queue(2))", "end task"]),
        (
            "data copyin(a) copyout(a) present(b)\n!$acc end data",
            ["target data map(tofrom: a) map(present, alloc: b)", "end target data"],
        ),
        ("data no_create(a)\n!$acc end data", []),
        (
            "host_data use_device(a)\n!$acc end host_data",
            ["target data use_device_addr(a)", "end target data"],
        ),
        ("init", []),
    ],
)
def test_directives_without_a_kernel(tmp_path, openacc, openmp):
    assert translated(tmp_path, f"t = 0\n!$acc {openacc}") == openmp


def test_the_version_and_the_compilers_choose_the_clauses(tmp_path):
    body = (
        "!$acc host_data use_device(a)\n!$acc end host_data\n!$acc data present(a)\n"
        "!$acc wait(1)\n!$acc end data"
    )
    assert translated(tmp_path, body, openmp_version="4.5") == [
        "target data use_device_ptr(a)",
        "end target data",
        "target data map(alloc: a)",
        "taskwait",
        "end target data",
    ]


@pytest.mark.parametrize(
    ("construct", "statements", "clauses"),
    [
        ("parallel loop", "t = b(i)\na(i) = t", "private(t)"),
        ("parallel loop", "if (i > 1) t = 1\nif (i > 2) a(i) = t", "firstprivate(t)"),
        ("parallel loop", "s = s + a(i)", "reduction(+: s) map(tofrom: s)"),
        ("parallel loop", "if (a(i) > s) s = a(i)", "reduction(max: s) map(tofrom: s)"),
        ("parallel loop copy(s)", "if (a(i) < 0) then\n!$acc atomic write\ns = 1\nendif", "map(tofrom: s)"),
        ("parallel loop private(w(1:3))", "w = b(i)\na(i) = sum(w)", "private(w)"),
        ("parallel loop", "a(i) = 0\n#ifdef OTHER\nt = i\na(i) = t\n#endif", "firstprivate(t)"),
        (
            "parallel loop num_gangs(8) vector_length(q) self(n < 9)",
            "a(i) = 0",
            "num_teams(8) thread_limit(q) if(target: .not. (n < 9))",
        ),
        ("parallel loop device_type(nvidia) vector(64)", "a(i) = s", ""),
        ("kernels loop", "a(i) = s", "map(to: s)"),
        ("kernels loop", "s = b(i)\na(i) = s", "lastprivate(s) map(tofrom: s)"),
        ("kernels loop independent", "a(int(b(i))) = 0", ""),
    ],
)
def test_what_openacc_implies_is_written_out(tmp_path, construct, statements, clauses):
    found = translated(tmp_path, f"t = 0\n!$acc {construct}\ndo i = 1, n\n{statements}\nend do")
    assert found[0] == f"{KERNEL} {clauses}".strip()


@pytest.mark.parametrize(
    ("body", "openmp"),
    [
        (
            "!$acc parallel\n!$acc loop gang\ndo j = 1, n\n!$acc loop vector\ndo i = 1, n\n"
            "u(i, j) = 0\nend do\nend do\n!$acc end parallel",
            [f"{KERNEL} collapse(2)"],
        ),
        (
            "!$acc parallel loop\ndo j = 1, n\n!$acc loop\ndo i = 1, j\nu(i, j) = 0\nend do\n"
            "end do\n!$acc end parallel",
            ["target teams distribute", "parallel do"],
        ),
        (
            "!$acc parallel loop\ndo j = 1, n\n!$acc loop seq private(w)\ndo i = 1, n\nw = i\n"
            "u(i, j) = w(2)\nend do\nend do",
            [f"{KERNEL} private(w)"],
        ),
        (
            "!$acc parallel\nt = 1\n!$acc loop\ndo i = 1, n\na(i) = t\nend do\n!$acc end parallel",
            ["target teams private(t)", "distribute parallel do", "end target teams"],
        ),
        (
            "!$acc parallel num_gangs(4) reduction(+:s)\ns = s + 1\n!$acc end parallel",
            ["target teams reduction(+: s) num_teams(4) map(tofrom: s)", "end target teams"],
        ),
        (
            "!$acc parallel\n!$acc loop seq\ndo j = 2, n\n!$acc loop\ndo i = 1, n\n"
            "u(i, j) = u(i, j - 1)\nend do\nend do\n!$acc end parallel",
            ["target data map(tofrom: u)", KERNEL, "end target data"],
        ),
        (f"!$acc serial loop\n{LOOP}", ["target", "end target"]),
        (
            f"!$acc kernels if(a(1) > 0)\n{LOOP}\n!$acc end kernels",
            ["target if(a(1) > 0)", "parallel do", "end target"],
        ),
    ],
)
def test_how_a_construct_is_divided(tmp_path, body, openmp):
    assert translated(tmp_path, body) == openmp


def test_kernels_runs_in_order_what_it_cannot_prove_and_says_why(tmp_path):
    body = "!$acc kernels\ndo i = 2, n\na(i) = a(i - 1)\nend do\nb = a\ns = minval(b)\n!$acc end kernels"
    result = ported(tmp_path, within(body), "openacc")
    assert directives(result.text) == [
        "target data map(tofrom: a, b)",
        "target",
        "end target",
        KERNEL,
        "target map(tofrom: s)",
        "end target",
        "end target data",
    ]
    assert result.undone == [] and "`a(i - 1)`" in result.remarks[0] and "one thread" in result.remarks[1]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("!$acc enter data attach(a)", "`attach` is not translated"),
        ("!$acc data copyout(zero: a)\n!$acc end data", "nothing like `zero`"),
        ("!$acc data copy(a)", "no `end data`"),
        ("!$acc end kernels", "ends nothing"),
        ("!$acc parallel loop\na = 0", "`do` loop must follow"),
        ("!$acc update host(a", "cannot be read"),
        ("!$acc update host(a) &", "needs another"),
        ("!$acc frobnicate", "not a directive of OpenACC"),
        (f"!$acc parallel loop CLAUSES\n{LOOP}", "if it is a macro"),
        (f"!$acc parallel loop &\n#ifdef A\n!$acc async &\n#endif\n!$acc gang\n{LOOP}", "stands inside"),
        ("if (n > 0) then\n!$acc kernels\na = 0\nend if\nb = 0\n!$acc end kernels", "different blocks"),
        ("!$acc data copy(u(1:2, 1:n:2))\na = 0\n!$acc end data", "OpenMP does not allow"),
        ("#define A\n#ifndef A\n!$acc wait\n#endif", "the preprocessor skips"),
        ("10 call acc_wait(1)", "has a label"),
        ("#define WAIT !$acc wait", "a macro's definition"),
        ("call acc_map_data(a, b, 4)", "has no translation"),
    ],
)
def test_what_cannot_be_translated_stays_with_a_message(tmp_path, body, reason):
    result = ported(tmp_path, within(f"t = 0\n{body}"), "openacc")
    assert result.text == within(f"t = 0\n{body}") and reason in result.undone[0]


def test_a_data_region_does_not_start_with_a_block(tmp_path):
    body = "!$acc data copy(a)\nblock\nend block\n!$acc kernels copy(b)\nb = a\na = b\n!$acc end kernels"
    text = ported(tmp_path, within(f"{body}\n!$acc end data"), "openacc").text
    assert text.count("continue") == 2 and run_with_gfortran(tmp_path, f"{text}end\n") == []


def test_a_derived_type_is_private_only_as_a_temporary_and_a_resident_scalar_never(tmp_path):
    source = dedent("""\
        module state
          type pair
            real :: x, all(9)
          end type
          real :: level
          !$acc declare create(level)
        end module
        subroutine work(kept)
          use state
          type(pair) :: kept, scratch
          !$acc parallel loop
          do i = 1, 9
            scratch%x = i
            kept%all(i) = scratch%x
            kept%all(i) = 2*kept%all(i)
          end do
          !$acc serial
          level = 1
          !$acc end serial
        end
    """)
    found = directives(ported(tmp_path, source, "openacc").text)
    assert found == ["declare target(level)", f"{KERNEL} private(scratch)", "target", "end target"]


def test_a_variable_that_only_holds_the_type_of_device_is_no_longer_set(tmp_path):
    calls = "which = acc_get_device_type()\ncall acc_init(which)\ncall acc_set_device_num(0, which)"
    source = f"subroutine choose\nuse openacc\ninteger(acc_device_kind) :: which\n{calls}\nend\n"
    result = ported(tmp_path, source, "openacc")
    assert result.undone == [] and result.text.splitlines()[1:-1] == [
        "use omp_lib, only: omp_set_default_device",
        "integer(kind(0)) :: which",
        "call omp_set_default_device(0)",
    ]
    assert ported(tmp_path, source.replace("end\n", "print *, which\nend\n"), "openacc").undone


def test_directives_in_an_included_file_are_reported(tmp_path):
    (tmp_path / "ported").mkdir()
    (tmp_path / "ported" / "waiting.inc").write_text("!$acc wait\n")
    [message] = ported(tmp_path, within("include 'waiting.inc'"), "openacc").undone
    assert "not ported from here" in message


def test_two_declare_directives_give_two_data_regions(tmp_path):
    found = translated(tmp_path, "!$acc declare copy(a)\n!$acc declare copyin(b)\nt = 0")
    assert found == ["target data map(tofrom: a)", "target data map(to: b)", *["end target data"] * 2]


def test_for_flang_data_moves_after_a_wait(tmp_path):
    found = translated(tmp_path, "t = 0\n!$acc update host(a) async(1)", compilers=["flang-22"])
    assert found == ["taskwait", "target update from(a)"]


@pytest.mark.parametrize(
    ("value", "openmp"),
    [
        ("i", ["target enter data map(to: g%a)", KERNEL, "target exit data map(from: g%a)"]),
        (
            "g%k",
            [
                "target enter data map(to: g, g%a)",
                KERNEL,
                "target exit data map(always, from: g%a) map(release: g)",
            ],
        ),
    ],
)
def test_a_type_with_allocatable_components_is_mapped_only_if_kernels_need_the_others(
    tmp_path, value, openmp
):
    source = dedent(f"""\
        type grid
          integer :: k
          real, allocatable :: a(:)
        end type
        type(grid) :: g
        g = grid(1, [1.0, 2.0])
        !$acc enter data copyin(g, g%a)
        !$acc parallel loop
        do i = 1, 2
          g%a(i) = {value}
        end do
        !$acc exit data copyout(g%a) delete(g)
        end
    """)
    assert directives(ported(tmp_path, source, "openacc").text) == openmp


def test_finalize_inside_a_data_construct_stays(tmp_path):
    result = ported(
        tmp_path, within("!$acc data copy(a)\n!$acc exit data delete(a) finalize\n!$acc end data"), "openacc"
    )
    assert "!$acc exit data" in result.text and "keeps `a` present" in result.undone[0]


def test_a_read_of_data_that_was_never_copied_is_reported(tmp_path):
    result = ported(
        tmp_path, within("!$acc parallel loop copyout(w)\ndo i = 1, 3\na(i) = w(i)\nend do"), "openacc"
    )
    assert "uninitialized-device-read" in result.undone[0]


def test_directives_for_the_hosts_threads_give_way(tmp_path):
    body = f"!$acc parallel loop\n!$omp parallel default(shared) ! both\n!$omp do\n{LOOP}\n!$omp end parallel"
    result = ported(tmp_path, within(body), "openacc")
    assert directives(result.text) == [KERNEL] and "! both" in result.text


def test_keep_only_adds_lines_and_a_second_port_finds_the_twins(tmp_path):
    source = PROGRAM[: PROGRAM.index("  subroutine library")].replace("call library", "") + "end program\n"
    both, undone = kept(tmp_path, source)
    added = re.compile(r"!\$omp|async_queue")
    assert (
        undone == [] and [line for line in both.splitlines() if not added.search(line)] == source.splitlines()
    )
    assert kept(tmp_path, both) == (both, [])
    assert not [
        found
        for found in Analysis(tmp_path).diagnostics(tmp_path / "kept.f90")
        if found.code == "openacc-mismatch"
    ]
    assert directives(ported(tmp_path, both, "openacc").text) == directives(both)


def test_every_build_is_ported_and_tests_for_openacc_follow(tmp_path):
    source = dedent("""\
        subroutine choose(rank, a)
        #ifdef _OPENACC
          use openacc
        #endif
          implicit none
          integer :: rank
          real :: a(9)
        #if defined(_OPENACC)
          call acc_set_device_num(mod(rank, acc_get_num_devices(acc_device_nvidia)), acc_device_nvidia)
        #endif
        #ifdef EARLY
          !$acc update device(a) async
        #endif
        end
    """)
    result = ported(tmp_path, source, "openacc")
    assert result.undone == [] and "acc" not in result.text.lower()
    assert (
        "#if defined(_OPENMP)\n  call omp_set_default_device(mod(rank, omp_get_num_devices()))" in result.text
    )
    assert (
        "implicit none\n  integer :: async_queue(0:31)" in result.text
        and "target update to(a)" in result.text
    )
    assert run_with_gfortran(tmp_path, f"{result.text}end\n", "b.F90") == []


def test_the_queues_are_declared_inside_an_if_that_holds_the_whole_module(tmp_path):
    body = (
        "use iso_c_binding\ncontains\nsubroutine s\n!$acc wait(1)\n#if 0\n!$acc wait\n#endif\nend subroutine"
    )
    result = ported(tmp_path, f"module m\n#ifdef GPU\n{body}\n#endif\nend module\n", "openacc")
    assert result.undone == [] and "private :: async_queue\ncontains" in result.text
    assert result.remarks == ["no OpenMP build compiles this branch, so it is left as it is"]


def test_fixed_form_keeps_its_columns_case_comments_and_line_ends(tmp_path):
    source = (
        "      SUBROUTINE WORK(N, A, B)\n      REAL A(N), B(N)\n"
        "C$ACC PARALLEL LOOP COPYIN(B(1:N)) ! NOTE\nC\nC$ACC1 COPYOUT(A(1:\nC$ACC2 N)) ASYNC(1)\n"
        "      DO 10 I = 1, N\n        T = B(I)\n        A(I) = T\n   10 CONTINUE\n*$ACC WAIT\n      END\n"
    ).replace("\n", "\r\n")
    result = ported(tmp_path, source, "openacc", name="a.f")
    lines = result.text.split("\r\n")
    assert result.undone == [] and max(map(len, lines)) <= 72 and "\n" not in "".join(lines)
    assert (
        "C$OMP TARGET TEAMS DISTRIBUTE PARALLEL DO PRIVATE(T) MAP(TO: B(1:N))" in lines
        and "! NOTE" in result.text
    )
    assert run_with_gfortran(tmp_path, f"{result.text}      END\n", "b.f") == []


def test_a_line_stands_for_the_outermost_construct_around_it(tmp_path):
    body = f"!$acc data copy(a)\n!$acc parallel loop\n{LOOP}\n!$acc end data\n!$acc update host(b)"
    result = ported(tmp_path, within(body), "openacc", at="!$acc parallel")
    assert directives(result.text) == ["target data map(tofrom: a)", KERNEL, "end target data"]
    assert result.text.count("!$acc") == 1


def test_a_queued_kernel_takes_the_hosts_scalars_by_value(tmp_path):
    kernel = "!$acc kernels async(1)\ndo i = 1, n\n{}\nend do\n!$acc end kernels\n"
    body = "t = 2\n" + kernel.format("a(i) = s*t")
    assert "map" not in translated(tmp_path, body)[0]
    assert "map(to: s)" in translated(tmp_path, kernel.format("s = s + b(i)") + body)[1]


def test_a_queue_that_may_be_synchronous_is_not_deferred(tmp_path):
    update = "!$acc update host(a) async(q)"
    assert "nowait" in translated(tmp_path, update)[0]
    (tmp_path / "ported/main.f90").write_text("use openacc\nk = acc_async_sync\nend\n")
    assert "nowait" not in translated(tmp_path, update)[0]

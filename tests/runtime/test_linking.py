"""`run --link`, with objects from the system's C and Fortran compilers."""

import os
import subprocess

import pytest

from omp_lsp import cli

SOURCES = {
    "helpers.c": """
        #include <stddef.h>
        int calls;
        void scale_(int *n, double *x, double *by) { calls++; for (int i = 0; i < *n; i++) x[i] *= *by; }
        int counted(int plus) { return calls + plus; }
        int rand(void) { return -4; }
    """,
    "sharing.c": """
        #include <complex.h>
        int counter = 4;
        extern double Table[2];
        extern struct { int i, j; } pair;
        void bump(void) { counter++; Table[1] = 2 * Table[0]; pair.j = pair.i + 1; }
        float complex twist(float by, float complex z, float plus) { return by * I * z + plus; }
    """,
    "blocks.f90": """
        subroutine fill
        common /work/ n, m(2)
        common k
        m = n + k
        end
        complex function halved(z)
        complex :: z
        halved = z / 2
        end
    """,
    "unused.c": "void nowhere(void); void unused(void) { nowhere(); }",
    "archived.c": "float half_(float *x) { return *x / 2; }",
    "legacy.f90": """
        subroutine describe(first, n, second)
        character(*) :: first, second
        write (second, '(a, i0, a, i0)') first, n, ':', len(second)
        end
        complex(8) function turned(z)
        complex(8) :: z
        turned = z * (0, 1)
        end
    """,
}
PROGRAM = """\
interface
  integer function counted(plus) bind(c)
    integer, value :: plus
  end
  integer function rand() bind(c)
  end
end interface
real(8) :: x(4) = [1, 2, 3, 4]
complex(8), external :: turned
character(9) :: text
call scale(2, x(::2), 10d0)
call scale(1, x(4), 2d0)
call describe('n=', 7, text)
print '(4f4.0, 2i3, f4.1, 1x, a, 2f4.0)', x, counted(40), rand(), half(3.0), trim(text), turned((1d0, 2d0))
if (command_argument_count() > 0) call absent
if (command_argument_count() > 0) call describe('fewer arguments')
end
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    for command in (
        "cc -c helpers.c unused.c archived.c sharing.c",
        "gfortran -shared -fPIC blocks.f90 -o libblocks.so",
        "ar rc libparts.a unused.o archived.o",
        "gfortran -shared -fPIC legacy.f90 -o liblegacy.so",
    ):
        subprocess.run(command.split(), cwd=folder, check=True)
    return folder


def test_objects_archives_and_libraries(built, tmp_path, monkeypatch, capfd):
    (tmp_path / "a.f90").write_text(PROGRAM)
    (tmp_path / "omp-lsp.toml").write_text(f'[run]\nlink = ["-L{built}", "-llegacy"]\n')
    monkeypatch.chdir(built)
    command = [
        "run",
        str(tmp_path / "a.f90"),
        "--device",
        "cpu",
        "--link",
        "helpers.o",
        "--link",
        "libparts.a",
    ]
    assert cli.run(command) == 0
    out, err = capfd.readouterr()
    assert out == " 10.  2. 30.  8. 42 -4 1.5 n=7:9 -2.  1.\n"
    assert "nothing defines `absent`: " in err


@pytest.mark.parametrize(
    ("item", "said"),
    [
        ("gone.o", "gone.o: No such file"),
        ("-lgone", "-lgone"),
        ("unused.o", "undefined reference to `nowhere'"),
    ],
)
def test_what_cannot_be_linked_is_said(built, tmp_path, monkeypatch, capfd, item, said):
    (tmp_path / "a.f90").write_text("end\n")
    monkeypatch.chdir(built)
    assert cli.run(["run", str(tmp_path / "a.f90"), f"--link={item}"]) == 2
    assert said in capfd.readouterr().err


def test_a_run_follows_an_object_that_changes_under_the_same_date(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.f90").write_text("print '(i0)', number()\nend\n")
    for number in (1, 2, 1):
        (tmp_path / "n.c").write_text(f"int number_(void) {{ return {number}; }}")
        subprocess.run(["cc", "-c", "n.c"], check=True)
        os.utime("n.o", (0, 0))
        assert cli.run(["run", "a.f90", "--device", "cpu", "--link", "n.o"]) == 0
        assert capfd.readouterr().out == f"{number}\n"


def test_a_result_that_c_would_pack_is_refused(tmp_path, capfd):
    (tmp_path / "a.f90").write_text("complex(16), external :: cdotc\nprint *, cdotc()\nend\n")
    assert cli.run(["run", str(tmp_path / "a.f90")]) == 1
    assert (
        "a.f90:2:1: error: `cdotc` takes or gives a structure or a complex by value" in capfd.readouterr().err
    )


SHARING = """\
module shared
  integer, bind(c) :: counter
  real(8), bind(c, name='Table') :: values(2)
  common /two/ i, j
  bind(c, name='pair') :: /two/
  interface
    subroutine bump() bind(c)
    end
    complex function twist(by, z, plus) bind(c)
      real, value :: by, plus
      complex, value :: z
    end
  end interface
end
use shared
common /work/ n, m(2) // k, beyond(100000)
complex, external :: halved
values = 3; i = 7; n = 10; k = 20; beyond = 1
call bump
call fill
!$omp target map(tofrom: counter)
counter = counter * 2
!$omp end target
call bump
print '(4i3, 5f4.0)', counter, j, m, values(2), twist(2., (1., 3.), 1.), halved((4., 8.))
end
"""


def run_sharing(built, folder, source):
    (folder / "a.f90").write_text(source)
    items = (f"--link={built / name}" for name in ("sharing.o", "libblocks.so"))
    return cli.run(["run", str(folder / "a.f90"), "--device", "cpu", *items])


def test_shared_variables_and_complex_values(built, tmp_path, capfd):
    assert run_sharing(built, tmp_path, SHARING) == 0
    assert capfd.readouterr().out == " 11  8 30 30  6. -5.  2.  2.  4.\n"


@pytest.mark.parametrize(
    ("added", "reason"),
    [
        ("data counter /1/", "has an initial value"),
        ("!$omp declare target(counter)", "is in a `declare target`"),
        ("!$omp threadprivate(counter)", "is threadprivate"),
    ],
)
def test_a_variable_that_cannot_be_shared_is_refused(built, tmp_path, capfd, added, reason):
    source = SHARING.replace(":: counter\n", f":: counter\n{added}\n").replace("!$omp target", "!")
    assert run_sharing(built, tmp_path, source.replace("!$omp end target", "")) == 1
    assert (
        f"linked code also has `counter`, but cannot share it, because it {reason}" in capfd.readouterr().err
    )

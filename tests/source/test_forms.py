import pytest

from compiler_core.project.workspace import open_workspace
from compiler_core.query import Database
from compiler_core.source.reader import source_file
from tests.source.reading import findings, place, place_of, read, shown, write


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = 1 ! don't; y = 2", ["x = 1"]),
        ("x = 1; 10 y = 2;; z = 3;", ["x = 1", "10 y = 2", "z = 3"]),
        ("s = 'a!b;c''d' // \"e'\" ! f", ["s = 'a!b;c''d' // \"e'\""]),
        ("call lo&\n  ! note\n\n  &ng(a, & ! note\n b)", ["call long(a, b)"]),
        ("integer&\nx", ["integer x"]),
        ("s = 'a ! &\n  &b; c'", ["s = 'a ! b; c'"]),
        ("call f(4H!';a, 2) ! note", ["call f(4H!';a, 2)"]),
        ("real*8h ! it's", ["real*8h"]),
        ("1 format(a/*(i3)) ! note", ["1 format(a/*(i3))"]),
        ("!$ x = 1 + &\n!$& 2\n!$x = 3\n!$ ! note", ["x = 1 + 2"]),
        ("!$OMP tar&\n!$acc loop\n  !$omp&get &\n!$omp map(a) ! note", ["!$omp target map(a)"]),
        ("!$omp", ["!$omp"]),
        ("\xa0!$omp\xa0target", ["!$omp target"]),
        ("!$ompx foo\n!$acc kernels\n!dir$ ivdep\n! $omp do\nx = 1 !$omp do", ["x = 1"]),
        ("x = /* it's */ 1 /* one\ntwo */\ny = 2 ! src/*.f90\nz = '/*'", ["x = 1", "y = 2", "z = '/*'"]),
        ("/*(c) someone\n*/\nx = 1", ["x = 1"]),
        ("\fx = 1\n\f\ny = 2\n\x1a", ["x = 1", "y = 2"]),
    ],
)
def test_free_form(tmp_path, text, expected):
    file = read(tmp_path, text)
    assert (shown(file), findings(file)) == (expected, [])


def card(text, overflow):
    return text.ljust(72) + overflow


LONG_SUM = "      x = " + "+".join(["abc"] * 20)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C a\n* b\nd c\n  ! d\n 1 0  x = 1", ["10x=1"]),
        ("      x = 1 ! it's\nc note\n     !  + 2\n     #  + 3\n     0y = 4", ["x=1+2+3", "y=4"]),
        ("\xa0" * 6 + "x = 1\nc$omp\xa0barrier", ["x=1", "!$ompbarrier"]),
        ("10\tx = 1\n\t1 + 2\n\ty = 3", ["10x=1+2", "y=3"]),
        (
            "c$omp target\n*$OMP+ map(a)\nc$    x = 1\nc$ 10 y = 2\nc$Id: z",
            ["!$omptargetmap(a)", "x=1", "10y=2"],
        ),
        ("   !$omp barrier\n\fC note\n\f      x = 1", ["x=1"]),
        ("      data a /4H!';a,\n     & 1H'/ ! note", ["dataa/4H!';a,1H'/"]),
        ("      s = 'a\n     &/* b'\n      y = 1", ["s='a/*b'", "y=1"]),
        (card("      x = 1", "ABC00010\n") + card("", "ABC00020\n") + "     & + 2", ["x=1+2"]),
        (card("      x = 1 +", "&\n") + "     & 2", ["x=1+2"]),
        (card("      x = 1", "the count, at last"), ["x=1"]),
        (LONG_SUM, [LONG_SUM.replace(" ", "")]),
        ("      call f(" + "a" * 58 + "))", ["callf(" + "a" * 58 + ")"]),
        ("      call f(" + "a" * 58 + ",,\n     &b)", ["callf(" + "a" * 58 + ",b)"]),
    ],
)
def test_fixed_form(tmp_path, text, expected):
    file = read(tmp_path, text, "main.f")
    assert ([line.replace(" ", "") for line in shown(file)], findings(file)) == (expected, [])
    assert all(statement.fixed for statement in file.statements)


def test_fixed_form_pads_a_continued_string(tmp_path):
    [statement] = read(tmp_path, "      s = 'a\n     &b'", "main.f").statements
    assert statement.text == "s = 'a" + " " * 60 + "b'"


@pytest.mark.parametrize(("length", "end"), [(72, 72), (132, len(LONG_SUM)), (0, len(LONG_SUM))])
def test_fixed_line_length_setting(tmp_path, length, end):
    write(tmp_path, {"omp-lsp.toml": f"fixed_line_length = {length}"})
    assert shown(read(tmp_path, LONG_SUM, "main.f")) == [LONG_SUM[6:end]]


@pytest.mark.parametrize(
    ("name", "text", "fixed"),
    [
        ("a.F", "module m\ncontains\nend module", False),
        ("a.F", "c note\n      end", True),
        ("a.FOR", "", True),
        ("a.f90", "      end", False),
        ("a.inc", "c note\n      integer i", True),
        ("a.inc", "integer :: i", False),
    ],
)
def test_form_is_detected(tmp_path, name, text, fixed):
    assert read(tmp_path, text, name).context.fixed is fixed


@pytest.mark.parametrize(
    ("name", "text", "line", "code", "words"),
    [
        ("a.f90", "x = 1 + &", 0, "syntax-error", "needs another line"),
        ("a.f90", "!$omp target &\nx = 1", 0, "syntax-error", "`!$omp` line"),
        ("a.f90", "!$omp target\n!$omp& map(a)", 1, "ignored-directive", "does not end in `&`"),
        ("a.f90", "x = 1\n/* note\ny = 2", 1, "syntax-error", "has no `*/`"),
        ("a.f", "     & x = 1", 0, "syntax-error", "nothing to continue"),
        ("a.f", "      y = 1\n  x = 1", 1, "syntax-error", "column 7"),
    ],
)
def test_mistakes(tmp_path, name, text, line, code, words):
    [found] = findings(read(tmp_path, text, name))
    assert found[:2] == (line, code)
    assert words in found[2]


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_files_as_they_are_saved(tmp_path, mark, end):
    write(tmp_path, {"a.f90": mark + end.join([b"x = 1 ! caf\xe9 \f \x85", b"y = &", b" 2"])})
    db = Database()
    open_workspace(db, tmp_path)
    file = source_file(db, tmp_path / "a.f90")
    assert shown(file) == ["x = 1", "y = 2"]
    assert [place(file.span(0)), place_of(file, 1, "2")] == [(0, 0, 0, 5), (2, 1, 2, 2)]


def test_positions(tmp_path):
    file = read(tmp_path, "  a = b\n10 c = d; e = lo&\n   &ng\n !$omp target &\n !$omp map(x)")
    assert place_of(file, 0, "b") == (0, 6, 0, 7)
    assert place(file.span(0, 99, 200)) == (0, 7, 0, 7)
    assert place_of(file, 1, "c") == (1, 3, 1, 4)
    assert place_of(file, 2, "long") == (1, 14, 2, 6)
    assert place_of(file, 3, "x") == (4, 11, 4, 12)
    assert place(file.span(3, -1, 6)) == (3, 1, 3, 13)


def test_ignore_comments(tmp_path):
    text = """! omp-lsp: ignore[data-race, device-io]
        !$omp target &
        !$omp map(a) ! omp-lsp: ignore[nested-target]
        x = 1"""
    file = read(tmp_path, text)
    codes = ["data-race", "device-io", "nested-target", "serial-kernel"]
    assert [[code for code in codes if file.ignored(line, code)] for line in (1, 2, 3)] == [
        codes[:3],
        codes[:3],
        [],
    ]

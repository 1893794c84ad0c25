import subprocess

import pytest

from compiler_core.project import limits
from tests.source.reading import findings, place, place_of, read, shown, write
from tests.tools import tool

EXPANSIONS = [
    ("#define N 4\nx = N + n + NN // 'N' ! N", ["x = 4 + n + NN // 'N'"]),
    ("#define WP 8\nx = 1.0_WP + real(1, WP)", ["x = 1.0_8 + real(1, 8)"]),
    ("#define F(a, b) a*(b)\nx = F(g(1, 2), F(3, ')')) + F", ["x = g(1, 2)*(3*(')')) + F"]),
    ("#define F(a, b) a - b\nx = F(1, &\n 2)", ["x = 1 - 2"]),
    ("#define A B + 1\n#define B A + 2\nx = A", ["x = A + 2 + 1"]),
    ("#define G F\n#define F(a) a + 1\nx = G(2)", ["x = 2 + 1"]),
    ("#define S(a) #a\n#define T(a) S(a)\n#define N 4\nx = S(N) // T(N)", ['x = "N" // "4"']),
    ("#define C(a, b) a ## b\n#define xy 7\nC(x, 1) = C(x, y)", ["x1 = 7"]),
    ("#define P(...) call f(0, __VA_ARGS__)\nP(1, 2)", ["call f(0, 1, 2)"]),
    ("#define P(a, ...) call f(a __VA_OPT__(,) __VA_ARGS__)\nP(1)\nP(1, 2)", ["call f(1 )", "call f(1 , 2)"]),
    ("#define N 1 + \\\n 2 /* note */\nx = N\n#undef N\ny = N", ["x = 1 + 2", "y = N"]),
    ("#define N 4 ! size\nx = N + 1", ["x = 4"]),
    ("#define CLAUSES collapse(2)\n!$omp do CLAUSES", ["!$omp do collapse(2)"]),
    ("#define KERNEL !$omp target\nKERNEL map(a) &\n!$omp map(b)", ["!$omp target map(a) map(b)"]),
    ("x = 1 + &\n#ifdef A\n 2 + &\n#else\n 3 + &\n#endif\n 4", ["x = 1 + 3 + 4"]),
    ("\n\nx = __LINE__ + _OPENMP", ["x = 3 + 202111"]),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *EXPANSIONS,
        ("#define C(a) x/**/a\nC(1) = 2", ["x1 = 2"]),
        ("#define P(a, rest...) f(a, ## rest)\nx = P(1) + P(1, 2)", ["x = f(1) + f(1,2)"]),
        ("#define OMP(x) !$omp x\nOMP(target &\n map(a))", ["!$omp target map(a)"]),
        ("#define TWO x = 1; y = 2\nTWO", ["x = 1", "y = 2"]),
        ("#define DEBUG !\nDEBUG print *, 'x', &\ny = 1", ["y = 1"]),
        ("x = __FILE__ // _NX", ['x = "main.F90" // _NX']),
    ],
)
def test_expansion(tmp_path, text, expected):
    file = read(tmp_path, text)
    assert (shown(file), findings(file)) == (expected, [])


@pytest.mark.parametrize(("text", "expected"), EXPANSIONS)
def test_flang_agrees(tmp_path, text, expected):
    write(tmp_path, {"a.F90": text + "\n"})
    command = [tool("flang-22"), "-fc1", "-E", "-fno-reformat", "-fopenmp", "-fopenmp-version=52", "a.F90"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "".join(output.lower().split()) == "".join("".join(expected).lower().split())


def test_fixed_form_uses_the_macros_of_its_own_line(tmp_path):
    text = "#define N 1\n#define CALL_F call f\n      x = N\n#undef N\nCALL_F\n      y = N"
    assert shown(read(tmp_path, text, "a.F")) == ["x = 1", "call f", "y = N"]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("defined A && !defined(B)", True),
        ("N * 2 + 1 == 9 && UNKNOWN == 0", True),
        ("-7 / 2 == -3 && -7 % 2 == -1", True),
        ("010 + 0x10 + 1UL == 25", True),
        ("1 << 2 + 1 == 8 ? 0 : 1", False),
        ("8 - 4 - 2 != 2", False),
        ("0 && 1 / 0", False),
        ("N .GT. 3 .and. .not. defined(B)", True),
        ("A ! a comment", True),
        ("HAS_FEATURE(x) || 'a' != 97", False),
        ("_OPENMP >= 201511", True),
    ],
)
def test_conditions(tmp_path, condition, holds):
    file = read(tmp_path, f"#if {condition}\nyes\n#else\nno\n#endif", defines=["A", "N=4"])
    assert (shown(file), findings(file)) == (["yes" if holds else "no"], [])


def test_only_the_first_true_branch_is_read(tmp_path):
    text = "#if 0\n#if (\n#bad\n#else\na\n#endif\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif"
    file = read(tmp_path, text)
    assert (shown(file), findings(file)) == (["b"], [])


def test_openmp_version_setting(tmp_path):
    write(tmp_path, {"omp-lsp.toml": "openmp_version = 4.5"})
    assert shown(read(tmp_path, "x = _OPENMP")) == ["x = 201511"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("#ifdef A\n#if B\n#endif", 0, "this `#ifdef` has no `#endif`"),
        ("\n#endif", 1, "has no `#if`"),
        ("#if 1\n#else\n#else\n#endif", 2, "after the `#else`"),
        ("#if 1 +\n#endif", 0, "needs a whole number or a macro at its end"),
        ("#if 1 / 0\n#endif", 0, "divides by zero"),
        ("#ifdef\n#endif", 0, "needs a macro's name"),
        ("#define F(a, 1) a", 0, "must be names"),
        ("#define F(a) a\nx = F(1, 2)", 1, "takes 1 argument, not 2"),
        ("#defin A", 0, "`#defin` is not"),
        ("#include", 0, "needs a file's name"),
        ("#error no GPU", 0, "no GPU"),
    ],
)
def test_mistakes(tmp_path, text, line, words):
    [found] = findings(read(tmp_path, text))
    assert found[:2] == (line, "syntax-error")
    assert words in found[2]


@pytest.mark.parametrize(
    ("opening", "advice"),
    [
        ("#ifdef GPU", "define `GPU`"),
        ("#ifndef CPU", "leave `CPU` undefined"),
        ("#ifdef CPU\n#else", "leave `CPU` undefined"),
        ("#if defined(CPU) && defined(GPU)", "define `GPU`"),
        ("#if defined(A) && defined(B)", "define `A` and define `B`"),
        ("#if LEVEL > 2", "define `LEVEL=3`"),
        ("#if 0", None),
    ],
)
def test_inactive_target_names_the_macro(tmp_path, opening, advice):
    file = read(tmp_path, f"{opening}\n!$omp target\n!$omp end target\n#endif", defines=["CPU"])
    hints = [(line, code, message.partition("turn it on, ")[2]) for line, code, message in findings(file)]
    assert hints == ([(opening.count("\n") + 1, "inactive-target", advice)] if advice else [])


def test_macro_text_points_at_its_use_and_definition(tmp_path):
    file = read(tmp_path, "#define F(a) old\n#define F(a) a + wrong\n  x = F(1) + y")
    assert [place_of(file, 0, "wrong"), place_of(file, 0, "y")] == [(2, 6, 2, 10), (2, 13, 2, 14)]
    assert [place(note.span) for note in file.origins(0, 8, 13)] == [(1, 8, 1, 9)]
    assert file.origins(0, 0, 1) == ()


def test_included_text_points_at_the_include_line_and_its_file(tmp_path):
    write(tmp_path, {"inc/outer.h": '#include "inner.h"', "inc/inner.h": "#define N 4\n  a = b\nc = N"})
    file = read(tmp_path, "x = 1\n include 'inc/outer.h' ! note\ny = N")
    assert shown(file) == ["x = 1", "a = b", "c = 4", "y = 4"]
    assert place_of(file, 1, "b") == (1, 1, 1, 22)
    notes = [*file.origins(1, 4, 5), *file.origins(2, 4, 5)]
    assert [(note.span.path.name, place(note.span)) for note in notes] == [
        ("inner.h", (1, 6, 1, 7)),
        ("inner.h", (2, 4, 2, 5)),
        ("inner.h", (0, 8, 0, 9)),
    ]


@pytest.mark.parametrize("name", ["a.F", "a.F90"])
def test_missing_includes_stay_as_statements(tmp_path, name):
    write(tmp_path, {"omp_lib.h": "      not this one"})
    file = read(tmp_path, "      x = 1\n#include <a.h>\n      include 'b.h'\n#include \"omp_lib.h\"", name)
    assert shown(file) == ["x = 1", "include 'a.h'", "include 'b.h'", "include 'omp_lib.h'"]
    assert (file.missing_headers, findings(file)) == (("a.h",), [])
    assert place(file.span(1)) == (1, 0, 1, 14)


def test_a_statement_with_a_missing_part_is_not_guessed(tmp_path):
    assert shown(read(tmp_path, 'call f(a, &\n#include "rest.h"\n)')) == ["include 'rest.h'"]


DOUBLING = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40)) + "x = A40"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("include 'main.F90'", "include itself", id="circular include"),
        pytest.param(DOUBLING, "macros expand to more than", id="doubling"),
        pytest.param("#define F(a) a\nx = " + "F(" * 150 + ")" * 150, "nested", id="nested arguments"),
        pytest.param("#if " + "(" * 20_000, "nested", id="nested condition"),
        pytest.param("#if 1\n" * 200, "nested", id="nested if"),
        pytest.param("x" * (limits.LINE_CHARACTERS + 1), "this line is longer", id="line"),
        pytest.param(("x" * 1000 + "&\n") * 1001, "statement is longer", id="statement"),
        pytest.param("#if " + ("1+" * 500 + "\\\n") * 1001 + "1", "directive is longer", id="directive"),
        pytest.param(
            "#define Q\n" + ("x" + " Q" * 500 + "&\n") * 1001, "statement is longer", id="unexpanded"
        ),
        pytest.param("x" * (limits.FILE_CHARACTERS + 1), "it is longer", id="file"),
    ],
)
def test_limits(tmp_path, monkeypatch, text, words):
    monkeypatch.setattr(limits, "MACRO_CHARACTERS", 200_000)
    file = read(tmp_path, text)
    [(_, code, message)] = findings(file)
    assert (code, file.statements) == ("limit-exceeded", ())
    assert words in message


def test_advice_for_skipped_targets_does_not_use_up_the_limit_on_macros(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MACRO_CHARACTERS", 200_000)
    header = "".join(f"#define M{number}\n" for number in range(2000))
    skipped = "".join(f"#ifdef G{number}\n!$omp target\n#endif\n" for number in range(200))
    assert [code for _, code, _ in findings(read(tmp_path, header + skipped))] == ["inactive-target"] * 200


def test_a_long_line_in_an_included_file(tmp_path):
    write(tmp_path, {"a.h": "x" * (limits.LINE_CHARACTERS + 1)})
    [(_, code, message)] = findings(read(tmp_path, "include 'a.h'"))
    assert (code, "a line of `a.h` is longer" in message) == ("limit-exceeded", True)


def test_binary_file(tmp_path):
    [(_, code, message)] = findings(read(tmp_path, "\x7fELF\0\0\1"))
    assert code == "syntax-error"
    assert "binary" in message

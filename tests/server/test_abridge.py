import re

from compiler_core.analysis import Analysis
from omp_lsp.abridge import MOST_LINES, WIDTH, abridge
from tests.samples import SAXPY


def region(*lines):
    return "\n".join(["%x.map = omp.map.info", "omp.target {", *(f"  {line}" for line in lines), "}\n"])


def test_types_go_and_nothing_else_does():
    shown = abridge(
        region(
            "%0 = fir.call @f(%a) : (!fir.ref<!fir.char<1,?>>, i32) -> !fir.ref<f64>",
            "omp.task depend(taskdependin -> %a : !fir.ref<f32>, taskdependout -> %b : !fir.ref<f32>) {",
            '  %1 = fir.string_lit "a : i32, b"(10) : !fir.char<1,10>',
            "}",
        ),
        9,
    )
    assert shown.split("\n") == [
        "omp.target {",
        "  %0 = fir.call @f(%a)",
        "  omp.task depend(taskdependin -> %a, taskdependout -> %b) {",
        '    %1 = fir.string_lit "a : i32, b"(10)',
        "  }",
        "}",
    ]


def test_a_long_run_loses_its_middle():
    text = region(*(f"a.op{n}" for n in range(100)))
    assert abridge(text, 3) == "omp.target {\n  a.op0\n  a.op1\n  // ...\n  a.op99\n}"
    assert abridge(text, 0) == "omp.target {\n  // ...\n}"


def test_any_size_of_kernel_fits():
    names = ", ".join(f"%variable{n}" for n in range(200))
    lines = abridge(region(f"omp.flush({names})", *["fir.if %c {", "}"] * 200), 3).split("\n")
    assert len(lines) <= MOST_LINES + 3 and max(map(len, lines)) <= WIDTH
    assert lines[3].strip() == "..., %variable199)"


def test_a_real_kernel_keeps_its_nest_and_its_arithmetic(tmp_path):
    (path := tmp_path / "a.f90").write_text(SAXPY)
    shown = abridge(Analysis(tmp_path).excerpt(path, "host", 4, 21), 20)
    assert shown.startswith("omp.target") and "!fir." not in shown
    assert all(word in shown for word in ("host_eval", "omp.teams", "omp.wsloop", "arith.mulf", "fir.store"))
    assert shown.count("{") == shown.count("}")


def test_cutting_before_printing_changes_only_the_numbers_of_values(tmp_path):
    long = SAXPY.replace(
        "  end do", "".join(f"y(i) = y(i)*{n}.5 + x({n})\n" for n in range(1, 40)) + "end do"
    )
    (path := tmp_path / "a.f90").write_text(long)
    for side, most in (("host", 0), ("device", 24)):
        cut, whole = (Analysis(tmp_path).excerpt(path, side, 4, kept) for kept in (most + 1, 10_000))
        assert len(cut) < len(whole)
        assert re.sub(r"_?\d+", "", abridge(cut, most)) == re.sub(r"_?\d+", "", abridge(whole, most))

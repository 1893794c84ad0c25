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
        )
    )
    assert shown.split("\n") == [
        "omp.target {",
        "  %0 = fir.call @f(%a)",
        "  omp.task depend(taskdependin -> %a, taskdependout -> %b) {",
        '    %1 = fir.string_lit "a : i32, b"(10)',
        "  }",
        "}",
    ]


def test_any_size_of_kernel_fits():
    names = ", ".join(f"%variable{n}" for n in range(200))
    lines = abridge(region(f"omp.flush({names})", *["fir.if %c {", "}"] * 200)).split("\n")
    assert len(lines) <= MOST_LINES + 3 and max(map(len, lines)) <= WIDTH
    assert lines[3].strip() == "..., %variable199)"
    assert f"  // ... {200 - sum('fir.if' in line for line in lines)} operations" in lines


def test_a_real_kernel_keeps_its_nest_and_its_arithmetic(tmp_path):
    (path := tmp_path / "a.f90").write_text(SAXPY)
    shown = abridge(Analysis(tmp_path).excerpt(path, "host", 4, 20))
    assert shown.startswith("omp.target") and "!fir." not in shown
    assert all(word in shown for word in ("host_eval", "omp.teams", "omp.wsloop", "arith.mulf", "fir.store"))
    assert shown.count("{") == shown.count("}")


def test_each_cut_is_marked_and_says_how_much_it_leaves_out(tmp_path):
    body = "".join(f"y(i) = y(i)*{n}.5 + x({n})\n" for n in range(1, 40)) + "if (a > 0) y(i) = x(i)\n"
    (path := tmp_path / "a.f90").write_text(SAXPY.replace("  end do", body + "end do"))
    analysis = Analysis(tmp_path)

    def operations(text):
        return len(re.findall(r"^ *(?:%\S+ = )?(?:fir|arith)\.(?!constant)", text, re.MULTILINE))

    cut, whole = analysis.excerpt(path, "device", 4, 24), analysis.excerpt(path, "device", 4)
    omitted = sum(map(int, re.findall(r"// \.\.\. (\d+) operations", cut)))
    assert omitted > 200 and operations(cut) + omitted == operations(whole)
    assert re.search(r"fir\.if %\d+ \{\s+// \.\.\.\s+\}", abridge(analysis.excerpt(path, "host", 4, 0)))

import re

from compiler_core.analysis import Analysis
from compiler_core.ir.abridged import MOST_LINES, WIDTH
from tests.samples import SAXPY


def abridged(folder, source, side="device", longest_run=24):
    """The kernel is on the line where that of `SAXPY` is."""
    (path := folder / "a.f90").write_text(source)
    return Analysis(folder).excerpt(path, side, 4, longest_run)


def with_body(statements):
    return SAXPY.replace("  end do", statements + "end do")


def operations(text):
    return len(re.findall(r"^ *(?:%\S+ = )?(?:fir|arith)\.(?!constant)", text, re.MULTILINE))


def omitted(text):
    return sum(map(int, re.findall(r"// \.\.\. (\d+) operations", text)))


def test_a_kernel_keeps_its_nest_and_its_arithmetic_and_loses_its_types(tmp_path):
    shown = abridged(tmp_path, SAXPY, "host")
    assert shown.startswith("omp.target") and " : " not in shown and "omp.terminator" not in shown
    assert all(word in shown for word in ("host_eval", "omp.teams", "omp.wsloop", "arith.mulf", "fir.store"))
    assert shown.count("{") == shown.count("}")


def test_any_size_of_kernel_fits(tmp_path):
    names = [f"variable{number}" for number in range(60)]
    body = "".join(f"if ({name} > 0) y(i) = {name}\n" for name in names)
    lines = abridged(tmp_path, with_body(body).replace("implicit none", "")).split("\n")
    assert len(lines) <= MOST_LINES + 6 and max(map(len, lines)) <= WIDTH
    assert any(re.fullmatch(r" +\.\.\., %\S+ -> %\S+\) \{", line) for line in lines)


def test_each_cut_is_marked_and_says_how_much_it_leaves_out(tmp_path):
    body = "".join(f"y(i) = y(i)*{n}.5 + x({n})\n" for n in range(1, 40)) + "if (a > 0) y(i) = x(i)\n"
    cut = abridged(tmp_path, with_body(body))
    whole = Analysis(tmp_path).mlir(tmp_path / "a.f90", "device", 4)
    assert omitted(cut) > 200
    assert operations(cut) + omitted(cut) == operations(whole.partition("omp.target")[2])
    assert re.search(
        r"omp\.loop_nest[^{]+\{\s+// \.\.\.\s+\}", abridged(tmp_path, with_body(body), "host", 0)
    )

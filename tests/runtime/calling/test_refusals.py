"""What `load_kernel` refuses, and that it says which variable is wrong."""

import json
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from compiler_core import load_kernel
from omp_lsp.cli import run
from tests.runtime.calling.building import built

X, INTEGERS = np.zeros(4, np.float32), np.zeros(4, np.int32)
READ_ONLY = np.frombuffer(bytes(16), np.float32)
ON_A_GPU = SimpleNamespace(__cuda_array_interface__=X.__array_interface__)
FITTING = {
    "axpy": {"n": 4, "a": 1, "x": X + 1, "y": X},
    "total": {"x": np.zeros((2, 2), order="F"), "s": 0, "largest": 0},
    "halo": {"is": 1, "ie": 1, "u": np.zeros((5, 2), np.int32, order="F"), "v": INTEGERS},
    "copies": {"n": 1, "seed": INTEGERS, "input": INTEGERS, "part": INTEGERS},
    "rows": {"n": 1, "m": 1, "a": np.zeros((1, 1), np.int32), "sums": INTEGERS, "teams": 1},
    "structures": {"g": {}, "points": np.zeros(1, "V24")},
}


@pytest.mark.parametrize(
    ("name", "change", "error", "message"),
    [
        (
            "axpy",
            {"x": np.zeros(4)},
            TypeError,
            "`x` is real(4), so its dtype must be float32, and not float64",
        ),
        ("axpy", {"x": X.astype(">f4")}, TypeError, "and not big-endian float32"),
        ("axpy", {"x": [1.0] * 4}, TypeError, "`x` must be an array, such as NumPy's, and not a list"),
        ("axpy", {"x": X.reshape(4, 1)}, ValueError, "`x` must have rank 1, and has the shape (4, 1)"),
        ("axpy", {"y": X[:3]}, ValueError, "`y` must have the shape (4), and has (3,)"),
        ("axpy", {"n": 2, "x": X[::2]}, ValueError, "`x` must be contiguous"),
        ("axpy", {"x": X[::-1]}, ValueError, "`x` must be in Fortran's order"),
        ("axpy", {"y": READ_ONLY}, ValueError, "the kernel changes `y`, which is read-only"),
        ("axpy", {"x": ON_A_GPU}, TypeError, "`x` is on a GPU, and this kernel was built for `cpu`"),
        ("axpy", {"n": 4.0}, TypeError, "`n` must be an int, and not a float"),
        ("axpy", {"a": 1j}, TypeError, "`a` is real(4), so it must be a float, and not a complex"),
        ("axpy", {"a": 1e39}, ValueError, "`a` is real(4), which cannot hold 1e+39"),
        ("axpy", {"a": ...}, TypeError, "`axpy` needs `a`"),
        ("axpy", {"b": 1}, TypeError, "`axpy` has no variable `b`. It takes "),
        ("axpy", {"_teams": 0}, ValueError, "`_teams` must be a positive int"),
        ("axpy", {"_lower_bounds": {"x": (0,)}}, ValueError, "the lower bounds of `x` are not the caller's"),
        ("axpy", {"_lower_bounds": {"x": 0}}, TypeError, "the lower bounds of `x` must be a tuple of ints"),
        ("axpy", {"N": 3}, TypeError, "`n` is given twice"),
        ("total", {"x": np.zeros((2, 2))}, ValueError, "`x` must be in Fortran's order"),
        ("halo", {"ie": 0}, ValueError, "`u` must have the shape (4, 2), and has (5, 2)"),
        ("copies", {"n": ...}, TypeError, "the bounds of `scratch` depend on `n`"),
        ("rows", {"teams": ...}, TypeError, "`teams`"),
        (
            "structures",
            {"g": {"m": 1}},
            TypeError,
            "`g` has no component `m`. It has n, weights, cells, corner",
        ),
        ("structures", {"g": {"corner": {"tag": 128}}}, ValueError, "`g%corner%tag` is integer(1), which"),
        ("structures", {"points": np.zeros(1, "f8,f8,f8")}, TypeError, "the fields of `points` must be"),
    ],
)
def test_a_wrong_call(name, change, error, message):
    given = {key: value for key, value in (FITTING[name] | change).items() if value is not ...}
    with pytest.raises(error, match=re.escape(message)):
        load_kernel(built("cpu"), name)(**given)


def test_a_kernel_that_cannot_be_called(tmp_path):
    with pytest.raises(LookupError, match=r"has no kernel `axpy#3`\. It has axpy, axpy#2, total"):
        load_kernel(built("cpu"), "axpy#3")
    with pytest.raises(RuntimeError, match="needs `omp-lsp run`"):
        load_kernel(built("cpu"), "talks")
    for text in ("", "[]", '{"kernels": [{}]}', '{"format_version": 2}'):
        (tmp_path / "manifest.json").write_text(text)
        with pytest.raises(ValueError, match="is not a manifest that this omp-lsp can read"):
            load_kernel(tmp_path, "axpy")


def test_namesakes_are_told_apart(tmp_path):
    module = "module m{0}\nreal :: x\ncontains\nsubroutine set(y)\n{1}!$omp target map(from: y)\ny = {2}\n"
    module += "!$omp end target\nend subroutine\nend module\n"
    source = module.format(1, "", "x") + module.format(2, "use m1, only: other => x\n", "x - other")
    (tmp_path / "a.f90").write_text(source)
    assert run(["build", str(tmp_path / "a.f90"), "--arch", "cpu", "-o", str(tmp_path)]) == 0
    first, second = (
        entry["name"] for entry in json.loads((tmp_path / "manifest.json").read_text())["kernels"]
    )
    with pytest.raises(LookupError, match=f"{first}, {second}"):
        load_kernel(tmp_path, "set")
    assert load_kernel(tmp_path, second)(**{"x": 5, "x#2": 3}) == {"y": 2}


def test_nothing_is_imported_before_it_is_needed():
    script = """
import sys, compiler_core
assert not [name for name in sys.modules if name.startswith(("compiler_core.", "llvmlite"))]
found = compiler_core.load_kernel(sys.argv[1], "scalars")(small=0, big=2, flag=False, z=0, wide=1, word="")
assert found["answer"] == 1 and not {"numpy", "lark"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, built("cpu")], check=True)

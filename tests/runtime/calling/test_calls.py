"""`load_kernel` with each way of passing a variable, on each device. NumPy gives the expected values."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from compiler_core import load_kernel
from omp_lsp.cli import run
from tests.docs.pages import CHECKOUT, blocks
from tests.runtime.calling.building import built
from tests.runtime.running import CUDA, gpu_arch

RELEASE = CHECKOUT / "tests/surface/release-0.2.0"
POINT = np.dtype([("tag", "i1"), ("x", "f8"), ("y", "f8")], align=True)


@pytest.fixture(params=["cpu", CUDA])
def device(request):
    return request.param


@pytest.fixture
def kernel(device):
    return lambda name: load_kernel(built(device), name)


def floats(*values):
    return np.array(values, np.float32)


def integers(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("n", [0, 1, 100_001])
def test_values_and_pointers(kernel, n):
    x, y = np.arange(n, dtype=np.float32), np.ones(n, np.float32)
    assert kernel("axpy")(n=n, a=2, x=x, y=y) == {}
    assert np.array_equal(y, 2 * x + 1)
    kernel("AXPY#2")(N=np.int64(n), x=x, y=y)
    assert np.array_equal(y, -x)


@pytest.mark.parametrize(("n", "expected"), [(2, [-1, -2, 9]), (-1, [9, 9, 9])])
def test_the_rest_of_a_longer_array_is_left_alone(kernel, n, expected):
    y = floats(9, 9, 9)
    kernel("axpy#2")(n=n, x=floats(1, 2, 3), y=y, _teams=np.int64(2))
    assert y.tolist() == expected


def test_a_descriptor_and_scalar_results(kernel):
    x, total = np.asfortranarray(np.arange(3500.0).reshape(70, 50)), kernel("total")
    x.flags.writeable = False
    for part in (x, x[3:60:2, ::5], x[:, 4:5]):
        weighted = (part * np.arange(1, part.shape[1] + 1)).sum()
        assert total(x=part, s=0.5, largest=-1) == {"s": weighted + 0.5, "largest": part.max()}


def test_lower_bounds_come_from_the_declaration(kernel):
    u, v = np.asfortranarray(np.arange(14, dtype=np.int32).reshape(7, 2)), integers(0, 0, 0)
    kernel("halo")(is_=-1, ie=1, u=u, v=v)
    assert v.tolist() == [1 - 100, 3, 5 + 100]


def test_allocatables_and_pointers(kernel):
    deferred, a, p = kernel("deferred"), np.zeros((2, 3), np.int32, order="F"), integers(*[1] * 6)
    assert deferred(a=a, p=p[::2]) == {"lowest": 11}
    assert p.tolist() == [3, 1, 1, 1, 7, 1]
    assert deferred(a=a, p=p, _lower_bounds={"a": (-2, 5), "p": (0,)}) == {"lowest": -15}
    assert p.tolist() == [3, 6, 1, 1, 7, 7]
    assert deferred(a=None, p=p) == {"lowest": -99}


def test_each_type_of_scalar(kernel):
    found = kernel("scalars")(small=-3, big=-(2**40) - 1, flag=np.True_, z=1j, wide=2 + 0.5j, word="ab")
    assert found == {"answer": -3.5 + 2j, "is_odd": True, "text": "b a"}


def test_only_what_is_mapped_back_changes(kernel):
    seed, input_, part = integers(1, 2), integers(10, 20), integers(5, 5, 5, 5)
    assert kernel("copies")(n=9, seed=seed, input=input_, part=part) == {"scratch_used": 9}
    assert [seed.tolist(), input_.tolist(), part.tolist()] == [[1, 2], [10, 20], [5, 11, 22, 5]]


def test_optional_arguments(kernel):
    maybe, x = kernel("maybe"), floats(1, 2)
    maybe(x=x)
    maybe(x=x, scale=3, bias=None)
    maybe(x=x, bias=floats(10, 20))
    assert x.tolist() == [13, 26]


def test_derived_types(kernel):
    points = np.array([(0, 1, 0), (0, 2, 0)], POINT)
    g = {"n": 2, "weights": floats(3, 0), "cells": np.zeros(2), "corner": {"y": 0.5}}
    assert kernel("structures")(g=g, points=points) == {"g": {"n": 2, "corner": {"tag": 0, "x": 9, "y": 0.5}}}
    assert [g["cells"].tolist(), g["weights"].tolist(), points["tag"].tolist()] == [
        [3.5, 6.5],
        [3, 5],
        [1, 2],
    ]


def test_module_variables(kernel):
    globals_, x, table = kernel("globals"), floats(0, 0, 0), floats(1, 2, 3)
    assert globals_(x=x, shared=floats(0, 10)) == {}
    assert x.tolist() == [11, 11, 11]
    assert globals_(x=x, shared=floats(0, 20), offset=0.5, table=table) == {"offset": 0.5}
    assert [x.tolist(), table.tolist()] == [[21.5, 22.5, 23.5], [2, 4, 6]]


def test_device_addresses(kernel):
    x, y = floats(1, 2, 3, 4), floats(0, 0, 0, 0)
    kernel("on_device")(address=x, y=y)
    assert [x.tolist(), y.tolist()] == [[0, 0, 0, 0], [2, 3, 4, 5]]


def test_arrays_that_overlap_do_so_on_the_device(kernel):
    x = floats(1, 2, 3)
    kernel("overlapping")(from_=x[:2], to=x[1:])
    assert x.tolist() == [1, 50, 50]


def test_a_generic_kernel_and_its_clauses(kernel):
    a, sums = np.asfortranarray(np.arange(2100, dtype=np.int32).reshape(300, 7)), integers(*[0] * 7)
    rows = kernel("rows")
    assert rows(n=300, m=7, a=a, sums=sums, teams=3) == {"league": 3}
    assert np.array_equal(sums, 2 * a.sum(axis=0))
    assert rows(n=300, m=7, a=a, sums=sums, _teams=5, _threads=4) == {"league": 5}
    assert np.array_equal(sums, 2 * a.sum(axis=0))


def test_the_launch_has_room_for_private_arrays(kernel):
    x = np.ones(20_000, np.int32)
    kernel("columns")(n=1000, m=len(x), x=x, on_heap=np.zeros(2000, np.int32))
    assert np.array_equal(x, 999 * np.arange(1, len(x) + 1) + 1999)


def test_a_manifest_of_release_0_2_0(device, tmp_path, monkeypatch):
    """The code beside it is today's, since an object runs only on the processor that it was built for."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "project"))
    assert run(["build", "src", "-o", "out", "--arch", gpu_arch() if device == "cuda" else "cpu"]) == 0
    shutil.copy("manifest.json" if device == "cuda" else "manifest-cpu.json", "out/manifest.json")
    assert "launch" not in json.loads(Path("out/manifest.json").read_text())["kernels"][0]
    x, y = np.ones((3, 100), order="F"), np.zeros((3, 100), order="F")
    assert load_kernel("out", "add_up")(n=3, a=8, x=x, y=y, total=0) == {"total": 1500}
    assert (y == 5).all()
    x = np.zeros(100, np.float32)
    load_kernel("out", "serial")(x=x, last=0)
    assert x.tolist() == [*range(1, 101)]


def test_the_manuals_example(device, tmp_path, monkeypatch):
    example, names = dict(blocks(CHECKOUT / "docs/calling.md")), {}
    monkeypatch.chdir(tmp_path)
    Path("sums.f90").write_text(example["fortran"])
    assert run(["build", "sums.f90", "-o", "out", "--arch", gpu_arch() if device == "cuda" else "cpu"]) == 0
    exec(example["python"], names)
    names["test_scale_and_sum"]()


@pytest.mark.cuda
def test_cupy_arrays_are_used_in_place():
    folder, cupy = built("cuda"), pytest.importorskip("cupy")
    n = 1 << 22
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.arange(n, dtype=cupy.float32)
        y = cupy.ones_like(x)
        load_kernel(folder, "axpy")(n=n, a=2, x=x, y=y)
    assert np.array_equal(y.get(), 2 * np.arange(n, dtype=np.float32) + 1)

    section = cupy.asfortranarray(cupy.arange(12.0).reshape(4, 3))[::2]
    assert load_kernel(folder, "total")(x=section, s=cupy.zeros(()), largest=0) == {"s": 52, "largest": 8}

    seed, part = cupy.asarray(integers(1, 2)), integers(0, 0, 0, 0)
    load_kernel(folder, "copies")(n=1, seed=seed, input=cupy.asarray(integers(10, 20)), part=part)
    assert [seed.tolist(), part.tolist()] == [[1, 2], [0, 11, 22, 0]]

"""Construct nests, `host_eval` operands and map types are those of Flang 22."""

import re
import subprocess

import pytest

from compiler_core.analysis import Analysis
from tests.lower.mlir import accepted, nest
from tests.tools import tool

LOOP = "do i = 1, n\na(i) = 0\nend do"
SHARED = ("distribute", "distribute simd", "distribute parallel do", "distribute parallel do simd", "loop")
CONSTRUCTS = {
    **{
        name: f"!$omp {name}\n{LOOP}"
        for name in ("do simd", "parallel do", "parallel do simd", "target simd")
    },
    **{name: f"!$omp {name} shared(a)\n{LOOP}" for name in ("masked taskloop", "parallel masked taskloop")},
    **{
        f"target parallel {name}": f"!$omp target parallel {name}\n{LOOP}"
        for name in ("do", "do simd", "loop")
    },
    **{f"target teams {name}": f"!$omp target teams {name}\n{LOOP}" for name in SHARED},
    **{f"teams {name}": f"!$omp target\n!$omp teams {name}\n{LOOP}\n!$omp end target" for name in SHARED},
    **{name: f"!$omp target teams\n!$omp {name}\n{LOOP}\n!$omp end target teams" for name in SHARED[:4]},
    **{
        name: f"!$omp {name}\na = 0\n!$omp end {name}"
        for name in ("parallel workshare", "parallel masked", "target parallel", "target teams")
    },
    "parallel sections": "!$omp parallel sections\na(1) = 0\n!$omp section\na(2) = 0\n"
    "!$omp end parallel sections",
    "launch clauses": f"!$omp target teams distribute parallel do num_teams(n) num_threads(4)\n{LOOP}",
    "collapse": f"!$omp target teams distribute collapse(2)\ndo j = n, 1, -2\n{LOOP}\nend do",
    "beside the loop": f"!$omp target teams num_teams(2)\n!$omp parallel\na = 1\n!$omp end parallel\n"
    f"!$omp distribute parallel do\n{LOOP}\n!$omp end target teams",
}
USE = "\nx = a(1) + b(1) + c(1) + p(1) + g%n\n!$omp end target"
MAPS = [
    f"target{USE}",
    f"target map(to: a, b) map(from: c) map(alloc: p) map(tofrom: x){USE}",
    f"target map(always, to: a(2:n)) map(close, tofrom: c(1:2)) map(present, from: x){USE}",
    *(f"target defaultmap({rule}){USE}" for rule in ("tofrom: scalar", "to: aggregate", "from: allocatable")),
    f"target map(to: g%n){USE}",
    "target teams distribute parallel do reduction(+: x)\n" + LOOP.replace("a(i) = 0", "x = x + a(i)"),
    "target data map(to: a) map(from: c) use_device_addr(b)\nx = 0\n!$omp end target data",
    "target enter data map(to: a, c) map(alloc: b)",
    "target exit data map(from: a) map(delete: c) map(release: p)",
    "target update to(a(1:2)) from(c)",
]


def modules(folder, bodies):
    """Our functions and Flang's, one for each body."""
    declarations = """
        integer :: n, i, j
        real :: a(n), b(:), x
        real, allocatable :: c(:)
        real, pointer :: p(:)
        type pair
          integer :: n, m
        end type
        type(pair) :: g
    """
    path = folder / "a.f90"
    path.write_text(
        "".join(f"subroutine s{k}(n, a, b, c, p){declarations}{body}\nend\n" for k, body in enumerate(bodies))
    )
    flags = "-fopenmp", "-fopenmp-version=52", "-fopenmp-targets=nvptx64-nvidia-cuda", "-emit-hlfir"
    theirs = subprocess.run(
        [tool("flang-22"), "-fc1", *flags, path, "-o", "-"], capture_output=True, text=True
    )
    assert theirs.returncode == 0, theirs.stderr
    texts = accepted(Analysis(folder).mlir(path, "host")), theirs.stdout
    return list(zip(*(re.findall(r"func\.func @_QPs\d.*?\n  }", text, re.S) for text in texts), strict=True))


@pytest.fixture(scope="module")
def constructs(tmp_path_factory):
    return dict(zip(CONSTRUCTS, modules(tmp_path_factory.mktemp("nests"), CONSTRUCTS.values()), strict=True))


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    bodies = [f"!$omp {directive}" for directive in MAPS]
    return dict(zip(MAPS, modules(tmp_path_factory.mktemp("maps"), bodies), strict=True))


def host_eval_types(function):
    return re.findall(r"host_eval\(.*? : (.*?)\)", function)


def map_types(function):
    """By variable, how its data is captured and moved. A descriptor's own entry is left out."""
    found, data = {}, None
    for line in function.splitlines():
        if match := re.search(r'map_clauses\((.*?)\) capture\((\w+)\).*name = "([\w%]*)', line):
            flags, capture, name = match.groups()
            entry = sorted(set(flags.split(", ")) - {"exit_release_or_enter_alloc", "storage"}), capture
            if "var_ptr_ptr" in line:
                data = entry
            if name and "partial_map" not in line:
                found.setdefault(name, data if "box<" in line else entry)
    return {name: entry for name, entry in found.items() if name != "i"}


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_nest_and_host_eval(constructs, name):
    ours, theirs = constructs[name]
    assert nest(ours) == nest(theirs)
    assert host_eval_types(ours) == host_eval_types(theirs)


@pytest.mark.parametrize("directive", MAPS, ids=lambda text: text.partition("\n")[0])
def test_map_types(maps, directive):
    ours, theirs = map(map_types, maps[directive])
    assert ours
    if "aggregate" in directive:
        del theirs["b"]  # Flang does not count an assumed-shape array as an aggregate, though OpenMP does.
    assert {name: ours.get(name) for name in theirs if name != "n"} == {
        n: e for n, e in theirs.items() if n != "n"
    }

"""The sizes that fold are those of other compilers, and those that a running program really has."""

import subprocess

import pytest

from compiler_core.sema.program import unit_scope
from compiler_core.sema.typed import integer_value
from tests.pft.helpers import File
from tests.runtime.running import Ran, run
from tests.tools import tool

PORTABLE = {
    "inner_padding": "integer(1) :: a; real(8) :: b; integer(2) :: c",
    "bytes_only": "character(3) :: a(3); logical(1) :: b",
    "complex_part": "integer(1) :: a; complex :: z",
    "wide": "integer(1) :: a; real(10) :: b; integer(16) :: c; complex(10) :: z",
    "nested": "integer(2) :: a; type(inner_padding) :: b(0:2, 2); type(bytes_only) :: c",
    "address": "integer :: a; type(c_ptr) :: p",
}
WITH_NO_ELEMENTS = {"no_elements": "integer(1) :: a; real(8) :: b(5:1)"}
"""Flang's `storage_size` of this is not the distance between its own elements."""
WITH_DESCRIPTORS = {
    "owner": "integer(1) :: a; real, allocatable :: b(:, :); character(:), allocatable :: c",
    "list": "type(list), pointer :: next; class(nested), allocatable :: items(:); real, pointer :: p",
}


def program(types, check):
    """It declares two of each type, and prints three sizes of them that have to be constants."""
    lines = ["use iso_c_binding"]
    for name, components in types.items():
        lines += f"type {name}; {components}; end type; type({name}), target :: {name}_(2)".split("; ")
        lines += [f"integer, parameter :: {name}_bits = storage_size({name}_)"]
        lines += [f"integer, parameter :: {name}_bytes = sizeof({name}_)"]
    for name in types:
        lines += [f"print '(a, 2(1x, i0))', '{name}', {name}_bits, {name}_bytes", check.format(name)]
    return "\n".join([*lines, "end\n"])


STRIDE_IS_THE_SIZE = "if (8*(loc({0}_(2)) - loc({0}_(1))) /= {0}_bits) error stop '{0}'"


@pytest.mark.parametrize(
    ("compiler", "types"),
    [("gfortran", PORTABLE | WITH_NO_ELEMENTS), ("flang-22", PORTABLE | WITH_DESCRIPTORS)],
)
def test_sizes_are_those_of_another_compiler(tmp_path, compiler, types):
    """gfortran's descriptors are its own. Ours are Flang's."""
    source = program(types, STRIDE_IS_THE_SIZE)
    ours = run(tmp_path, source)
    subprocess.run([tool(compiler), "-w", "main.f90", "-o", "peer"], cwd=tmp_path, check=True)
    assert ours == Ran(0, subprocess.check_output([tmp_path / "peer"], text=True))


def folded(tmp_path, declarations, inquiry):
    source = (
        f"subroutine s(x, n); use iso_c_binding; {declarations}; integer(8), parameter :: k = {inquiry}; end"
    )
    file = File(tmp_path, source.replace("; ", "\n") + "\n")
    return integer_value(unit_scope(file.db, file.units[0]).symbols["k"].value)


PAIR = "type, bind(c) :: t; real(8) :: a; integer :: b; end type"


@pytest.mark.parametrize(
    ("declarations", "inquiry", "value"),
    [
        (f"{PAIR}; type(t) :: x(3, 2)", "c_sizeof(x)", 96),
        (f"{PAIR}; type(t), allocatable :: x(:)", "storage_size(x)", 128),
        (f"{PAIR}; type(t) :: x(3)", "sizeof(x(n)%b)", 4),
        (PAIR, "storage_size(t(1, 2))", 128),
        ("character(5) :: x", "storage_size(x)", 40),
        ("complex(10) :: x", "storage_size(x)", 256),
        ("real :: x(4:1)", "sizeof(x)", 0),
    ],
)
def test_what_the_declarations_decide_is_constant(tmp_path, declarations, inquiry, value):
    assert folded(tmp_path, declarations, inquiry) == value


@pytest.mark.parametrize(
    ("declarations", "inquiry"),
    [
        ("real :: x(n)", "sizeof(x)"),
        ("real :: x(..)", "sizeof(x)"),
        ("real :: x(9)", "sizeof(x(:n))"),
        ("character(*) :: x", "storage_size(x)"),
        ("type t; real :: a; end type; class(t) :: x", "storage_size(x)"),
        ("use absent; type t; type(unseen) :: a; end type; type(t) :: x", "storage_size(x)"),
        ("type t; type(t) :: a; end type; type(t) :: x", "storage_size(x)"),
        ("type t; real :: a(storage_size(x)); end type; type(t) :: x", "storage_size(x)"),
        ("type t; real :: a(2**30); end type; type(t) :: x", "storage_size(x)"),
    ],
)
def test_the_rest_is_not_guessed(tmp_path, declarations, inquiry):
    assert folded(tmp_path, declarations, inquiry) is None


def test_a_type_that_doubles_at_each_level_is_laid_out_once(tmp_path):
    types = "; ".join(f"type t{level + 1}; type(t{level}) :: a, b; end type" for level in range(40))
    assert (
        folded(tmp_path, f"type t0; real :: a; end type; {types}; type(t40) :: x", "sizeof(x)") == 4 * 2**40
    )


def test_an_extension_has_the_size_by_which_its_elements_lie_apart(tmp_path):
    """The standard leaves it open. Here `c` fills the parent's padding; gfortran and Flang put it after."""
    source = """
        type parent; real(8) :: a; integer :: b; end type
        type, extends(parent) :: child; integer :: c; end type
        type(child) :: x(2)
        integer, parameter :: bytes = storage_size(x)/8
        integer :: on_device
        !$omp target map(from: on_device)
        on_device = sizeof(x)
        !$omp end target
        if (loc(x(2)) - loc(x(1)) /= bytes .or. on_device /= 2*bytes) error stop
        end
    """
    assert run(tmp_path, source) == Ran(0, "")

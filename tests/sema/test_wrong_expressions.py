"""Half-written expressions are refused with a reason, and never fail."""

import random

import pytest

from compiler_core.spec.intrinsics import FUNCTIONS
from tests.sema.marked import analyse, found_in

DECLARATIONS = (
    "integer, parameter :: k(2) = [1, 2], none(0) = 0, m(2, 2) = 1; character(2), parameter :: s = 'ab'; "
    "real a(3), b(3, 3); logical l(3); character(2) c"
)
OPERANDS = ("1", "1.5", "(1., 2.)", ".true.", "z'f'", "k", "none", "m", "s", "a", "b", "l", "c", "x", "n")


def refusals(folder, expressions):
    kernels = "".join(
        f"!$omp target; associate (w => {expression}); end associate; !$omp end target; "
        for expression in expressions
    )
    analysis, path = analyse(folder, f"{DECLARATIONS}; {kernels}end")
    assert found_in(analysis, path) == []
    return [[note.message for note in kernel.unsupported] for kernel in analysis.kernels(path)]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("selected_char_kind(0)", "`name` of"),
        ("trim(none)", "`string` of"),
        ("reshape(k, s)", "`shape` of"),
        ("is_contiguous(c)", "`array` of"),
        ("cshift(x, 1)", "`array` of"),
        ("eoshift(a, k)", "`shift` of"),
        ("pack(b, l)", "`mask` of"),
        ("unpack(x, l, 0.)", "`vector` of"),
        ("max(a, b)", "`a1` of"),
        ("a(m)", "a subscript has rank 2"),
        ("a(k:)", "is an array"),
    ],
)
def test_the_wrong_part_is_named(tmp_path, expression, words):
    [[message]] = refusals(tmp_path, [expression])
    assert words in message


def test_every_intrinsic_survives_any_arguments(tmp_path):
    chance = random.Random(1)
    calls = [
        f"{name}({', '.join(chance.choices(OPERANDS, k=chance.randint(row.required, len(row.keywords))))})"
        for name, row in FUNCTIONS.items()
    ]
    assert len(refusals(tmp_path, [*calls, "conjg(s)", "aimag(s)"])) == len(calls) + 2

"""The verifier rejects each kind of malformed IR, and says what is wrong."""

import pytest

from compiler_core.ir import Builder, InvalidIR, Label, Module, Value, verify
from compiler_core.ir import types as t


def empty_loop(b, n):
    with b.loop_nest([n], [n], [n], ["i"]):
        pass


def use_across_isolation(b, n):
    with b.construct("omp.target"):
        b.arithmetic("+", n, n)


def use_after_region(b, n):
    with b.if_(b.compare(">", n, 0)):
        twice = b.arithmetic("+", n, n)
    b.arithmetic("+", twice, n)


def use_after_branch_around(b, n):
    then, after = Label(), Label()
    b.cond_br(b.compare(">", n, 0), then, after)
    b.place(then)
    twice = b.arithmetic("+", n, n)
    b.place(after)
    b.arithmetic("+", twice, n)


def branch_out_of_region(b, n):
    outside = Label()
    with b.construct("omp.parallel"):
        b.br(outside)
    b.place(outside)


def mixed_operands(b, n):
    b.arithmetic("+", n, b.constant(1, t.I64))


def store_of_another_type(b, n):
    b.store(n, b.alloca(t.F32))


def wrong_result(b, n):
    with b.if_(b.compare(">", n, 0), [t.F32]):
        b.result(n)


def undeclared_global(b, n):
    b.address_of("nowhere", t.I32)


def wrapper_with_a_statement(b, n):
    with b.construct("omp.wsloop"):
        b.arithmetic("+", n, n)
        empty_loop(b, n)


def wrappers_in_the_wrong_order(b, n):
    with b.construct("omp.simd", composite=True), b.construct("omp.wsloop", composite=True):
        empty_loop(b, n)


def missing_mark(b, n):
    with b.construct("omp.wsloop", composite=True), b.construct("omp.simd"):
        empty_loop(b, n)


def unmarked_parallel(b, n):
    with (
        b.construct("omp.parallel"),
        b.construct("omp.distribute", composite=True),
        b.construct("omp.wsloop", composite=True),
    ):
        empty_loop(b, n)


def stray_mark(b, n):
    with b.construct("omp.wsloop", composite=True):
        empty_loop(b, n)


@pytest.mark.parametrize(
    ("build", "problem"),
    [
        (use_across_isolation, "outside an isolated region"),
        (use_after_region, "does not dominate"),
        (use_after_branch_around, "does not dominate"),
        (branch_out_of_region, "a branch leaves the region"),
        (mixed_operands, "wrong operand types"),
        (store_of_another_type, "wrong operand types"),
        (wrong_result, "values of the wrong types"),
        (undeclared_global, "@nowhere is not in the module"),
        (empty_loop, "must be inside a loop wrapper"),
        (wrapper_with_a_statement, "a wrapper holds one"),
        (wrappers_in_the_wrong_order, "a wrapper holds one"),
        (missing_mark, "omp.simd: omp.composite is missing"),
        (unmarked_parallel, "omp.parallel: omp.composite is missing"),
        (stray_mark, "stands alone"),
    ],
)
def test_malformed_ir_is_rejected(build, problem):
    b, n = Builder(Module()), Value(t.I32, "n")
    with b.function("f", [n]):
        build(b, n)
    with pytest.raises(InvalidIR, match=problem):
        verify(b.module)

"""Calls through a dummy procedure or a procedure pointer.

Such a variable holds one word. Usually that is the address of a function, as in C. An internal procedure also
needs its host's variables, so the host keeps those in a *closure*, a record that starts with a function's
address, and the word is minus the closure's address. No real address is negative, so a call can tell which it
has. Unlike a trampoline, this needs no executable stack, and so it works on a device.

A caller may know nothing of the interface, so every string is passed with a descriptor.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from compiler_core.ir import Op, Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators
from compiler_core.sema.symbols import Bounds, Form, Signature, Symbol, Variable
from compiler_core.sema.typed import Call, Expr
from compiler_core.sema.types import Owner, character


def with_described_strings(signature: Signature) -> Signature:
    def described(dummy: Symbol) -> Symbol:
        if not isinstance(dummy, Variable) or dummy.type.category != "character" or dummy.type.kind != 1:
            return dummy
        is_address = dummy.form in ("explicit", "assumed-size") and not dummy.is_indirect
        return (
            replace(dummy, type=character(None)) if is_address and "value" not in dummy.attributes else dummy
        )

    is_c = signature.binding is not None
    return signature if is_c else replace(signature, dummies=tuple(map(described, signature.dummies)))


def interface_of(ctx: Context, call: Call) -> Signature:
    """Where it is implicit, the one that the arguments imply."""
    owner = Owner(ctx.unit)

    def dummy(number: int, actual: Expr) -> Variable:
        dims = (Bounds(None, None),) * bool(actual.rank)
        form: Form = "assumed-size" if dims else "explicit"
        return Variable(f"argument {number}", owner, actual.type.declared, dims, form)

    dummies = tuple(dummy(number, actual) for number, actual in enumerate(call.arguments, 1) if actual)
    result = None if call.type.category == "none" else Variable("result", owner, call.type)
    return with_described_strings(call.signature or Signature(dummies, result, frozenset(), None))


def negated(ctx: Context, address: Value) -> Value:
    b = ctx.b
    return b.convert(b.arithmetic("-", b.zero(ir.I64), b.convert(address, ir.I64)), ir.CODE)


def target(ctx: Context, holder: Expr) -> Value:
    if holder.type.category == "procedure":
        return ctx.value(holder)
    # A dummy that only its being called shows to be a procedure was received as the address of data.
    address = designators.address(ctx, holder)
    if isinstance(address.type, ir.Box):
        ctx.refuse("a dummy function that gives a string of assumed length is not supported")
    return ctx.b.convert(address, ir.CODE)


def call(ctx: Context, code: Value, values: Sequence[Value], returns: ir.Type | None) -> Op:
    """Goes through one small function for each type of call, which tests for a closure."""
    b, type_ = ctx.b, ir.Function(tuple(value.type for value in values), returns)
    symbol = f"omp_lsp.call.{hashlib.sha256(str(type_).encode()).hexdigest()[:12]}"
    if symbol not in b.module.symbols:
        word, parameters = Value(ir.CODE, "procedure"), [Value(value.type, "argument") for value in values]
        results = [returns] if returns else []

        def forward(address: Value, *arguments: Value) -> None:
            function = b.convert(address, ir.Function(tuple(given.type for given in arguments), returns))
            b.result(*b.op("func.call_indirect", results, code=function, values=arguments).results)

        with b.function(symbol, [word, *parameters], returns, ctx.device_type):
            with b.if_(b.compare("<", b.convert(word, ir.I64), 0), results) as choice:
                closure = negated(ctx, word)
                forward(b.load(b.convert(closure, ir.Ref(ir.CODE))), *parameters, closure)
            with b.else_(choice):
                forward(word, *parameters)
            b.return_(*choice.results)
    return b.call(symbol, [code, *values], returns)

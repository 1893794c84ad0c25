"""The values of literal constants."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from compiler_core.sema import fold
from compiler_core.sema.typed import Expr, IntrinsicCall, Invalid, invalid, scalar
from compiler_core.sema.types import INT64, INTEGER, Type, character, promoted
from compiler_core.syntax import expressions as syntax

if TYPE_CHECKING:
    from compiler_core.sema.typer import Typer


_LARGEST_EXPONENT = 5000
_BASES = {"b": 2, "o": 8, "z": 16}


def literal(typer: Typer, node: syntax.Constant) -> Expr:
    text = node.value
    if node.category in ("character", "hollerith"):
        # One character for each byte, which is what `len` counts.
        text = text.encode("utf-8", "surrogateescape").decode("latin-1")
        if typer.kinded("character", node.kind).kind != 1:
            return invalid("characters of other than the default kind are not supported")
        return scalar(character(len(text)), text)
    if node.category == "boz":
        return scalar(Type("boz"), int(text[1:], _BASES[text[0]]) % 2**128)
    type_ = typer.kinded(node.category, node.kind)
    if not type_.is_known:
        return Invalid(type_, 0)
    if text.endswith("u"):
        return invalid("`unsigned` is not supported")
    if text == "nil":
        return invalid("`.nil.` is not supported")
    if node.category == "logical":
        return scalar(type_, text.startswith("t"))
    try:
        if node.category == "integer":
            # Compilers widen a default integer that does not fit.
            type_ = INT64 if type_ == INTEGER and int(text) >= 2**31 else type_
            return scalar(type_, fold.represent(int(text), type_))
        type_ = (
            Type("real", typer.scope.kinds.double)
            if "d" in text
            else Type("real", 16)
            if "q" in text
            else type_
        )
        text = text.replace("d", "e").replace("q", "e")
        if not fold.is_exact(type_) and abs(int(text.partition("e")[2] or 0)) < _LARGEST_EXPONENT:
            return scalar(type_, Fraction(text))
        return scalar(type_, fold.represent(float(text), type_))
    except (OverflowError, ValueError):
        return invalid(f"a constant is too large for {type_}")


def complex_literal(typer: Typer, real: Expr, imaginary: Expr) -> Expr:
    for part in (real, imaginary):
        if not part.type.is_numeric:
            return (
                part if isinstance(part, Invalid) else invalid("a part of a complex constant is not a number")
            )
    type_ = promoted(promoted(typer.scope.kinds.type("complex"), real.type), imaginary.type)
    return fold.elementwise(complex, type_, (real, imaginary)) or IntrinsicCall(
        type_, 0, "cmplx", (real, imaginary)
    )

"""Intrinsic operations and, where the operands' types rule those out, defined ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compiler_core.sema import calls, fold
from compiler_core.sema.typed import Expr, Invalid, invalid
from compiler_core.sema.types import DefaultKinds, character, promoted

if TYPE_CHECKING:
    from compiler_core.sema.typer import Typer

ARITHMETIC = frozenset({"+", "-", "*", "/", "**"})
COMPARISONS = frozenset({"==", "/=", "<", "<=", ">", ">="})
CONNECTIVES = frozenset({".and.", ".or.", ".eqv.", ".neqv."})


def unary(typer: Typer, symbol: str, operand: Expr) -> Expr:
    if isinstance(operand, Invalid):
        return operand
    if operand.type.is_numeric and symbol in ("+", "-"):
        return fold.unary("()" if symbol == "+" else symbol, operand)
    if operand.type.category == "logical" and symbol == ".not.":
        return fold.unary(symbol, operand)
    defined = calls.defined(typer, f"operator({symbol})", (operand,))
    return defined or invalid(f"`{symbol}` is not defined for {operand.type}")


def binary(typer: Typer, symbol: str, left: Expr, right: Expr) -> Expr:
    if isinstance(left, Invalid) or isinstance(right, Invalid):
        return left if isinstance(left, Invalid) else right
    conformable = left.rank == right.rank or not (left.rank and right.rank)
    result = (conformable and _intrinsic(symbol, left, right, typer.scope.kinds)) or calls.defined(
        typer, f"operator({symbol})", (left, right)
    )
    return result or invalid(f"`{symbol}` is not defined for these operands of {left.type} and {right.type}")


def _intrinsic(symbol: str, left: Expr, right: Expr, kinds: DefaultKinds) -> Expr | None:
    categories = {left.type.category, right.type.category}
    if categories == {"character"}:
        lengths = left.type.length, right.type.length
        joined = character(None if lengths[0] is None or lengths[1] is None else lengths[0] + lengths[1])
        result = joined if symbol == "//" else kinds.type("logical") if symbol in COMPARISONS else None
        return fold.binary(result, symbol, left, right) if result else None
    if left.type.is_numeric and right.type.is_numeric:
        comparisons = {"==", "/="} if "complex" in categories else COMPARISONS
        if symbol not in ARITHMETIC and symbol not in comparisons:
            return None
    elif categories != {"logical"} or symbol not in CONNECTIVES:
        return None
    common = promoted(left.type, right.type)
    if not (symbol == "**" and right.type.category == "integer" != common.category):
        right = fold.convert(right, common)
    return fold.binary(
        kinds.type("logical") if symbol in COMPARISONS else common, symbol, fold.convert(left, common), right
    )

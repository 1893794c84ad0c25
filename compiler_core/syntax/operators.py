"""Gives a flat run of operands and operators its structure, by precedence climbing.

Operators of equal precedence form one `Chain`, so `a + b*c - d` is a chain of the three operands `a`, `b*c`
and `d`. A sum of 500 terms is therefore one level deep, and does not overflow the stack of a recursive
reader.
"""

from __future__ import annotations

from compiler_core.project import limits
from compiler_core.syntax.cursor import ParseError
from compiler_core.syntax.depth import too_deep
from compiler_core.syntax.expressions import Chain, Expr, Unary
from compiler_core.syntax.lexer import Token

_DEFINED_BINARY, _EQUIVALENCE, _OR, _AND, _NOT, _COMPARISON, _CONCAT, _SUM, _PRODUCT, _POWER, _DEFINED = (
    range(11)
)
_INFIX = {
    **dict.fromkeys((".eqv.", ".neqv."), _EQUIVALENCE),
    ".or.": _OR,
    ".and.": _AND,
    **dict.fromkeys(("==", "/=", "<", "<=", ">", ">="), _COMPARISON),
    "//": _CONCAT,
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/", _PRODUCT),
    "**": _POWER,
}
_PREFIX = {".not.": _NOT, "+": _SUM, "-": _SUM}


def rank_operators(run: list[Expr | Token]) -> Expr:
    if len(run) == 3:
        left, operator, right = run
        if isinstance(operator, Token) and operator.text in _INFIX and not isinstance(left, Token):
            assert not isinstance(right, Token)
            return Chain((left, right), (operator.text,), left.start, right.end)
    run.reverse()
    return _climb(run, _DEFINED_BINARY, 0)


def _next_level(pending: list[Expr | Token]) -> int:
    if not pending:
        return -1
    operator = pending[-1]
    assert isinstance(operator, Token)
    return _INFIX.get(operator.text, _DEFINED_BINARY)


def _climb(pending: list[Expr | Token], lowest: int, depth: int) -> Expr:
    """Take from the end of `pending` one expression whose operators bind at least as tightly as `lowest`."""
    left = pending.pop()
    if depth > limits.EXPRESSION_DEPTH:
        raise too_deep(left.start, left.end)
    if isinstance(left, Token):
        operand = _climb(pending, max(_PREFIX.get(left.text, _DEFINED) + 1, lowest), depth + 1)
        left = Unary(left.text, operand, left.start, operand.end)
    while (level := _next_level(pending)) >= lowest:
        operands = [left]
        operators: list[str] = []
        while _next_level(pending) == level:
            operator = pending.pop()
            assert isinstance(operator, Token)
            if operator.text == ".not." or (operators and level == _COMPARISON):
                raise ParseError(
                    f"expected `.and.` or `.or.` before `{operator.text}`", operator.start, operator.end
                )
            operators.append(operator.text)
            operands.append(_climb(pending, level if level == _POWER else level + 1, depth + 1))
        left = Chain(tuple(operands), tuple(operators), left.start, operands[-1].end)
    return left

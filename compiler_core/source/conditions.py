"""The value of an `#if` expression: C's integer arithmetic, and Fortran's spellings of its operators."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Container

from compiler_core.patterns import regex
from compiler_core.project import limits
from compiler_core.project.limits import LimitExceeded
from compiler_core.source.macros import NAME, PreprocessorError

_DEFINED = regex(rf"\bdefined\b\s*+(?:\(\s*+({NAME.pattern})\s*+\)|({NAME.pattern}))")
_TOKEN = regex(r"\.[a-z]+\.|[\w$]+|'.'|&&|\|\||<<|>>|[<>=!/]=|\*\*|\S", re.IGNORECASE)
_NUMBER = regex(r"(0x[0-9a-f]{1,16}|0b[01]{1,64}|0[0-7]{0,22}|[1-9]\d{0,19})[ul]*")
_WIDTH = 64

_SPELLINGS = {
    ".or.": "||", ".and.": "&&", ".not.": "!", ".eq.": "==", ".ne.": "!=", "/=": "!=", ".lt.": "<",
    ".le.": "<=", ".gt.": ">", ".ge.": ">=", ".true.": "1", ".false.": "0",
}  # fmt: skip


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_UNARY: dict[str, Callable[[int], int]] = {
    "!": operator.not_,
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
}
_BINARY_LOOSEST_FIRST: list[dict[str, Callable[[int, int], int]]] = [
    {"||": lambda left, right: bool(left or right)},
    {"&&": lambda left, right: bool(left and right)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {"<<": lambda left, right: left << right % _WIDTH, ">>": lambda left, right: left >> right % _WIDTH},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _quotient, "%": lambda left, right: left - right * _quotient(left, right)},
    {"**": lambda left, right: pow(left, max(right, 0), 1 << _WIDTH)},
]
_BINARY = {
    symbol: (precedence, function)
    for precedence, level in enumerate(_BINARY_LOOSEST_FIRST, 1)
    for symbol, function in level.items()
}


def holds(condition: str, defined: Container[str], expand: Callable[[str], str]) -> bool:
    def decide_defined(text: str) -> str:
        return _DEFINED.sub(lambda match: " 1 " if (match[1] or match[2]) in defined else " 0 ", text)

    text = decide_defined(expand(decide_defined(condition)))
    tokens = [token if token[0] == "'" else token.lower() for token in _TOKEN.findall(text)]
    return _Evaluator([_SPELLINGS.get(token, token) for token in tokens]).whole() != 0


class _Evaluator:
    """`live` is false on the side of `&&`, `||` or `?:` that is not taken, where dividing by zero is fine."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = ["", *reversed(tokens)]

    def whole(self) -> int:
        value = self._expression(0, 0, live=True)
        # A `!` after a complete expression starts a Fortran comment.
        if self._tokens[-1] not in ("", "!"):
            raise self._unexpected("an operator")
        return value

    def _expression(self, weakest: int, depth: int, *, live: bool) -> int:
        value = self._operand(depth + 1, live=live)
        while (symbol := self._tokens[-1]) in _BINARY and _BINARY[symbol][0] > weakest:
            precedence, function = _BINARY[self._tokens.pop()]
            decided = (symbol == "&&" and not value) or (symbol == "||" and bool(value))
            right = self._expression(precedence, depth + 1, live=live and not decided)
            if right == 0 and symbol in ("/", "%"):
                if live:
                    raise PreprocessorError("this condition divides by zero")
                right = 1
            sign = 1 << (_WIDTH - 1)
            value = (function(value, right) + sign) % (1 << _WIDTH) - sign
        if weakest == 0 and self._tokens[-1] == "?":
            self._tokens.pop()
            if_true = self._expression(0, depth + 1, live=live and bool(value))
            self._expect(":")
            if_false = self._expression(0, depth + 1, live=live and not value)
            return if_true if value else if_false
        return value

    def _operand(self, depth: int, *, live: bool) -> int:
        if depth > limits.NESTING:
            raise LimitExceeded(f"this condition is nested more than {limits.NESTING} deep")
        token = self._tokens[-1]
        number = _NUMBER.fullmatch(token)
        if not (number or token in _UNARY or token == "(" or NAME.fullmatch(token) or token[::2] == "''"):
            raise self._unexpected("a whole number or a macro")
        self._tokens.pop()
        if number:
            return int(number[1], 8 if token[0] == "0" and number[1].isdigit() else 0)
        if token in _UNARY:
            return int(_UNARY[token](self._operand(depth + 1, live=live)))
        if token == "(":
            value = self._expression(0, depth, live=live)
            self._expect(")")
            return value
        if token[0] == "'":
            return ord(token[1])
        if token == "defined":
            raise PreprocessorError("`defined` needs a macro's name, as in `defined(NAME)`")
        self._skip_arguments()
        return 0

    def _skip_arguments(self) -> None:
        """An undefined macro counts as 0 with arguments too, as its header may just be missing."""
        level = 0
        while self._tokens[-1] and (level or self._tokens[-1] == "("):
            token = self._tokens.pop()
            level += (token == "(") - (token == ")")

    def _expect(self, token: str) -> None:
        if self._tokens[-1] != token:
            raise self._unexpected(f"`{token}`")
        self._tokens.pop()

    def _unexpected(self, wanted: str) -> PreprocessorError:
        found = self._tokens[-1]
        where = f"in place of `{found}`" if found else "at its end"
        return PreprocessorError(f"this condition needs {wanted} {where}")

"""Builds expression nodes, one function for each rule of the grammar."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from compiler_core.patterns import regex
from compiler_core.syntax.cursor import ParseError
from compiler_core.syntax.expressions import (
    Apply,
    ArrayConstructor,
    AssumedRank,
    Category,
    Coindexed,
    ComplexConstant,
    Component,
    Conditional,
    Constant,
    Expr,
    ImpliedDo,
    Keyword,
    Name,
    Paren,
    Star,
    Triplet,
    Unary,
)
from compiler_core.syntax.lexer import Token
from compiler_core.syntax.operators import rank_operators
from compiler_core.syntax.statements import Bounds
from compiler_core.syntax.type_specs import as_type

T = TypeVar("T")

_CATEGORIES: dict[str, Category] = {"INTEGER": "integer", "REAL": "real", "LOGICAL": "logical"}
_HOLLERITH = regex(r"[\d\s]+[hH]")
_BOZ = regex("([bozx]?)['\"]([0-9a-f]+)['\"]([bozx]?)")
_BOZ_DIGITS = regex("b[01]+|o[0-7]+|z[0-9a-f]+")


def same(value: T) -> T:
    return value


def first(*items: T) -> list[T]:
    return list(items)


def append(items: list[T], *more: T) -> list[T]:
    items += more
    return items


def arguments(items: list[T] | None) -> tuple[T, ...]:
    return tuple(items or ())


def operation(run: list[Expr | Token], last: Expr) -> Expr:
    run.append(last)
    return rank_operators(run)


def name(token: Token) -> Name:
    return Name(token.text, token.start, token.end)


def _kind(text: str, start: int) -> Name | Constant | None:
    if not text:
        return None
    end = start + len(text)
    return Constant("integer", text, None, start, end) if text.isdigit() else Name(text, start, end)


def number(token: Token) -> Constant:
    value, _, kind = token.text.partition("_")
    if token.type == "LOGICAL":
        value = value.strip(".")
    return Constant(
        _CATEGORIES[token.type], value, _kind(kind, token.end - len(kind)), token.start, token.end
    )


def boz(token: Token) -> Constant:
    parts = _BOZ.fullmatch("".join(token.text.lower().split()))
    value = (parts[1] or parts[3]).replace("x", "z") + parts[2] if parts else ""
    if not _BOZ_DIGITS.fullmatch(value):
        raise ParseError("this is not a binary, octal or hexadecimal constant", token.start, token.end)
    return Constant("boz", value, None, token.start, token.end)


def string(token: Token) -> Constant:
    text = token.text
    if count := _HOLLERITH.match(text):
        return Constant("hollerith", text[count.end() :], None, token.start, token.end)
    quote = text[-1]
    prefix, _, rest = text.partition(quote)
    kind = _kind("".join(prefix.lower().split())[:-1], token.start)
    return Constant("character", rest[:-1].replace(quote * 2, quote), kind, token.start, token.end)


def apply(base: Expr, _open: Token, args: list[Expr], close: Token) -> Apply:
    return Apply(base, tuple(args), base.start, close.end)


def apply_to_nothing(base: Expr, _open: Token, close: Token) -> Apply:
    return Apply(base, (), base.start, close.end)


def coindexed(base: Expr, _open: Token, args: list[Expr], close: Token) -> Coindexed:
    return Coindexed(base, tuple(args), base.start, close.end)


def component(base: Expr, _percent: Token, member: Token) -> Component:
    return Component(base, member.text, base.start, member.end)


def parenthesized(opening: Token, items: list[Expr], close: Token) -> Expr:
    if len(items) > 2:
        raise ParseError("a list in parentheses is not an expression", opening.start, close.end)
    if len(items) == 2:
        return ComplexConstant(items[0], items[1], opening.start, close.end)
    return Paren(items[0], opening.start, close.end)


def bounds(variable: Token, low: Expr, high: Expr, step: Expr | None) -> Bounds:
    return Bounds(name(variable), low, high, step)


def implied_do(opening: Token, items: list[Expr], _comma: Token, loop: Bounds, close: Token) -> ImpliedDo:
    return ImpliedDo(tuple(items), loop.variable, loop.low, loop.high, loop.step, opening.start, close.end)


def typed_implied_do(
    opening: Token, items: list[Expr], comma: Token, type: Expr, _colons: Token, loop: Bounds, close: Token
) -> ImpliedDo:
    return replace(implied_do(opening, items, comma, loop, close), type=as_type(type))


def conditional(condition: Expr, chosen: Expr, otherwise: Expr) -> Conditional:
    return Conditional(condition, chosen, otherwise, condition.start, otherwise.end)


def array_items(type: Expr | None, items: list[Expr] | None) -> ArrayConstructor:
    return ArrayConstructor(as_type(type) if type else None, arguments(items), 0, 0)


def enclosed(opening: Token, inner: Conditional | ArrayConstructor, close: Token) -> Expr:
    return replace(inner, start=opening.start, end=close.end)


def keyword(word: Token, value: Expr) -> Keyword:
    return Keyword(word.text, value, word.start, value.end)


def star(token: Token) -> Star:
    return Star(token.start, token.end)


def range_of(low: Expr | None, colon: Token, high: Expr | None) -> Triplet:
    return Triplet(low, high, None, (low or colon).start, (high or colon).end)


def triplet(low: Expr | None, colon: Token, high: Expr | None, _colon: Token, stride: Expr) -> Triplet:
    return Triplet(low, high, stride, (low or colon).start, stride.end)


def strided(low: Expr | None, colons: Token, stride: Expr) -> Triplet:
    return triplet(low, colons, None, colons, stride)


def assumed_rank(dots: Token) -> AssumedRank:
    return AssumedRank(dots.start, dots.end)


def marked(mark: Token, operand: Expr) -> Unary:
    return Unary(mark.text.replace("&", "*"), operand, mark.start, operand.end)


def passed_by(percent: Token, how: Token, _open: Token, operand: Expr, close: Token) -> Unary:
    return Unary("%" + how.text, operand, percent.start, close.end)

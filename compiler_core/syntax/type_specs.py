"""Turns the many spellings of a type into one."""

from __future__ import annotations

from dataclasses import replace

from compiler_core.syntax.cursor import ParseError
from compiler_core.syntax.expressions import Apply, Chain, Constant, Expr, Keyword, Name, Paren, TypeSpec

_INTRINSIC = ("integer", "real", "complex", "logical", "character", "unsigned")
_ALIASES = {"doubleprecision": ("real", "8"), "doublecomplex": ("complex", "8"), "byte": ("integer", "1")}


def as_type(expr: Expr) -> TypeSpec:
    """Reread as a type what the grammar took for an expression, as in `[real(8) :: 1, 2]`."""
    match expr:
        case Name(word) | Apply(Name(word)):
            word = "".join(word.split())
            if word in _INTRINSIC or (word in _ALIASES and word != "byte"):
                return named_type(word, expr.args if isinstance(expr, Apply) else (), expr.start, expr.end)
            return TypeSpec("type", None, None, expr, expr.start, expr.end)
        case Chain((Name(word), size), ("*",)) if word in _INTRINSIC:
            return sized_type(word, size.inner if isinstance(size, Paren) else size, expr.start, expr.end)
    raise ParseError("expected a type before `::`", expr.start, expr.end)


def named_type(word: str, args: tuple[Expr, ...], start: int, end: int) -> TypeSpec:
    """The type `word(args)`."""
    if word in _ALIASES and not args:
        name, kind = _ALIASES[word]
        return TypeSpec(
            name, Constant("integer", kind, None, start, end), None, None, start, end, word != "byte"
        )
    if word in _INTRINSIC:
        return _intrinsic_type(word, args, start, end)
    if word in _ALIASES or len(args) > 1 or (not args and word != "procedure"):
        raise ParseError(f"these are not the parameters that `{word}` takes", start, end)
    if args and word in ("type", "procedure") and isinstance(args[0], Name | Apply | Chain):
        inner = as_type(args[0])
        # Only an extension keeps a derived type from being called `unsigned`.
        if inner.name != "type" and (inner.name != "unsigned" or inner.kind):
            return inner if word == "type" else TypeSpec(word, None, None, inner, start, end)
    return TypeSpec(word, None, None, args[0] if args else None, start, end)


def sized_type(word: str, size: Expr, start: int, end: int) -> TypeSpec:
    """The type `word*size`."""
    if word == "character":
        return TypeSpec(word, None, size, None, start, end)
    if (
        word not in _INTRINSIC
        or not isinstance(size, Constant)
        or size.category != "integer"
        or len(size.value) > 3
    ):
        raise ParseError("expected a size in bytes, as in `real*8`", size.start, size.end)
    kind = replace(size, value=str(int(size.value) // 2)) if word == "complex" else size
    return TypeSpec(word, kind, None, None, start, end)


def _intrinsic_type(word: str, args: tuple[Expr, ...], start: int, end: int) -> TypeSpec:
    free = ["len", "kind"] if word == "character" else ["kind"]
    given = {}
    for arg in args:
        parameter, value = (arg.name, arg.value) if isinstance(arg, Keyword) else ("".join(free[:1]), arg)
        if parameter not in free:
            raise ParseError(f"`{word}` has no such parameter", arg.start, arg.end)
        free.remove(parameter)
        given[parameter] = value
    return TypeSpec(word, given.get("kind"), given.get("len"), None, start, end)

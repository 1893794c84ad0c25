"""Runs the LALR grammar over the rest of a cursor."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from types import SimpleNamespace
from typing import Any, NoReturn
from zlib import crc32

from lark import Lark, UnexpectedToken
from lark.lexer import Lexer
from platformdirs import user_cache_path

from compiler_core.syntax import expression_rules, statement_rules
from compiler_core.syntax.cursor import Cursor
from compiler_core.syntax.expressions import Expr
from compiler_core.syntax.lexer import Token, tokenize

_STARTS = [
    "allocation",
    "arguments",
    "assignment",
    "associations",
    "concurrent",
    "data",
    "entities",
    "expression",
    "expressions",
    "formatted_items",
    "groups",
    "loop_bounds",
    "names",
    "renames",
    "selector",
]
_EXPECTATIONS = {"REAL": "an expression", "NAME": "a name", "_BAR": "`/`", "_EQUALS": "`=`", "_ARROW": "`=>`"}


class _FedTokens(Lexer):
    """Stops lark from building a lexer, since `read` feeds it tokens."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, lexer_state: object, parser_state: object) -> NoReturn:
        raise NotImplementedError


def _spread(rule: Callable[..., object]) -> Callable[[list[object]], object]:
    return lambda children: rule(*children)


def _grammar_text() -> str:
    return files(__package__).joinpath("fortran.lark").read_text("utf-8")


def build_parser(**options: Any) -> Lark:
    rules = {
        name: _spread(rule)
        for module in (expression_rules, statement_rules)
        for name, rule in vars(module).items()
        if name.islower() and name[0] != "_" and callable(rule)
    }
    transformer = SimpleNamespace(**rules)
    return Lark(
        _grammar_text(), parser="lalr", lexer=_FedTokens, start=_STARTS, transformer=transformer, **options
    )


@cache
def _parser() -> Lark:
    # The tables are a pickle, so they are kept in the user's own folder and not in lark's shared default.
    folder = user_cache_path("omp-lsp")
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return build_parser(cache=str(folder / f"grammar-{crc32(_grammar_text().encode()):08x}.pickle"))
    return build_parser()


def read(cursor: Cursor, rule: str, *adjustments: Callable[[list[Token]], list[Token]]) -> Any:
    """Parse all the rest of `cursor` as `rule`, once `adjustments` have been applied to its tokens."""
    tokens = tokenize(cursor)
    for adjust in adjustments:
        tokens = adjust(tokens)
    feed: Callable[..., Any] = _parser().parse_interactive(start=rule).parser_state.feed_token
    try:
        for token in tokens:
            feed(token)
        token = Token("$END", "", cursor.stop, 0, 0)
        result = feed(token, True)
    except UnexpectedToken as error:
        cursor.position = token.position
        # After a complete operand nearly anything may follow, so there is nothing useful to suggest.
        wanted = () if "STAR" in error.expected and "REAL" not in error.expected else error.expected
        raise cursor.expected(
            next((text for kind, text in _EXPECTATIONS.items() if kind in wanted), "")
        ) from None
    cursor.position = cursor.stop
    return result


def expression(cursor: Cursor) -> Expr:
    result: Expr = read(cursor, "expression")
    return result


def arguments(cursor: Cursor | None) -> tuple[Expr, ...]:
    result: tuple[Expr, ...] = read(cursor, "arguments") if cursor else ()
    return result

"""Runs the LALR grammar over the rest of a cursor."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from types import SimpleNamespace
from typing import Any, NoReturn
from zlib import crc32

from lark import Lark
from lark.lexer import Lexer
from platformdirs import user_cache_path

from compiler_core.syntax import expression_rules, statement_rules
from compiler_core.syntax.cursor import Cursor
from compiler_core.syntax.expressions import Expr
from compiler_core.syntax.lexer import Token, tokenize

_State = dict[str, Any]
"""For each symbol, the next state or, to reduce, the rule's length, its name and its builder."""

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


def _cached_parser() -> Lark:
    # The tables are a pickle, so they are kept in the user's own folder and not in lark's shared default.
    folder = user_cache_path("omp-lsp")
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return build_parser(cache=str(folder / f"grammar-{crc32(_grammar_text().encode()):08x}.pickle"))
    return build_parser()


@cache
def _start_states() -> dict[str, _State]:
    """Lark's tables with states and callbacks linked, which parses a third faster than its driver."""
    tables: Any = _cached_parser().parse_interactive(start=_STARTS[0]).parser_state.parse_conf
    reductions = {
        rule: (len(rule.expansion), str(rule.origin.name), build) for rule, build in tables.callbacks.items()
    }
    states: dict[int, _State] = {number: {} for number in tables.states}
    for number, actions in tables.states.items():
        for symbol, (_, target) in actions.items():
            states[number][str(symbol)] = states[target] if isinstance(target, int) else reductions[target]
    for number in tables.parse_table.end_states.values():
        states[number]["$END"] = {}
    return {rule: states[number] for rule, number in tables.parse_table.start_states.items()}


def read(cursor: Cursor, rule: str, *adjustments: Callable[[list[Token]], list[Token]]) -> Any:
    """Parse all the rest of `cursor` as `rule`, once `adjustments` have been applied to its tokens."""
    tokens = tokenize(cursor)
    for adjust in adjustments:
        tokens = adjust(tokens)
    tokens.append(Token("$END", "", cursor.stop, 0, 0))
    states = [_start_states()[rule]]
    values: list[object] = []
    for token in tokens:
        while type(action := states[-1].get(token.type)) is tuple:
            size, symbol, build = action
            kept = len(values) - size
            values[kept:] = [build(values[kept:])]
            states[kept + 1 :] = [states[kept][symbol]]
        if action is None:
            cursor.position = token.position
            raise cursor.expected(_expectation(states[-1]))
        states.append(action)
        values.append(token)
    cursor.position = cursor.stop
    return values[0]


def _expectation(state: _State) -> str:
    if "STAR" in state and "REAL" not in state:
        return ""  # After a complete operand nearly anything may follow.
    return next((text for kind, text in _EXPECTATIONS.items() if kind in state), "")


def expression(cursor: Cursor) -> Expr:
    result: Expr = read(cursor, "expression")
    return result


def arguments(cursor: Cursor | None) -> tuple[Expr, ...]:
    result: tuple[Expr, ...] = read(cursor, "arguments") if cursor else ()
    return result

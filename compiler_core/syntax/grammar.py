"""Runs the LALR grammar over the rest of a cursor, and gives the node for it.

lark computes the tables, which ship with us (see `tables.py`). The shift-reduce loop is our own, for speed.
Each reduction calls the function of its rule's name in `statement_rules` or `expression_rules`, so no parse
tree is built in between.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from sys import intern
from typing import Any

from compiler_core.syntax import expression_rules, statement_rules
from compiler_core.syntax.cursor import Cursor
from compiler_core.syntax.expressions import Expr
from compiler_core.syntax.lexer import Token, tokenize
from compiler_core.syntax.tables import Recipe, load_tables

_State = dict[str, Any]
"""For each symbol, the next state or, to reduce, the rule's length, its name and its builder."""

_EXPECTATIONS = {"REAL": "an expression", "NAME": "a name", "_BAR": "`/`", "_EQUALS": "`=`", "_ARROW": "`=>`"}


def _builder(size: int, recipe: Recipe) -> Callable[..., object] | None:
    """It takes all of the rule's children. None passes on the only child."""
    if isinstance(recipe, int):
        return None if size == 1 else lambda *children: children[recipe]
    name, positions = recipe
    rule: Callable[..., object] = getattr(statement_rules, name, None) or getattr(expression_rules, name)
    if positions == list(range(size)):
        return rule
    return lambda *children: rule(
        *[None if position is None else children[position] for position in positions]
    )


@cache
def _start_states() -> dict[str, _State]:
    """The tables with states and builders linked, which parses a third faster than lark's driver."""
    tables = load_tables()
    reductions = [(size, intern(symbol), _builder(size, recipe)) for size, symbol, recipe in tables["rules"]]
    states: list[_State] = [{} for _ in tables["states"]]
    for state, actions in zip(states, tables["states"], strict=True):
        for symbol, target in actions.items():
            state[intern(symbol)] = states[target] if target >= 0 else reductions[~target]
    for number in tables["ends"]:
        states[number]["$END"] = {}
    return {rule: states[number] for rule, number in tables["starts"].items()}


def read(cursor: Cursor, rule: str, *adjustments: Callable[[list[Token]], list[Token]]) -> Any:
    """Parse all the rest of `cursor` as `rule`, once `adjustments` have been applied to its tokens."""
    tokens = tokenize(cursor)
    for adjust in adjustments:
        tokens = adjust(tokens)
    tokens.append(Token("$END", "", cursor.stop, 0, 0))
    # The top of the stack of states is kept apart, as most reductions change nothing else.
    state, below = _start_states()[rule], list[_State]()
    values: list[object] = []
    for token in tokens:
        kind = token.type
        while type(action := state.get(kind)) is tuple:
            size, symbol, build = action
            if size != 1:
                kept = len(values) - size
                values[kept:] = (build(*values[kept:]),)
                below[kept + 1 :] = () if size else (state,)
            elif build:
                values[-1] = build(values[-1])
            state = below[-1][symbol]
        if action is None:
            cursor.position = token.position
            raise cursor.expected(_expectation(state))
        below.append(state)
        values.append(token)
        state = action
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

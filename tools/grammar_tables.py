"""Has lark compute the grammar's LALR tables. After a change to the grammar, run:

python -m tools.grammar_tables
"""

from __future__ import annotations

import json
from types import SimpleNamespace
from typing import Any, NoReturn

from lark import Lark
from lark.lexer import Lexer

from compiler_core.syntax.tables import TABLES, Tables

_GRAMMAR = TABLES.with_name("fortran.lark")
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


class _FedTokens(Lexer):
    """Stops lark from building a lexer."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, lexer_state: object, parser_state: object) -> NoReturn:
        raise NotImplementedError


def build_parser(**options: Any) -> Lark:
    """Given the children's positions, its callbacks give recipes."""
    recipes = SimpleNamespace(__default__=lambda name, children, _: (name, children))
    grammar = _GRAMMAR.read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer=_FedTokens, start=_STARTS, transformer=recipes, **options)


def tables_text(lark: Lark) -> str:
    """States and rules are numbered in the order in which they are reached, since lark's numbers vary."""
    parser: Any = lark.parse_interactive(start=_STARTS[0]).parser_state.parse_conf
    starts = parser.parse_table.start_states
    states, rules = [starts[start] for start in _STARTS], list[Any]()

    def number(target: Any) -> int:
        known = states if isinstance(target, int) else rules
        if target not in known:
            known.append(target)
        return known.index(target) if known is states else ~known.index(target)

    rows = [
        {symbol: number(target) for symbol, (_, target) in sorted(parser.states[state].items())}
        for state in states
    ]
    tables = Tables(
        rules=[
            (len(rule.expansion), rule.origin.name, parser.callbacks[rule](list(range(len(rule.expansion)))))
            for rule in rules
        ],
        states=rows,
        starts={start: number(starts[start]) for start in _STARTS},
        ends=sorted(map(number, parser.parse_table.end_states.values())),
    )
    return json.dumps(tables, separators=(",", ":")).replace("},{", "},\n{") + "\n"


if __name__ == "__main__":
    TABLES.write_text(tables_text(build_parser()))

"""The grammar's LALR tables as plain data, which lark computes once and the user's cache keeps."""

from __future__ import annotations

import json
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn, TypedDict
from zlib import crc32

from compiler_core.project.storage import cached

if TYPE_CHECKING:
    from lark import Lark

_GRAMMAR = Path(__file__).with_name("fortran.lark")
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

Recipe = int | tuple[str, list[int | None]]
"""The child that a rule passes on, or the name of its builder and the children that this takes."""


class Tables(TypedDict):
    rules: list[tuple[int, str, Recipe]]
    """Each with its length and its name."""
    states: list[dict[str, int]]
    """For each symbol, the next state or, to reduce, the complement of the rule's number."""
    starts: dict[str, int]
    ends: list[int]


def load_tables() -> Tables:
    version = crc32(_GRAMMAR.read_bytes() + Path(__file__).read_bytes())
    tables: Tables = json.loads(cached(f"grammar-{version:08x}", lambda: json.dumps(_compute()).encode()))
    return tables


def build_parser(**options: Any) -> Lark:
    """Given the children's positions, its callbacks give recipes."""
    from lark import Lark  # Importing it takes longer than loading the tables.
    from lark.lexer import Lexer

    class FedTokens(Lexer):
        """Stops lark from building a lexer."""

        def __init__(self, configuration: object) -> None:
            pass

        def lex(self, lexer_state: object, parser_state: object) -> NoReturn:
            raise NotImplementedError

    recipes = SimpleNamespace(__default__=lambda name, children, _: (name, children))
    grammar = _GRAMMAR.read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer=FedTokens, start=_STARTS, transformer=recipes, **options)


def _compute() -> Tables:
    parser: Any = build_parser().parse_interactive(start=_STARTS[0]).parser_state.parse_conf
    numbers = {rule: ~number for number, rule in enumerate(parser.callbacks)}
    return Tables(
        rules=[
            (len(rule.expansion), rule.origin.name, callback(list(range(len(rule.expansion)))))
            for rule, callback in parser.callbacks.items()
        ],
        states=[
            {symbol: numbers.get(target, target) for symbol, (_, target) in parser.states[number].items()}
            for number in range(len(parser.states))
        ],
        starts=parser.parse_table.start_states,
        ends=list(parser.parse_table.end_states.values()),
    )

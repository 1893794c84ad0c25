"""The grammar's LALR tables as plain data. `tools/grammar_tables.py` makes them, which takes a second."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TypedDict

TABLES = Path(__file__).with_name("tables.json")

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
    tables: Tables = json.loads(TABLES.read_bytes())
    return tables

"""Limits on one statement, which keep every recursive reader of the tree far from the stack's end."""

from __future__ import annotations

from compiler_core.syntax.cursor import ParseError
from compiler_core.syntax.tree import Node, children

MAX_LENGTH = 1_000_000
MAX_PARENTHESES = 200
MAX_DEPTH = 500


def too_deep(start: int, end: int) -> ParseError:
    message = f"this expression is nested deeper than the limit of {MAX_DEPTH} operations"
    return ParseError(message, start, end, "limit-exceeded")


def depth_of(root: Node) -> int:
    depth, level = 0, [root]
    while level:
        depth, level = depth + 1, [child for parent in level for child in children(parent)]
    return depth

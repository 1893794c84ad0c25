"""Holds a statement's tree to the limits on its depth."""

from __future__ import annotations

from compiler_core.project import limits
from compiler_core.syntax.cursor import ParseError
from compiler_core.syntax.expressions import Chain
from compiler_core.syntax.tree import Node, children


def too_deep(start: int, end: int) -> ParseError:
    message = f"this expression is nested deeper than the limit of {limits.EXPRESSION_DEPTH}"
    return ParseError(message, start, end, "limit-exceeded")


def check_depth(root: Node, length: int) -> None:
    """A chain of operators is flat here, but as deep as it is long once it has types."""
    pending = [(root, 1, 0)]
    while pending:
        node, depth, operations = pending.pop()
        if depth > limits.EXPRESSION_DEPTH:
            raise too_deep(0, length)
        if isinstance(node, Chain):
            operations += len(node.operators)
            if operations > limits.OPERATIONS:
                message = (
                    f"this expression has more than the limit of {limits.OPERATIONS:,} operations in a row"
                )
                raise ParseError(message, node.start, node.end, "limit-exceeded")
        pending += [(child, depth + 1, operations) for child in children(node)]

"""The integer arithmetic that cannot overflow. Knowing it, LLVM steps through arrays and vectorises.

Other arithmetic wraps, because hashes and random number generators rely on that, whatever the standard says.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from compiler_core.ir import Op, Value

_ARITHMETIC = frozenset({"arith.addi", "arith.subi", "arith.muli", "fir.convert"})
_SIGNS = {"arith.addi": 1, "arith.subi": -1}


def without_overflow(ops: Sequence[Op]) -> dict[Value, Op]:
    """What is computed only to be a subscript."""
    uses = Counter(value for op in ops for value in op.uses())
    sources = {op.result: op for op in ops if op.name in _ARITHMETIC}
    found = {}
    pending = [index for op in ops if op.name == "fir.array_coor" for index in op.operands["indices"]]
    while pending:
        if (value := pending.pop()) in sources and uses[value] == 1:
            found[value] = sources[value]
            pending += sources[value].uses()
    return found


def centre_and_offset(subscript: Value, sources: dict[Value, Op]) -> tuple[Value, int]:
    """`i - 1` gives `i` and -1."""
    op = sources.get(subscript)
    if op and op.name in _SIGNS and isinstance(offset := op.operand("rhs").constant, int):
        return op.operand("lhs"), _SIGNS[op.name] * offset
    return subscript, 0

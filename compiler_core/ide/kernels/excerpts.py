"""Cuts a kernel's IR down before it is printed, which for a long body takes as long as lowering it."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import groupby

from compiler_core.ir import Op, print_op

# The IR has no comments, so a call with the comment for its name stands in until it is printed.
_STAND_IN = re.compile(r'fir\.call @"(// [^"]*)".*')
_UNCOUNTED = ("arith.constant", "fir.result")


def print_excerpt(target: Op, function: Op, kept: int | None) -> str:
    """With `kept`, a longer run of plain operations loses its middle to a comment."""
    shown = target if kept is None else _shortened(target, kept, target.attributes.get("mode") == "spmd")
    return _STAND_IN.sub(r"\1", print_op(shown, function))


def _shortened(op: Op, kept: int, is_preamble: bool) -> Op:
    """Before an SPMD kernel's loop there is only the unpacking of its arguments, so none of that is kept."""
    is_preamble = is_preamble and op.name != "omp.loop_nest"

    def cut(ops: list[Op]) -> list[Op]:
        found: list[Op] = []
        for is_plain, run in groupby(
            ops, key=lambda each: not (each.regions or each.name.startswith("omp."))
        ):
            if is_plain:
                found += _ends(list(run), 0 if is_preamble else kept, is_counted=kept > 0)
            else:
                found += (_shortened(each, kept, is_preamble) for each in run)
        return found

    regions = [
        replace(region, blocks=[replace(block, ops=cut(block.ops)) for block in region.blocks])
        for region in op.regions
    ]
    return replace(op, regions=regions)


def _ends(run: list[Op], kept: int, is_counted: bool) -> list[Op]:
    """A sketch, of which nothing is kept, has fewer operations than the real thing and so gives no count."""
    places = [at for at, op in enumerate(run) if op.name not in _UNCOUNTED]
    if len(places) <= kept + 1:
        return run
    head, omitted = kept * 2 // 3, len(places) - kept
    comment = f"// ... {omitted} operations" if is_counted else "// ..."
    before = run[: places[head - 1] + 1] if head else []
    after = run[places[head + omitted - 1] + 1 :]
    return [*before, Op("fir.call", attributes={"callee": comment}), *after]

"""Whether two accesses provably touch one element in different iterations of a loop nest.

Subscripts are compared one dimension at a time. Two that are linear in a counter and differ by a constant
give a distance: `a(i)` and `a(i - 1)` meet one iteration apart. There is a dependence if the distances agree,
one is not zero, and the loops are long enough. Other pairs, as `a(i)` and `a(n + 1 - i)`, count if the ranges
that they sweep provably overlap.

A compiler's test proves independence, and assumes a dependence otherwise. This one does the opposite. So it
also gives up where a condition or a stride may select cells that do not touch, as in a red-black sweep.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import ZERO, Affine, are_disjoint, overlap, size
from compiler_core.flow.access.boxes import declared_box, swept_box
from compiler_core.flow.access.slices import BackwardSlices
from compiler_core.flow.access.tree import Arm, Context, Loop, Subscript
from compiler_core.flow.parallel.kernels import Site
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Assignment
from compiler_core.syntax.tree import walk

MOST_PAIRS = 50_000
"""Of accesses, in one kernel. The rest are not tested, or time would grow with the square of its length."""

_QUOTIENT = re.compile(r"\(?[a-z]\w*( [-+] \d+)?\)?/([2-9]|\d\d+)")
_ORDERINGS = ("<", "<=", ">", ">=")


def _is_plain_comparison(condition: syntax.Expr | None, counters: set[str]) -> bool:
    """Anything else may pick the cells of one colour, which do not touch."""
    if isinstance(condition, syntax.Chain) and condition.operators == ("/=",):
        return any(
            isinstance(operand, syntax.Name) and operand.id in counters for operand in condition.operands
        )
    is_ordering = isinstance(condition, syntax.Chain) and condition.operators[0] in _ORDERINGS
    parts = walk(condition) if condition else ()
    return is_ordering and not any(
        isinstance(p, syntax.Name) and p.id.startswith(("mod", "iand")) for p in parts
    )


def _inside(site: Site, nest: Sequence[Loop]) -> Context:
    return site.context[next(at for at, frame in enumerate(site.context) if frame is nest[0]) :]


def _is_selective(context: Context, counters: set[str], slices: BackwardSlices) -> bool:
    for frame in context:
        if isinstance(frame, Arm) and not _is_plain_comparison(frame.condition, counters):
            names = frame.names
        elif isinstance(frame, Loop):
            names = (frame.skips or tree.NO_NAMES) | (frame.names if frame.stride not in (1, -1) else set())
        else:
            continue
        if slices.of(names) & counters:
            return True
    return False


def _without(value: Affine, names: set[str]) -> Affine:
    for name in names:
        value = value.replacing(name, ZERO)
    return value


def carrying_loop(write: Site, other: Site, nest: Sequence[Loop], slices: BackwardSlices) -> str | None:
    """The counter of a loop that carries a dependence between the two."""
    first, second = write.access, other.access
    if first.subscripts == second.subscripts or first.guarded or second.guarded:
        return None
    counters = {loop.counter: loop for loop in nest if loop.counter}
    same = (a.names for a, b in zip(first.subscripts, second.subscripts, strict=False) if a == b)
    if slices.of(name for names in same for name in names) >= counters.keys():
        return None
    contexts = _inside(write, nest), _inside(other, nest)
    if any(_is_selective(context, set(counters), slices) for context in contexts):
        return None
    inner = {f.counter for context in contexts for f in context if isinstance(f, Loop) and f.counter} - set(
        counters
    )
    ends = [end for subscript in (*first.subscripts, *second.subscripts) for end in subscript[:2]]
    names = {name for end in ends if isinstance(end, Affine) for name in end.names}
    if any(slices.is_set(name) for name in names - inner - set(counters)):
        return None
    loops = [tuple(frame for frame in context if isinstance(frame, Loop)) for context in contexts]
    (box, exact, tight), (other_box, other_exact, other_tight) = (
        swept_box(first, loops[0]),
        swept_box(second, loops[1]),
    )
    if are_disjoint(box, other_box) or len(box) != len(other_box):
        return None
    distances: dict[str, int] = {}
    irregular: set[str] = set()
    for at, (mine, theirs) in enumerate(zip(first.subscripts, second.subscripts, strict=True)):
        used = {
            name for subscript in (mine, theirs) for name in slices.of(subscript.names) if name in counters
        }
        if not used:
            is_same = mine == theirs and mine.form != "some" and (mine.lower or mine.form == "whole")
            if not (is_same or box[at].meets(other_box[at])):
                return None
        elif (found := _distances(mine, theirs, used, inner)) is None:
            irregular |= used
        elif any(distances.setdefault(name, value) != value for name, value in found.items()):
            return None
    if irregular:
        is_certain = not any(isinstance(frame, Arm) for context in contexts for frame in context)
        is_crossed = (
            is_certain
            and (exact or other_exact)
            and tight
            and other_tight
            and overlap(box, other_box)
            and not irregular & distances.keys()
        )
        return min(irregular) if is_crossed and not any(distances.values()) else None
    if not all(_is_possible(counters[name], distance) for name, distance in distances.items()):
        return None
    return next((name for name, distance in distances.items() if distance), None)


def _distances(mine: Subscript, theirs: Subscript, used: set[str], inner: set[str]) -> dict[str, int] | None:
    """How far apart the counters are when the subscripts are equal. Equal ones are taken to be one-to-one."""
    if mine == theirs or (mine.lower and mine[:2] == theirs[:2] and mine.upper):
        return dict.fromkeys(used, 0)
    if not (mine.form == theirs.form == "index" and mine.lower and theirs.lower):
        return None
    gap = mine.lower.plus(theirs.lower, -1).value
    linear = [name for name in used if mine.lower.factor(name)]
    if gap is None or not linear or mine.lower.names & inner:
        return None
    name = min(linear, key=lambda counter: abs(mine.lower.factor(counter)) if mine.lower else 0)
    steps, rest = divmod(gap, mine.lower.factor(name))
    if rest or name in _without(mine.lower, {name}).names:
        return dict.fromkeys(used, 0)  # They never meet, which is as harmless.
    return {**dict.fromkeys(used, 0), name: steps}


def _is_possible(loop: Loop, distance: int) -> bool:
    if not distance:
        return True
    if not loop.stride or distance % loop.stride:
        return False
    return loop.trips is None or abs(distance // loop.stride) < loop.trips


def must_collide(site: Site, nest: Sequence[Loop], slices: BackwardSlices) -> bool:
    """An update through a computed subscript that is not one-to-one, as in a histogram."""
    access, counters = site.access, {loop.counter for loop in nest if loop.counter}
    varying = [subscript for subscript in access.subscripts if slices.of(subscript.names) & counters]
    if (
        len(varying) != 1
        or access.inside
        or any(subscript.form != "index" for subscript in access.subscripts)
    ):
        return False
    value = varying[0].lower
    if value and any(map(value.factor, counters)):
        return False
    assigned = site.step.stmt.value if isinstance(site.step.stmt, Assignment) else None
    operands = assigned.operands if isinstance(assigned, syntax.Chain) else ()
    is_indirect = value is None or any(map(slices.is_set, value.names - counters))
    is_count = access.place.entity.type.category == "integer" and any(
        isinstance(operand, syntax.Constant) for operand in operands
    )
    if is_indirect and is_count:
        return True  # Counting makes sense only where subscripts repeat.
    if any(isinstance(frame, Arm) for frame in site.context):
        return False
    quotients = [atom for atom, _ in (value.terms if value else ()) if _QUOTIENT.fullmatch(atom.text)]
    if value and len(quotients) == len(value.terms) == len(nest) == 1 and nest[0].stride == 1:
        return quotients[0].names == counters
    elements = size(declared_box(access.place))
    return elements is not None and any(2 * elements <= (loop.trips or 0) for loop in nest)

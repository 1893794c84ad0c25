"""Reads of variables that start without a value, as private copies do.

One forward pass over a construct carries the set of variables that are still unset. A write takes a variable
out, and a read of one that is still in is reported. After `if (c) t = 1`, `t` stays in with that write noted,
and only a read under no condition counts. Doubt counts as set: a loop is taken to run, and a write to one
element to set the array.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from compiler_core.flow.access import tree
from compiler_core.flow.access.effects import accesses
from compiler_core.flow.access.slices import conditions
from compiler_core.flow.access.tree import (
    Access,
    Choice,
    CondensedBody,
    Context,
    Jump,
    Loop,
    Names,
    PartialStep,
    Region,
    Step,
)
from compiler_core.flow.parallel.kernels import shared_loops
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.symbols import Variable


class ConditionalWrite(NamedTuple):
    """Set only if a condition holds."""

    where: Loc
    names: Names


_Unset = dict[Variable, ConditionalWrite | None]


def unset_reads(
    db: Database, unit: UnitId, region: Region, variables: Collection[Variable]
) -> list[tuple[Access, ConditionalWrite | None]]:
    """The first such read of each variable."""
    search = _Search(db, unit, {loop.head.loc.index for loop in shared_loops(region)})
    search.body(region.condensed, dict.fromkeys(variables), ())
    return list(search.found.values())


def _is_original(access: Access) -> bool:
    """A procedure that names a variable itself, and is not given it, does not see the construct's copy."""
    return access.inside is not None and access.inside[1].root == access.place.root


class _Search:
    def __init__(self, db: Database, unit: UnitId, shared: set[int]) -> None:
        self.db, self.unit = db, unit
        self.shared = shared
        """The loops whose iterations cannot rely on each other."""
        self.found: dict[Variable, tuple[Access, ConditionalWrite | None]] = {}
        self.writes: dict[Variable, Loc] = {}

    def body(self, body: CondensedBody, unset: _Unset, context: Context) -> bool:
        """Whether its end is reached."""
        for node in body:
            if not unset:
                break
            match node:
                case Step() | PartialStep():
                    self._step(node, unset, context)
                case Jump(kind=kind):
                    if kind == "goto":
                        unset.clear()
                    return False
                case Choice():
                    self._choice(node, unset, context)
                case Loop():
                    self._loop(node, unset, context)
                case Region():
                    self._region(node, unset, context)
        return True

    def _step(self, step: Step | PartialStep, unset: _Unset, context: Context) -> None:
        for access in accesses(self.db, self.unit, step):
            variable = access.place.root
            if variable not in unset or access.mode in ("allocate", "free"):
                continue
            partly = unset.pop(variable)
            if access.mode != "read":
                self.writes[variable] = access.loc
            elif not access.guarded and not _is_original(access) and not (partly and conditions(context)):
                self.found.setdefault(variable, (access, partly))

    def _choice(self, choice: Choice, unset: _Unset, context: Context) -> None:
        ends = []
        for arm in choice.arms:
            self._step(arm.test, unset, context)
            inner = dict(unset)
            if self.body(arm.condensed, inner, (*context, arm)):
                ends.append(inner)
            else:
                # What follows a loop may rely on an arm that leaves it.
                for variable in unset.keys() - inner.keys():
                    del unset[variable]
        for variable, before in list(unset.items()):
            setting = [end for end in ends if variable not in end or end[variable] != before]
            if setting:
                # Arms that all set it may cover every case, and so may two separate conditions.
                is_covered = len(setting) == len(ends) and (choice.exhaustive or len(choice.arms) > 1)
                if is_covered or before or len(setting) > 1 or variable not in self.writes:
                    del unset[variable]
                else:
                    unset[variable] = ConditionalWrite(self.writes[variable], choice.arms[-1].names)

    def _loop(self, loop: Loop, unset: _Unset, context: Context) -> None:
        self._step(loop.head, unset, context)
        known, before = set(self.found), dict(unset)
        self.body(loop.condensed, unset, (*context, loop))
        if loop.head.loc.index in self.shared:
            # After `if (key /= last) cached = ...`, the thread's own earlier iteration may have set it.
            for variable in self.found.keys() - known:
                if (partly := self.found[variable][1]) and partly.names & self._carried(loop):
                    del self.found[variable]
            return
        # An earlier pass may have set it, and some pass will have by the end.
        for variable in self.found.keys() - known:
            access, partly = self.found[variable]
            if partly or (self._is_conditional(loop, access) and variable in self._written(loop)):
                del self.found[variable]
        for variable in [variable for variable, partly in unset.items() if partly != before[variable]]:
            del unset[variable]

    def _is_conditional(self, loop: Loop, access: Access) -> bool:
        return any(
            step.loc.index == access.loc.index and conditions(c) for step, _, c in tree.visits((loop,))
        )

    def _carried(self, loop: Loop) -> Names:
        """The scalars that an iteration reads first, and writes afterwards."""
        first: dict[Variable, str] = {}
        for visit in tree.visits(loop.condensed):
            for access in accesses(self.db, self.unit, visit):
                first.setdefault(access.place.root, access.mode)
        return frozenset(v.name for v in self._written(loop) if not v.rank and first[v] == "read")

    def _written(self, loop: Loop) -> Iterator[Variable]:
        made = (
            access for visit in tree.visits(loop.condensed) for access in accesses(self.db, self.unit, visit)
        )
        return (access.place.root for access in made if access.mode != "read")

    def _region(self, region: Region, unset: _Unset, context: Context) -> None:
        self._step(region.head, unset, context)
        self.shared |= {loop.head.loc.index for loop in shared_loops(region)}
        hidden = {}
        for clause, access in region.items:
            variable = access.place.root
            if variable in unset and clause.name == "reduction":
                self._step(Step(region.loc, None, (access,)), unset, context)
            elif variable in unset and clause.name == "private":
                hidden[variable] = unset.pop(variable)
            elif clause.name in ("lastprivate", "copyprivate"):
                unset.pop(variable, None)
        self.body(region.condensed, unset, (*context, region))
        unset.update(hidden)

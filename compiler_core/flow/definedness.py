"""Reads of variables that start without a value. A loop is taken to run, and a partial write to set all."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from compiler_core.flow import tree
from compiler_core.flow.calls import Callee
from compiler_core.flow.effects import accesses
from compiler_core.flow.influence import conditions
from compiler_core.flow.kernels import shared_loops
from compiler_core.flow.tree import (
    Access,
    Brief,
    Choice,
    Context,
    Excerpt,
    Jump,
    Loop,
    Names,
    Region,
    Step,
)
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


class Partly(NamedTuple):
    """Set only if a condition holds."""

    where: Loc
    names: Names


_Unset = dict[str, Partly | None]


def unset_reads(
    db: Database, unit: UnitId, region: Region, names: Collection[str]
) -> list[tuple[Access, Partly | None]]:
    """The first such read of each variable."""
    search = _Search(db, unit, {each.head.loc.index for each in shared_loops(region)})
    search.body(region.brief, dict.fromkeys(names), ())
    return list(search.found.values())


class _Search:
    def __init__(self, db: Database, unit: UnitId, shared: set[int]) -> None:
        self.db, self.callee = db, Callee(unit)
        self.shared = shared
        """The loops whose iterations cannot rely on each other."""
        self.found: dict[str, tuple[Access, Partly | None]] = {}
        self.writes: dict[str, Loc] = {}

    def body(self, body: Brief, unset: _Unset, context: Context) -> bool:
        """Whether its end is reached."""
        for node in body:
            if not unset:
                break
            match node:
                case Step() | Excerpt():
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

    def _step(self, step: Step | Excerpt, unset: _Unset, context: Context) -> None:
        for access in accesses(self.db, self.callee, step):
            name = access.place.root.name
            if name not in unset or access.mode in ("allocate", "free"):
                continue
            partly = unset.pop(name)
            if access.mode != "read":
                self.writes[name] = access.loc
            elif not access.guarded and not (partly and conditions(context)):
                self.found.setdefault(name, (access, partly))

    def _choice(self, choice: Choice, unset: _Unset, context: Context) -> None:
        ends = []
        for arm in choice.arms:
            self._step(arm.test, unset, context)
            inner = dict(unset)
            if self.body(arm.brief, inner, (*context, arm)):
                ends.append(inner)
            else:
                # What follows a loop may rely on an arm that leaves it.
                for name in unset.keys() - inner.keys():
                    del unset[name]
        for name, before in list(unset.items()):
            setting = [end for end in ends if name not in end or end[name] != before]
            if setting:
                # Arms that all set it may cover every case, and so may two separate conditions.
                is_covered = len(setting) == len(ends) and (choice.exhaustive or len(choice.arms) > 1)
                if is_covered or before or len(setting) > 1 or name not in self.writes:
                    del unset[name]
                else:
                    unset[name] = Partly(self.writes[name], choice.arms[-1].names)

    def _loop(self, loop: Loop, unset: _Unset, context: Context) -> None:
        self._step(loop.head, unset, context)
        known, before = set(self.found), dict(unset)
        self.body(loop.brief, unset, (*context, loop))
        if loop.head.loc.index in self.shared:
            return
        # An earlier pass may have set it, and some pass will have by the end.
        for name in self.found.keys() - known:
            access, partly = self.found[name]
            if partly or (self._is_conditional(loop, access) and name in self._written(loop)):
                del self.found[name]
        for name in [name for name, partly in unset.items() if partly != before[name]]:
            del unset[name]

    def _is_conditional(self, loop: Loop, access: Access) -> bool:
        return any(
            step.loc.index == access.loc.index and conditions(c) for step, _, c in tree.visits((loop,))
        )

    def _written(self, loop: Loop) -> Iterator[str]:
        made = (each for visit in tree.visits(loop.brief) for each in accesses(self.db, self.callee, visit))
        return (each.place.root.name for each in made if each.mode != "read")

    def _region(self, region: Region, unset: _Unset, context: Context) -> None:
        self._step(region.head, unset, context)
        self.shared |= {each.head.loc.index for each in shared_loops(region)}
        hidden = {}
        for clause, access in region.items:
            name = access.place.root.name
            if name in unset and clause.name == "reduction":
                self._step(Step(region.loc, None, (access,)), unset, context)
            elif name in unset and clause.name == "private":
                hidden[name] = unset.pop(name)
            elif clause.name in ("lastprivate", "copyprivate"):
                unset.pop(name, None)
        self.body(region.brief, unset, (*context, region))
        unset.update(hidden)

"""Pairs OpenACC's directives with their ends, and checks that each has only the clauses that it may have."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field, replace
from itertools import takewhile

from compiler_core.pft.nodes import DoConstruct
from compiler_core.porting.openacc.drafts import Build
from compiler_core.porting.places import placed
from compiler_core.records import unique
from compiler_core.syntax.openacc import COMPUTE, AccDirective
from compiler_core.xref.positions import last_line_of

_DATA = "copy copyin copyout create no_create present deviceptr"
_COMPUTE = f"{_DATA} async wait if self default private firstprivate reduction"
_SIZES = "num_gangs num_workers vector_length"
_LOOP = "collapse gang worker vector seq auto independent tile private reduction"
_TRANSLATED = {
    **dict.fromkeys(COMPUTE, f"{_COMPUTE} {_SIZES}"),
    **{f"{name} loop": f"{_COMPUTE} {_SIZES} {_LOOP}" for name in COMPUTE},
    "loop": _LOOP,
    "data": f"{_DATA} async wait if default",
    "enter data": "copyin create async wait if",
    "exit data": "copyout delete finalize async wait if",
    "update": "self host device if_present async wait if",
    "host_data": "use_device if if_present",
    "wait": "async if",
    "atomic": "read write update capture if",
    "cache": "",
    "routine": "gang worker vector seq nohost",
    "declare": "copy copyin copyout create present deviceptr device_resident link",
    "init": "device_type device_num if",
    "shutdown": "device_type device_num if",
    "set": "device_type device_num if",
}
"""The clauses of each directive that have a translation."""
_NEED_ARGUMENTS = (
    f"{_DATA} {_SIZES} if default private firstprivate reduction collapse tile delete device_num"
)
_TUNING = f"{_SIZES} gang worker vector tile collapse independent device_type dtype"
_WHY_NOT = {
    "attach": "OpenMP attaches a pointer only when it maps its target",
    "detach": "OpenMP detaches a pointer only when it unmaps its target",
    "bind": "`declare variant` does this in OpenMP, and has to be written by hand",
    "default_async": "the translation has no default queue that can be changed",
}
_WITH_END = (*COMPUTE, "data", "host_data")


@unique
class Construct:
    """A directive outside any compute construct, with what belongs to it."""

    directive: AccDirective
    around: tuple[Construct, ...]
    """The `data` and `host_data` constructs, from the outside in."""
    last: int
    end: AccDirective | None = None
    inner: list[AccDirective] = field(default_factory=list)
    """The directives inside a compute construct or a loop."""
    problem: str = ""

    @property
    def lines(self) -> range:
        return range(self.directive.first, self.last + 1)

    @property
    def directives(self) -> list[AccDirective]:
        return [self.directive, *self.inner, *filter(None, [self.end])]


def _without_tuning(directive: AccDirective) -> AccDirective:
    """What follows `device_type` holds for one vendor's devices. It is dropped if it only tunes."""
    general = tuple(takewhile(lambda clause: clause.name not in ("device_type", "dtype"), directive.clauses))
    if directive.name in ("init", "shutdown", "set"):
        return directive
    if any(clause.name not in _TUNING.split() for clause in directive.clauses[len(general) :]):
        return replace(directive, problem="OpenMP has no clauses that hold for one `device_type` only")
    return replace(directive, clauses=general)


def fault(directive: AccDirective) -> str:
    """Why it cannot be translated, whatever its surroundings."""
    for clause in () if directive.problem else directive.clauses:
        if clause.name in _WHY_NOT:
            return f"`{clause.name}` is not translated: {_WHY_NOT[clause.name]}"
        if clause.name not in _TRANSLATED[directive.name].split():
            return (
                f"`{clause.name}` is not a known clause of `{directive.name}`; if it is a macro, write it out"
            )
        if not clause.text and clause.name in _NEED_ARGUMENTS.split():
            return f"`{clause.name}` needs an argument"
    return directive.problem


def loop_after(build: Build, directive: AccDirective) -> tuple[DoConstruct, int] | None:
    """The loop that a directive stands before, and its last line."""
    loc = build.statement_after(directive.first)
    site = placed(build.db, loc.unit).get(loc.index) if loc else None
    if not (loc and site and isinstance(site.node, DoConstruct)):
        return None
    return site.node, last_line_of(build.db, loc.unit, site.node.last)


def constructs(build: Build) -> Iterator[Construct]:
    """In the order in which they start."""
    found: list[Construct] = []
    open_: list[Construct] = []
    for directive in map(_without_tuning, build.directives):
        latest = found[-1] if found else None
        is_open = bool(open_ and open_[-1].directive.compute)
        if directive.is_end and open_ and open_[-1].directive.name == directive.name:
            closed = open_.pop()
            closed.end, closed.last = directive, directive.last
        elif latest and directive.is_end and _ends_loop(build, latest, directive):
            latest.end, latest.last = directive, directive.last
        elif latest and (is_open or directive.first < latest.last):
            latest.inner.append(directive)
        else:
            construct = Construct(directive, tuple(open_), directive.last)
            found.append(construct)
            if directive.is_end and directive.name != "atomic":
                construct.problem = f"this `end {directive.name}` ends nothing"
            elif directive.name in _WITH_END:
                open_.append(construct)
            elif directive.name.endswith("loop"):
                if loop := loop_after(build, directive):
                    construct.last = loop[1]
                else:
                    construct.problem = "a `do` loop must follow this directive"
    for construct in open_:
        construct.problem = f"this has no `end {construct.directive.name}`"
    yield from found


def _ends_loop(build: Build, construct: Construct, end: AccDirective) -> bool:
    """Compilers also take `end parallel` for `end parallel loop`."""
    opening = construct.directive
    is_next = build.statement_after(construct.last + 1) == build.statement_after(end.first)
    is_loop = opening.name.endswith("loop") and not construct.end and end.first > construct.last
    return is_loop and is_next and end.name in (opening.name, opening.compute)

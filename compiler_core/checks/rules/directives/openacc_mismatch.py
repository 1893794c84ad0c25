"""An OpenACC directive and its OpenMP twin that differ in a reduction, or in the direction of a copy.

A file that supports both models has each directive twice, and often only one of the two is tested. Twins are
directives of the same kind with no statement between them. A copy is compared only if both name the variable.

```fortran
subroutine example(a, n)
  integer :: n, i
  real :: a(n)
  !$acc parallel loop copy(a)
  !$omp target teams loop map(tofrom: a)
  do i = 1, n
    a(i) = 2*a(i)
  end do
  !$acc update host(a)
  !$omp target update to(a)  ! expect: openacc-mismatch
end subroutine
```

Correct the one that is wrong. `omp-lsp port --from openacc --keep` can write the twins for you.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.openmp.leaves import words
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Diagnostic, Note, Span
from compiler_core.source.file import SourceFile
from compiler_core.source.inactive import inactive_lines
from compiler_core.source.layout import SENTINEL_OFFSET
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.openacc import (
    DIRECTIONS,
    AccDirective,
    designator_key,
    openacc_directives,
    openmp_beside,
)
from compiler_core.syntax.parser import parse

CODE = "openacc-mismatch"

_DATA = {
    "data": "target data",
    "enter data": "target enter data",
    "exit data": "target exit data",
    "update": "target update",
}
_COMPUTING = ("target", "teams", "distribute", "parallel", "do", "loop", "simd")
_MAP_TYPES = {"to": {"to"}, "from": {"from"}, "tofrom": {"to", "from"}}
_COPIES_NOTHING = {"alloc", "storage", "release", "delete"}
_COPIES = {
    (): "does not copy `{}`",
    ("to",): "copies `{}` to the device",
    ("from",): "copies `{}` from the device",
    ("from", "to"): "copies `{}` both ways",
}


class _Side(NamedTuple):
    """What one model's directives of one kind say, by variable."""

    copies: dict[str, set[str]]
    reductions: dict[str, str]
    places: dict[str, Span]


def _openacc_side(source: SourceFile, directives: list[AccDirective]) -> _Side:
    side = _Side({}, {}, {})
    for directive in directives:
        for clause in directive.all("reduction", *DIRECTIONS):
            for name in map(designator_key, clause.items):
                side.places[name] = _line_of(source, directive)
                if clause.name == "reduction":
                    side.reductions[name] = clause.modifier
                elif clause.name != "self" or directive.name == "update":
                    side.copies.setdefault(name, set()).update(DIRECTIONS[clause.name])
    return side


def _openmp_side(source: SourceFile, directives: dict[int, Directive]) -> _Side:
    side = _Side({}, {}, {})
    for index, directive in directives.items():
        for clause in directive.clauses:
            spelt = words(clause.modifiers)
            for item in clause.args if clause.name in ("reduction", "map", "to", "from") else ():
                name = designator_key(source.statements[index].text[item.start : item.end])
                side.places[name] = source.span(index, item.start, item.end)
                if clause.name == "reduction":
                    side.reductions[name] = "".join(spelt[-1:])
                    continue
                default = {"target enter data": "to", "target exit data": "from"}.get(
                    directive.name, "tofrom"
                )
                named = next((word for word in (*spelt, clause.name) if word in _MAP_TYPES), default)
                copied = _MAP_TYPES[named] if _COPIES_NOTHING.isdisjoint(spelt) else ()
                side.copies.setdefault(name, set()).update(copied)
    return side


def _line_of(source: SourceFile, directive: AccDirective) -> Span:
    line = source.lines[directive.first]
    return Span(source.path, directive.first, len(line) - len(line.lstrip()), directive.first, len(line))


def _differences(ours: _Side, theirs: _Side, may_be_implied: bool) -> Iterator[tuple[str, str, str]]:
    """Each variable, with what OpenMP and OpenACC do to it."""
    for name, copies in ours.copies.items():
        if theirs.copies.get(name, copies) != copies:
            first, second = (_COPIES[tuple(sorted(side.copies[name]))] for side in (ours, theirs))
            yield name, first.format(name), second.replace("`{}`", "it")
    for name in ours.reductions | theirs.reductions:
        own, other = (side.reductions.get(name, "").replace("-", "+") for side in (ours, theirs))
        if own != other and (other or not may_be_implied):
            yield (
                name,
                f"reduces `{name}` with `{own}`" if own else f"does not reduce `{name}`",
                f"reduces it with `{other}`" if other else "does not reduce it",
            )


def _kind_of(directive: Directive) -> str:
    return "compute" if directive.leaves[0] in _COMPUTING else directive.name


def check_file(db: Database, source: SourceFile) -> Iterator[Diagnostic]:
    groups: dict[tuple[range, str], list[AccDirective]] = {}
    around: AccDirective | None = None
    enclosing: dict[AccDirective, AccDirective | None] = {}
    for directive in openacc_directives(db, source.path):
        if directive.compute:
            around = None if directive.is_end else directive
        kind = "compute" if directive.compute or directive.name == "loop" else _DATA.get(directive.name)
        beside = openmp_beside(source, directive)
        if kind and beside and not (directive.is_end or directive.problem):
            groups.setdefault((beside, kind), []).append(directive)
            enclosing[directive] = around
    for (beside, kind), written in groups.items():
        skipped = inactive_lines(db, source.path)
        active = [directive for directive in written if not any(directive.first in gap for gap in skipped)]
        parsed = {index: parse(source.statements[index]) for index in beside}
        twins = {
            index: twin
            for index, twin in parsed.items()
            if isinstance(twin, Directive) and not twin.is_end and _kind_of(twin) == kind
        }
        if not (active and twins):
            continue
        ours, theirs = _openmp_side(source, twins), _openacc_side(source, active)
        # `kernels` finds its own reductions, and a loop takes those of its construct.
        compute = enclosing[active[0]]
        may_be_implied = bool(
            compute
            and (compute.compute != "parallel" or (compute not in active and compute.all("reduction")))
        )
        if compute and compute.compute == "serial":
            theirs.reductions.clear()
        for name, own, other in _differences(ours, theirs, may_be_implied):
            span = ours.places.get(name) or source.span(max(twins), SENTINEL_OFFSET)
            note = Note(theirs.places.get(name) or _line_of(source, active[-1]), "the OpenACC directive")
            message = f"this directive {own}, but its OpenACC twin {other}"
            yield Diagnostic(span, "hint", CODE, message, (note,))

"""A procedure that device code calls, or a module variable in one, with no device version.

The program does not link. Compilers give a procedure a device version by themselves only if it is called from
device code in its own file, and never a module variable. A map on the kernel does not reach into procedures.
An external procedure with no source in the workspace may have a device version, so it gets a hint.

```fortran
module physics
  integer :: gain = 3
contains
  integer function amplify(x)
    !$omp declare target
    integer, intent(in) :: x
    amplify = gain*x  ! expect: missing-declare-target
  end function
end module
```

Add `!$omp declare target(gain)` after the variable's declaration, and `target update to(gain)` after each
change on the host; or pass it as an argument. In a procedure, add `!$omp declare target`.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import in_reached_code, per_kernel, per_procedure
from compiler_core.checks.structure import declaration_of
from compiler_core.flow.access.calls import is_library
from compiler_core.flow.access.expressions import names_in
from compiler_core.flow.access.procedure import accesses_of, passed_by
from compiler_core.flow.access.tree import Invocation, Visit
from compiler_core.flow.mapping.program import has_unified_memory
from compiler_core.flow.parallel.kernels import is_declared_for_device
from compiler_core.flow.parallel.reach import Reached, compiled_for_device, device_calls
from compiler_core.openmp.declared import device_type
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import InterfaceBlock, UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.pft.units import specification
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive
from compiler_core.sema.call_graph import definitions, versions
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import Procedure, Variable
from compiler_core.syntax.directives import Directive


def _lacks_device_copy(db: Database, variable: Variable) -> bool:
    home = variable.owner.unit
    if variable.attributes & {"declare target", "link", "threadprivate"}:
        return False
    is_global = variable.common is not None or unit_kind(db, home) in ("module", "submodule")
    return is_global and not any(unseen.may_redeclare for unseen in unit_scope(db, home).unseen)


@per_kernel
def _variables(db: Database, reached: Reached, visits: list[Visit]) -> Iterator[Finding]:
    if not reached.is_whole or has_unified_memory(db, reached.unit):
        return
    seen = set()
    for step, _, _ in visits:
        for access in (*accesses_of(step), *passed_by(step)):
            root = access.place.root
            if root not in seen and _lacks_device_copy(db, root):
                seen.add(root)
                listed = f"/{root.common}/" if root.common else root.name
                message = (
                    f"the global variable `{root.name}` has no copy on the device for "
                    f"`{reached.unit.name}` to use; "
                    f"add `declare target({listed})` where it is declared and `target update` it after the "
                    "host sets it, or pass it as an argument"
                )
                where = declaration_of(db, root.owner.unit, root.name)
                remedy = (
                    add_directive(where, f"declare target(`{root.name}`)", False, after=True)
                    if where and root.common is None and not root.is_indirect
                    else None
                )
                yield Finding(
                    access.loc, message, ((where, "it is declared here"),) if where else (), remedy=remedy
                )


@per_procedure
def _procedures(db: Database, reached: Reached) -> Iterator[Finding]:
    seen = set()
    for call, callee, _ in device_calls(db, reached):
        if callee is None or callee in seen or is_declared_for_device(db, callee):
            continue
        seen.add(callee)
        note = ((Loc(callee, 0), f"`{callee.name}` is defined here"),)
        if device_type(db, callee) == "host":
            yield Finding(
                call.loc, f"`{call.name}` has `device_type(host)`, so it has no version for the device", note
            )
        elif (
            callee.path != reached.unit.path
            and call.procedure
            and not call.procedure.separate_in
            and not any(unseen.may_redeclare for unseen in unit_scope(db, callee).unseen)
            and not any(version in compiled_for_device(db, version.path) for version in versions(db, callee))
        ):
            last = max(
                (
                    getattr(declaration, "last", declaration.index)
                    for declaration in specification(db, callee).declarations
                ),
                default=0,
            )
            message = (
                f"`{call.name}` is in another file and has no version for the device; "
                "add `declare target` to it"
            )
            yield Finding(
                call.loc,
                message,
                note,
                remedy=add_directive(Loc(callee, last), "declare target", False, after=True),
            )


def _lacks_source(db: Database, caller: UnitId, call: Invocation) -> bool:
    """An external procedure that nothing defines or promises. A C routine may come with the device."""
    procedure = call.procedure
    if procedure is None or procedure.unit or procedure.separate_in or call.is_indirect or is_library(call):
        return False
    if procedure.signature and "bind" in procedure.signature.prefixes:
        return False
    return not definitions(db, caller, procedure) and not _is_promised(db, caller, procedure)


def _is_promised(db: Database, caller: UnitId, procedure: Procedure) -> bool:
    """Whether a `declare target` covers it, in its interface body or in a scope that declares or calls it."""
    declared = (*procedure.signature.dummies, procedure.signature.result) if procedure.signature else ()
    homes = [symbol.owner.unit for symbol in declared if isinstance(symbol, Variable)][:1]
    if procedure.signature and not homes:
        return True  # Nothing tells where its interface stands.
    scope: UnitId | None = caller
    while scope:
        homes.append(scope)
        scope = scope.host
    for node in (node for home in homes for node in specification(db, home).declarations):
        if isinstance(node, InterfaceBlock):
            bodies = (
                body for body in node.bodies if body.header and procedure.name in names_in(body.header.name)
            )
            if any(_is_declare_target(inner.stmt) for body in bodies for inner in body.declarations):
                return True
        elif _is_declare_target(node.stmt) and procedure.name in names_in(node.stmt):
            return True
    return False


def _is_declare_target(statement: object) -> bool:
    return isinstance(statement, Directive) and statement.name == "declare target"


@per_procedure
def _externals(db: Database, reached: Reached) -> Iterator[Finding]:
    seen = set()
    for call, callee, _ in device_calls(db, reached):
        if callee is None and call.name not in seen and _lacks_source(db, reached.unit, call):
            seen.add(call.name)
            message = (
                f"device code calls `{call.name}`, which has no source here and no `declare target`; if its "
                "library has a version for the device, say so with `declare target` in an interface"
            )
            yield Finding(call.loc, message, is_hint=True)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    yield from in_reached_code(db, unit, _procedures)
    yield from in_reached_code(db, unit, _externals)
    if not has_unified_memory(db, unit):
        yield from in_reached_code(db, unit, _variables)

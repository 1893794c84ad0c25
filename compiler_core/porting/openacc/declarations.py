"""Translates `routine` and `declare`.

A variable with static storage becomes `declare target`. OpenACC also follows `allocate` and `deallocate` of
such a variable on the device, which OpenMP has to be told to do. Any other `declare` is a data region
over the procedure's statements.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.flow.parallel.kernels import is_declared_for_device
from compiler_core.pft.nodes import InterfaceBlock, Simple, UnitId, last_index
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.pft.units import entry_names, specification, unit_tree
from compiler_core.porting.openacc.data import MAPPING, maps
from compiler_core.porting.openacc.drafts import Build, Draft, joined
from compiler_core.porting.openacc.prologues import after_header, after_prologue, inserted
from compiler_core.porting.places import Placed, as_written, name_of, placed, whole_lines
from compiler_core.porting.writer import clause, writer_for
from compiler_core.sema.mentions import statement_of
from compiler_core.sema.symbols import Constant, Procedure, Variable
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Apply, Name
from compiler_core.syntax.openacc import AccDirective, designator_key
from compiler_core.xref.positions import last_line_of, line_of
from compiler_core.xref.search import files_with


def _declare_at(draft: Draft, directive: AccDirective, texts: list[str]) -> None:
    """OpenACC lets its directive come before `use` and `implicit`."""
    build = draft.build
    line = after_prologue(build, directive.last + 1)
    draft.translate(directive, *(texts if line == directive.last + 1 else ()))
    if texts and line > directive.last + 1:
        draft.needs.append(
            inserted(build, line, [build.writer.directive(text, directive.first) for text in texts])
        )


def _has_own_directive(build: Build, unit: UnitId) -> bool:
    routines = (found for found in build.directives if found.name == "routine")
    return is_declared_for_device(build.db, unit) or any(
        (found.argument or unit.name).lower() == unit.name
        and build.typer_at(found.first).scope.owner.unit == unit
        for found in routines
    )


def routine(draft: Draft, directive: AccDirective) -> None:
    """OpenMP needs the directive at a procedure's definition and in its interface, and not at its callers."""
    build, name = draft.build, (directive.argument or "").lower()
    scope = build.typer_at(directive.first).scope
    unit, symbol = scope.owner.unit, scope.lookup(name)
    is_in_interface = any(
        line_of(build.db, unit, block.index) < directive.first < line_of(build.db, unit, block.last)
        for block in specification(build.db, unit).declarations
        if isinstance(block, InterfaceBlock)
    )
    texts = []
    if is_in_interface or name in ("", unit.name):
        is_done = not is_in_interface and is_declared_for_device(build.db, unit)
        texts = ["declare target"] * (not is_done)
    elif isinstance(symbol, Procedure) and symbol.signature and not symbol.unit and name in scope.symbols:
        texts = [f"declare target(`{directive.argument}`)"]
    for defined in file_units(build.db, build.path) if name else ():
        if defined.name == name and not _has_own_directive(build, defined):
            line = after_prologue(build, after_header(build, defined))
            draft.needs.append(inserted(build, line, [build.writer.directive("declare target", line)]))
    _declare_at(draft, directive, [] if any(build.twins(directive, "declare target")) else texts)


def _allocations(build: Build, variable: Variable) -> Iterator[tuple[Placed, str, bool]]:
    """Each statement that allocates or frees it, with its name there and whether it allocates."""
    for path in dict.fromkeys((build.path, *files_with(build.db, variable.name))):
        for site in (site for unit in file_units(build.db, path) for site in placed(build.db, unit).values()):
            action = stmt.action_of(site.node.stmt) if isinstance(site.node, Simple) else None
            if isinstance(action, stmt.Allocate) or (
                isinstance(action, stmt.Action) and action.keyword == "deallocate"
            ):
                name = name_of(site.typer.scope, variable)
                objects = (item.base if isinstance(item, Apply) else item for item in action.args)
                if name and any(isinstance(item, Name) and item.id == name for item in objects):
                    yield site, name, isinstance(action, stmt.Allocate)


def _follow_allocations(draft: Draft, variable: Variable) -> None:
    """`delete` makes it harmless to map the variable again after a conditional `allocate`."""
    db = draft.build.db
    for site, name, is_allocated in _allocations(draft.build, variable):
        loc, statement = site.loc, statement_of(site.node)
        writer, lines = writer_for(db, loc.unit.path), whole_lines(db, loc.unit, loc.index, loc.index)
        if is_allocated:
            edit = writer.after(lines[-1], f"target enter data map(alloc: `{name}`)", like=lines[0])
        else:
            tests = [statement.condition] if isinstance(statement, stmt.IfStatement) else []
            texts = (as_written(db, replace(loc, start=test.start, end=test.end)) for test in tests)
            edit = writer.before(
                lines[0], joined(f"target exit data map(delete: `{name}`)", clause("if(", texts))
            )
        draft.other_edits.append(edit)


def _over_procedure(draft: Draft, directive: AccDirective, unit: UnitId, held: list[str]) -> None:
    build, db = draft.build, draft.build.db
    body = unit_tree(db, unit).body
    actions = (
        stmt.action_of(site.node.stmt) for site in placed(db, unit).values() if isinstance(site.node, Simple)
    )
    returns = sum(isinstance(action, stmt.Action) and action.keyword == "return" for action in actions)
    if (
        body
        and isinstance(body[-1], Simple)
        and body[-1].stmt == stmt.Action("return")
        and not body[-1].label
    ):
        body, returns = body[:-1], returns - 1
    if returns or entry_names(db, unit):
        message = "this becomes `target data` over the procedure, which a `return` or an `entry` would cross"
        raise build.refusal(directive.first, message)
    if not body:
        return
    declared = last_line_of(db, unit, max(map(last_index, specification(db, unit).declarations), default=0))
    first, last = line_of(db, unit, body[0].index), last_line_of(db, unit, last_index(body[-1]))
    following = build.statement_after(last + 1)
    assert following
    declaring = (found.last for found in build.directives if found.name in ("declare", "routine"))
    start = max(declared, *(line for line in declaring if line < first)) + 1
    stop = line_of(db, following.unit, following.index)
    rows = [build.writer.directive(joined("target data", held), first)]
    draft.needs.append(inserted(build, start, rows + draft.before_block(["target data"], first)))
    draft.other_edits.append(inserted(build, stop, [build.writer.directive("end target data", first)]))


def declare(draft: Draft, directive: AccDirective) -> None:
    build = draft.build
    scope = build.typer_at(directive.first).scope
    unit = scope.owner.unit
    is_global = unit_kind(build.db, unit) in ("module", "submodule", "block data")
    static: dict[bool, list[str]] = {False: [], True: []}
    done = set()
    for given in directive.all(*MAPPING, "device_resident", "link"):
        for item in given.items:
            key = designator_key(item)
            symbol = scope.lookup(key)
            variable = symbol if isinstance(symbol, Variable) else None
            is_saved = key.startswith("/") or (
                variable and variable.is_static and given.name in ("create", "device_resident")
            )
            if (
                isinstance(symbol, Constant)
                or given.name == "present"
                or (variable and variable.attributes & {"declare target", "link"})
            ):
                done.add(key)
            elif is_global or is_saved or given.name == "link":
                done.add(key)
                static[given.name == "link"].append(item.partition("(")[0])
                if variable and variable.is_indirect and given.name != "link":
                    _follow_allocations(draft, variable)
            elif variable and variable.is_indirect and "dummy" not in variable.attributes:
                message = (
                    f"`{item}` is allocated later; write `enter data` and `exit data` where that happens"
                )
                raise build.refusal(directive.first, message)
    texts = clause("declare target(", static[False]) + clause("declare target link(", static[True])
    _declare_at(draft, directive, texts)
    clauses = (
        replace(given, name="create") if given.name == "device_resident" else given
        for given in directive.clauses
    )
    held = maps(draft, replace(directive, clauses=tuple(clauses)), done)
    is_twinned = any(
        designator_key(text[item.start : item.end]) in map(designator_key, directive.items(*MAPPING))
        for twin, text in build.twins(directive, "target data")
        for given in twin.clauses
        for item in given.args
    )
    if held and not is_twinned:
        _over_procedure(draft, directive, unit, held)

"""The events of each simple statement."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler_core.flow.access.affine import ONE, Interval, size
from compiler_core.flow.access.expressions import Reader, plain, without_counter
from compiler_core.flow.access.tree import Access, Subscript
from compiler_core.sema.symbols import IntrinsicProcedure, Namelist
from compiler_core.spec.intrinsics import SUBROUTINES
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt

_OUTPUTS = frozenset({"stat", "errmsg", "iostat", "iomsg", "size", "newunit"})
_SETTING = ("random_number", "cpu_time", "system_clock", "date_and_time")
_REDUCING = {
    "+": "+",
    "-": "+",
    "*": "*",
    ".and.": ".and.",
    ".or.": ".or.",
    ".eqv.": ".eqv.",
    ".neqv.": ".neqv.",
}
_NARROWING = (("integer", "real"), ("integer", "complex"), ("real", "complex"))
_REDUCING_FUNCTIONS = ("max", "min", "iand", "ior", "ieor")


def read_statement(reader: Reader, statement: stmt.Stmt) -> None:
    match statement:
        case stmt.Assignment():
            _assignment(reader, statement)
        case stmt.PointerAssignment(target, value):
            if not reader.touch(value, "escape"):
                reader.read(value)
            reader.touch(target, "point")
        case stmt.Call():
            _call(reader, statement)
        case stmt.Allocate(args=args):
            for listed in _objects(reader, args):
                _allocate(reader, listed)
        case stmt.Action("deallocate" | "nullify" as keyword, args):
            for listed in _objects(reader, args):
                reader.touch(listed, "free" if keyword == "deallocate" else "point")
        case stmt.Io():
            _io(reader, statement)
        case stmt.Action() | stmt.Goto():
            reader.read(statement)


def _write(reader: Reader, target: syntax.Expr) -> Access | None:
    if access := reader.touch(target, "write"):
        return access
    if isinstance(target, syntax.Apply | syntax.Component):
        while isinstance(target, syntax.Apply | syntax.Component):
            for subscript in target.args if isinstance(target, syntax.Apply) else ():
                reader.read(subscript)
            target = target.base
        reader.touch(target, "escape")
    return None


def _assignment(reader: Reader, statement: stmt.Assignment) -> None:
    reader.read(statement.value)
    target = _write(reader, statement.target)
    if target is None:
        return
    events, (root, path) = reader.events, target.place
    own = {
        at: event
        for at, event in enumerate(events[:-1])
        if type(event) is Access
        and event.place.root.name == root.name
        and (event.place.root, event.place.path, event.subscripts) == (root, path, target.subscripts)
    }
    spans = {(access.loc.start, access.loc.end) for access in own.values()}
    if len(own) == 1:
        operands = _reduced_operands(reader, statement.value)
        operator = next((op for op, x in operands if (x.start, x.end) in spans), "")
        if operator and _is_narrowed(reader, operator, statement.value, target):
            operator = ""
        for at, access in (*own.items(), (-1, target)):
            events[at] = Access(access.place, access.mode, access.loc, access.subscripts, operator=operator)
    is_reallocated = "allocatable" in target.place.entity.attributes and target.place.entity.rank
    if is_reallocated and not isinstance(statement.target, syntax.Apply):
        if _changes_size(reader, target, statement.value, spans):
            reader.events[-1:-1] = replace(target, mode="free"), replace(target, mode="allocate")
        if isinstance(statement.value, syntax.ArrayConstructor):
            reader.around.shapes.pop(target.place, None)


def _is_narrowed(reader: Reader, operator: str, value: syntax.Expr, target: Access) -> bool:
    """`i = i*1.5` truncates at every step, so the order of the steps matters."""
    own = target.place.entity.type.category
    if own == "real" and operator != "*":  # The real part of a sum is the sum of the real parts.
        return False
    return (own, reader.typer.expr(value).type.category) in _NARROWING


def _changes_size(
    reader: Reader, target: Access, value: syntax.Expr, own: set[tuple[int, int | None]]
) -> bool:
    if isinstance(value, syntax.ArrayConstructor):
        if any((item.start, item.end) in own for item in value.items):
            return len(value.items) > 1
        old_size = size(tuple(Interval(subscript.lower, subscript.upper) for subscript in target.subscripts))
        return all(isinstance(item, syntax.Constant) for item in value.items) and old_size not in (
            None,
            len(value.items),
        )
    source = reader.events[-2] if len(reader.events) > 1 else None
    if not isinstance(source, Access) or source.loc != reader.loc(value):
        return False
    old, new = (
        [
            s.upper.plus(s.lower, -1) if s.lower and s.upper else None
            for s in access.subscripts
            if s.form != "index"
        ]
        for access in (target, source)
    )
    is_plain = all(subscript.form != "some" for subscript in source.subscripts)
    pairs = zip(old, new, strict=False)
    return is_plain and any(a and b and a.terms == b.terms and a != b for a, b in pairs)


def _reduced_operands(reader: Reader, value: syntax.Expr) -> Iterator[tuple[str, syntax.Expr]]:
    """The operands in which a reduction could accumulate, each with its operator."""
    while isinstance(value, syntax.Paren):
        value = value.inner
    if isinstance(value, syntax.Chain) and all(operator in _REDUCING for operator in value.operators):
        for before, operand in zip(("", *value.operators), value.operands, strict=True):
            if before != "-":
                yield _REDUCING[value.operators[0]], operand
    elif isinstance(value, syntax.Apply):
        for name, call in reader.intrinsics:
            if call is value and name in _REDUCING_FUNCTIONS:
                yield from ((name, argument) for argument in value.args)


def _call(reader: Reader, call: stmt.Call) -> None:
    name = call.procedure.id if isinstance(call.procedure, syntax.Name) else ""
    symbol = reader.typer.scope.lookup(name)
    if not (isinstance(symbol, IntrinsicProcedure) or (symbol is None and name in SUBROUTINES)):
        reader.invoke(call.procedure, call.args, is_function=False)
        return
    for at, argument in enumerate(call.args) if name == "move_alloc" else ():
        if argument.name == "to" if isinstance(argument, syntax.Keyword) else at == 1:
            reader.touch(plain(argument), "free")
    for argument in map(plain, call.args):
        if not reader.touch(argument, "write" if name in _SETTING else "escape"):
            reader.read(argument)


def _objects(reader: Reader, args: Sequence[syntax.Expr]) -> list[syntax.Expr]:
    for argument in args:
        if isinstance(argument, syntax.Keyword) and argument.name != "mold":
            _write(reader, argument.value) if argument.name in _OUTPUTS else reader.read(argument.value)
    return [argument for argument in args if not isinstance(argument, syntax.Keyword)]


def _allocate(reader: Reader, item: syntax.Expr) -> None:
    access = reader.touch(item, "allocate")
    if access and isinstance(item, syntax.Apply):
        shape = tuple(
            Subscript(ONE if subscript.form == "index" else subscript.lower, subscript.upper, form="whole")
            for subscript in access.subscripts[-len(item.args) :]
        )
        is_invariant = not reader.names(item) & reader.around.values.changes.varying - {
            access.place.root.name
        }
        if reader.around.shapes.setdefault(access.place, shape) != shape or not is_invariant:
            reader.around.shapes[access.place] = (Subscript(None, None, form="whole"),) * len(shape)


def _io(reader: Reader, statement: stmt.Io) -> None:
    for at, control in enumerate(statement.controls):
        name, value = control.name if isinstance(control, syntax.Keyword) else "", plain(control)
        is_unit = name == "unit" or (not name and at == 0)
        is_text = is_unit and reader.typer.expr(value).type.category == "character"
        if isinstance(value, syntax.Name) and isinstance(reader.typer.scope.lookup(value.id), Namelist):
            reader.invoke(value, (), is_function=False)
        elif statement.keyword == "inquire" and not is_unit:
            reader.touch(value, "escape")
        elif name in _OUTPUTS or (is_text and statement.keyword == "write"):
            _write(reader, value)
        else:
            reader.read(value)
    for item in statement.items if statement.keyword != "inquire" else ():
        _read_into(reader, item) if statement.keyword == "read" else reader.read(item)


def _read_into(reader: Reader, item: syntax.Expr) -> None:
    if not isinstance(item, syntax.ImpliedDo):
        _write(reader, item)
        return
    before = len(reader.events)
    for inner in item.items:
        _read_into(reader, inner)
    reader.events[before:] = without_counter(reader.events[before:], item.variable.id)

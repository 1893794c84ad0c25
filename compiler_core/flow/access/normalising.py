"""Puts the conditions of `if`, `select` and loops into the normal form of `conditions.py`.

A condition that calls the user's code may differ each time that it is tested, so it has no normal form.
"""

from __future__ import annotations

from compiler_core.flow.access.conditions import (
    Comparison,
    Condition,
    Value,
    conjunction,
    disjunction,
    negation,
)
from compiler_core.flow.access.expressions import Reader
from compiler_core.flow.access.tree import Access, Place, Step
from compiler_core.sema.scope import Program, Scope
from compiler_core.sema.symbols import IntrinsicProcedure, Variable
from compiler_core.sema.types import Type
from compiler_core.spec.intrinsics import FUNCTIONS
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Assignment, Bounds, Case, Select

_MOST_OPERANDS = 8
_SWAPPED = {"==": "==", "/=": "/=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_ALWAYS_THE_SAME = ("omp_get_num_devices", "omp_is_initial_device")


def _template(reader: Reader, node: syntax.Expr | None, variables: list[Place]) -> str | None:
    """The expression's text with a hole for each variable, which is added to `variables`."""

    def joined(opening: str, parts: tuple[syntax.Expr | None, ...], between: str = ",") -> str | None:
        spelt = [text for part in parts if (text := _template(reader, part, variables)) is not None]
        return f"{opening}({between.join(spelt)})" if len(spelt) == len(parts) <= _MOST_OPERANDS else None

    match node:
        case None:
            return ""
        case syntax.Constant(value=text):
            return text
        case syntax.Paren(inner=inner) | syntax.Keyword(value=inner):
            return _template(reader, inner, variables)
        case syntax.Unary(operator, operand):
            return joined(operator, (operand,))
        case syntax.Chain(operands, operators):
            return joined("".join(operators), operands)
        case syntax.Triplet(low, high, stride):
            return joined("", (low, high, stride), ":")
    if place := reader.place_of(node):
        variables.append(place)
        subscripts: tuple[syntax.Expr, ...] = ()
        while isinstance(node, syntax.Apply | syntax.Component):
            subscripts, node = (
                (*node.args, *subscripts) if isinstance(node, syntax.Apply) else subscripts,
                node.base,
            )
        if isinstance(node, syntax.Name) and _names_a_part(reader, node):
            return f"{node.id}:{joined('{}', subscripts)}"
        return joined("{}", subscripts) if subscripts else "{}"
    if (value := reader.constant(node)) is not None:
        return str(value)
    if isinstance(node, syntax.Name):
        return node.id
    if isinstance(node, syntax.Apply) and isinstance(node.base, syntax.Name):
        name, symbol = node.base.id, reader.typer.scope.lookup(node.base.id)
        if (
            name in _ALWAYS_THE_SAME
            or isinstance(symbol, IntrinsicProcedure)
            or (not symbol and name in FUNCTIONS)
        ):
            return joined(name, node.args)
    return None


def _names_a_part(reader: Reader, name: syntax.Name) -> bool:
    """Whether it is an associate name for some elements, which its place alone does not tell from others."""
    symbol = reader.typer.scope.lookup(name.id)
    alias = reader.around.aliases.get(symbol) if isinstance(symbol, Variable) else None
    return alias is not None and any(subscript.form != "whole" for subscript in alias[1])


def _compared(
    reader: Reader, left: syntax.Expr, operator: str, right: syntax.Expr
) -> Condition[Place] | None:
    if operator in ("/=", ">=", ">"):
        opposite = _compared(reader, left, {"/=": "==", ">=": "<", ">": "<="}[operator], right)
        return opposite and negation(opposite)
    variables: list[Place] = []
    value = reader.constant(right)
    if value is None and reader.constant(left) is not None:
        return _compared(reader, right, _SWAPPED[operator], left)
    if value is not None and (operator == "==" or reader.typer.expr(left).type.category == "integer"):
        subject = _template(reader, left, variables)
        limit: Value = value + 1 if operator == "<=" and isinstance(value, int) else value
        found = Comparison(subject or "", "==" if operator == "==" else "<", limit, tuple(variables))
        return (negation(found._replace(value=True)) if limit is False else found) if subject else None
    lesser, greater = (right, left) if operator == "<=" else (left, right)
    first, second = _template(reader, lesser, variables), _template(reader, greater, variables)
    if not (first and second):
        return None
    test = Comparison(f"{first}{operator[0]}{second}", "==", True, tuple(variables))
    return negation(test) if operator == "<=" else test


def normalised(reader: Reader, node: syntax.Expr) -> Condition[Place] | None:
    match node:
        case syntax.Paren(inner=inner):
            return normalised(reader, inner)
        case syntax.Unary(".not.", operand):
            positive = normalised(reader, operand)
            return positive and negation(positive)
        case syntax.Chain(operands, (".and." | ".or." as operator, *_)):
            parts = [part for operand in operands[:_MOST_OPERANDS] if (part := normalised(reader, operand))]
            return (
                (conjunction if operator == ".and." else disjunction)(parts)
                if len(parts) == len(operands)
                else None
            )
        case syntax.Chain((left, right), (operator,)) if operator in _SWAPPED:
            return _compared(reader, left, operator, right)
        case syntax.Chain((left, right), (".eqv.",)) if reader.constant(right) is not None:
            return _compared(reader, left, "==", right)
    variables: list[Place] = []
    subject = _template(reader, node, variables)
    return Comparison(subject, "==", True, tuple(variables)) if subject else None


def guard_of(reader: Reader, node: syntax.Expr) -> Condition[Place] | bool | None:
    value = reader.constant(node)
    return value if isinstance(value, bool) else normalised(reader, node)


def assigned_condition(reader: Reader, step: Step, assignment: Assignment) -> Condition[Place] | None:
    target = step.events[-1] if step.events else None
    is_flag = (
        isinstance(target, Access)
        and not target.subscripts
        and target.place.entity.type.category == "logical"
    )
    return normalised(reader, assignment.value) if is_flag and step.constant is None else None


def case_guard(reader: Reader, select: Select, case: Case) -> Condition[Place] | bool | None:
    if not (case.values or case.type):
        return True
    if select.kind == "case":
        parts = [part for value in case.values if (part := _in_range(reader, select.selector, value))]
        return disjunction(parts) if len(parts) == len(case.values) <= _MOST_OPERANDS else None
    variables: list[Place] = []
    subject = _template(reader, select.selector, variables)
    if not (subject and case.type):
        return None
    name = lineage(reader.typer.program, reader.typer.type(case.type), reader.typer.scope)
    return Comparison(f"type({subject})", "extends" if case.kind == "class" else "==", name, tuple(variables))


def lineage(program: Program, type_: Type, scope: Scope | None = None) -> str:
    """The names of a type's ancestors and its own, each followed by a slash."""
    names, ref = [] if type_.record else [str(type_)], type_.record
    while ref and ref.name not in names:
        names.append(ref.name)
        record = program.record(ref, scope)
        ref = record.parent if record else None
    return "".join(f"{name}/" for name in reversed(names))


def _in_range(reader: Reader, selector: syntax.Expr, value: syntax.Expr) -> Condition[Place] | None:
    if not isinstance(value, syntax.Triplet):
        return _compared(reader, selector, "==", value)
    ends = [(operator, end) for operator, end in ((">=", value.low), ("<=", value.high)) if end]
    parts = [part for operator, end in ends if (part := _compared(reader, selector, operator, end))]
    return conjunction(parts) if parts and len(parts) == len(ends) else None


def passes_of(reader: Reader, bounds: Bounds) -> tuple[Condition[Place] | None, Condition[Place] | None]:
    """What is true on only the first pass of a counted loop, and on only the last."""
    first, last = (_compared(reader, bounds.variable, "==", end) for end in (bounds.low, bounds.high))
    return first, last

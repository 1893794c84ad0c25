"""A mypy plugin that finds a misspelt string wherever it is compared with a value of a `Literal` type.

mypy checks arguments, assignments and `==` by itself. It accepts all of these, which are silently false:

    "pointr" in variable.attributes
    variable.attributes & {"save", "pointr"}
    clause.name in _SHARING  # a constant of the same file, with a misspelt member
    match clause.name:
        case "private" | "linaer": ...

For each such operation the plugin takes the strings that one operand's type allows, and the strings that are
written out in the operands, and reports those of the second set that are not in the first. It does
not follow a string through a local variable, and does not check `startswith`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from runpy import run_path
from typing import get_args

from mypy import nodes, patterns, types
from mypy.checker import TypeChecker
from mypy.errorcodes import COMPARISON_OVERLAP
from mypy.plugin import AttributeContext, MethodContext, Plugin
from mypy.plugins.default import typed_dict_get_callback

_NAMES = run_path(str(Path(__file__).parent.parent / "compiler_core" / "spec" / "names.py"))
_VOCABULARIES = [set(get_args(_NAMES[name])) for name in ("AttributeName", "ClauseName", "DirectiveName")]
_COMPARING_METHODS = {
    *("__contains__", "__eq__", "__ne__", "__and__", "__sub__", "__le__", "__lt__", "__ge__", "__gt__"),
    *("isdisjoint", "issubset", "issuperset", "intersection", "difference", "count", "index"),
    *("get", "__getitem__"),
}
_BLOCK_FIELDS = ("defs", "func", "impl", "body", "bodies", "else_body", "handlers", "finally_body")


def _allowed(type_: types.Type | None) -> set[str]:
    """The strings of a `Literal` type, or of the items or keys of a collection of one."""
    if isinstance(type_, types.TypeAliasType) and type_.is_recursive:
        return set()
    match types.get_proper_type(type_):
        case types.LiteralType(value=str(value)):
            return {value}
        case types.UnionType(items=items):
            return {value for item in items for value in _allowed(item)}
        case types.Instance(args=(item, *_)):
            return _allowed(item)
    return set()


def _written(expr: nodes.Node | None, file: nodes.MypyFile) -> Iterator[str]:
    """The strings that an expression spells out, following the constants of its file."""
    parts: list[nodes.Expression | None] = []
    match expr:
        case nodes.StrExpr(value=value):
            yield value
        case nodes.TupleExpr() | nodes.SetExpr() | nodes.ListExpr():
            parts += expr.items
        case nodes.DictExpr(items=items):
            parts += [key or value for key, value in items]
        case nodes.StarExpr():
            parts.append(expr.expr)
        case nodes.OpExpr(op="|"):
            parts += [expr.left, expr.right]
        case nodes.CallExpr(callee=nodes.NameExpr(name="frozenset" | "set" | "tuple")):
            parts += expr.args
        case nodes.CallExpr(callee=nodes.MemberExpr(name="split", expr=text), args=[]):
            yield from " ".join(_written(text, file)).split()
        case nodes.NameExpr(kind=nodes.GDEF):
            parts.append(_constants(file).get(expr.name))
    for part in parts:
        yield from _written(part, file)


@cache
def _constants(file: nodes.MypyFile) -> dict[str, nodes.Expression]:
    """Those without an annotation, which mypy takes to hold any `str`."""
    return {
        statement.lvalues[0].name: statement.rvalue
        for statement in file.defs
        if isinstance(statement, nodes.AssignmentStmt)
        and isinstance(statement.lvalues[0], nodes.NameExpr)
        and statement.unanalyzed_type is None
    }


def _report(checker: TypeChecker, expr: nodes.Node, allowed: set[str], where: nodes.Context) -> None:
    if len(allowed) < 2:
        return
    # An earlier test may have narrowed the type. A name that it ruled out is still no typo.
    allowed = allowed.union(*(vocabulary for vocabulary in _VOCABULARIES if allowed <= vocabulary))
    for text in _written(expr, checker.tree):
        if text and text not in allowed:
            # mypy hides the errors of an operator's method while it has another, such as `__rand__`, to try.
            watchers, checker.errors._watchers = checker.errors._watchers, []
            checker.fail(f'"{text}" is not a value of the Literal type here', where, code=COMPARISON_OVERLAP)
            checker.errors._watchers = watchers


def _check_operation(ctx: MethodContext) -> types.Type:
    assert isinstance(ctx.api, TypeChecker)
    operands: list[nodes.Expression] = []
    match ctx.context:
        case nodes.ComparisonExpr(operands=[left, right]) | nodes.OpExpr(left=left, right=right):
            operands = [left, right]
        case nodes.IndexExpr(base=receiver):
            operands = [receiver]
        case nodes.CallExpr(callee=nodes.MemberExpr(expr=receiver), args=[first, *_]):
            operands = [receiver, first]
    argument = ctx.arg_types[0][0] if ctx.arg_types and ctx.arg_types[0] else None
    allowed = _allowed(argument).union(*(_allowed(ctx.api.lookup_type_or_none(side)) for side in operands))
    for operand in operands:
        _report(ctx.api, operand, allowed, ctx.context)
    # Our hook displaces mypy's own, which types `get` on a TypedDict.
    return (
        typed_dict_get_callback(ctx) if isinstance(ctx.type, types.TypedDictType) else ctx.default_return_type
    )


def _matches_in(node: object) -> Iterator[nodes.MatchStmt]:
    if isinstance(node, nodes.MatchStmt):
        yield node
    children = node if isinstance(node, list) else [getattr(node, field, None) for field in _BLOCK_FIELDS]
    for child in filter(None, children):
        yield from _matches_in(child)


@cache
def _unchecked_matches(file: nodes.MypyFile) -> list[nodes.MatchStmt]:
    return list(_matches_in(file))


def _check_pattern(
    checker: TypeChecker, pattern: patterns.Pattern | None, subject: types.Type | None
) -> None:
    match pattern:
        case patterns.ValuePattern():
            _report(checker, pattern.expr, _allowed(subject), pattern)
        case patterns.AsPattern():
            _check_pattern(checker, pattern.pattern, subject)
        case patterns.OrPattern() | patterns.SequencePattern():
            for part in pattern.patterns:
                _check_pattern(checker, part, subject)
        case patterns.ClassPattern(class_ref=nodes.RefExpr(node=nodes.TypeInfo() as info)):
            fields = [field["name"] for field in info.metadata.get("dataclass", {}).get("attributes", ())]
            positional = zip(fields, pattern.positionals, strict=False)
            for name, part in (*positional, *zip(pattern.keyword_keys, pattern.keyword_values, strict=True)):
                field = info.get(name)
                _check_pattern(checker, part, field.type if field else None)


def _check_matches(ctx: AttributeContext) -> types.Type:
    """mypy has no hook for `match`. At each use of a field, check those whose subject has a type by now."""
    assert isinstance(ctx.api, TypeChecker)
    unchecked = _unchecked_matches(ctx.api.tree)
    for match in unchecked.copy():
        subject = ctx.api.lookup_type_or_none(match.subject)
        if match.subject is ctx.context:
            subject = ctx.default_attr_type
        elif isinstance(match.subject, nodes.NameExpr) and isinstance(match.subject.node, nodes.Var):
            subject = match.subject.node.type
        if subject:
            unchecked.remove(match)
            for pattern in match.patterns:
                _check_pattern(ctx.api, pattern, subject)
    return ctx.default_attr_type


class _LiteralsPlugin(Plugin):
    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], types.Type] | None:
        is_standard = fullname.startswith(("builtins.", "typing.", "collections."))
        return _check_operation if is_standard and fullname.rpartition(".")[2] in _COMPARING_METHODS else None

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], types.Type] | None:
        return _check_matches if fullname.startswith("compiler_core.") else None


def plugin(version: str) -> type[Plugin]:
    return _LiteralsPlugin

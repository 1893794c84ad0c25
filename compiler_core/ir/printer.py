"""Prints IR in MLIR's custom syntax.

An operation is printed by filling in the syntax of its row in `operations`. Values are named after their
hints, so that the reader sees `%n` rather than `%17`. Derived types get aliases, whose definitions precede
the module.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from compiler_core.ir.names import Names, quote, symbol
from compiler_core.ir.nodes import Binding, Label, Module, Op, Region, Value
from compiler_core.ir.numbers import float_text
from compiler_core.ir.operations import DICTIONARY, OPERATIONS, Fragment, Trait
from compiler_core.ir.types import (
    I1,
    AnyRank,
    Array,
    Box,
    Class,
    Complex,
    Float,
    Function,
    Heap,
    Integer,
    Logical,
    Ptr,
    RecordType,
    Type,
    element_of,
    parts_of,
    pointee,
    rank_of,
)
from compiler_core.results import Span

if TYPE_CHECKING:
    from compiler_core.pft.location import Loc

Locate = Callable[["Loc"], Span]

_ROLES: dict[type, str] = {Heap: "allocatable", Ptr: "pointer"}
_WIDTH = 100
_INDENT = "  "


def print_module(module: Module, locate: Locate | None = None) -> str:
    """With `locate`, every operation ends in its source position."""
    printer = Printer(locate)
    body = "".join(printer.op(op, _INDENT) for op in module.symbols.values())
    entries = ["omp.is_target_device = true"] * module.device
    if module.requirements:
        entries.append(f"omp.requires = #omp<clause_requires {'|'.join(sorted(module.requirements))}>")
    attributes = f" attributes {{{', '.join(entries)}}}" if entries else ""
    return f"{printer.aliases()}module{attributes} {{\n{body}}}\n"


def literal_text(value: Any, type_: Type) -> str:
    if isinstance(type_, Complex):
        return f"({literal_text(value.real, type_.part)}, {literal_text(value.imag, type_.part)})"
    return float_text(value, type_) if isinstance(type_, Float) else str(int(value))


def _dense(elements: Sequence[Any], array: Array) -> str:
    type_ = Integer(8 * array.element.kind) if isinstance(array.element, Logical) else array.element
    items = [literal_text(element, type_) for element in elements]
    for extent in array.extents:
        assert extent
        items = [f"[{', '.join(items[at : at + extent])}]" for at in range(0, len(items), extent)]
    return f"dense<{items[0]}> : tensor<{'x'.join(map(str, reversed(array.extents)))}x{type_}>"


class Printer:
    def __init__(self, locate: Locate | None) -> None:
        self._locate = locate
        self._names = Names()
        self._named: dict[Value | Label, str] = {}
        self._spelled: dict[Type, str] = {}
        self._aliases: dict[str, str] = {}

    def aliases(self) -> str:
        return "".join(f"{alias} = {definition}\n" for alias, definition in self._aliases.items())

    def op(self, op: Op, indent: str) -> str:
        if "symbol" in op.attributes and Trait.ISOLATED in OPERATIONS[op.name].traits:
            self._names = Names()
        text = indent + (f"{self._list(op.results)} = " if op.results else "") + op.name
        for fragment in OPERATIONS[op.name].fragments:
            if fragment.optional and not all(is_present(self._part(op, key)) for key in fragment.keys):
                continue
            added = self._fragment(op, fragment, indent)
            column = len(text) - text.rfind("\n")
            if not fragment.joined:
                clause = fragment.optional and op.regions and not added.startswith(("{", "=", "else"))
                wraps = clause and ("\n" in added or column + len(added) > _WIDTH)
                text += f"\n{indent}{_INDENT * 2}" if wraps and op.name.startswith("omp.") else " "
            text += added
        if self._locate and op.loc:
            span = self._locate(op.loc)
            text += f" loc({quote(str(span.path))}:{span.line + 1}:{span.column + 1})"
        return text + "\n"

    def _part(self, op: Op, key: str) -> Any:
        match key:
            case "operands":
                return tuple(op.uses())
            case "results":
                return op.results
            case "arguments":
                return op.arguments
            case "attributes":
                return self._dictionary(op)
            case "0" | "1":
                return op.regions[int(key)] if int(key) < len(op.regions) else None
        return op.operands.get(key) or op.bindings.get(key) or op.attributes.get(key)

    def _dictionary(self, op: Op) -> str | None:
        entries = [
            form.replace("{:string}", quote(str(value))) if "{:string}" in form else form.format(value)
            for key, value in op.attributes.items()
            if (form := DICTIONARY.get(key))
        ]
        return f"{{{', '.join(entries)}}}" if entries else None

    def _fragment(self, op: Op, fragment: Fragment, indent: str) -> str:
        return "".join(
            literal + (self._styled(op, key, style, indent) if key else "")
            for literal, key, style in fragment.parts
        )

    def _styled(self, op: Op, key: str, style: str, indent: str) -> str:
        part = self._part(op, key)
        match style:
            case "":
                return self._list(part if isinstance(part, tuple) else (part,))
            case "types":
                return self._types(part)
            case "typed" if isinstance(part[0], Binding):
                modifier = "mod: task, " if key == "reduction" and "for_tasks" in op.attributes else ""
                return modifier + self._bindings(part, indent + _INDENT * 3)
            case "typed":
                return f"{self._list(part)} : {self._types(part)}"
            case "result_types":
                is_bare = len(part) == 1 and not isinstance(part[0].type, Function)
                return self._types(part) if is_bare else f"({self._types(part)})"
            case "first_type":
                return self._type(part[0].type)
            case "pointee":
                return self._type(pointee(part[0].type))
            case "parameters":
                return self._declared(op.arguments) if op.regions else self._list(part)
            case "assigned":
                return ", ".join(
                    f"{self._name(binding.inner)} = {self._name(binding.outer)}" for binding in part
                )
            case "depend":
                pairs = zip(op.attributes["depend_kinds"], part, strict=True)
                return ", ".join(f"taskdepend{k} -> {self._name(v)} : {self._type(v.type)}" for k, v in pairs)
            case "number" if op.result.type == I1:
                return "true" if part else "false"
            case "number":
                return f"{literal_text(part, op.result.type)} : {op.result.type}"
            case "dense":
                return _dense(part, op.attributes["type"])
            case "indices":
                return ", ".join(f"{index} : index" for index in part)
            case "paths":
                return ", ".join(str(list(path)) for path in part)
            case "string":
                return quote(part)
            case "length":
                return str(len(part))
            case "symbol":
                return symbol(part)
            case "keyword":
                return key
            case "region" | "entered_region":
                return self._region(part, indent, style == "entered_region")
        assert style == "nothing", style
        return ""

    def _bindings(self, bindings: Sequence[Binding], indent: str) -> str:
        entries = [
            (f"{symbol(binding.recipe)} " if binding.recipe else "")
            + f"{self._name(binding.outer)} -> {self._name(binding.inner)}"
            for binding in bindings
        ]
        types = [self._type(binding.outer.type) for binding in bindings]
        line = f"{', '.join(entries)} : {', '.join(types)}"
        if len(indent) + len(line) <= _WIDTH or len(bindings) == 1:
            return line
        return f"{_filled(entries, indent)}\n{indent}: {_filled(types, indent + _INDENT)}"

    def _region(self, region: Region, indent: str, declares_arguments: bool) -> str:
        # A chain of `else if` nests without end, and its blanks would grow as the square of its length.
        lines, inner = ["{\n"], (indent + _INDENT)[:_WIDTH]
        for block in region.blocks:
            if block is not region.entry:
                lines.append(f"{indent}{self._name(block.label)}:\n")
            elif declares_arguments and block.arguments:
                lines.append(f"{indent}^bb0({self._declared(block.arguments)}):\n")
            # An empty `fir.result` is implied.
            lines += [self.op(op, inner) for op in block.ops if op.name != "fir.result" or op.operands]
        return "".join(lines) + indent + "}"

    def _declared(self, values: Iterable[Value]) -> str:
        return ", ".join(f"{self._name(value)}: {self._type(value.type)}" for value in values)

    def _list(self, items: Iterable[object]) -> str:
        return ", ".join(map(self._item, items))

    def _item(self, item: object) -> str:
        if isinstance(item, Value | Label):
            return self._name(item)
        return self._type(item) if isinstance(item, Type) else str(item)

    def _name(self, item: Value | Label) -> str:
        if item not in self._named:
            is_label = isinstance(item, Label)
            hint = f"bb.{item.hint}".rstrip(".") if is_label else item.hint
            self._named[item] = ("^" if is_label else "%") + self._names.fresh(hint)
        return self._named[item]

    def _types(self, values: Iterable[Value]) -> str:
        return ", ".join(self._type(value.type) for value in values)

    def _type(self, type_: Type) -> str:
        text = self._spelled.get(type_)
        if text is None:
            text = str(type_)
            parts = [(str(part), self._type(part)) for part in parts_of(type_)]
            if isinstance(type_, Function):
                returns = self._type(type_.returns) if type_.returns else "()"
                text = f"({', '.join(map(self._type, type_.parameters))}) -> {returns}"
            elif parts and not isinstance(type_, RecordType):
                text = text.replace(*parts[0])
            if isinstance(type_, RecordType) and type_.fields is not None:
                self._aliases.setdefault(text, type_.definition())
            elif isinstance(type_, Box):
                alias = _descriptor_alias(type_)
                text = alias if self._aliases.setdefault(alias, text) == text else text
            self._spelled[type_] = text
        return text


def _descriptor_alias(box: Box) -> str:
    """Such as `!allocatable_f64_2d`, since the type is long and stands on most lines."""
    held, role = pointee(box), _ROLES.get(type(box.element), "box")
    element = re.findall(r"[^\W_]+", str(element_of(held)).replace("!fir.", ""))
    rank = ["any_rank"] if isinstance(held, AnyRank) else [f"{rank_of(held)}d"] * bool(rank_of(held))
    return "!" + "_".join([role, *["class"] * isinstance(box, Class), *element, *rank])


def is_present(part: object) -> bool:
    return part is not None and part != ()


def _filled(items: Sequence[str], indent: str) -> str:
    """The items with commas between them, on as few lines as fit."""
    lines = [items[0]]
    for item in items[1:]:
        if len(indent) + len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append(item)
        else:
            lines[-1] += f", {item}"
    return f",\n{indent}".join(lines)

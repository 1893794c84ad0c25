"""Checks the rules that code generation relies on. A failure is a fault of ours, not of the user's.

`verify` takes a module and raises `InvalidIR` at the first bad operation. It walks each region down its
dominator tree with the set of values defined so far, which finds any use that its definition does not
dominate. Each operation is also checked against the rules for its name, such as which loop wrapper may hold
which.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from compiler_core.ir.nodes import Block, Label, Module, Op, Region, Value
from compiler_core.ir.operations import OPERATIONS, Trait, has_trait
from compiler_core.ir.types import I1, Address, Box, Float, Integer, Type, pointee, rank_of

_WRAPS = {
    "omp.distribute": {"omp.wsloop", "omp.simd"},
    "omp.wsloop": {"omp.simd"},
    "omp.taskloop": {"omp.simd"},
    "omp.simd": set(),
}
_JUMPS = {"cf.br", "cf.cond_br", "fir.unreachable"}


class InvalidIR(Exception):
    def __init__(self, op: Op, problem: str) -> None:
        super().__init__(f"{op.name}: {problem}")
        self.loc = op.loc


def verify(module: Module) -> None:
    """Raises `InvalidIR` for the first operation that breaks a rule."""
    for op in module.symbols.values():
        _verify(op, None, set(), module)


def successors(block: Block) -> list[Label]:
    return [part for op in block.ops[-1:] for part in op.attributes.values() if isinstance(part, Label)]


def reachable_blocks(region: Region) -> list[Block]:
    """In reverse postorder, so each block comes after those that dominate it."""
    blocks = {block.label: block for block in region.blocks}
    order, seen = [], {region.entry.label}
    path = [(region.entry, successors(region.entry))]
    while path:
        pending = path[-1][1]
        if not pending:
            order.append(path.pop()[0])
        elif (label := pending.pop()) not in seen:
            seen.add(label)
            path.append((blocks[label], successors(blocks[label])))
    return order[::-1]


def _dominator_tree(region: Region) -> dict[Label, list[Block]]:
    """The blocks that each one immediately dominates, by Cooper, Harvey and Kennedy's iteration."""
    order = reachable_blocks(region)
    number = {block.label: at for at, block in enumerate(order)}
    parent, changed = {0: 0}, True
    while changed:
        changed = False
        for at, block in enumerate(order):
            for target in (number[label] for label in successors(block)):
                first, second = at, parent.get(target, at)
                while first != second:
                    first, second = (parent[first], second) if first > second else (first, parent[second])
                changed |= parent.get(target) != first
                parent[target] = first
    children: dict[Label, list[Block]] = {block.label: [] for block in order}
    for at, block in enumerate(order[1:], 1):
        children[order[parent[at]].label].append(block)
    return children


def _verify(op: Op, parent: Op | None, visible: set[Value], module: Module) -> None:
    for problem in _problems(op, parent, visible, module):
        raise InvalidIR(op, problem)
    if not op.regions:
        return
    inside = set() if has_trait(op.name, Trait.ISOLATED) else visible
    bound = [binding.inner for group in op.bindings.values() for binding in group]
    inside.update(bound)
    for region in op.regions:
        children = _dominator_tree(region)
        pending: list[Block | list[Value]] = [region.entry]
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                inside.difference_update(item)
                continue
            inside.update(item.arguments)
            for inner in item.ops:
                _verify(inner, op, inside, module)
                inside.update(inner.results)
            pending.append([*item.arguments, *(value for inner in item.ops for value in inner.results)])
            pending += children[item.label]
    inside.difference_update(bound)


def _problems(op: Op, parent: Op | None, visible: set[Value], module: Module) -> Iterator[str]:
    if missing := OPERATIONS[op.name].required.difference(op.operands, op.bindings, op.attributes):
        yield f"{min(missing)} is missing"
    for value in op.uses():
        if value not in visible:
            yield f"%{value.hint or '?'} does not dominate its use, or lies outside an isolated region"
    for symbol in _symbols(op) if op.attributes or op.bindings else ():
        if symbol and symbol not in module.symbols:
            yield f"@{symbol} is not in the module"
    if not _well_typed(op, module):
        yield f"wrong operand types ({', '.join(str(value.type) for value in op.uses())})"
    if op.regions or op.name.startswith("omp."):
        yield from _loop_problems(op, parent)
    for region in op.regions:
        yield from _region_problems(op, region)


def _symbols(op: Op) -> list[str | None]:
    recipes = [binding.recipe for group in op.bindings.values() for binding in group]
    return [*recipes, *map(op.attributes.get, ("callee", "symbol", "mapper"))]


def _region_problems(op: Op, region: Region) -> Iterator[str]:
    labels = {block.label for block in region.blocks[1:]}
    if labels and op.name in ("fir.if", "fir.do_loop"):
        yield "its regions have one block"
    for block in region.blocks:
        ends = [inner for inner in block.ops if has_trait(inner.name, Trait.TERMINATOR)]
        if has_trait(op.name, Trait.WRAPPER):
            continue
        if not ends or ends != block.ops[-1:]:
            yield "each block must end in its only terminator"
        if not labels.issuperset(successors(block)):
            yield "a branch leaves the region"
        if ends[0].name not in _JUMPS and OPERATIONS[op.name].terminator not in (None, ends[0].name):
            yield f"{ends[0].name} cannot end its region"
        if ends[0].name in ("fir.result", "func.return"):
            expected = _returned(op) if op.name == "func.func" else _types(op.results)
            if _types(tuple(ends[0].uses())) != expected:
                yield f"{ends[0].name} gives values of the wrong types"


def _loop_problems(op: Op, parent: Op | None) -> Iterator[str]:
    wrapped = parent is not None and has_trait(parent.name, Trait.WRAPPER)
    if op.name == "omp.loop_nest" and not wrapped:
        yield "it must be inside a loop wrapper"
    if has_trait(op.name, Trait.WRAPPER):
        inner = [nested.name for nested in op.body.ops()]
        if len(inner) != 1 or inner[0] not in {"omp.loop_nest", *_WRAPS[op.name]}:
            yield "a wrapper holds one omp.loop_nest, or one wrapper that it can form a composite with"
        if _shares_among_threads(op) and (parent is None or parent.name != "omp.parallel"):
            yield "around omp.wsloop it must be directly inside omp.parallel"
        composite = wrapped or inner != ["omp.loop_nest"]
    else:
        composite = op.name == "omp.parallel" and any(map(_shares_among_threads, op.body.ops()))
    if composite != ("composite" in op.attributes):
        yield "omp.composite is missing" if composite else "omp.composite marks a leaf that stands alone"


def _shares_among_threads(op: Op) -> bool:
    return op.name == "omp.distribute" and any(inner.name == "omp.wsloop" for inner in op.body.ops())


def _types(values: tuple[Value, ...]) -> list[Type]:
    return [value.type for value in values]


def _returned(function: Op) -> list[Type]:
    return [function.attributes["returns"]] if "returns" in function.attributes else []


def _same(*values: Value) -> bool:
    return all(value.type == values[0].type for value in values)


def _holds(address: Value, value: Value) -> bool:
    return isinstance(address.type, Address) and address.type.element == value.type


def _indexes(op: Op) -> bool:
    base, indices = op.operand("base").type, op.operands["indices"]
    shaped = isinstance(base, Box) or "shape" in op.operands
    integers = all(isinstance(index.type, Integer) for index in indices)
    return shaped and integers and rank_of(pointee(base)) == len(indices)


_TYPE_RULES: dict[str, Callable[[Op], bool]] = {
    "arith.cmpi": lambda op: _same(*op.uses()) and isinstance(op.operand("lhs").type, Integer),
    "arith.cmpf": lambda op: _same(*op.uses()) and isinstance(op.operand("lhs").type, Float),
    "arith.select": lambda op: _same(op.operand("lhs"), op.operand("rhs"), op.result),
    "fir.load": lambda op: _holds(op.operand("address"), op.result),
    "fir.store": lambda op: _holds(op.operand("address"), op.operand("value")),
    "fir.array_coor": _indexes,
    "omp.atomic.write": lambda op: _holds(op.operand("address"), op.operand("value")),
    "omp.loop_nest": lambda op: _same(*op.uses(), *op.arguments),
}


def _well_typed(op: Op, module: Module) -> bool:
    for key in ("condition", "if_expr", "final"):
        if key in op.operands and op.operand(key).type != I1:
            return False
    if op.name == "fir.call":
        callee = module.symbols[op.attributes["callee"]]
        if not callee.regions and op.attributes["callee"].endswith("_"):
            return True  # The calls of an external procedure need not agree with each other.
        parameters = list(callee.attributes.get("parameters", ()))
        return _types(tuple(op.uses())) == parameters and _types(op.results) == _returned(callee)
    if has_trait(op.name, Trait.SAME_TYPE):
        return _same(*op.uses(), op.result)
    return op.name not in _TYPE_RULES or _TYPE_RULES[op.name](op)

"""Dead code elimination, and merging of equal shapes.

It takes a function and its module, and gives a module without the pure operations and the symbols that
nothing uses. Lowering can therefore bind every variable on entry, and a preview still shows only what the
code needs.
"""

from __future__ import annotations

from collections import Counter

from compiler_core.ir import Module, Op, Value

_SHAPES = ("fir.shape", "fir.shape_shift", "fir.shift")
_NAMING = ("symbol", "callee", "lock", "mapper")
_PURE_DIALECTS = ("arith.", "math.", "omp.map.", "omp.threadprivate")
_PURE = frozenset(
    f"fir.{name}"
    for name in (
        *("absent", "address_of", "alloca", "array_coor", "box_addr", "box_dims", "box_elesize"),
        *("box_offset", "convert", "coordinate_of", "embox", "extract_value", "insert_value", "is_present"),
        *("box_rank", "box_tdesc", "rebox_assumed_rank"),
        *("load", "rebox", "shape", "shape_shift", "shift", "slice", "string_lit", "undefined", "zero_bits"),
    )
)


def _sweep(op: Op, uses: Counter[Value]) -> None:
    # Backwards, so that removing a use can free its definition in the same pass.
    for region in reversed(op.regions):
        for block in reversed(region.blocks):
            kept = []
            for inner in reversed(block.ops):
                is_pure = inner.name in _PURE or inner.name.startswith(_PURE_DIALECTS)
                if is_pure and not any(map(uses.get, inner.results)):
                    for value in inner.uses():
                        uses[value] -= 1
                else:
                    if inner.regions:
                        _sweep(inner, uses)
                    kept.append(inner)
            block.ops = kept[::-1]


def _share_shapes(function: Op) -> None:
    """Arrays that are declared alike need only one shape."""
    same: dict[Value, Value] = {}
    for op in function.walk():
        if "shape" in op.operands:
            op.operands["shape"] = (same.get(op.operand("shape"), op.operand("shape")),)
        for block in [block for region in op.regions for block in region.blocks] if op.regions else ():
            first: dict[object, Value] = {}
            for shape in (inner for inner in block.ops if inner.name in _SHAPES):
                same[shape.result] = first.setdefault((shape.name, shape.operands["values"]), shape.result)


def clean_up(module: Module, *functions: Op) -> Module:
    """A module of these functions and the symbols that they still refer to."""
    for function in functions:
        _share_shapes(function)
    used, pending = set(functions), list(functions)
    while pending:
        top = pending.pop()
        _sweep(top, Counter([value for op in top.walk() for value in op.uses()]))
        for op in top.walk():
            if not op.bindings and op.attributes.keys().isdisjoint(_NAMING):
                continue
            symbols = [op.attributes.get(key) for key in _NAMING]
            symbols += [binding.recipe for bindings in op.bindings.values() for binding in bindings]
            found = {module.symbols[symbol] for symbol in symbols if symbol} - used
            used |= found
            pending += found
    return Module((op for op in module.symbols.values() if op in used), device=module.device)

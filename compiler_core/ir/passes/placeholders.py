"""Turns the placeholders for the host's values, in a function of kernels, into that function's arguments."""

from __future__ import annotations

from compiler_core.ir import Op


def take_placeholders_as_arguments(function: Op) -> None:
    entry = function.body.entry
    entry.arguments = tuple(op.result for op in entry.ops if op.name == "fir.undefined")
    entry.ops = [op for op in entry.ops if op.name != "fir.undefined"]
    if entry.arguments:
        function.attributes["parameters"] = tuple(value.type for value in entry.arguments)

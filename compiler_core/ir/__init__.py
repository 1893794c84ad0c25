"""MLIR's `omp` dialect over a small part of `fir`, `arith`, `math`, `func` and `cf`.

Types are in `compiler_core.ir.types`, and each operation's parts in `compiler_core.ir.operations`.
"""

from compiler_core.ir.builder import Builder
from compiler_core.ir.nodes import Binding, Block, Label, Module, Op, Region, Unsupported, Value, bind
from compiler_core.ir.printer import print_module
from compiler_core.ir.verifier import InvalidIR, verify

__all__ = [
    "Binding",
    "Block",
    "Builder",
    "InvalidIR",
    "Label",
    "Module",
    "Op",
    "Region",
    "Unsupported",
    "Value",
    "bind",
    "print_module",
    "verify",
]

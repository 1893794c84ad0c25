"""The IR: MLIR's `omp` dialect over a small part of `fir`, `arith`, `math`, `func` and `cf`.

Lowering builds it, users read it, and code generation takes nothing else. It prints as real MLIR, which
`fir-opt-22` accepts. Read the files in this order:

- `nodes`: a `Module` holds operations, which hold regions of blocks of further operations. There is one class
  `Op` for all of them, told apart by name.
- `types` and `sizes`: the types of values, and their bytes.
- `operations`: one row for each operation, whose syntax also declares its operands and attributes.
- `cursor`, `values` and `builder`: the three layers of `Builder`, from the insertion point up to whole
  constructs.
- `printer` and `verifier`: both are driven by the rows, so a new operation rarely needs code in them.
- `abridged`: a short form of the printed IR, for hovers.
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

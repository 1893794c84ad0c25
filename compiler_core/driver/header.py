"""Writes the C header of a build: a descriptor for each rank, and for each kernel its symbol and arguments.

A kernel's structure is its parameter buffer. Each member starts a new eight bytes, so the structure can be
given to `cuLaunchKernel` whole, or as the addresses of its members.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from compiler_core.codegen.llvm_types import DESCRIPTOR_VERSION
from compiler_core.codegen.signature import Datum, Formula, Signature, distinct
from compiler_core.patterns import regex

_TYPES = {
    **{f"{kind}({size})": f"int{8 * size}_t" for kind in ("integer", "logical") for size in (1, 2, 4, 8)},
    "real(4)": "float",
    "real(8)": "double",
    "complex(4)": "omp_lsp_complex4",
    "complex(8)": "omp_lsp_complex8",
}
_RESERVED = regex(
    # The words of C and C++ that Fortran allows as names, and the macros that compilers and libc define.
    "alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|class|co_await|co_return"
    "|co_yield|compl|complex|concept|const|const_cast|consteval|constexpr|constinit|continue|decltype|default"
    "|delete|do|double|dynamic_cast|else|enum|errno|explicit|export|extern|false|float|for|friend|goto|i386|if"
    "|inline|int|linux|long|mutable|namespace|new|noexcept|not|not_eq|nullptr|operator|or|or_eq|private"
    "|protected|public|register|reinterpret_cast|requires|restrict|return|short|signed|sizeof|static"
    "|static_assert|static_cast|stderr|stdin|stdout|struct|switch|template|this|thread_local|throw|true|try"
    r"|typedef|typeid|typename|typeof|union|unix|unsigned|using|virtual|void|volatile|while|xor|xor_eq|\w+_t"
)
MARK = "/* Written by omp-lsp build."
_START = f"""\
{MARK} It is C11 and C++11. Every address is one on the device. */
#pragma once

#include <stdalign.h>
#include <stdint.h>

#ifndef OMP_LSP_DESCRIPTOR_VERSION
#define OMP_LSP_DESCRIPTOR_VERSION {DESCRIPTOR_VERSION}

typedef struct {{ float re, im; }} omp_lsp_complex4;
typedef struct {{ double re, im; }} omp_lsp_complex8;
typedef struct {{ int64_t lower_bound, extent, stride_bytes; }} omp_lsp_dimension;

/* Flang's CFI_cdesc_t. Only a derived type needs the addendum, which starts with its dynamic type. */
#define OMP_LSP_DESCRIPTOR_HEAD \\
  void *base_address; uint64_t element_bytes; int32_t version; uint8_t rank, type, attribute, flags;
#define OMP_LSP_DESCRIPTOR(RANK) \\
  struct {{ OMP_LSP_DESCRIPTOR_HEAD omp_lsp_dimension dimensions[RANK]; int64_t addendum[2]; }}

typedef struct {{ OMP_LSP_DESCRIPTOR_HEAD int64_t addendum[2]; }} omp_lsp_descriptor0;
{"".join(f"typedef OMP_LSP_DESCRIPTOR({rank}) omp_lsp_descriptor{rank};{chr(10)}" for rank in range(1, 16))}\
#endif
"""


def c_header(kernels: Mapping[str, Signature]) -> str:
    """The kernels are by their symbols."""
    uses = Counter(kernel["short_name"] for kernel in kernels.values())
    names = (
        kernel["short_name"] if uses[kernel["short_name"]] == 1 else symbol.lstrip("_")
        for symbol, kernel in kernels.items()
    )
    parts = (
        "\n".join(_kernel(name, symbol, kernel))
        for name, (symbol, kernel) in zip(_identifiers(list(names)), kernels.items(), strict=True)
    )
    return "\n".join((_START, *parts))


def _identifiers(names: list[str]) -> list[str]:
    """The user's own names stay. Any other yields to them, as `x.extent1` does to a variable `x_extent1`."""
    taken, found = set(names), []
    for name in names:
        spelt = re.sub(r"\W", "_", name, flags=re.ASCII)
        while (spelt != name and spelt in taken) or _RESERVED.fullmatch(spelt):
            spelt += "_"
        taken.add(spelt)
        found.append(spelt)
    return found


def _kernel(name: str, symbol: str, kernel: Signature) -> Iterator[str]:
    arguments = kernel["arguments"]
    yield f'#define {name.upper()}_SYMBOL "{symbol}"'
    yield f"#define {name.upper()}_THREADS {kernel['launch']['threads']}"
    yield "typedef struct {"
    members = _identifiers(distinct(argument["name"] for argument in arguments))
    for member, argument in zip(members, arguments, strict=True):
        yield f"  alignas(8) {_c_type(argument)}{member}; /* {_description(argument)} */"
    yield f"}} {name}_arguments;"
    for variable in kernel["globals"]:
        yield f"/* It uses the global {variable['symbol']}: {_description(variable)} */"
    yield ""


def _c_type(argument: Datum) -> str:
    if argument["passing"] == "descriptor":
        return f"omp_lsp_descriptor{argument['rank']} *"
    if argument["passing"] == "value":
        return f"{_TYPES[argument['element']]} " if argument["element"] in _TYPES else "void *"
    return f"{'const ' * (argument['direction'] == 'in')}{_TYPES.get(argument['element'], 'void')} *"


def _description(datum: Datum) -> str:
    if datum["direction"] == "none":
        return "not read"
    if "computed_as" in datum:
        return _text(datum["computed_as"]) if datum["computed_as"] else "as the Fortran declares it"
    shape = f", shape ({', '.join(map(_text, datum['shape']))})" * bool(datum["rank"])
    codes = datum.get("descriptor")
    described = f", type {codes['type']}, attribute {codes['attribute']}" if codes else ""
    return f"{datum['direction']}: {datum['element']}{shape}{described}"


def _text(formula: Formula, is_operand: bool = False) -> str:
    if not isinstance(formula, list):
        return ":" if formula is None else str(formula)
    operator, *operands = formula
    if str(operator).isalpha():
        return f"{operator}({', '.join(map(_text, operands))})"
    text = f" {operator} ".join(_text(operand, True) for operand in operands)
    return f"({text})" if is_operand else text

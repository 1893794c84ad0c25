"""The routines and constants of `mpi`, `mpi_f08` and `mpif.h`, as symbols made from `spec/mpi.py`.

Parsing them as Fortran would slow the start of every file that uses MPI. Like `omp_lib`'s, the procedures
have a signature and no unit, and a definition in the workspace is the one that is called.

A buffer takes any type, kind and rank. Its `intent(out)` means that the call writes some of it and leaves the
rest as it was. It has `asynchronous` if the transfer may go on after the call, and the marks below.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache

from compiler_core.patterns import regex
from compiler_core.pft.nodes import UnitId
from compiler_core.project.files import BUILTIN_MODULES
from compiler_core.sema.symbols import Bounds, Constant, Generic, Procedure, Signature, Symbol, Variable
from compiler_core.sema.typed import Expr, StructureConstructor, scalar
from compiler_core.sema.types import (
    DOUBLE,
    INT64,
    INTEGER,
    LOGICAL,
    Owner,
    RecordRef,
    Type,
    character,
    unknown,
)
from compiler_core.spec import mpi
from compiler_core.spec.names import AttributeName

IN_PLACE: AttributeName = "mpi in place"
"""A receive buffer that is also read when the call's first argument is `MPI_IN_PLACE`."""
ROOT_ONLY: AttributeName = "mpi root only"
"""A buffer that only the root process reads or writes."""
ADDRESS_ONLY: AttributeName = "mpi address only"
"""The call only takes the buffer's address. An intent is that of a persistent request's `mpi_start`."""

WITH_GAPS = -2
"""The address that compiled code gives for an `asynchronous` buffer that is not contiguous."""

_ADDED = ("mpi_", "pmpi_", "mpix_", "pmpix_", "ompi_")
PREFIXES = {"mpi": _ADDED, "mpi_f08": (*_ADDED, "c_")}
"""Of the other names that are taken on trust. Open MPI's `mpi_f08` passes on `iso_c_binding`."""
DECLARATIONS = {
    module: UnitId(BUILTIN_MODULES / f"omp_lsp_{module}.f90", (f"omp_lsp_{module}",), (0,))
    for module in ("mpi", "mpi_f08")
}
"""The Fortran that holds each module's types and variables."""

_HANDLES = ("comm", "datatype", "errhandler", "file", "group", "info", "message", "op", "request", "win")
_ANY_TYPE = unknown("an MPI buffer may have any type")
_TYPES = {
    **dict.fromkeys(("address", "offset", "count"), INT64),
    **dict.fromkeys(("buffer", "pointer"), _ANY_TYPE),
    "logical": LOGICAL,
    "double": DOUBLE,
    "string": character(None),
}
_MARKS: dict[str, AttributeName] = {"+": IN_PLACE, "^": ROOT_ONLY, "&": ADDRESS_ONLY, "~": "asynchronous"}
_INTENTS: dict[str, AttributeName] = {"": "intent(in)", ">": "intent(out)", "=": "intent(inout)"}
_NUMBER = regex(r"-?\d+|0x\w+")
_ARGUMENT = regex(r"([>=?]?)(\w+):?(\w*)(\*?)(.*)")


def mpi_signature(name: str) -> Signature | None:
    """That of an MPI routine, such as `mpi_send`. Positions and intents are the same in all three forms."""
    symbol = mpi_symbols("mpi").get(name.removeprefix("p"))
    return symbol.signature if isinstance(symbol, Procedure) else None


def is_mpi_symbol(symbol: str) -> bool:
    """Whether compiled code calls an MPI routine by it, as with `mpi_send_`."""
    return symbol.startswith("mpi_") and symbol.endswith("_") and mpi_signature(symbol[:-1]) is not None


@cache
def mpi_symbols(module: str) -> Mapping[str, Symbol]:
    """All of `mpi` or `mpi_f08` that is not in `DECLARATIONS`."""
    found = [*_constants(module), *_procedures(module), *(_comparisons() if module == "mpi_f08" else ())]
    return {symbol.name: symbol for symbol in found}


@cache
def _implied_types() -> dict[str, str]:
    return {name: type_ for type_, names in mpi.TYPES.items() for name in names.split()}


def _type(module: str, name: str) -> Type:
    if module == "mpi_f08" and name in (*_HANDLES, "status"):
        return Type("derived", record=RecordRef(Owner(DECLARATIONS[module]), f"mpi_{name}"))
    return _TYPES.get(name, INTEGER)


def _constants(module: str) -> Iterator[Symbol]:
    field = Variable("mpi_val", Owner(DECLARATIONS[module]), INTEGER)
    for type_name, words in mpi.CONSTANTS.items():
        type_, number = _type(module, type_name), 0
        for word in words.split():
            if _NUMBER.fullmatch(word):
                number = int(word, 0)
                continue
            value: Expr = scalar(INTEGER if type_.record else type_, number)
            yield Constant(
                f"mpi_{word}", StructureConstructor(type_, 0, ((field, value),)) if type_.record else value
            )
            number += 1


@cache
def _dummy(module: str, word: str) -> Symbol:
    parts = _ARGUMENT.fullmatch(word)
    assert parts is not None
    intent, name, type_name, array, marks = parts.groups()
    type_name = type_name or _implied_types().get(name, "integer")
    if type_name == "procedure":
        return Procedure(name, indirect=True)
    attributes: set[AttributeName] = {"dummy", *(_MARKS[mark] for mark in marks)}
    if intent != "?":
        attributes.add(_INTENTS[intent])
    if name == "ierror" and module == "mpi_f08":
        attributes.add("optional")
    owner, type_ = Owner(DECLARATIONS[module]), _type(module, type_name)
    if type_name == "buffer":
        return Variable(name, owner, type_, (), "assumed-rank", frozenset(attributes))
    is_array = bool(array) or (type_name == "status" and module == "mpi")
    dims = (Bounds(scalar(INTEGER, 1), None),) * is_array
    return Variable(name, owner, type_, dims, "assumed-size" if dims else "explicit", frozenset(attributes))


def _requesting(arguments: str, marks: str, info: str = "") -> str:
    """The arguments of the form that gives a request in place of a status, with `marks` on its buffers."""
    buffers = mpi.TYPES["buffer"].split()
    words = (word for word in arguments.split() if word != ">status")
    marked = (word + marks * (word.strip(">=+^") in buffers) for word in words)
    return f"{' '.join(marked)} {info} >request"


def _subroutines() -> Iterator[tuple[str, str]]:
    for group in (mpi.SUBROUTINES, mpi.TRANSFERS, mpi.COLLECTIVES, mpi.COMPLETED, mpi.ONE_SIDED):
        yield from group.items()
    for group, info in ((mpi.TRANSFERS, ""), (mpi.COLLECTIVES, "info")):
        for name, arguments in group.items():
            yield f"i{name}", _requesting(arguments, "~")
            yield f"{name}_init", _requesting(arguments, "~&", info)
    for name, arguments in mpi.COMPLETED.items():
        yield re.sub("^(file_|comm_|)", r"\1i", name), _requesting(arguments, "~")
    for name, arguments in mpi.ONE_SIDED.items():
        yield f"r{name}", _requesting(arguments, "")


def _procedure(module: str, name: str, words: list[str], result: str = "") -> Procedure:
    returned = Variable(name, Owner(DECLARATIONS[module]), _type(module, result)) if result else None
    dummies = tuple(_dummy(module, word) for word in words)
    return Procedure(name, signature=Signature(dummies, returned, frozenset(), None))


def _procedures(module: str) -> Iterator[Symbol]:
    for name, arguments in _subroutines():
        yield _procedure(module, f"mpi_{name}", [*arguments.split(), ">ierror"])
    for name, description in mpi.FUNCTIONS.items():
        result, *words = description.split()
        yield _procedure(module, f"mpi_{name}", words, result)


def _comparisons() -> Iterator[Symbol]:
    for operator, suffix in (("==", "eq"), ("/=", "ne")):
        specifics = tuple(
            _procedure("mpi_f08", f"mpi_{handle}_{suffix}", [f"a:{handle}", f"b:{handle}"], "logical")
            for handle in _HANDLES
        )
        yield Generic(f"operator({operator})", specifics)

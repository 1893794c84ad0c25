"""How to call a built kernel, in the form that the manifest has.

`driver/signature.py` fills these in, and `driver/header.py` and `runtime/calling` read them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from compiler_core.patterns import regex

_VALUE = regex(r"%[\w.$-]+")

Formula: TypeAlias = "int | str | list[Formula] | None"
"""A number, a variable's name, or an operation and its operands, as `["-", "n", 1]`. None is unknown."""

Direction = Literal["in", "out", "inout", "resident", "private", "none"]


class Descriptor(TypedDict):
    """What the descriptor holds besides an address and dimensions."""

    bytes: int
    type: int
    attribute: int
    dynamic_type: NotRequired[int]


class Datum(TypedDict):
    """An argument, a global variable, or a component of either."""

    name: str
    passing: Literal["value", "pointer", "descriptor"]
    """`pointer` for a global or a component that holds its data itself."""
    element: str
    """As in `real(8)`."""
    element_bytes: int | None
    rank: int
    shape: list[Formula]
    lower_bounds: list[Formula]
    descriptor: NotRequired[Descriptor]
    components: NotRequired[list[Datum]]
    contiguous: NotRequired[bool]
    direction: NotRequired[Direction]
    optional: NotRequired[bool]
    computed_as: NotRequired[Formula]
    """Of a hidden argument, such as `x.extent1`."""
    type: NotRequired[str]
    """Of an argument, in the IR."""
    symbol: NotRequired[str]
    """Of a global."""
    offset: NotRequired[int]
    """Of a component."""


class Need(TypedDict):
    """A `products.MemoryNeed`."""

    name: str
    bytes: Any
    for_team: bool


class Launch(TypedDict):
    threads: int
    """A team size that suits a GPU, with a generic kernel's main thread."""
    iterations: Formula
    iterations_per_team: int
    num_teams: Formula
    thread_limit: Formula
    """The smallest of the clauses that the launcher must apply. This and `num_teams` are 0 with no clause."""
    num_threads: int | None
    """`KernelCode.threads_wanted`."""
    spreads_iterations: bool
    calls_host: bool
    heap: list[Need]
    stack: list[Need]
    stack_is_unbounded: bool


class Signature(TypedDict):
    short_name: str
    arguments: list[Datum]
    globals: list[Datum]
    launch: Launch


def with_unread_values(signature: Signature, symbol: str, optimised: str) -> Signature:
    """A kernel's temporaries are often firstprivate by default. LLVM has found which it sets before use."""
    head, _, body = optimised.partition(f"@{symbol}(")[2].partition("\n}")[0].partition("\n")
    used = set(_VALUE.findall(body))
    arguments: list[Datum] = [
        {**datum, "direction": "none"}
        if datum["passing"] == "value" and "computed_as" not in datum and parameter not in used
        else datum
        for datum, parameter in zip(signature["arguments"], _VALUE.findall(head), strict=True)
    ]
    return {**signature, "arguments": arguments}


def distinct(names: Iterable[str]) -> list[str]:
    """Renaming in `use` lets a kernel have two variables of one name. They are `x` and `x#2`."""
    seen, found = Counter[str](), []
    for name in names:
        seen[name] += 1
        found.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return found

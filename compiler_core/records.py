"""`immutable`, which makes a class a dataclass that is quick both to define and to build.

`frozen=True` triples the cost of building an instance, so the type checker enforces it instead. And
`dataclass` compiles source text for each method of each class, which was a third of a small `check`. Here
the methods are compiled once for each number of fields, and each class gets a copy with its own names.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache
from types import FunctionType
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")

_METHODS = """\
def __init__(self, {parameters}): {assignments}
def __eq__(self, other):
    return ({ours}) == ({theirs}) if other.__class__ is self.__class__ else NotImplemented
def __hash__(self): return hash(({ours}))
"""


@cache
def _methods(count: int) -> dict[str, FunctionType]:
    """For fields named `_0`, `_1` and so on."""
    names, methods = [f"_{at}" for at in range(count)], dict[str, FunctionType]()
    source = _METHODS.format(
        parameters=", ".join(names),
        assignments="; ".join(f"self.{name} = {name}" for name in names) or "pass",
        ours="".join(f"self.{name}, " for name in names),
        theirs="".join(f"other.{name}, " for name in names),
    )
    exec(source, {}, methods)
    return methods


def _renamed(method: FunctionType, names: Sequence[str]) -> FunctionType:
    code, new = method.__code__, {f"_{at}": name for at, name in enumerate(names)}
    attributes, variables = (
        tuple([new.get(name, name) for name in old]) for old in (code.co_names, code.co_varnames)
    )
    return FunctionType(code.replace(co_names=attributes, co_varnames=variables), globals())


def _shown(record: Any) -> str:
    values = (f"{part.name}={getattr(record, part.name)!r}" for part in fields(record) if part.repr)
    return f"{type(record).__qualname__}({', '.join(values)})"


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[T]) -> type[T]:
    """It is compared and hashed by its fields, unless it has methods of its own for that.

    A class that uses `field` or `__post_init__` gets the methods that `dataclass` makes.
    No other may derive from it.
    """
    own = set(vars(cls))
    if hasattr(cls, "__post_init__") or any(isinstance(value, Field) for value in vars(cls).values()):
        return dataclass(slots=True, unsafe_hash="__hash__" not in own)(cls)
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or `dataclass` takes long to make one up.
    made: Any = dataclass(slots=True, init=False, repr=False, eq=False)(cls)
    parts = fields(made)
    for name, method in _methods(len(parts)).items():
        if name not in own:
            setattr(made, name, _renamed(method, [part.name for part in parts]))
    made.__init__.__defaults__ = tuple(part.default for part in parts if part.default is not MISSING)
    made.__init__.__qualname__ = cls.__qualname__
    if "__repr__" not in own:
        made.__repr__ = _shown
    result: type[T] = made
    return result

"""Dataclasses and named tuples that are quick both to define and to build.

The standard ones compile source text for each method of each class, which was a quarter of a small `check`.
Here a method is compiled once for each number of fields, and each class gets a copy with its own names.
`frozen=True` triples the cost of building an instance, so the type checker enforces it instead.

Their modules must postpone annotations. Every record has slots. Of `field`, only `default_factory` counts.
"""

from __future__ import annotations

from collections import ChainMap, namedtuple
from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, Field, dataclass, field
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

__all__ = ["NamedTuple", "immutable", "mutable", "unique"]

T = TypeVar("T")

_TEMPLATES = {
    "__init__": "def method(self, {parameters}): {assignments}",
    "__new__": "def method(cls, {parameters}): return new(cls, ({parameters}))",
    "__eq__": "def method(self, other): "
    "return ({ours}) == ({theirs}) if other.__class__ is self.__class__ else NotImplemented",
    "_replace": "def method(self, {parameters}): return new(type(self), ({changed}))",
    "__hash__": "def method(self): return hash(({ours}))",
}
_MOST_TUPLE_FIELDS = 24


@cache
def _template(method: str, count: int, fresh: tuple[int, ...]) -> FunctionType:
    """For fields named `_0`, `_1` and so on. Those at `fresh` have a default factory."""
    names, defined = [f"_{at}" for at in range(count)], dict[str, FunctionType]()
    values = (
        f"{name}.default_factory() if type({name}) is Field else {name}" if at in fresh else name
        for at, name in enumerate(names)
    )
    source = _TEMPLATES[method].format(
        parameters="".join(f"{name}, " for name in names),
        assignments="; ".join(map("self.{} = {}".format, names, values)) or "pass",
        ours="".join(f"self.{name}, " for name in names),
        changed="".join(f"self[{at}] if {name} is MISSING else {name}, " for at, name in enumerate(names)),
        theirs="".join(f"other.{name}, " for name in names),
    )
    exec(source, {"Field": Field, "MISSING": MISSING, "new": tuple.__new__}, defined)
    return defined["method"]


def _method(method: str, owner: str, names: Sequence[str], defaults: Sequence[object] = ()) -> FunctionType:
    first = len(names) - len(defaults)
    fresh = tuple([first + at for at, default in enumerate(defaults) if type(default) is Field])
    template, new = _template(method, len(names), fresh), {f"_{at}": name for at, name in enumerate(names)}
    code = template.__code__
    code = code.replace(
        co_names=tuple(map(new.get, code.co_names, code.co_names)),
        co_varnames=tuple(map(new.get, code.co_varnames, code.co_varnames)),
        co_qualname=f"{owner}.{method}",
    )
    return FunctionType(code, template.__globals__, method, tuple(defaults))


def _shown(record: Any) -> str:
    values = (f"{name}={getattr(record, name)!r}" for name in record.__match_args__)
    return f"{type(record).__qualname__}({', '.join(values)})"


class _Fields:
    """What `dataclasses.replace` and `fields` read. Most classes are never asked."""

    def __get__(self, _: object, owner: Any) -> object:
        types = ChainMap(*(vars(cls).get("__annotations__", {}) for cls in owner.__mro__))
        declared = {name: default for name, default in owner._defaults.items() if default is not MISSING}
        declared |= {"__annotations__": {name: types[name] for name in owner._defaults}, "__doc__": "Plain."}
        plain: Any = dataclass(init=False, repr=False, eq=False)(type(owner.__name__, (), declared))
        owner.__dataclass_fields__ = plain.__dataclass_fields__
        return plain.__dataclass_fields__


def _record(cls: type[T], *comparisons: str) -> type[T]:
    namespace: dict[str, Any] = {"__repr__": _shown, **vars(cls), "__qualname__": cls.__qualname__}
    inherited = getattr(cls, "_defaults", {})
    own = [name for name, kind in cls.__annotations__.items() if "ClassVar[" not in str(kind)]
    given = inherited | {name: namespace.pop(name, MISSING) for name in own}
    names, defaults = tuple(given), [default for default in given.values() if default is not MISSING]
    assert all(given[name] is not MISSING for name in names[len(names) - len(defaults) :]), cls
    for made_by_type in ("__dict__", "__weakref__"):
        namespace.pop(made_by_type, None)
    namespace["__init__"] = _method("__init__", cls.__qualname__, names, defaults)
    for comparison in comparisons:
        namespace.setdefault(comparison, _method(comparison, cls.__qualname__, names))
    namespace["__slots__"] = tuple([name for name in own if name not in inherited])
    namespace |= {"__match_args__": names, "_defaults": given, "__dataclass_fields__": _Fields()}
    return type(cls.__name__, cls.__bases__, namespace)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[T]) -> type[T]:
    """It is compared and hashed by its fields, unless it has methods of its own for that."""
    return _record(cls, "__eq__", "__hash__")


@dataclass_transform(field_specifiers=(field,))
def mutable(cls: type[T]) -> type[T]:
    """It is compared by its fields, and has no hash."""
    return _record(cls, "__eq__")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def unique(cls: type[T]) -> type[T]:
    """It is equal only to itself."""
    return _record(cls)


class _Tuple(tuple[Any, ...]):
    """What `collections.namedtuple` would define again for each class."""

    __slots__ = ()
    __repr__ = _shown
    _fields: tuple[str, ...]

    @classmethod
    def _make(cls, values: Iterable[Any]) -> _Tuple:
        return cls(*values)

    def _replace(self, /, **changes: object) -> Any:
        """Most classes never need their own, which is twice as fast as a general one."""
        owner: Any = type(self)
        owner._replace = _method("_replace", owner.__name__, self._fields, [MISSING] * len(self))
        return owner._replace(self, **changes)

    def _asdict(self) -> dict[str, object]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[object, ...]:
        return tuple(self)


_named_tuple: Callable[..., type] = namedtuple
_WIDEST = _named_tuple("Widest", [f"at{at}" for at in range(_MOST_TUPLE_FIELDS)])


class _NamedTupleMeta(type):
    def __new__(mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(mcs, name, bases, namespace)
        names = tuple(namespace["__annotations__"])
        defaults = [namespace[field] for field in names if field in namespace]
        namespace |= {field: getattr(_WIDEST, f"at{at}") for at, field in enumerate(names)}
        namespace |= {"__slots__": (), "_fields": names, "__match_args__": names}
        return type(
            name, (_Tuple, *bases[1:]), {**namespace, "__new__": _method("__new__", name, names, defaults)}
        )


if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class NamedTuple(metaclass=_NamedTupleMeta):
        """As that of `typing`."""

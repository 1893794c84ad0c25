"""Pickles of keys and results, which are trees of plain records.

A record is rebuilt by its constructor. That is several times as fast as pickle's own way with slots, and it
renews any hash that the record keeps, which differs between processes. A record that is equal only to itself
is refused, because its copy would not stand for it.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any

_Reducer = Callable[[Any], tuple[Callable[..., object], tuple[object, ...]]]


_recent_paths = lru_cache(maxsize=1 << 12)(Path)


def _path(text: str) -> Path:
    return _recent_paths(text)


def _reducer(cls: type[Any]) -> _Reducer:
    if issubclass(cls, Path):
        return lambda path: (_path, (str(path),))
    if not any("__eq__" in vars(base) for base in cls.__mro__[:-1]):
        raise pickle.PicklingError(f"a {cls.__name__} is equal only to itself")
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return lambda record: (cls, record[:])
    if not is_dataclass(cls):
        raise KeyError(cls)  # Pickle then goes its own way.
    if any(field.kw_only or (field.compare and not field.init) for field in fields(cls)):
        raise pickle.PicklingError(f"a {cls.__name__} cannot be rebuilt from its fields in order")
    names = [field.name for field in fields(cls) if field.init]
    if len(names) < 2:
        return lambda record: (cls, tuple([getattr(record, name) for name in names]))
    values = attrgetter(*names)
    return lambda record: (cls, values(record))


class _Reducers(dict[type, _Reducer]):
    def __missing__(self, cls: type) -> _Reducer:
        return self.setdefault(cls, _reducer(cls))


_REDUCERS = _Reducers()


def pickled(value: object) -> bytes | None:
    """None if no copy would be equal to it."""
    pickler = pickle.Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = _REDUCERS
    try:
        pickler.dump(value)
    except (
        pickle.PicklingError,
        AttributeError,
        TypeError,
        RecursionError,
    ):
        return None
    return file.getvalue()

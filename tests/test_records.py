"""Our records behave as the standard ones do, which the type checker takes them for."""

from __future__ import annotations

import dataclasses
import importlib
import pickle
import pkgutil
import re
from dataclasses import field, replace
from typing import ClassVar, Generic, TypeVar

import pytest

import compiler_core
from compiler_core import patterns
from compiler_core.records import NamedTuple, immutable, mutable, unique

T = TypeVar("T")


@immutable
class Base:
    type: str
    new: int


@immutable
class Derived(Base):
    limit: ClassVar[int] = 9
    new: int = 1
    more: tuple = ()


@mutable
class Tally:
    type: str
    seen: list = field(default_factory=list)


@unique
class Mark:
    name: str


class Pair(NamedTuple, Generic[T]):
    new: T
    count: int = 2

    @property
    def twice(self):
        return 2 * self.count


def test_an_immutable_is_compared_hashed_and_shown_by_its_fields():
    record = Derived("a", more=(2,))
    assert repr(record) == "Derived(type='a', new=1, more=(2,))"
    assert {record, Derived("a", 1, (2,))} == {pickle.loads(pickle.dumps(record))}
    assert replace(record, new=3) == Derived("a", 3, (2,)) != record
    assert Base("a", 1) != Derived("a", 1) and Derived.limit == 9 and not hasattr(record, "__dict__")
    with pytest.raises(TypeError, match=r"Base.__init__.*'new'"):
        Base("a")


def test_a_mutable_has_fresh_defaults_and_no_hash():
    first, second = Tally("a"), Tally("a")
    assert first == second
    first.seen.append(1)
    assert first != second and second.seen == [] and Tally("a", [1]) == first
    with pytest.raises(TypeError):
        hash(first)


def test_a_unique_is_equal_only_to_itself():
    mark = Mark("a")
    assert len({mark, mark, replace(mark)}) == 2


def test_a_named_tuple_is_a_tuple():
    pair = Pair("a")
    assert (pair, pair.new, pair.twice, repr(pair)) == (("a", 2), "a", 4, "Pair(new='a', count=2)")
    assert pair._replace(count=3)._asdict() == {"new": "a", "count": 3}
    assert type(copy := pickle.loads(pickle.dumps(pair))) is Pair and copy == Pair._make(["a", 2])
    with pytest.raises(TypeError):
        pair._replace(other=1)


def declared():
    for found in pkgutil.walk_packages(compiler_core.__path__, "compiler_core."):
        if not found.name.endswith(".cuda"):
            yield from vars(importlib.import_module(found.name)).values()


def test_every_record_has_the_fields_and_defaults_that_a_dataclass_would():
    records = {cls for cls in declared() if isinstance(cls, type) and "_defaults" in vars(cls)}
    assert len(records) > 300
    for cls in records:
        fields = dataclasses.fields(cls)
        optional = [part for part in fields if part.default is not part.default_factory]
        assert tuple(part.name for part in fields) == cls.__match_args__
        assert len(optional) == len(cls.__init__.__defaults__)
        assert all(part.init and part.compare and part.hash is None for part in fields), cls
        assert not hasattr(cls, "__post_init__")


def test_every_pattern_compiles():
    lazy = [value for value in declared() if isinstance(value, patterns._Pattern)]
    assert len(lazy) > 150 and all(isinstance(pattern.flags, int) for pattern in lazy)
    assert patterns.regex("A+", re.IGNORECASE).findall("aa b A") == ["aa", "A"]

"""Scopes: what each name means at one place.

A name is looked up in the scope and then in its hosts. If it is not found, implicit typing applies, unless
the scope has `UnseenNames` that could supply it. After `use hdf5` without that module's source, for example,
an undeclared name is `Unknown`: it is neither an error nor an implicit `real`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cache
from string import ascii_lowercase
from typing import Literal, Protocol

from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.records import immutable
from compiler_core.sema.symbols import Procedure, Record, Signature, Symbol, Unknown, Variable, as_record
from compiler_core.sema.types import DefaultKinds, Owner, RecordRef, Type
from compiler_core.source.branches import Switches
from compiler_core.syntax.declarations import Use

_BECAUSE, _AND = ", because ", ", and "


@cache
def default_implicit(kinds: DefaultKinds) -> Mapping[str, Type]:
    return {
        letter: kinds.type("integer" if letter in "ijklmn" else "real") for letter in ascii_lowercase + "$"
    }


@immutable
class Lack:
    """A module or an included file that we lack, or of which there is more than one."""

    kind: Literal["module", "file", "switched off", "template", "ambiguous", "chosen"]
    name: str
    sentence: str
    switches: Switches = ()


@immutable
class UnseenNames:
    """Names that may be declared where we cannot see them, such as in a missing module."""

    reason: str
    prefixes: tuple[str, ...] = ("",)
    """They all start with one of these."""
    may_redeclare: bool = False
    """The unseen text is part of this scope, so it may also say more about a name that we do see."""
    lack: Lack | None = None
    presumed: Mapping[str, Symbol] = field(default_factory=dict)
    """Names that it most likely passes on from an intrinsic module. Any declaration that we see wins."""

    def __hash__(self) -> int:
        return hash(self.reason)


def missing_file(name: str, may_redeclare: bool = False) -> UnseenNames:
    reason = f"the file `{name}` was not found"
    return UnseenNames(reason, may_redeclare=may_redeclare, lack=Lack("file", name, reason))


def presumed(unseen: Iterable[UnseenNames], name: str) -> Symbol | None:
    return next((source.presumed[name] for source in unseen if name in source.presumed), None)


def unseen_name(name: str, sources: Sequence[UnseenNames]) -> Unknown:
    """It blames all the sources that fit the name best, since nothing tells which of them declares it."""
    fitting = [source for source in sources if name.startswith(source.prefixes)] or sources
    closest = max(len(source.prefixes[0]) for source in fitting)
    reasons = dict.fromkeys(source.reason for source in fitting if len(source.prefixes[0]) == closest)
    return Unknown(name, f"`{name}` is unknown{_BECAUSE}{_AND.join(reasons)}")


def causes(message: str) -> list[str]:
    """The reasons of the `UnseenNames` that a message blames."""
    return message.partition(_BECAUSE)[2].split(_AND) if _BECAUSE in message else []


def module_not_found(name: str) -> str:
    return f"the module `{name}` was not found"


@immutable
class Exports:
    symbols: Mapping[str, Symbol]
    unseen: tuple[UnseenNames, ...] = ()
    requirements: frozenset[str] = frozenset()
    declaratives: tuple[str, ...] = ()
    """The symbols that cannot be listed in `public` or `only`, and so go wherever the module is used."""


@immutable
class Scope:
    owner: Owner
    symbols: Mapping[str, Symbol]
    host: Scope | None = None
    implicit: Mapping[str, Type] = field(default_factory=dict)
    """By first letter; empty under `implicit none`."""
    unseen: tuple[UnseenNames, ...] = ()
    """The host's too."""
    requirements: frozenset[str] = frozenset()
    """The clauses of the `requires` directives here, in hosts and in the modules used."""
    commons: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    types: frozenset[str] = frozenset()
    """The derived types defined here."""
    kinds: DefaultKinds = field(default_factory=DefaultKinds)
    saves_all: bool = False
    """The unit has a bare `save`, which also holds for the variables that it does not declare."""

    def lookup(self, name: str) -> Symbol | None:
        """The declaration of `name`, if it has one."""
        scope: Scope | None = self
        while scope is not None:
            if (symbol := scope.symbols.get(name)) is not None:
                return symbol
            scope = scope.host
        return presumed(self.unseen, name) if self.unseen else None

    def visible_names(self) -> set[str]:
        return {*self.symbols, *(self.host.visible_names() if self.host else ())}

    def resolve(self, name: str) -> Symbol:
        """What `name` means, with implicit typing."""
        if (symbol := self.lookup(name)) is not None:
            return symbol
        if name.startswith("_"):
            return Unknown(name, f"`{name.upper()}` looks like a macro that is not defined", undeclared=True)
        if self.unseen_for(name):
            return unseen_name(name, self.unseen)
        if implied := self.implicit.get(name[0]):
            return Variable(
                name,
                Owner(self.owner.unit),
                implied,
                attributes=frozenset({"save"} if self.saves_all else ()),
            )
        return Unknown(name, f"`{name}` is not declared", undeclared=True)

    def record_ref(self, name: str) -> RecordRef | None:
        """Names a type without resolving its definition, which may refer to the type itself."""
        if name in self.types:
            return RecordRef(self.owner, name)
        symbol = self.symbols.get(name)
        if symbol is None and self.host and (ref := self.host.record_ref(name)):
            return ref
        record = as_record(symbol or self.lookup(name))
        return record.ref if record else None

    def unseen_for(self, name: str) -> UnseenNames | None:
        matching = (source for source in self.unseen if name.startswith(source.prefixes))
        return max(matching, key=lambda source: len(source.prefixes[0]), default=None)

    def common_block(self, name: str) -> list[Symbol]:
        if name in self.commons:
            return [self.symbols[member] for member in self.commons[name]]
        return self.host.common_block(name) if self.host else []

    def nested(self, owner: Owner, symbols: Mapping[str, Symbol]) -> Scope:
        return replace(self, owner=owner, symbols=symbols, host=self, commons={}, types=frozenset())


class Program(Protocol):
    """What one scope needs to know about the others."""

    @property
    def db(self) -> Database: ...

    def exports(self, use: Use, user: UnitId) -> Exports: ...

    def signature(self, procedure: Procedure) -> Signature | None: ...

    def scope(self, owner: Owner, inside: Scope | None) -> Scope | None: ...

    def record(self, ref: RecordRef, scope: Scope | None = None) -> Record | None: ...

"""Writes a program's LLVM IR procedure by procedure, in queries, so that an edit repeats only its own.

It takes a side that was joined from skeletons. An `_Order` says all that the rest of the program means to a
part: which of its callees are defined, which calls stop the run, and how shared variables are defined.

On the host each procedure is a part. A kernel's code depends on the bodies of all that it calls, so on the
device only procedures whose kernels call nothing are parts of their own, and the rest are one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from compiler_core.codegen import parts
from compiler_core.codegen.device import emit_device
from compiler_core.codegen.host import emit_host
from compiler_core.codegen.parts import Part
from compiler_core.codegen.products import DeviceCode, HostCode, KernelCode, SourcePosition
from compiler_core.codegen.unit import Naming
from compiler_core.driver.forks import CORES, done_apart
from compiler_core.driver.skeletons import NUMBER, PlainOp, frozen, is_shared, thawed
from compiler_core.driver.sources import Translator, refusing
from compiler_core.ir import Module, Op, verify
from compiler_core.lower.modules import Linked, Origin, lowered_from, lowered_here
from compiler_core.lower.procedures import Lowered
from compiler_core.pft.location import Loc, locate
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.spec.services import PREFIX

OPERATIONS_A_PROCESS = 2500
"""Fewer are written in the time that a fork costs."""

_IEEE = f"{PREFIX}set_ieee_state"


class _Order(NamedTuple):
    arch: str | None
    """None is the host."""
    names: tuple[tuple[Loc, str], ...]
    """Of the target regions."""
    shared: tuple[PlainOp, ...]
    kernels: tuple[Loc, ...] = ()
    uses_ieee_state: bool = False
    defined: tuple[str, ...] = ()
    stops: tuple[tuple[int, bool], ...] = ()
    """The number of each call that is not made, and whether it stops the run."""


class _Written(NamedTuple):
    part: Part
    code: HostCode | DeviceCode
    """Without its text."""
    places: tuple[Loc, ...]


_Key = tuple[tuple[Origin, ...], _Order]

_written_ahead: dict[_Key, _Written] = {}
"""What other processes have just written. The query still reads all that they did."""


@query
def written(db: Database, key: _Key) -> _Written:
    for origin in key[0]:
        lowered_from(db, origin)
    return _written_ahead.get(key) or _write(db, key)


def _write(db: Database, key: _Key) -> _Written:
    origins, order = key
    linked = Linked(Module(device=order.arch is not None))
    for origin in origins:
        linked.include(origin, lowered_from(db, origin))
    module, numbered = linked.module, list(linked.module.walk()) if order.stops else []
    module.symbols.update({op.attributes["symbol"]: op for op in (thawed(op, {}) for op in order.shared)})
    if order.uses_ieee_state:
        module.add(Op("func.func", attributes={"symbol": _IEEE}))
    verify(module)
    places: dict[Loc, int] = {}
    naming = Naming(
        {linked.targets[loc]: name for loc, name in order.names},
        lambda loc: parts.place(places.setdefault(loc, len(places))),
        stops={
            numbered[at]: parts.message(n) if stops else None for n, (at, stops) in enumerate(order.stops)
        },
        defined_elsewhere=frozenset(order.defined),
    )
    code: HostCode | DeviceCode
    with refusing(db, linked):
        if order.arch is None:
            code = emit_host(module, naming)
        else:
            code = emit_device(
                module, order.arch, map(linked.targets.__getitem__, order.kernels), naming, True
            )
    return _Written(parts.part_of(code.llvm), replace(code, llvm=""), tuple(places))


def _shared(whole: Module, symbols: Iterable[str]) -> tuple[PlainOp, ...]:
    found = (whole.symbols[symbol] for symbol in symbols)
    return tuple(frozen(op, {}) for op in found if is_shared(op))


def region_names(side: Linked) -> Iterator[tuple[Loc, str]]:
    """Unlike those of `build` they have no lines, which an edit elsewhere would change."""
    for (_, key), lowered in side.origins.items():
        procedure = re.sub(r"\W", lambda odd: f"_X{ord(odd[0]):x}", lowered.function.attributes["symbol"])
        for number, index in enumerate(lowered.targets, 1):
            yield Loc(key[0], index), f"__omp_offloading_{procedure}_{number}"


class SeparateWriter:
    def __init__(self, translator: Translator, host: Linked, device: Linked, arch: str) -> None:
        self._translator, self._db, self._host, self._arch = translator, translator.db, host, arch
        self._device = device
        self._names = dict((*region_names(device), *region_names(host)))
        self._file = cache(translator.file_name)

    def _names_in(self, origins: Mapping[Origin, Lowered]) -> tuple[tuple[Loc, str], ...]:
        locs = (Loc(origin[1][0], index) for origin, lowered in origins.items() for index in lowered.targets)
        return tuple((loc, self._names[loc]) for loc in locs)

    def _positions(self, locs: tuple[Loc, ...]) -> list[SourcePosition]:
        return [SourcePosition(self._file(path), line + 1) for path, line in _lines(self._db, locs)]

    def sides(self, stops: Mapping[Op, tuple[Loc, str] | None]) -> tuple[HostCode, DeviceCode]:
        on_host, on_device = dict(self._host_keys(stops)), list(self._device_keys())
        try:
            self._write_ahead([*on_host, *on_device])
            return self._host_code(on_host), self._device_code(on_device)
        finally:
            _written_ahead.clear()

    def _write_ahead(self, keys: Iterable[_Key]) -> None:
        """On all cores, if there is much that is new."""
        sizes = {}
        for key in keys:
            lowered = [lowered_here(self._db, origin) for origin in key[0]]
            if all(lowered) and written.previous(self._db, key) is None:
                sizes[key] = sum(len([*part.module.walk()]) for part in lowered if part)
        if (processes := min(CORES, len(sizes), sum(sizes.values()) // OPERATIONS_A_PROCESS)) > 1:
            longest_first = sorted(sizes, key=lambda key: -sizes[key])
            _written_ahead.update(done_apart(partial(_write, self._db), longest_first, processes))

    def _host_keys(
        self, stops: Mapping[Op, tuple[Loc, str] | None]
    ) -> Iterator[tuple[_Key, list[tuple[Loc, str] | None]]]:
        """Each with its own stops."""
        whole = self._host.module
        for origin, lowered in self._host.origins.items():
            own = lowered.module.symbols
            calls = [op for op in lowered.module.walk() if op in stops]
            order = _Order(
                None,
                self._names_in({origin: lowered}),
                _shared(whole, own),
                uses_ieee_state=_IEEE in whole.symbols,
                defined=tuple(
                    name for name, op in own.items() if whole.symbols[name].regions and not op.regions
                ),
                stops=tuple((op.attributes[NUMBER], stops[op] is not None) for op in calls),
            )
            yield ((origin,), order), [stops[op] for op in calls]

    def _host_code(self, keys: Mapping[_Key, list[tuple[Loc, str] | None]]) -> HostCode:
        codes, filled = [], []
        for key, stops in keys.items():
            part, code, places = written(self._db, key)
            assert isinstance(code, HostCode)
            messages = [self._translator.error(*stop) if stop else "" for stop in stops]
            codes.append(code)
            filled.append((part, self._positions(places), messages))
        return HostCode(
            parts.joined(filled),
            tuple(dict.fromkeys(region for code in codes for region in code.regions)),
            tuple(dict.fromkeys(variable for code in codes for variable in code.variables)),
            linked=frozenset(name for code in codes for name in code.linked),
        )

    def _device_keys(self) -> Iterator[_Key]:
        linked = self._device
        apart = [
            {origin: lowered}
            for origin, lowered in linked.origins.items()
            if self._arch == "cpu" and origin[0] == "kernels" and _calls_nothing(lowered)
        ]
        alone = {origin for group in apart for origin in group}
        rest = {origin: lowered for origin, lowered in linked.origins.items() if origin not in alone}
        for group in (rest, *apart):
            # The host can copy to and from a variable that no kernel uses.
            used = linked.module.symbols if group is rest else next(iter(group.values())).module.symbols
            launched = (Loc(key[0], index) for kind, key in group if kind == "kernels" for index in key[2])
            order = _Order(self._arch, self._names_in(group), _shared(linked.module, used), tuple(launched))
            yield tuple(group), order

    def _device_code(self, keys: Iterable[_Key]) -> DeviceCode:
        self._translator.require_buildable(self._device, self._arch)
        kernels, variables, filled, requests = dict[str, KernelCode](), dict[str, None](), [], []
        for origins, order in keys:
            part, code, places = written(self._db, (origins, order))
            assert isinstance(code, DeviceCode)
            positions = self._positions(places)
            placed = zip(code.kernels, self._positions(order.kernels), strict=True)
            kernels |= {kernel.name: replace(kernel, position=position) for kernel, position in placed}
            variables |= dict.fromkeys(code.variables)
            requests += [replace(asked, position=positions[asked.position.line]) for asked in code.requests]
            filled.append((part, positions, ()))
        text = parts.joined(filled)
        return DeviceCode(text, self._arch, tuple(kernels.values()), tuple(variables), tuple(requests))


@query
def _lines(db: Database, locs: tuple[Loc, ...]) -> tuple[tuple[Path, int], ...]:
    return tuple((span.path, span.line) for span in (locate(db, loc) for loc in locs))


def _calls_nothing(lowered: Lowered) -> bool:
    """Neither a procedure of the program, nor the host."""
    others = (op for op in lowered.module.symbols.values() if op is not lowered.function)
    return not (
        lowered.callees
        or lowered.switches
        or any(op.name == "func.func" and (op.regions or PREFIX in op.attributes["symbol"]) for op in others)
        or any("ancestor" in op.attributes for op in lowered.targets.values())
    )

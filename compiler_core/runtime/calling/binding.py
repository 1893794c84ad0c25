"""Matches one call's keywords to a kernel's signature, and refuses by name whatever does not fit.

It touches no device. It gives a `Block` for each argument and each global, whose pointers lead to further
blocks and to arrays. An array passed by descriptor is a word, which points to the descriptor, which points to
the array. A structure is a dictionary of its components, so it is laid out by the same steps.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from keyword import iskeyword
from numbers import Integral

from compiler_core.codegen.llvm_types import DESCRIPTOR_VERSION
from compiler_core.codegen.signature import Datum, Direction, Formula, Signature, distinct
from compiler_core.runtime.calling import scalars
from compiler_core.runtime.calling.arrays import Array, any_array, checked_array, has_descriptor, interface_of
from compiler_core.runtime.calling.formulas import evaluate, names_in
from compiler_core.runtime.calling.transfers import Block, Mapped
from compiler_core.runtime.devices.memory import poisoned, view, word

_RETURNED = ("out", "inout", "resident")


def named(signature: Signature) -> dict[str, Datum]:
    """The arguments after `dyn_ptr` and then the globals, by their keywords."""
    data = [*signature["arguments"][1:], *signature["globals"]]
    return dict(zip(distinct(datum["name"] for datum in data), data, strict=True))


def _fortran_name(keyword: str) -> str:
    """`lambda_` stands for `lambda`, which Python does not allow as a keyword."""
    return (keyword[:-1] if keyword.endswith("_") and iskeyword(keyword[:-1]) else keyword).lower()


def _bounds(name: str, given: object) -> tuple[int, ...]:
    if not isinstance(given, Iterable) or not all(isinstance(bound, Integral) for bound in given):
        raise TypeError(f"the lower bounds of `{name}` must be a tuple of ints")
    return tuple(map(int, given))


class Binding:
    def __init__(
        self, signature: Signature, given: Mapping[str, object], lower_bounds: Mapping[str, Sequence[int]]
    ) -> None:
        self.arrays: list[Mapped] = []
        self.words: list[Block] = []
        self.globals: list[tuple[Datum, Block]] = []
        self.results: dict[str, tuple[Datum, Block]] = {}

        self._data = named(signature)
        self.given: dict[str, object] = {}
        for key, value in given.items():
            if (name := key if key in self._data else _fortran_name(key)) in self.given:
                raise TypeError(f"`{name}` is given twice")
            self.given[name] = value
        self._lower_bounds = {_fortran_name(key): _bounds(key, given) for key, given in lower_bounds.items()}
        self._unused_bounds = set(self._lower_bounds)
        self._require_keywords(signature)
        self._compute_hidden()
        for name, datum in self._data.items():
            if "symbol" not in datum:
                self.words.append(self._argument(name, datum))
            elif name in self.given:
                self.globals.append((datum, self._variable(name, datum)))
        if self._unused_bounds:
            raise ValueError(f"the lower bounds of `{min(self._unused_bounds)}` are not the caller's to give")

    def _require_keywords(self, signature: Signature) -> None:
        launch = signature["launch"]
        formulas = [launch["num_teams"], launch["thread_limit"]]
        for datum in self._data.values():
            formulas += [datum.get("computed_as"), *datum["lower_bounds"]]
        known = dict.fromkeys([*self._data, *(name for formula in formulas for name in names_in(formula))])
        if unknown := [name for name in self.given if name not in known]:
            takes = ", ".join(name for name in known if "." not in name)
            raise TypeError(f"`{signature['short_name']}` has no variable `{unknown[0]}`. It takes {takes}")
        if missing := [n for n, datum in self._data.items() if n not in self.given and _is_required(datum)]:
            raise TypeError(f"`{signature['short_name']}` needs {', '.join(f'`{n}`' for n in missing)}")

    def _compute_hidden(self) -> None:
        """From its formula if it can be, and otherwise from an array that has it as a bound."""
        found: dict[str, int] = {}
        for name, datum in self._data.items():
            if datum["rank"] and self.given.get(name) is not None:
                shape = checked_array(name, datum, self.given[name]).shape
                pairs = zip(datum["shape"], shape, strict=True)
                found = {key: extent for key, extent in pairs if isinstance(key, str)} | found
            elif datum["rank"]:
                found |= {key: 0 for key in datum["shape"] if isinstance(key, str) and key not in found}
            for key, lower in zip(datum["lower_bounds"], self._given_bounds(name, datum), strict=False):
                if isinstance(key, str) and key in self._data and "computed_as" in self._data[key]:
                    self.given.setdefault(key, lower)
                    self._unused_bounds.discard(name)
        for name, datum in self._data.items():
            if "computed_as" in datum and name not in self.given:
                value = evaluate(datum["computed_as"], self.given)
                if (value := found.get(name) if value is None else value) is None:
                    raise TypeError(self._cannot_compute(name, datum["computed_as"]))
                is_flag = datum["element"].startswith("logical")
                self.given[name] = bool(value) if is_flag else max(value, 0) if ".extent" in name else value

    def _cannot_compute(self, name: str, formula: Formula) -> str:
        array = name.partition(".")[0]
        if needed := [f"`{other}`" for other in names_in(formula) if self.given.get(other) is None]:
            return f"the bounds of `{array}` depend on {', '.join(dict.fromkeys(needed))}, so give that too"
        way = f"**{{'{name}': ...}}" if ".extent" in name else f"_lower_bounds={{'{array}': (...)}}"
        return f"the manifest has no formula for the bounds of `{array}`, so give {way}"

    def _given_bounds(self, name: str, datum: Datum) -> Sequence[int]:
        bounds = self._lower_bounds.get(name, ())
        if name in self._lower_bounds and len(bounds) != datum["rank"]:
            raise ValueError(f"`{name}` has rank {datum['rank']}, so it needs as many lower bounds")
        return bounds

    def _argument(self, name: str, datum: Datum) -> Block:
        value, passing = self.given.get(name), datum["passing"]
        if datum["direction"] == "none" and name not in self.given:
            return Block(bytearray(8))
        if passing == "value":
            block = self._scalar(name, datum, value, "in")
            return Block(block.data.ljust(8, b"\0"), block.pointers)
        if value is None and passing == "pointer" and datum.get("optional"):
            return Block(bytearray(8))
        if passing == "pointer" and datum["rank"]:
            return _pointer(self._mapped(self._array(name, datum, value), datum["direction"]))
        return _pointer(self._variable(name, datum))

    def _variable(self, name: str, datum: Datum) -> Block:
        value, direction = self.given.get(name), datum["direction"]
        if name not in self.given and _is_only_a_result(datum):
            # A structure's descriptors must read as null.
            size = datum["element_bytes"] or 0
            block = Block(bytearray(size if "components" in datum else poisoned(size)))
        else:
            block = self._stored(name, datum, value, direction)
        is_there = value is not None or "descriptor" not in datum
        if direction in _RETURNED and not datum["rank"] and is_there:
            self.results[name] = datum, block
        return block

    def _stored(self, name: str, datum: Datum, value: object, direction: Direction) -> Block:
        """What lies at the address of a variable or a component."""
        if "descriptor" in datum:
            return self._descriptor(name, datum, value, direction)
        if not datum["rank"]:
            return self._scalar(name, datum, value, direction)
        array = self._array(name, datum, value)
        if array.is_on_device:
            raise TypeError(f"`{name}` has a fixed place on the device, so it must be an array of the host")
        return Block(
            bytearray(view(array.address, array.size)),
            held=[(0, self._mapped(array, direction, is_held=True))],
        )

    def _scalar(self, name: str, datum: Datum, value: object, direction: Direction) -> Block:
        if datum["element"] == "type(c_ptr)" and interface_of(scalars.plain(value))[0]:
            return _pointer(self._mapped(any_array(name, value), "resident"))
        if "components" not in datum:
            return Block(bytearray(scalars.packed(name, datum, value)))
        if not isinstance(value, Mapping):
            raise TypeError(f"`{name}` is {datum['element']}, so it must be a dict of its components")
        components = {component["name"]: component for component in datum["components"]}
        block = Block(bytearray(datum["element_bytes"] or 0))
        for key, part in value.items():
            if not (component := components.get(key.lower())):
                raise TypeError(f"`{name}` has no component `{key}`. It has {', '.join(components)}")
            block.insert(
                component["offset"], self._stored(f"{name}%{key.lower()}", component, part, direction)
            )
        return block

    def _array(self, name: str, datum: Datum, value: object) -> Array:
        array = checked_array(name, datum, value)
        declared = [evaluate(["max", extent, 0], self.given) for extent in datum["shape"]]
        # As in Fortran, a dummy argument may be the start of a longer array.
        may_be_longer = datum["rank"] if "type" in datum else None
        for n, (wanted, extent) in enumerate(zip(declared, array.shape, strict=True), 1):
            if wanted is not None and wanted != extent and not (n == may_be_longer and extent > wanted):
                shape = ", ".join(":" if size is None else str(size) for size in declared)
                raise ValueError(f"`{name}` must have the shape ({shape}), and has {array.shape}")
        if may_be_longer and declared[-1] is not None:  # The rest must not be copied back.
            return replace(array, shape=(*array.shape[:-1], declared[-1]))
        return array

    def _mapped(self, array: Array, direction: Direction, is_held: bool = False) -> Mapped:
        if array.is_read_only and direction == "out":
            raise ValueError(f"the kernel changes `{array.name}`, which is read-only")
        self.arrays.append(Mapped(array, direction, is_held))
        return self.arrays[-1]

    def _descriptor(self, name: str, datum: Datum, value: object, direction: Direction) -> Block:
        codes, dimensions = datum["descriptor"], b""
        block = Block(bytearray(codes["bytes"]))
        if value is None and (datum.get("optional") or codes["attribute"]):
            return block
        if datum["rank"]:
            array = self._array(name, datum, value)
            block.pointers, size = [(0, self._mapped(array, direction))], array.element_bytes
            for triple in zip(self._lowers(name, datum), array.shape, array.strides, strict=True):
                dimensions += struct.pack("3q", *triple)
        else:
            target = self._scalar(name, datum, value, direction)
            block.pointers, size = [(0, target)], len(target.data)
        head = struct.pack(
            "8xqi3Bx", size, DESCRIPTOR_VERSION, datum["rank"], codes["type"], codes["attribute"]
        )
        addendum = word(codes["dynamic_type"]) if "dynamic_type" in codes else b""
        block.insert(0, Block(bytearray(head + dimensions + addendum)))
        return block

    def _lowers(self, name: str, datum: Datum) -> Sequence[int]:
        declared = datum["lower_bounds"]
        if (given := self._given_bounds(name, datum)) and not all(isinstance(n, int) for n in declared):
            self._unused_bounds.discard(name)
            return given
        found = []
        for formula in declared:
            if (lower := 1 if formula is None else evaluate(formula, self.given)) is None:
                raise TypeError(self._cannot_compute(name, formula))
            found.append(lower)
        return found


def _is_required(datum: Datum) -> bool:
    if "symbol" in datum:
        return has_descriptor(datum)  # What an earlier call pointed it to is gone.
    is_unread = datum["direction"] == "none" or _is_only_a_result(datum)
    return not (is_unread or "computed_as" in datum or datum.get("optional"))


def _is_only_a_result(datum: Datum) -> bool:
    return datum["direction"] == "out" and datum["passing"] == "pointer" and scalars.has_value(datum)


def _pointer(target: Mapped | Block) -> Block:
    return Block(bytearray(8), [(0, target)])


def result(datum: Datum, block: Block, fetch: Callable[[int, int], bytes]) -> object:
    """A scalar's value after the launch. A structure gives its scalars, since arrays change in place."""

    def at(part: Datum, address: int) -> object:
        size = part["element_bytes"]
        if "descriptor" in part:
            address, size = struct.unpack("2q", fetch(address, 16))
            if not address:
                return None
        if "components" not in part:
            return scalars.unpacked(part, fetch(address, size or 0))
        inner = (component for component in part["components"] if scalars.has_value(component))
        return {component["name"]: at(component, address + component["offset"]) for component in inner}

    return at(datum, block.address)

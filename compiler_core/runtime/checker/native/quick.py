"""What a kernel calls for each scalar that it reads or writes.

Nearly all the time of a checked run is spent here. So these know only the usual cases, in which the element
is good, its state stays as it is, and nothing races. They need few registers, and end in a jump otherwise.
"""

from __future__ import annotations

from functools import partial

from compiler_core.ir.passes.checks.sites import ATOMIC, WORD_SIZES, Level
from compiler_core.runtime.checker import states as s
from compiler_core.runtime.checker.native.host import note_writer
from compiler_core.runtime.checker.native.layout import Alarm, Layout, in_each_byte
from compiler_core.runtime.checker.native.races import NOW, QUIET_BEFORE, in_earlier_iteration
from compiler_core.runtime.checker.native.words import Function, Functions, Word

_READABLE = s.PRESENT | s.DEVICE_GOOD
_WRITTEN = _READABLE | s.DEVICE_WROTE | s.HOST_BAD
_SET = s.OWN | s.DEVICE_GOOD


def _is_recent(f: Function, thread: Word, stamp: Word) -> Word:
    return stamp >= f.load(thread + QUIET_BEFORE)


def _is_foreign(f: Function, thread: Word, stamp: Word) -> Word:
    """Anything but a plain access of this iteration."""
    return (stamp ^ f.load(thread + NOW)) >= ATOMIC


def _fetch_ahead(f: Function, *addresses: Word) -> None:
    """Each array has several planes, which is more streams than the processor follows by itself."""
    for address in addresses:
        f.prefetch(address + 256)


def define(functions: Functions, layout: Layout) -> None:
    def read(
        f: Function, thread: Word, address: Word, site: Word, first: Word, second: Word, size: int = 0
    ) -> None:
        def inspect() -> None:
            f.jump(f"device_inspect{size}", thread, address, site, first, second)

        f.store(layout.counts, site)
        shift, each = f.load(layout.page_shift(address)), partial(in_each_byte, size=size)
        states = f.load(layout.state(address + shift), size)
        with f.rarely(shift.equals(0)):
            with f.when(states.equals(each(_SET | s.OF_THREAD))):
                f.give()
            inspect()
        with f.rarely((states & each(_READABLE | s.OWN)).differs(each(_READABLE))):
            inspect()
        with f.rarely((states & (s.DEVICE_UNREAD | s.DEVICE_WROTE)).equals(s.DEVICE_UNREAD)):
            inspect()
        stamps = layout.stamps(address, size)
        _fetch_ahead(f, address, layout.state(address + shift), stamps)
        with f.rarely(_is_recent(f, thread, f.load(stamps))), f.when(_is_foreign(f, thread, f.load(stamps))):
            inspect()
        with f.when(_is_recent(f, thread, reader := f.load(stamps + 8))):
            with f.rarely(in_earlier_iteration(f, thread, reader, Level.THREADS).equals(0)):
                with f.when(_is_foreign(f, thread, reader)):
                    inspect()
            f.give()
        f.store(stamps + 8, f.load(thread + NOW) | site)

    def write(
        f: Function,
        thread: Word,
        address: Word,
        site: Word,
        first: Word,
        second: Word,
        value: Word,
        size: int = 0,
    ) -> None:
        def change() -> None:
            f.jump(f"device_change{size}", thread, address, site, first, second, value)

        def stamp(home: Word) -> None:
            f.store(stamps, f.load(thread + NOW) | site)
            note_writer(f, layout, home, site, size)
            f.give()

        f.store(layout.counts, site)
        shift, each = f.load(layout.page_shift(address)), partial(in_each_byte, size=size)
        states, stamps = f.load(layout.state(address + shift), size), layout.stamps(address, size)
        with f.when(shift.equals(0)):
            with f.when(states.equals(each(_SET | s.OF_THREAD))):
                f.give()
            # Working code often has a scalar that lacks `private`, and so races in every iteration.
            with f.when(states.equals(each(_SET))), f.when(f.load(count := layout.count(site, Alarm.RACE))):
                with f.when(in_earlier_iteration(f, thread, f.load(stamps), Level.THREADS)):
                    f.store(count, f.load(count) + 1)
                    stamp(address)
            change()
        with f.rarely((states & each(_WRITTEN | s.OWN)).differs(each(_WRITTEN))):
            change()
        _fetch_ahead(f, address, layout.state(address + shift), stamps, layout.writer(address + shift))
        for earlier in (stamps, stamps + 8):
            with (
                f.rarely(_is_recent(f, thread, f.load(earlier))),
                f.when(_is_foreign(f, thread, f.load(earlier))),
            ):
                change()
        stamp(address + shift)

    for size in WORD_SIZES:
        functions[f"device_read{size}"] = partial(read, size=size)
        functions[f"device_write{size}"] = partial(write, size=size)

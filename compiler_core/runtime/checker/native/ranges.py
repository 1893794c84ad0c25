"""Loops over the states of a range, and what both sides need to raise an alarm."""

from __future__ import annotations

import ctypes

from compiler_core.ir.passes.checks.sites import ATOMIC, WORD_SIZES
from compiler_core.runtime.checker.native.layout import SITE_MASK, Alarm, Layout, Pending, in_each_byte
from compiler_core.runtime.checker.native.words import Function, Functions, Word

_ALL_SEEN, _SAMPLED = 32, 4096
_BEGIN, _END, _WRITES, _FIRST, _LAST, _TASK = range(0, ctypes.sizeof(Pending), 8)


def define(functions: Functions, layout: Layout) -> None:
    @functions.define
    def alarm(
        f: Function, why: Word, site: Word, first: Word, second: Word, a: Word, b: Word, c: Word
    ) -> None:
        """`first` and `second` are the subscripts. Python says whether an alarm counts.

        A site in a general routine may read several bad variables, so Python also samples the later ones.
        """
        count = f.load(counter := layout.count(site, why))
        is_sampled = (why < Alarm.NOT_ON_DEVICE) & ((count < _ALL_SEEN) | count.lacks(_SAMPLED - 1))
        with f.when(count.differs(0) & is_sampled.equals(0)):
            f.store(counter, count + 1)
            f.give()
        python = f.load(layout.field("alarm"))
        f.store(counter, count + f.call_at(python, why, site & SITE_MASK, first, second, a, b, c))

    @functions.define
    def at(f: Function, site: Word) -> None:
        f.store(layout.counts, site)

    @functions.define
    def survey(f: Function, address: Word, size: Word) -> Word:
        """The bits that any of the states has and, above those, the ones that all have."""
        states, whole = layout.state(address), size & ~7
        some, every = f.cell(0), f.cell(-1)
        with f.loop(0, whole >> 3) as number:
            some.set(some.get() | f.load(states + (number << 3)))
            every.set(every.get() & f.load(states + (number << 3)))
        with f.loop(whole, size) as offset:
            some.set(some.get() | f.load(states + offset, 1))
            every.set(every.get() & (f.load(states + offset, 1) | ~0xFF))
        for bits in (32, 16, 8):
            some.set(some.get() | some.get() >> bits)
            every.set(every.get() & every.get() >> bits)
        return some.get() & 0xFF | (every.get() & 0xFF) << 8

    @functions.define
    def translate(f: Function, source: Word, address: Word, size: Word, table: Word) -> None:
        """Sets the states at `address` to what the table has for those at `source`."""
        old, new, whole, ones = layout.state(source), layout.state(address), size & ~7, in_each_byte(1, 8)
        with f.loop(0, whole, 8) as offset:
            states = f.load(old + offset)
            changed = f.cell(f.load(table + (states & 0xFF), 1) * ones)
            with f.rarely(states.differs((states & 0xFF) * ones)):
                changed.set(0)
                with f.loop(0, 64, 8) as bit:
                    changed.set(changed.get() | f.load(table + (states >> bit & 0xFF), 1) << bit)
            with f.when(changed.get().differs(f.load(new + offset))):  # An untouched page costs no memory.
                f.store(new + offset, changed.get())
        with f.loop(whole, size) as offset:
            f.store(new + offset, f.load(table + f.load(old + offset, 1), 1), 1)

    @functions.define
    def pending_task(
        f: Function, entries: Word, count: Word, address: Word, stamps: Word, site: Word, writes: Word
    ) -> Word:
        """The number of one whose work conflicts with this access, or 0."""
        with f.loop(entries, entries + count * ctypes.sizeof(Pending), ctypes.sizeof(Pending)) as entry:
            with f.when((address >= f.load(entry + _BEGIN)) & (address < f.load(entry + _END))):
                first, length = f.load(entry + _FIRST), f.load(entry + _LAST) - f.load(entry + _FIRST)
                conflicts = f.cell(f.load(entry + _WRITES) | writes)
                with f.when(first):
                    both = (f.load(stamps + at) for at in (0, 8))
                    was_written, was_read = (
                        (stamp - first < length) & (stamp & site).lacks(ATOMIC) for stamp in both
                    )
                    conflicts.set(was_written | was_read & writes)
                with f.when(conflicts.get()):
                    f.give(f.load(entry + _TASK))
        return f.word(0)

    @functions.define
    def has_stamp(f: Function, address: Word, size: Word, first: Word, last: Word, reads: Word) -> Word:
        """Whether a kernel of that time wrote some of these bytes or, with `reads`, read them."""
        for step in reversed(WORD_SIZES):
            with f.loop(address, address + size, step) as element:
                stamps = layout.stamps(element, step)
                was_written, was_read = (f.load(stamps + at) - first < last - first for at in (0, 8))
                with f.when(was_written | was_read & reads):
                    f.give(1)
        return f.word(0)

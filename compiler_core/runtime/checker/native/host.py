"""The hooks of the host's code."""

from __future__ import annotations

from functools import partial

from compiler_core.ir.passes.checks.sites import WORD_SIZES, Use
from compiler_core.runtime.checker import states as s
from compiler_core.runtime.checker.native.layout import (
    LISTED_BYTES,
    MOST_LISTED,
    SITE_MASK,
    Alarm,
    Layout,
    in_each_byte,
)
from compiler_core.runtime.checker.native.words import Function, Functions, Word

_RANGE_HOOKS = {"read": Use.READ, "copy": Use.COPY, "set": Use.WRITE, "pass": Use.PASS}


def define(functions: Functions, layout: Layout) -> None:
    _define_accesses(functions, layout)
    _define_lives(functions, layout)

    @functions.define
    def host_out_of_bounds(
        f: Function,
        address: Word,
        site: Word,
        first: Word,
        second: Word,
        number: Word,
        lower: Word,
        extent: Word,
    ) -> Word:
        f.call("alarm", Alarm.OUT_OF_BOUNDS, site, first, second, number, lower, extent)
        return address

    @functions.define
    def pass_scalar(f: Function, address: Word, site: Word) -> None:
        f.store((site << 3) + layout.scalars, address)

    @functions.define
    def wait(f: Function) -> None:
        with f.when(f.load(layout.field("tasks"))):
            f.call_at(f.load(layout.field("on_wait")))

    @functions.define
    def unseen(f: Function, address: Word) -> None:
        with f.when(f.load(layout.state(address), 1) | layout.shift(f, address)):
            f.call_at(f.load(layout.field("on_unseen")), address)


def _define_accesses(functions: Functions, layout: Layout) -> None:
    def check_pending(f: Function, address: Word, site: Word, first: Word, second: Word, writes: int) -> None:
        with f.rarely(count := f.load(layout.field("host_pending"))):
            with f.when(task := f.call("pending_task", layout.host_pending, count, address, 0, site, writes)):
                f.call("alarm", Alarm.PENDING, site, first, second, address, task, writes)

    def read(
        f: Function, address: Word, site: Word, first: Word, second: Word, size: int = 0, copies: bool = False
    ) -> None:
        f.store(layout.counts, site)
        states, each = f.load(layout.state(address), size), partial(in_each_byte, size=size)
        with f.rarely(states.has(each(s.HOST_BAD | s.HOST_UNREAD))):
            check_pending(f, address, site, first, second, 0)
            # Reading what the host has since written makes no use of the copy.
            used = (states << 3 ^ -1) & each(s.HOST_UNREAD)
            f.store(layout.state(address), states & (used ^ -1), size)
            bad = states & each(s.HOST_BAD)
            with f.when(bad & (states >> 1 | states >> 2) if copies else bad):
                f.call("alarm", Alarm.BAD_ON_HOST, site, first, second, address, size, 0)
            f.give()
        check_pending(f, address, site, first, second, 0)

    def pass_on(f: Function, address: Word, site: Word, first: Word, second: Word, size: int = 0) -> None:
        states = f.load(layout.state(address), size)
        with f.rarely(states.has(unread := in_each_byte(s.HOST_UNREAD, size))):
            f.store(layout.state(address), states & ~unread, size)

    def write(
        f: Function,
        address: Word,
        site: Word,
        first: Word,
        second: Word,
        value: Word | None,
        size: int = 0,
        unpacks: bool = False,
    ) -> None:
        """What is unpacked with its old value may not have been written, so both copies count as good."""
        f.store(layout.counts, site)
        check_pending(f, address, site, first, second, 1)
        states, each = f.load(layout.state(address), size), partial(in_each_byte, size=size)
        with f.when(states):
            own = (states & each(s.OWN)) >> 7
            states = states & (own * 0xFF ^ -1)
            tracked = (states | states >> 6) & each(1)  # It is present, or a copy to it is still unread.
            kept = f.word(each(s.PRESENT | s.DEVICE_WROTE | s.DEVICE_UNREAD | s.HOST_UNREAD))
            if value is not None:
                is_same = (value & (1 << 8 * size) - 1).equals(f.load(address, size))
                agree = is_same if unpacks else is_same & states.lacks(each(s.HOST_BAD))
                kept = kept | f.select(agree, each(s.DEVICE_GOOD), 0)
            f.store(layout.state(address), states & kept & tracked * 0xFF | tracked * s.HOST_WROTE, size)
            note_writer(f, layout, address, site, size)

    for size in WORD_SIZES:
        functions[f"host_read{size}"] = partial(read, size=size)
        functions[f"host_write{size}"] = partial(write, size=size)
        functions[f"host_unpack{size}"] = partial(write, size=size, unpacks=True)

    @functions.define
    def host_range(
        f: Function, start: Word, site: Word, first: Word, second: Word, size: Word, use: Word
    ) -> None:
        """An array has no subscripts, so its offset takes their place."""
        f.store(layout.counts, site)
        with f.when(start.equals(0) | (size >= 2**63)):
            f.give()
        for step in (8, 4, 1):
            with f.when(size.lacks(step - 1)):
                for name, wanted in _RANGE_HOOKS.items():
                    with f.when(use.equals(wanted)), f.loop(0, size, step) as offset:
                        f.call(
                            f"host_{name}{step}", start + offset, site, or_offset(f, first, offset), second
                        )
                f.give()

    for size in (8, 4, 1):
        functions[f"host_copy{size}"] = partial(read, size=size, copies=True)
        functions[f"host_set{size}"] = partial(write, value=None, size=size)
        functions[f"host_pass{size}"] = partial(pass_on, size=size)


def or_offset(f: Function, subscript: Word, offset: Word) -> Word:
    return f.select(subscript, subscript, offset)


def note_writer(f: Function, layout: Layout, address: Word, site: Word, size: int) -> None:
    f.store(layout.writer(address), (site & SITE_MASK) * (1 << 32 | 1), max(size, 4))


def _define_lives(functions: Functions, layout: Layout) -> None:
    """A thread's list is its length, and then the entries."""

    @functions.define
    def own_list(f: Function) -> Word:
        key = f.load(layout.field("list_key"))
        found = f.cell(f.call("pthread_getspecific", key))
        with f.rarely(found.get().equals(0)):
            found.set(f.call("malloc", 8 + MOST_LISTED * LISTED_BYTES))
            f.store(found.get(), 0)
            f.call("pthread_setspecific", key, found.get())
        return found.get()

    @functions.define
    def depth(f: Function) -> Word:
        return f.load(f.call("own_list"))

    @functions.define
    def push(f: Function, address: Word, size: Word, site: Word) -> Word:
        """A call has no address. Gives the length before."""
        f.store(layout.counts, site)
        entries = f.call("own_list")
        length = f.load(entries)
        with f.when(length < MOST_LISTED):
            for at, word in enumerate((address, size, site), 1):
                f.store(entries + length * LISTED_BYTES + 8 * at, word)
            f.store(entries, length + 1)
        return length

    @functions.define
    def pop(f: Function, length: Word, site: Word) -> None:
        entries = f.call("own_list")
        with f.loop(length, f.load(entries)) as number:
            address, size, declared = (f.load(entries + number * LISTED_BYTES + 8 * at) for at in (1, 2, 3))
            with f.when(size):
                f.call("end_life", address, size, site, declared)
        f.store(entries, length)

    @functions.define
    def variable_at(f: Function, address: Word) -> Word:
        """The entry of the newest that holds it, or 0."""
        entries = f.call("own_list")
        with f.loop(0, length := f.load(entries)) as number:
            entry = entries + (length - number - 1) * LISTED_BYTES + 8
            with f.when(address - f.load(entry) < f.load(entry + 8)):
                f.give(entry)
        return f.word(0)

    @functions.define
    def end_life(f: Function, address: Word, size: Word, site: Word, declared: Word) -> None:
        with f.when(f.call("survey", address, size).has(0xFF)):
            with f.when(f.call("survey", address, size).has(s.PRESENT)):
                # Python must unmap it every time, so this alarm never goes quiet.
                alarm = f.load(layout.field("alarm"))
                f.call_at(alarm, Alarm.DIES_MAPPED, site, 0, 0, address, size, declared)
            with f.loop(layout.state(address), layout.state(address) + size) as state:
                f.store(state, 0, 1)

    @functions.define
    def host_allocate(f: Function, address: Word, size: Word) -> None:
        with f.when(size):
            f.store(layout.state(address + size), s.GUARD, 1)

    @functions.define
    def host_free(f: Function, address: Word, site: Word) -> None:
        f.store(layout.counts, site)
        with f.when(address):
            size = f.call("malloc_usable_size", address)
            with f.when(guard := f.call("last_guard", address, size + 1)):
                f.store(guard, 0, 1)
            f.call("end_life", address, size, site, 0)

    @functions.define
    def last_guard(f: Function, address: Word, size: Word) -> Word:
        """An allocation has less than a page to spare."""
        with f.loop(1, f.select(size < 4200, size, 4200) + 1) as back:
            with f.when(f.load(state := layout.state(address + size - back), 1).equals(s.GUARD)):
                f.give(state)
        return f.word(0)

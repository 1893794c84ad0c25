"""The hooks of a kernel's accesses.

`quick` deals with most accesses, and passes the rest on to `device_inspect` and `device_change`.
"""

from __future__ import annotations

from functools import partial

from compiler_core.ir.passes.checks.sites import ATOMIC, LOCKED, WORD_SIZES, Level, Use
from compiler_core.runtime.checker import states as s
from compiler_core.runtime.checker.native.host import note_writer, or_offset
from compiler_core.runtime.checker.native.layout import UNWATCHED, Alarm, Layout, in_each_byte
from compiler_core.runtime.checker.native.races import NOW, OLDEST, PRIVACY, concurrent_levels
from compiler_core.runtime.checker.native.words import Function, Functions, Word

_THREADS_OWN = s.OWN | s.OF_THREAD


def define(functions: Functions, layout: Layout) -> None:
    _define_accesses(functions, layout)
    _define_variables(functions, layout)

    @functions.define
    def device_out_of_bounds(
        f: Function,
        address: Word,
        site: Word,
        first: Word,
        second: Word,
        number: Word,
        lower: Word,
        extent: Word,
    ) -> Word:
        """Within mapped data the access goes ahead, as it would on a GPU."""
        f.call("alarm", Alarm.OUT_OF_BOUNDS, site, first, second, number, lower, extent)
        shift = layout.shift(f, address)
        is_mapped = (f.load(layout.state(address + shift), 1) & (s.PRESENT | s.OWN)).equals(s.PRESENT)
        return f.select(shift.equals(UNWATCHED) | shift.differs(0) & is_mapped, address, layout.scratch)


def _define_accesses(functions: Functions, layout: Layout) -> None:
    @functions.define
    def conflict(
        f: Function, thread: Word, address: Word, site: Word, first: Word, second: Word, stamp: Word
    ) -> None:
        """`stamp` is that of a write or a read in this kernel, and one of the two accesses writes."""
        levels = concurrent_levels(
            f, thread, stamp, f.load(layout.state(address + layout.shift(f, address)), 1)
        )
        own = f.load(thread + NOW) | site
        is_guarded = own.has(ATOMIC | LOCKED) & stamp.has(ATOMIC | LOCKED)
        levels = f.select((own & stamp).has(ATOMIC), 0, f.select(is_guarded, levels & Level.TEAMS, levels))
        with f.when(levels):
            f.call("alarm", Alarm.RACE, site, first, second, address, stamp, levels | is_guarded << 2)

    def check_pending(f: Function, where: tuple[Word, ...], shift: Word, size: int, writes: int) -> None:
        address, site, first, second = where
        with f.rarely(count := f.load(layout.field("device_pending"))), f.when(shift):
            stamps = layout.stamps(address, size)
            with f.when(
                task := f.call("pending_task", layout.device_pending, count, address, stamps, site, writes)
            ):
                f.call("alarm", Alarm.PENDING, site, first, second, address + shift, task, writes)

    def check_place(f: Function, where: tuple[Word, ...], shift: Word, states: Word, size: int) -> None:
        """Returns unless the address is the device's, and watched."""
        address, site, first, second = where
        kind = states & in_each_byte(s.OWN | s.PRESENT, size)
        with f.rarely(
            kind.differs(f.select(shift, in_each_byte(s.PRESENT, size), in_each_byte(s.OWN, size)))
        ):
            if not layout.shares_memory:
                with f.when(shift.differs(UNWATCHED)):
                    f.call("alarm", Alarm.NOT_ON_DEVICE, site, first, second, address, size, 0)
                f.give()

    def stamp_read(f: Function, thread: Word, where: tuple[Word, ...], states: Word, size: int) -> None:
        """An earlier reader that is concurrent stays, since it also races with all that this one does."""
        stamps, oldest = layout.stamps(where[0], size), f.load(thread + OLDEST)
        with f.when(f.load(stamps + 8) < oldest):
            f.store(stamps + 8, f.load(thread + NOW) | where[1])
            with f.when(f.load(stamps) < oldest):
                f.give()
        with f.when(concurrent_levels(f, thread, f.load(stamps + 8), states).equals(0)):
            f.store(stamps + 8, f.load(thread + NOW) | where[1])
        with f.when(f.load(stamps) >= oldest), f.rarely(concurrent_levels(f, thread, f.load(stamps), states)):
            f.give(f.call("conflict", thread, *where, f.load(stamps)))

    def stamp_write(
        f: Function, thread: Word, where: tuple[Word, ...], states: Word, size: int, changes: Word
    ) -> None:
        """Setting a flag to the value that it has is no race with another such write."""
        stamps, oldest = layout.stamps(where[0], size), f.load(thread + OLDEST)
        written, read = f.load(stamps), f.load(stamps + 8)
        is_contested = (written >= oldest) & concurrent_levels(f, thread, written, states).differs(0)
        # After such a write the earlier one stays, since this thread may go on to change the value.
        f.store(stamps, f.select(is_contested & changes.equals(0), written, f.load(thread + NOW) | where[1]))
        with f.rarely(is_contested & changes):
            f.give(f.call("conflict", thread, *where, written))
        with f.when(read >= oldest), f.rarely(concurrent_levels(f, thread, read, states)):
            is_work_array = is_contested & written.lacks(ATOMIC | LOCKED)
            f.give(f.call("conflict", thread, *where, f.select(is_work_array, written, read)))

    def inspect(
        f: Function,
        thread: Word,
        address: Word,
        site: Word,
        first: Word,
        second: Word,
        size: int = 0,
        copies: bool = False,
    ) -> None:
        where, each = (address, site, first, second), partial(in_each_byte, size=size)
        shift = layout.shift(f, address)
        states = f.load(state := layout.state(address + shift), size)
        with f.when(shift.equals(UNWATCHED) | (shift.differs(0) & states.lacks(each(s.PRESENT)) & copies)):
            f.give()
        check_place(f, where, shift, states, size)
        check_pending(f, where, shift, size, 0)
        with f.when(shift):  # Reading what the device has since written makes no use of the copy.
            f.store(state, states & ((states << 1 ^ -1) & each(s.DEVICE_UNREAD) ^ -1), size)
        bad = (states ^ -1) & each(s.DEVICE_GOOD)
        if copies:
            bad = bad & f.select(shift, states >> 2, states >> 4)  # `HOST_WROTE`, or `INHERITED`.
        with f.when(bad.differs(0) & (shift.differs(0) | (states & (s.OWN | s.PRESENT)).equals(s.OWN))):
            f.call("alarm", Alarm.BAD_ON_DEVICE, site, first, second, address, size, shift)
        with f.when((states & _THREADS_OWN).differs(_THREADS_OWN)):
            stamp_read(f, thread, where, states, size)

    def write(
        f: Function,
        thread: Word,
        address: Word,
        site: Word,
        first: Word,
        second: Word,
        value: Word | None,
        size: int = 0,
    ) -> None:
        f.store(layout.counts, site)
        where, each = (address, site, first, second), partial(in_each_byte, size=size)
        shift = layout.shift(f, address)
        states = f.load(state := layout.state(address + shift), size)
        with f.rarely(shift.equals(UNWATCHED)):
            f.give()
        check_place(f, where, shift, states, size)
        check_pending(f, where, shift, size, 1)
        changes = f.word(1)
        if value is not None:
            changes = (value & (1 << 8 * size) - 1).differs(f.load(address, size))
        is_news = changes | (states ^ -1).has(each(s.DEVICE_GOOD))
        marks = f.select(is_news, each(s.HOST_BAD), 0) | each(s.DEVICE_GOOD | s.DEVICE_WROTE)
        own = f.select(states.has(s.OWN), states & ~each(s.INHERITED) | each(s.DEVICE_GOOD), states)
        f.store(state, f.select(shift, states | marks, own), size)
        with f.when((states & _THREADS_OWN).differs(_THREADS_OWN)):
            note_writer(f, layout, address + shift, site, size)
            stamp_write(f, thread, where, states, size, changes)

    for size in WORD_SIZES:
        functions[f"device_inspect{size}"] = partial(inspect, size=size)
        functions[f"device_change{size}"] = partial(write, size=size)
    for size in (8, 4, 1):
        functions[f"device_copy{size}"] = partial(inspect, size=size, copies=True)
        functions[f"device_set{size}"] = partial(write, value=None, size=size)

    @functions.define
    def device_range(
        f: Function, thread: Word, start: Word, site: Word, first: Word, second: Word, size: Word, use: Word
    ) -> None:
        with f.when(start.equals(0) | (size >= 2**63)):
            f.give()
        for step in (8, 4, 1):
            with f.when(size.lacks(step - 1)):
                for name, wanted in (("read", Use.READ), ("copy", Use.COPY), ("set", Use.WRITE)):
                    with f.when(use.equals(wanted)), f.loop(0, size, step) as offset:
                        subscripts = or_offset(f, first, offset), second
                        f.call(f"device_{name}{step}", thread, start + offset, site, *subscripts)
                f.give()

    @functions.define
    def point(f: Function, thread: Word, descriptor: Word, site: Word, target: Word) -> None:
        """A descriptor has no state of its own, but pointing it at different targets is a race."""
        shift = layout.shift(f, descriptor)
        states = f.load(layout.state(descriptor + shift), 1)
        is_shared = (states & _THREADS_OWN).equals(s.OWN) | shift.differs(0) & shift.differs(UNWATCHED)
        with f.when(is_shared):
            where = descriptor, site, f.word(0), f.word(0)
            stamp_write(f, thread, where, states, 8, target.differs(f.load(descriptor)))


def _define_variables(functions: Functions, layout: Layout) -> None:
    def fill(f: Function, address: Word, size: Word, state: Word | int) -> None:
        with f.loop(layout.state(address), layout.state(address) + size) as at:
            f.store(at, state, 1)

    def host_address(f: Function, site: Word) -> Word:
        return f.load((site << 3) + layout.scalars)

    @functions.define
    def declare(f: Function, thread: Word, address: Word, size: Word, is_set: Word, of_kernel: Word) -> None:
        privacy = f.select(of_kernel, 0, f.load(thread + PRIVACY))
        fill(f, address, size, privacy | is_set * s.DEVICE_GOOD | s.OWN)

    @functions.define
    def declare_static(f: Function, address: Word, size: Word) -> None:
        with f.when((layout.shift(f, address) | f.load(layout.state(address), 1)).equals(0)):
            fill(f, address, size, s.OWN | s.DEVICE_GOOD)

    @functions.define
    def device_free(f: Function, address: Word) -> None:
        with f.when(address.differs(0) & layout.shift(f, address).equals(0)):
            fill(f, address, f.call("malloc_usable_size", address), 0)

    @functions.define
    def is_stale(f: Function, site: Word) -> Word:
        """Gives the site, or 0."""
        state = f.load(layout.state(host_address(f, site)), 1)
        return f.select(state.has(s.HOST_BAD) & state.has(s.WROTE), site, 0)

    @functions.define
    def receive_scalar(f: Function, address: Word, size: Word, site: Word) -> None:
        fill(f, address, size, f.select(f.call("is_stale", site), s.INHERITED, s.DEVICE_GOOD) | s.OWN)
        f.store(layout.writer(address), f.load(layout.writer(host_address(f, site)), 4), 4)

    @functions.define
    def lose_scalar(f: Function, address: Word, size: Word, site: Word) -> None:
        """If the kernel has changed its copy, neither the host's variable nor a mapped one is up to date."""
        original, differs = host_address(f, site), f.cell(0)
        with f.loop(0, size) as offset:
            differs.set(differs.get() | f.load(address + offset, 1) ^ f.load(original + offset, 1))
        with f.when(differs.get()):
            present = (f.load(layout.state(original), 1) & (s.OWN | s.PRESENT)).equals(s.PRESENT)
            fill(f, original, size, present | s.HOST_BAD | s.DEVICE_WROTE)
            f.store(layout.writer(original), f.load(layout.writer(address), 4), 4)

    @functions.define
    def read_unset(f: Function, site: Word, first: Word, second: Word, passed_at: Word) -> None:
        """Of a variable that has a flag, or of the host's stale scalar that is passed at that site."""
        with f.when(passed_at):
            f.give(f.call("alarm", Alarm.BAD_ON_HOST, site, 0, 0, host_address(f, passed_at), 0, 0))
        f.call("alarm", Alarm.BAD_ON_DEVICE, site, first, second, 0, 0, 0)

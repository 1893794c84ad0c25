"""The logical time of a kernel, by which two accesses are known to be concurrent.

Teams run in turn, and time advances at each iteration of a shared loop. An element keeps the *stamp* of its
last write and of one read: the time, the thread, and the site. An earlier access is concurrent if it was made

    by an earlier team,                        or in an earlier iteration of this `distribute` loop,
    by another thread since the last barrier,  or in an earlier iteration of this worksharing loop.

The first line holds among teams and the second among a team's threads. So which thread happened to run an
iteration does not matter. Each test compares the stamp with times that the thread keeps.

A kernel that asks for its team's or thread's number may rely on iterations that share one being in order.
For it, only different teams or threads count.
"""

from __future__ import annotations

from functools import partial

from compiler_core.ir.passes.checks.sites import LOCKED, SITE_BITS, THREAD_WORDS, Level
from compiler_core.runtime.checker import states as s
from compiler_core.runtime.checker.native.layout import Alarm, Layout
from compiler_core.runtime.checker.native.words import Function, Functions, Word

_THREAD_SHIFT = SITE_BITS + 2
TICK = 1 << _THREAD_SHIFT + 6
_THREAD_BITS = TICK - (1 << _THREAD_SHIFT)
NEVER = 2**64 - 1

# The words of a thread. `NOW` is the stamp of an access, but for its site. Nothing before `OLDEST` can race.
NOW, OLDEST, _TEAM_START, _PHASE_START, _LATEST, _LOCKS, PRIVACY, _LEVELS, _OUTER = range(0, 72, 8)
_LOOPS = {Level.TEAMS: (72, 80), Level.THREADS: (88, 96)}
"""When the loop of each level began, and when its present iteration did."""
QUIET_BEFORE = 104
"""The same as `OLDEST`, but 0 while a task is pending, since then older stamps count too."""


def in_earlier_iteration(f: Function, thread: Word, stamp: Word, level: Level) -> Word:
    start, end = (f.load(thread + word) for word in _LOOPS[level])
    return stamp - start < end - start


def concurrent_levels(f: Function, thread: Word, stamp: Word, state: Word) -> Word:
    """Those at which a stamp of this kernel is concurrent, and share memory with this state."""
    teams = (stamp < f.load(thread + _TEAM_START)) | in_earlier_iteration(f, thread, stamp, Level.TEAMS)
    is_others = (stamp >= f.load(thread + _PHASE_START)) & (stamp ^ f.load(thread + NOW)).has(_THREAD_BITS)
    is_teams_own = (state & (s.OWN | s.OF_TEAM)).equals(s.OWN | s.OF_TEAM)
    return (
        f.select(is_teams_own, 0, teams)
        | (is_others | in_earlier_iteration(f, thread, stamp, Level.THREADS)) << 1
    )


def define(functions: Functions, layout: Layout) -> None:
    def time(f: Function, thread: Word) -> Word:
        return f.load(thread + NOW) & -TICK

    def set_time(f: Function, thread: Word, new: Word) -> None:
        f.store(thread + NOW, f.load(thread + NOW) & TICK - 1 | new)

    def make_current(f: Function, thread: Word) -> None:
        f.call("pthread_setspecific", f.load(layout.field("thread_key")), thread)

    @functions.define
    def thread(f: Function) -> Word:
        return f.call("pthread_getspecific", f.load(layout.field("thread_key")))

    @functions.define
    def begin_team(f: Function, thread: Word) -> Word:
        now = f.load(layout.field("clock")) + TICK
        words = {NOW: now, OLDEST: f.load(layout.field("kernel_start")), _TEAM_START: now}
        words[QUIET_BEFORE] = f.select(f.load(layout.field("device_pending")), 0, words[OLDEST])
        fixed = {_PHASE_START: NEVER, PRIVACY: s.OF_TEAM, _LEVELS: Level.TEAMS}
        for word in range(0, 8 * THREAD_WORDS, 8):
            f.store(thread + word, words[word] if word in words else fixed.get(word, 0))
        make_current(f, thread)
        return thread

    @functions.define
    def end_team(f: Function, thread: Word) -> None:
        f.store(layout.field("clock"), time(f, thread))

    @functions.define
    def fork(f: Function, thread: Word) -> None:
        f.store(thread + _LATEST, time(f, thread) + TICK)
        set_time(f, thread, time(f, thread) + TICK)

    @functions.define
    def begin_thread(f: Function, thread: Word, outer: Word, number: Word, may_be_several: Word) -> Word:
        """A nested region has one thread, which goes on as the thread that met it."""
        for word in range(0, 8 * THREAD_WORDS, 8):
            f.store(thread + word, f.load(outer + word))
        f.store(thread + _OUTER, outer)
        f.store(thread + _LEVELS, 0)
        with f.when(f.load(outer + PRIVACY).equals(s.OF_TEAM)):
            f.store(thread + NOW, f.load(outer + NOW) | number << _THREAD_SHIFT & _THREAD_BITS)
            f.store(thread + _PHASE_START, time(f, outer))
            f.store(thread + PRIVACY, s.OF_THREAD)
            f.store(thread + _LEVELS, f.select(may_be_several, Level.THREADS, 0))
        make_current(f, thread)
        return thread

    @functions.define
    def end_thread(f: Function, outer: Word, thread: Word) -> None:
        f.raise_to(outer + _LATEST, time(f, thread))

    @functions.define
    def join(f: Function, thread: Word) -> None:
        set_time(f, thread, f.load(thread + _LATEST) + TICK)
        make_current(f, thread)

    @functions.define
    def arrive(f: Function, thread: Word) -> None:
        with f.when(f.load(thread + _LEVELS).has(Level.THREADS)):
            f.raise_to(f.load(thread + _OUTER) + _LATEST, time(f, thread) + TICK)

    @functions.define
    def depart(f: Function, thread: Word) -> None:
        with f.when(f.load(thread + _LEVELS).has(Level.THREADS)):
            f.store(thread + _PHASE_START, now := f.load(f.load(thread + _OUTER) + _LATEST))
            set_time(f, thread, now)

    @functions.define
    def reset_loop(f: Function, thread: Word, level: Word) -> None:
        """Before and after a loop."""
        set_time(f, thread, now := time(f, thread) + TICK)
        for own, words in _LOOPS.items():
            with f.when(level & f.load(thread + _LEVELS) & own):
                for word in words:
                    f.store(thread + word, now)

    def next_iteration(f: Function, thread: Word, level: Level = Level.TEAMS) -> None:
        f.store(thread + NOW, now := f.load(thread + NOW) + TICK)
        with f.when(f.load(thread + _LEVELS) & f.load(layout.field("levels")) & level):
            f.store(thread + _LOOPS[level][1], now & -TICK)

    for level in Level:
        functions[f"next_for_{level.name.lower()}"] = partial(next_iteration, level=level)

    @functions.define
    def ask(f: Function, thread: Word, level: Word) -> None:
        f.store(layout.field("levels"), f.load(layout.field("levels")) & (level ^ -1))
        for own, (start, end) in _LOOPS.items():
            with f.when(level & own):
                f.store(thread + end, f.load(thread + start))

    @functions.define
    def lock(f: Function, thread: Word, change: Word) -> None:
        f.store(thread + _LOCKS, held := f.load(thread + _LOCKS) + change)
        f.store(thread + NOW, f.load(thread + NOW) & ~LOCKED | f.select(held, LOCKED, 0))

    @functions.define
    def synchronise(f: Function, thread: Word, site: Word) -> None:
        """A flush may order anything, so no more races are looked for in this thread."""
        f.store(thread + OLDEST, NEVER)
        f.call("alarm", Alarm.SYNCHRONISES, site, 0, 0, 0, 0, 0)

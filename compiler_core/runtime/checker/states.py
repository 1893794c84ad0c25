"""What the checker knows of one byte, and how maps and copies change that.

Mapped data has one state for both its copies, at the host's address. A write on one side makes the other
side's copy bad, unless it changes nothing. A copy passes on whatever its source is, since copying a stale
byte is no mistake and reading it is. So `HOST_BAD` outlives the mapping, which is how a lost write is found.

Memory that only the device has is `OWN`, and has its state at its own address. Anything else is 0.
"""

from __future__ import annotations

from collections.abc import Callable

PRESENT = 0x01
DEVICE_GOOD = 0x02
HOST_BAD = 0x04
HOST_WROTE = 0x08
DEVICE_WROTE = 0x10
"""Each since the copies last agreed."""
DEVICE_UNREAD = 0x20
HOST_UNREAD = 0x40
"""That side has not read what was last copied to it."""

OWN = 0x80
# With `OWN`, the bits other than `DEVICE_GOOD` mean something else.
OF_TEAM = 0x08
OF_THREAD = 0x10
INHERITED = 0x20
"""It is a firstprivate copy of a stale value."""
GUARD = OWN | PRESENT
"""The byte after an allocation of the host."""

WROTE = HOST_WROTE | DEVICE_WROTE


def _table(change: Callable[[int], int]) -> bytes:
    return bytes(map(change, range(256)))


def _agreeing(state: int) -> int:
    return state & ~(HOST_BAD | WROTE) | DEVICE_GOOD


def _host_only(state: int) -> int:
    return 0 if state & OWN else state & (HOST_UNREAD | (HOST_BAD | WROTE if state & HOST_BAD else 0))


def _sent(state: int) -> int:
    """Where both sides have written, the copy says which one is meant."""
    is_good = not state & HOST_BAD or state & WROTE == WROTE
    return (_agreeing(state) if is_good else state & ~DEVICE_GOOD) & ~HOST_UNREAD | DEVICE_UNREAD


def _fetched(state: int) -> int:
    # What the device did not write had to be sent, or this copy would spoil it.
    state = (state if state & DEVICE_WROTE else state & ~DEVICE_UNREAD) | HOST_UNREAD
    if state & DEVICE_GOOD or state & (WROTE | HOST_BAD) == WROTE:
        return _agreeing(state)
    return state | HOST_BAD


MAPPED = _table(lambda state: _host_only(state) | PRESENT | DEVICE_UNREAD)
UNMAPPED = _table(_host_only)
SENT = _table(_sent)
FETCHED = _table(_fetched)
AGREED = _table(lambda state: _agreeing(state) if state & (PRESENT | OWN) == PRESENT else state)
"""Both copies are good, since one is put back on purpose or both start alike."""
TRUSTED = _table(
    lambda state: (
        state | DEVICE_GOOD * (state != GUARD)
        if state & OWN
        else state & PRESENT and PRESENT | DEVICE_GOOD | WROTE
    )
)
"""Code that is not watched may have read or set either copy."""
COPIED_PRIVATELY = _table(
    lambda state: OWN | (INHERITED if state & HOST_BAD and state & WROTE else DEVICE_GOOD)
)
"""From the host's state to that of a firstprivate copy."""
EQUAL = _table(lambda state: AGREED[state] | state & WROTE if state & WROTE else state)
"""The copies were found to hold the same bytes."""

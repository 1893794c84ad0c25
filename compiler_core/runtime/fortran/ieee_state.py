"""The calling thread's IEEE flags and rounding mode, as the word of `spec/ieee.py`, through C's `fenv.h`."""

from __future__ import annotations

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from compiler_core.runtime.outcomes import Failure
from compiler_core.spec.ieee import FLAG_BITS, FLAGS, ROUNDING_BITS, ROUNDING_SHIFT, ROUNDINGS

_X86 = (1, 4, 8, 16, 32), (0xC00, 0, 0x800, 0x400)
_ARM = (1, 2, 4, 8, 16), (0xC00000, 0, 0x400000, 0x800000)
_C_CONSTANTS = {"x86_64": _X86, "aarch64": _ARM, "arm64": _ARM}
"""By processor, C's values for `FLAGS` and `ROUNDINGS`, in their order."""
_C = ctypes.PyDLL(None)


@cache
def _constants() -> tuple[dict[int, int], tuple[int, ...]]:
    if platform.machine() not in _C_CONSTANTS:
        raise Failure(f"IEEE flags and modes are not supported on {platform.machine()}")
    flags, modes = _C_CONSTANTS[platform.machine()]
    return dict(zip(FLAGS.values(), flags, strict=True)), modes


def ieee_state() -> int:
    flags, modes = _constants()
    signalling = _C.fetestexcept(sum(flags.values()))
    bits = sum(bit for bit, in_c in flags.items() if signalling & in_c)
    return bits | modes.index(_C.fegetround()) << ROUNDING_SHIFT


def set_ieee_state(mask: int, state: int) -> None:
    """Changes the bits that are in `mask`."""
    flags, modes = _constants()
    wanted = ieee_state() & ~mask | state & mask
    if wanted >> ROUNDING_SHIFT not in range(len(modes)):
        raise Failure("this rounding mode is not supported")
    _C.fesetround(modes[wanted >> ROUNDING_SHIFT])
    _C.feraiseexcept(sum(in_c for bit, in_c in flags.items() if wanted & bit))
    _C.feclearexcept(sum(in_c for bit, in_c in flags.items() if not wanted & bit))


@contextmanager
def set_aside() -> Iterator[None]:
    """Python's own arithmetic needs rounding to the nearest, and must not set the program's flags."""
    state = ieee_state()
    set_ieee_state(ROUNDING_BITS, ROUNDINGS["nearest"] << ROUNDING_SHIFT)
    try:
        yield
    finally:
        set_ieee_state(FLAG_BITS | ROUNDING_BITS, state)

"""The numbers behind the named constants of the IEEE modules in `sema/builtin`, and the state of a thread.

That state is one word: a bit for each exception that is signalling, and the rounding mode above those.
"""

from __future__ import annotations

_SIZES = ("inf", "normal", "subnormal", "zero")
_CLASSES = (
    *("signaling_nan", "quiet_nan"),
    *(f"negative_{size}" for size in _SIZES),
    *(f"positive_{size}" for size in reversed(_SIZES)),
)
CLASSES = {name: number for number, name in enumerate(_CLASSES, 1)}
ROUNDINGS = {"to_zero": 0, "nearest": 1, "up": 2, "down": 3, "away": 4}
FLAGS = {"invalid": 1, "divide_by_zero": 4, "overflow": 8, "underflow": 16, "inexact": 32}

ROUNDING_SHIFT = 8
FLAG_BITS, ROUNDING_BITS = 0xFF, 0xFF << ROUNDING_SHIFT

_LACKING = ("halting", "underflow_control", "standard")
SUPPORT = {
    f"ieee_support_{name}": name not in _LACKING
    for name in ("datatype", "denormal", "subnormal", "divide", "inf", "io", "nan", "sqrt", *_LACKING)
}
"""What an inquiry gives, where that is the same for every kind and device."""

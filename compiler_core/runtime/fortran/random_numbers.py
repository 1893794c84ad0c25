"""`random_number` and its seed. The seed is the whole state, so `get` and then `put` repeats a sequence."""

from __future__ import annotations

import hashlib
import secrets
from array import array
from decimal import Decimal
from threading import Lock

from compiler_core.runtime.fortran.memory import ABSENT, items_in, store_integer
from compiler_core.runtime.fortran.reals import LAYOUTS, NATIVE_CODES, store_real
from compiler_core.runtime.fortran.statements import Services
from compiler_core.runtime.outcomes import Failure
from compiler_core.sema.layout_rules import real_layout

_SEED_BYTES, _SEED_SIZE = 8, 2
_BATCH_BYTES = 1 << 16
# Knuth's MMIX generator steps the state, so that neighbouring seeds do not share a sequence.
_MULTIPLIER, _INCREMENT = 6364136223846793005, 1442695040888963407
# `rand` is Park and Miller's generator, as in gfortran.
_OLD_MULTIPLIER, _OLD_MODULUS, _OLD_DEFAULT_SEED = 16807, 2**31 - 1, 123459876


class RandomNumbers:
    def __init__(self) -> None:
        self._state = 0
        self._old_state = 1
        self._lock = Lock()

    def services(self) -> Services:
        return {
            "random_number": self._harvest,
            "random_seed": self._seed,
            "random_init": self._restart,
            "srand": self._srand,
            "irand": self._irand,
        }

    def _srand(self, seed: int) -> None:
        self._old_state = seed % 2**64 or _OLD_DEFAULT_SEED

    def _irand(self, flag: int) -> int:
        """A flag of 1 starts the sequence again, and any other but 0 is a new seed."""
        with self._lock:
            if flag:
                self._srand(0 if flag == 1 else flag)
            self._old_state = self._old_state * _OLD_MULTIPLIER % _OLD_MODULUS
            return self._old_state

    def _words(self, count: int) -> memoryview:
        with self._lock:
            state = self._state = (self._state * _MULTIPLIER + _INCREMENT) % 2**64
        stream = hashlib.shake_128(state.to_bytes(_SEED_BYTES, "little"))
        return memoryview(stream.digest(8 * count)).cast("Q")

    def _harvest(self, harvest: memoryview, kind: int) -> None:
        # No more bits than the kind has, or rounding could give 1.
        bits = min(LAYOUTS[kind].fraction_bits + 1, 53)
        shift, scale = 64 - bits, 2.0**-bits
        for start in range(0, len(harvest), _BATCH_BYTES):
            batch = harvest[start : start + _BATCH_BYTES]
            values = [(word >> shift) * scale for word in self._words(len(batch) // real_layout(kind).size)]
            if kind in NATIVE_CODES:
                batch[:] = array(NATIVE_CODES[kind], values).tobytes()
            else:
                for item, value in zip(items_in("real", batch, kind), values, strict=True):
                    store_real(item.memory, kind, Decimal(value))

    def _seed(self, size: memoryview, put: memoryview, get: memoryview) -> None:
        if any(argument is not ABSENT and len(argument) < _SEED_BYTES for argument in (put, get)):
            raise Failure(f"`random_seed` needs an array of at least {_SEED_SIZE} integers")
        if all(argument is ABSENT for argument in (size, put, get)):
            self._restart(repeatable=False)
        elif put:
            self._state = int.from_bytes(put[:_SEED_BYTES], "little")
        store_integer(size, _SEED_SIZE)
        store_integer(get[:_SEED_BYTES], self._state)

    def _restart(self, repeatable: int) -> None:
        self._state = 0 if repeatable else secrets.randbits(64)

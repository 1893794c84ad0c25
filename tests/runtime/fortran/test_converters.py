"""The quick ways to write numbers give the text of the exact ones."""

import math
import random
import struct

import pytest

from compiler_core.lower.io.formats import parse
from compiler_core.runtime.fortran.converters import converter
from compiler_core.runtime.fortran.fields import field_text, listed_value
from compiler_core.runtime.fortran.memory import IoItem
from compiler_core.runtime.fortran.modes import Modes

SPECIAL = [0.0, -0.0, math.inf, -math.inf, math.nan, 0.5, -0.5, 2.5, 0.125, 1e-40, -3e38]


def reals(rng, kind):
    """Many lie where rounding carries into another power of ten."""
    powers = (10.0 ** rng.randint(-3, 19) for _ in range(30))
    edges = [power * (1 + rng.choice([0, 5, -5, -4.9]) * 10.0 ** -rng.randint(2, 17)) for power in powers]
    most = 300 if kind == 8 else 37
    spread = [rng.random() * 10.0 ** rng.randint(*ends) for ends in [(-4, 6), (-most, most)] * 10]
    return [*SPECIAL, *(value * rng.choice([1, -1]) for value in (*edges, *spread))]


def descriptor(rng):
    name = rng.choice(["f", "e", "es", "d", "g", "g", "en", None])
    exponent = rng.choice(["", "", "e1", "e3"]) if name in ("e", "es", "g") else ""
    return name and parse(f"({name}{rng.randint(0, 28)}.{rng.randint(1, 17)}{exponent})")[0]


def assert_alike(category, kind, code, values, edit, modes):
    items = [IoItem(category, kind, memoryview(struct.pack(code, value))) for value in values]
    exact = [field_text(item, edit, modes) if edit else listed_value(item, modes) for item in items]
    quick = converter(category, kind, kind, edit, modes)
    loaded = [struct.unpack(quick.code, item.memory)[0] for item in items]
    assert [*map(quick.convert, loaded)] == exact, (edit, modes)
    assert [text for value in loaded for text in quick.all_of([value])] == exact, (edit, modes)


@pytest.mark.parametrize(("kind", "code"), [(4, "f"), (8, "d")])
def test_reals(kind, code):
    rng = random.Random(kind)
    for _ in range(300):
        modes = rng.choice([*[Modes()] * 4, Modes(scale=1), Modes(sign="plus"), Modes(round="up")])
        assert_alike("real", kind, code, reals(rng, kind), descriptor(rng), modes)


@pytest.mark.parametrize("text", ["(i0)", "(i1)", "(i4)", "(i6.3)", "(g0)", "(z8)", None])
def test_integers(text):
    values = [0, 7, -7, 999, -999, 9999, -9999, 2**31 - 1, -(2**31)]
    assert_alike("integer", 4, "i", values, text and parse(text)[0], Modes())

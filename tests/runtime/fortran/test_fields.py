"""Single edit descriptors, through `fields.f90`."""

import random
from pathlib import Path

import pytest

from tests.runtime.fortran.compilers import output_of

SOURCE = Path(__file__).with_name("fields.f90")
FIXED_BY_THE_STANDARD = {
    "i8|(i5,a)|-42": "  -42|",
    "i8|(i5.3,a)|-4": " -004|",
    "i8|(i3.0,a)|0": "   |",
    "i8|(i2,a)|100": "**|",
    "i8|(sp,i0,a)|7": "+7|",
    "i8|(i0,a)|-9223372036854775807": "-9223372036854775807|",
    "i1|(b6.4,a)|5": "  0101|",
    "i8|(z0,a)|255": "FF|",
    "r8|(f6.2,a)|-3.14159": " -3.14|",
    "r8|(f3.2,a)|0.25": ".25|",
    "r8|(f4.2,a)|9.999": "****|",
    "r8|(f4.0,a)|12": " 12.|",
    "r8|(2p,f7.1,a)|1.5": "  150.0|",
    "r8|(dc,f4.1,a)|1.5": " 1,5|",
    "r8|(ru,f4.1,a)|1.21": " 1.3|",
    "r8|(rd,f4.1,a)|-1.21": "-1.3|",
    "r8|(rz,f4.1,a)|-1.29": "-1.2|",
    "r8|(rc,f4.1,a)|1.25": " 1.3|",
    "r8|(e8.3,a)|1234": ".123E+04|",
    "r8|(1p,e10.3,a)|1234": " 1.234E+03|",
    "r8|(-1p,e8.3,a)|1234": ".012E+05|",
    "r8|(es10.2,a)|9.999e99": "  1.00+100|",
    "r8|(es11.2e3,a)|1e-5": "  1.00E-005|",
    "r8|(es9.2e1,a)|1e10": "*********|",
    "r8|(en11.2,a)|12346": "  12.35E+03|",
    "r8|(en11.2,a)|999.999": "   1.00E+03|",
    "r8|(en11.1,a)|0.5": "  500.0E-03|",
    "r4|(g10.3,a)|12.34": "  12.3    |",
    "r4|(g10.3,a)|0": "  0.00    |",
    "r4|(1p,g10.3,a)|999.6": " 9.996E+02|",
    "r4|(f5.1,a)|nan": "  NaN|",
    "r4|(f4.1,a)|-inf": "-Inf|",
    "r4|(f2.1,a)|inf": "**|",
    "r4|(i5,a)|1": "error",
    "<i4|(i4)| 1 2": "12",
    "<i4|(bz,i4)| 1 2": "102",
    "<i4|(i4)|": "0",
    "<i4|(2x,z2)|..fF": "255",
    "<i4|(i4)|1.0": "error",
    "<i4|(2x)|1": "error",
    "<r4|(f4.2)| 150": "3FC00000",
    "<r4|(e8.2)|  15.-1": "3FC00000",
    "<r4|(1p,f4.0)|15.": "3FC00000",
    "<r4|(1p,f6.0)|1.5e0": "3FC00000",
    # Just above the midpoint of two singles: by way of a double it would round down.
    "<r4|(f40.0)|1.000000059604644775390625000001": "3F800001",
    "<r4|(f8.0)|1.4e-45": "1",
    "<r8|(d10.0)|-Infinity": "FFF0000000000000",
    "<r8|(f5.0)|1.2.3": "error",
    "<l|(l7)|  .Tea": "T",
    "<l|(l2)|no": "error",
    "<s|(a3)|abcdefg": "abc  |",
    "<s|(a7)|abcdefg": "cdefg|",
}
AWKWARD = "0 0.5 1.5 2.5 0.125 9.9999 99.5 999.96 0.09999 1 10 1e9 1e17 999999999 1e-40 inf nan"


def random_cases(count):
    """Leaves out what gfortran gets wrong: `e0.d`, `ru` and `rd` of tiny numbers, and `g` at its limits."""
    rng = random.Random(5)

    def number():
        common = f"{rng.uniform(1, 10):.{rng.randrange(12)}f}e{rng.randint(-4, 6)}"
        extreme = f"{rng.random():.15f}e{rng.randint(-30, 37)}"
        return rng.choice(("", "-")) + rng.choice((rng.choice(AWKWARD.split()), common, extreme))

    for _ in range(count):
        name = rng.choice(("f", "e", "es", "en", "d", "g"))
        mode = rng.choice(("", "", "", "sp,", "1p,", "2p,", "-1p,", "rz,", "rc,", "dc,"))
        exponent = rng.choice(("", "", "e1", "e3")) if name[0] in "eg" else ""
        edit = f"({mode}{name}{rng.randint(name != 'f', 25)}.{rng.randint(name == 'g', 9)}{exponent},a)"
        spec = rng.choice((edit,) * 6 + ("*", "(g0,a)"))
        yield f"r{rng.choice((4, 8, 10, 16))}|{spec}|{number()}"
    for _ in range(count // 10):
        yield f"c{rng.choice((4, 8))}|*|({number()},{number()})"
        edit = f"{rng.choice('ibozg')}{rng.choice((0, 3, 5, 70))}.{rng.randint(1, 3)}"
        spec = rng.choice((f"({edit},a)", f"(sp,{edit},a)", "*"))
        yield f"i{rng.choice((1, 8))}|{spec}|{rng.choice((0, 1, -1, 127, -128, 42))}"


RANDOM = list(random_cases(2000))


def fields(compiler, folder, cases):
    source = folder / SOURCE.name
    text = SOURCE.read_text()
    source.write_text(text.replace("real(16)", "real(10)") if compiler == "flang-22" else text)
    return dict(
        zip(cases, output_of(compiler, source, folder, "\n".join([*cases, ""]).encode()), strict=True)
    )


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return fields("omp-lsp", tmp_path_factory.mktemp("fields"), [*FIXED_BY_THE_STANDARD, *RANDOM])


def test_what_the_standard_fixes(ours):
    assert {case: ours[case] for case in FIXED_BY_THE_STANDARD} == FIXED_BY_THE_STANDARD


@pytest.mark.parametrize("compiler", ["gfortran", "flang-22"])
def test_compilers_read_the_standard_as_we_do(compiler, tmp_path):
    assert fields(compiler, tmp_path, FIXED_BY_THE_STANDARD) == FIXED_BY_THE_STANDARD


def test_the_rest_is_as_in_gfortran(ours, tmp_path):
    theirs = fields("gfortran", tmp_path, RANDOM)
    assert [(case, ours[case], text) for case, text in theirs.items() if ours[case] != text] == []

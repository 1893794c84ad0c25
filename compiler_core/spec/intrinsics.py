"""Fortran's intrinsic procedures: their argument keywords, and how a result's type and rank follow."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum, auto

from compiler_core.records import immutable


class Result(Enum):
    """The type of a result. A `kind` argument, where there is one, sets the kind."""

    FIRST = auto()  # that of the first argument
    PROMOTED = auto()  # that of the arguments combined, as in arithmetic
    MAGNITUDE = auto()  # that of the first argument, but real for a complex one
    INTEGER = auto()
    REAL = auto()
    DOUBLE = auto()
    COMPLEX = auto()
    DOUBLE_COMPLEX = auto()
    LOGICAL = auto()
    CHARACTER = auto()
    SECOND = auto()  # that of the second argument
    THIRD = auto()
    ADDRESS = auto()  # an integer as wide as an address
    OTHER = auto()  # not modelled


class Rank(Enum):
    ELEMENTAL = auto()
    SCALAR = auto()
    REDUCED = auto()  # scalar, or one less than the array's with `dim`
    LOCATION = auto()  # a vector, or one less than the array's with `dim`
    BOUNDS = auto()  # a vector, or scalar with `dim`
    VECTOR = auto()
    FIRST = auto()
    SECOND = auto()
    SPREAD = auto()
    RESHAPE = auto()
    MATMUL = auto()
    TRANSFER = auto()


@immutable
class Intrinsic:
    name: str
    keywords: tuple[str, ...]
    required: int
    result: Result
    rank: Rank
    variadic: bool
    kind: int | None = None
    """Of the result, where the name gives it."""


def _rows(result: Result, rank: Rank, *rows: str) -> dict[str, Intrinsic]:
    """Each row is `names: keywords`; `?` marks an optional argument, and `...` any number more."""
    table = {}
    for row in rows:
        names, _, arguments = row.partition(":")
        words = arguments.replace("...", "").split()
        keywords = tuple(word.rstrip("?") for word in words)
        required = sum(not word.endswith("?") for word in words)
        for name in names.split():
            table[name] = Intrinsic(name, keywords, required, result, rank, "..." in arguments)
    return table


FUNCTIONS: dict[str, Intrinsic] = {
    **_rows(
        Result.FIRST,
        Rank.ELEMENTAL,
        "acos acosd acosh acospi asin asind asinh asinpi atanh cos cosd cosh cospi sin sind sinh sinpi: x",
        "tan tand tanh tanpi cotan cotand exp log log10 sqrt erf erfc erfc_scaled gamma log_gamma: x",
        "bessel_j0 bessel_j1 bessel_y0 bessel_y1 fraction spacing rrspacing: x",
        "atan atand atanpi: x y?",
        "atan2 atan2d atan2pi: y x",
        "hypot ieee_copy_sign ieee_next_after: x y",
        "ieee_logb ieee_next_up ieee_next_down: x",
        "ieee_rint: x round?",
        "ieee_value: x class",
        "aint anint: a kind?",
        "conjg: z",
        "sign: a b",
        "nearest: x s",
        "scale set_exponent: x i",
        "not: i",
        "ibclr ibset: i pos",
        "ibits: i pos len",
        "ishft shifta shiftl shiftr: i shift",
        "ishftc: i shift size?",
        "dshiftl dshiftr: i j shift",
        "merge_bits: i j mask",
        "merge: tsource fsource mask",
        "adjustl adjustr: string",
    ),
    **_rows(
        Result.PROMOTED,
        Rank.ELEMENTAL,
        "max min: a1 a2 ...",
        "mod modulo: a p",
        "dim ieee_rem ieee_max ieee_max_mag ieee_max_num ieee_max_num_mag: x y",
        "ieee_min ieee_min_mag ieee_min_num ieee_min_num_mag: x y",
        "ieee_fma: a b c",
        "iand ior ieor: i j",
    ),
    **_rows(Result.MAGNITUDE, Rank.ELEMENTAL, "abs: a", "aimag: z"),
    **_rows(
        Result.INTEGER,
        Rank.ELEMENTAL,
        "int nint ceiling floor: a kind?",
        "iachar ichar: c kind?",
        "index: string substring back? kind?",
        "scan verify: string set back? kind?",
        "len_trim: string kind?",
        "leadz trailz popcnt poppar: i",
        "maskl maskr: i kind?",
        "exponent ieee_class: x",
        "max1 min1: a1 a2 ...",
        "ieee_int: a round kind?",
    ),
    **_rows(Result.REAL, Rank.ELEMENTAL, "real: a kind?", "amax0 amin0: a1 a2 ..."),
    **_rows(Result.DOUBLE, Rank.ELEMENTAL, "dble: a", "dprod: x y"),
    **_rows(Result.COMPLEX, Rank.ELEMENTAL, "cmplx: x y? kind?", "complex: x y"),
    **_rows(Result.DOUBLE_COMPLEX, Rank.ELEMENTAL, "dcmplx: x y?"),
    **_rows(
        Result.LOGICAL,
        Rank.ELEMENTAL,
        "logical: l kind?",
        "btest: i pos",
        "bge bgt ble blt: i j",
        "lge lgt lle llt: string_a string_b",
        "isnan ieee_is_nan ieee_is_finite ieee_is_normal ieee_is_negative ieee_signbit: x",
        "ieee_unordered: x y",
        "ieee_quiet_eq ieee_quiet_ne ieee_quiet_lt ieee_quiet_le ieee_quiet_gt ieee_quiet_ge: a b",
        "is_iostat_end is_iostat_eor: i",
        "out_of_range: x mold round?",
    ),
    **_rows(Result.CHARACTER, Rank.ELEMENTAL, "achar char: i kind?"),
    **_rows(Result.SECOND, Rank.ELEMENTAL, "bessel_jn bessel_yn: n x"),
    **_rows(Result.FIRST, Rank.SCALAR, "epsilon huge tiny: x", "bit_size: i"),
    **_rows(Result.CHARACTER, Rank.SCALAR, "new_line: a", "trim: string", "repeat: string ncopies"),
    **_rows(
        Result.INTEGER,
        Rank.SCALAR,
        "kind digits precision radix range maxexponent minexponent: x",
        "rank: a",
        "len: string kind?",
        "size: array dim? kind?",
        "storage_size: a kind?",
        "selected_int_kind: r",
        "selected_real_kind: p? r? radix?",
        "selected_char_kind: name",
        "selected_logical_kind: bits",
        "command_argument_count:",
    ),
    **_rows(
        Result.LOGICAL,
        Rank.SCALAR,
        "allocated is_contiguous: array",
        "associated: pointer target?",
        "present: a",
        "same_type_as: a b",
        "extends_type_of: a mold",
        "ieee_support_datatype ieee_support_denormal ieee_support_subnormal ieee_support_divide: x?",
        "ieee_support_inf ieee_support_io ieee_support_nan ieee_support_sqrt ieee_support_standard: x?",
        "ieee_support_underflow_control: x?",
        "ieee_support_flag: flag x?",
        "ieee_support_halting: flag",
        "ieee_support_rounding: round_value x?",
    ),
    **_rows(
        Result.FIRST,
        Rank.REDUCED,
        "sum product maxval minval iall iany iparity: array dim? mask?",
        "all any parity: mask dim?",
        "norm2: x dim?",
    ),
    **_rows(Result.INTEGER, Rank.REDUCED, "count: mask dim? kind?"),
    **_rows(
        Result.INTEGER,
        Rank.LOCATION,
        "maxloc minloc: array dim? mask? kind? back?",
        "findloc: array value dim? mask? kind? back?",
    ),
    **_rows(Result.INTEGER, Rank.BOUNDS, "lbound ubound: array dim? kind?", "shape: source kind?"),
    **_rows(Result.PROMOTED, Rank.SCALAR, "dot_product: vector_a vector_b"),
    **_rows(Result.PROMOTED, Rank.MATMUL, "matmul: matrix_a matrix_b"),
    **_rows(
        Result.FIRST,
        Rank.FIRST,
        "transpose: matrix",
        "cshift: array shift dim?",
        "eoshift: array shift boundary? dim?",
    ),
    **_rows(Result.ADDRESS, Rank.SCALAR, "loc sizeof: x"),
    **_rows(Result.FIRST, Rank.VECTOR, "pack: array mask vector?"),
    **_rows(Result.FIRST, Rank.SECOND, "unpack: vector mask field"),
    **_rows(Result.FIRST, Rank.SPREAD, "spread: source dim ncopies"),
    **_rows(Result.FIRST, Rank.RESHAPE, "reshape: source shape pad? order?"),
    **_rows(Result.SECOND, Rank.TRANSFER, "transfer: source mold size?"),
    **_rows(
        Result.OTHER,
        Rank.SCALAR,
        "null: mold?",
        "reduce coshape lcobound ucobound this_image num_images image_index image_status: ...",
        "failed_images stopped_images get_team team_number: ...",
    ),
}

# Specific names and common extensions, by the generic function that they stand for.
_OTHER_NAMES = {
    "abs": "iabs dabs cabs cdabs zabs",
    "acos": "dacos",
    "acosd": "dacosd",
    "acosh": "dacosh",
    "aimag": "imag dimag imagpart",
    "aint": "dint",
    "anint": "dnint",
    "asin": "dasin",
    "asind": "dasind",
    "asinh": "dasinh",
    "atan": "datan",
    "atan2": "datan2",
    "atan2d": "datan2d",
    "atand": "datand",
    "atanh": "datanh",
    **{f"bessel_{name}": f"bes{name} dbes{name}" for name in ("j0", "j1", "jn", "y0", "y1", "yn")},
    "command_argument_count": "iargc",
    "conjg": "dconjg",
    "cos": "dcos ccos cdcos zcos",
    "cosd": "dcosd",
    "cosh": "dcosh",
    "cotan": "dcotan",
    "cotand": "dcotand",
    "dble": "dfloat dreal",
    "dim": "idim ddim",
    "erf": "derf",
    "erfc": "derfc",
    "exp": "dexp cexp cdexp zexp",
    "gamma": "dgamma",
    "iand": "and",
    "ieor": "xor",
    "int": "ifix idint",
    "ior": "or",
    "len_trim": "lnblnk",
    "log": "alog dlog clog cdlog zlog",
    "log10": "alog10 dlog10",
    "log_gamma": "lgamma algama dlgama",
    "max": "max0 amax1 dmax1",
    "min": "min0 amin1 dmin1",
    "mod": "amod dmod",
    "nint": "idnint",
    "real": "float sngl realpart ieee_real",
    "scale": "ieee_scalb",
    "selected_real_kind": "ieee_selected_real_kind",
    "shifta": "rshift",
    "shiftl": "lshift",
    "sign": "isign dsign",
    "sin": "dsin csin cdsin zsin",
    "sind": "dsind",
    "sinh": "dsinh",
    "sqrt": "dsqrt csqrt cdsqrt zsqrt",
    "tan": "dtan ctan cdtan ztan",
    "tand": "dtand",
    "tanh": "dtanh",
}
FUNCTIONS.update(
    {name: FUNCTIONS[generic] for generic, names in _OTHER_NAMES.items() for name in names.split()}
)
FUNCTIONS.update({f"int{kind}": replace(FUNCTIONS["int"], keywords=("a",), kind=kind) for kind in (2, 8)})

BESSEL_ORDERS = {
    name: Intrinsic(f"{name}(n1, n2, x)", ("n1", "n2", "x"), 3, Result.THIRD, Rank.VECTOR, variadic=False)
    for name in ("bessel_jn", "bessel_yn")
}
"""The forms that give a vector, which are chosen by their third argument."""

# A keyword means the same in every function that has it, but for those of `merge_bits` and `ieee_fma`.
ARGUMENT_CATEGORIES = {
    **dict.fromkeys(
        ("dim", "len", "n", "n1", "n2", "ncopies", "order", "pos", "shape", "shift", "size"), "integer"
    ),
    **dict.fromkeys(("back", "l", "mask"), "logical"),
    **dict.fromkeys(("c", "name", "set", "string", "string_a", "string_b", "substring"), "character"),
}
LIKE_THE_FIRST = frozenset({"boundary", "field", "fsource", "pad", "vector"})
"""These have the type of the first argument."""
ARGUMENT_RANKS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("back", "dim", "n1", "n2", "ncopies", "size", "value"), (0,)),
    **dict.fromkeys(("order", "shape", "vector", "vector_a", "vector_b"), (1,)),
    **dict.fromkeys(("matrix_a", "matrix_b"), (1, 2)),
    "matrix": (2,),
}
"""In the functions that are not elemental."""

# These ask about their first argument without reading its value.
INQUIRIES = frozenset(
    {"allocated", "associated", "is_contiguous", "lbound", "len", "present", "shape", "size", "ubound"}
)

_SUBROUTINES = """
    atomic_add atomic_and atomic_cas atomic_define atomic_fetch_add atomic_fetch_and atomic_fetch_or
    atomic_fetch_xor atomic_or atomic_ref atomic_xor co_broadcast co_max co_min co_reduce co_sum cpu_time
    date_and_time event_query execute_command_line get_command get_command_argument get_environment_variable
    move_alloc mvbits random_init random_number random_seed split system_clock tokenize
"""
SUBROUTINES = frozenset(_SUBROUTINES.split())

_NOT_INLINE = """adjustl adjustr cshift eoshift findloc index matmul maxloc minloc norm2 pack repeat reshape
    scan spread trim unpack verify"""
IN_THE_RUNTIME = frozenset(_NOT_INLINE.split())
"""The functions that compilers commonly leave to their runtime library."""

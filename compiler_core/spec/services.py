"""What compiled programs ask of the host: input and output, `stop`, clocks, arguments and random numbers.

Every service takes 64-bit words and returns one. It keeps no address after it returns, so a device can send
the host a copy of the memory that a call names.
"""

from __future__ import annotations

from enum import Enum, IntFlag, auto

PREFIX = "_omp_lsp_"


class Parameter(Enum):
    NUMBER = auto()
    SOURCE = auto()
    """Two words: an address, which is null for an absent argument, and how many bytes are read there."""
    DESTINATION = auto()
    """The same, for bytes that may change."""


_NUMBER, _SOURCE, _DESTINATION = Parameter
CATEGORIES = ("integer", "real", "complex", "logical", "character")
FILE_STATEMENTS = ("open", "close", "inquire", "flush", "rewind", "backspace", "endfile", "wait")

SERVICES: dict[str, tuple[Parameter, ...]] = {
    # These give a unit that serves one statement: (text,) length of a record, records.
    "internal_input": (_SOURCE, _NUMBER, _NUMBER),
    "internal_output": (_NUMBER, _NUMBER),
    # These take a unit, and a format, and give the handle that the rest of the statement passes first.
    **{f"begin_{keyword}": (_NUMBER,) for keyword in FILE_STATEMENTS},
    **{f"begin_{form}_{way}": (_NUMBER,) for form in ("list", "unformatted") for way in ("read", "write")},
    **{f"begin_formatted_{way}": (_NUMBER, _SOURCE) for way in ("read", "write")},
    # The name of a namelist takes the place of the format.
    **{f"begin_namelist_{way}": (_NUMBER, _SOURCE) for way in ("read", "write")},
    # A specifier's keyword and value.
    "specify_text": (_NUMBER, _SOURCE, _SOURCE),
    "specify_number": (_NUMBER, _SOURCE, _NUMBER),
    # Adjacent items, then their kind or, for strings, how many they are.
    **{f"write_{category}": (_NUMBER, _SOURCE, _NUMBER) for category in CATEGORIES},
    **{f"read_{category}": (_NUMBER, _DESTINATION, _NUMBER) for category in CATEGORIES},
    # The lower bound and extent of each dimension, then a variable's layout, data and bytes of an element.
    "namelist_bounds": (_NUMBER, _NUMBER, _NUMBER),
    "namelist_variable": (_NUMBER, _SOURCE, _SOURCE, _NUMBER),
    # A variable's position in its namelist, and its data.
    "copy_namelist_variable": (_NUMBER, _NUMBER, _DESTINATION),
    # A specifier's keyword and variable.
    "report": (_NUMBER, _SOURCE, _DESTINATION),
    "copy_internal": (_NUMBER, _DESTINATION),
    # Takes the conditions that the program handles, and gives the one that arose.
    "end_io": (_NUMBER, _NUMBER),
    # The code, and whether to keep quiet.
    **dict.fromkeys(("stop", "error_stop"), (_NUMBER, _NUMBER)),
    **dict.fromkeys(("stop_text", "error_stop_text"), (_SOURCE, _NUMBER)),
    "abort": (),
    # Ends the run with this message.
    "fail": (_SOURCE,),
    # The word of `spec/ieee.py`. To set it, a mask and the bits to put under that.
    "ieee_state": (),
    "set_ieee_state": (_NUMBER, _NUMBER),
    "sleep": (_NUMBER,),
    "flush_all": (),
    "flush_unit": (_NUMBER,),
    # Takes the counts in a second, and the largest count.
    "system_clock": (_NUMBER, _NUMBER),
    "cpu_nanoseconds": (),
    # The harvest and its kind.
    "random_number": (_DESTINATION, _NUMBER),
    # The rest take the arguments of their intrinsic procedures.
    "random_seed": (_DESTINATION, _SOURCE, _DESTINATION),
    "random_init": (_NUMBER,),
    "date_and_time": (_DESTINATION,) * 4,
    "command_argument_count": (),
    "get_command": (_DESTINATION,) * 3,
    "get_command_argument": (_NUMBER, *(_DESTINATION,) * 3),
    "get_environment_variable": (_SOURCE, *(_DESTINATION,) * 3, _SOURCE),
    "execute_command_line": (_SOURCE, _SOURCE, *(_DESTINATION,) * 3),
    "system": (_SOURCE, _DESTINATION),
    **dict.fromkeys(("irand", "srand"), (_NUMBER,)),
    **dict.fromkeys(("getpid", "time"), ()),
}

INPUT_UNIT, OUTPUT_UNIT, ERROR_UNIT = 5, 6, 0
NO_UNIT = -1
"""Stands in where `newunit=` or `file=` takes the place of a unit."""
IOSTAT_END, IOSTAT_EOR = -1, -2


class Condition(IntFlag):
    """What can cut an I/O statement short, named after the specifier that branches on it."""

    ERR = auto()
    END = auto()
    EOR = auto()


MODES = {
    "blank": ("null", "zero"),
    "decimal": ("point", "comma"),
    "delim": ("none", "apostrophe", "quote"),
    "pad": ("yes", "no"),
    "round": ("processor_defined", "up", "down", "zero", "nearest", "compatible"),
    "sign": ("processor_defined", "plus", "suppress"),
}
"""What `open` sets and one statement may override. The default comes first."""

CHOICES = {
    **MODES,
    "access": ("sequential", "stream", "direct", "append"),
    "action": ("readwrite", "read", "write"),
    "advance": ("yes", "no"),
    "asynchronous": ("no", "yes"),
    "convert": ("native", "little_endian", "big_endian", "swap"),
    "encoding": ("default", "utf-8"),
    "form": ("formatted", "unformatted"),
    "position": ("asis", "rewind", "append"),
    "status": ("unknown", "old", "new", "replace", "scratch", "keep", "delete"),
}
"""The values of specifiers that are supported."""

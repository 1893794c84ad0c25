"""The services, called as compiled code calls them."""

import ctypes
import os
import struct
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compiler_core.runtime.fortran import FortranServices
from compiler_core.runtime.fortran.reals import load_real, store_real
from compiler_core.runtime.outcomes import Failure, Stop
from compiler_core.spec.services import NO_UNIT, Condition

seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)


class Program:
    def __init__(self):
        self.fortran = FortranServices(["main"])

    def __call__(self, name, *operands):
        """An operand is a number, `bytes`, a buffer, or `None` for an absent one."""
        kept = [ctypes.create_string_buffer(e, len(e)) if isinstance(e, bytes) else e for e in operands]
        words = []
        for argument in kept:
            is_memory = isinstance(argument, ctypes.Array)
            words += (
                (ctypes.addressof(argument), len(argument))
                if is_memory
                else (0, 0)
                if argument is None
                else (argument,)
            )
        return self.fortran.call(name, *words)

    def statement(self, keyword, unit, **specifiers):
        handle = self(f"begin_{keyword}", unit)
        for key, value in specifiers.items():
            kind = "number" if isinstance(value, int) else "text"
            self(f"specify_{kind}", handle, key.encode(), value)
        self("end_io", handle, 0)


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Program()


@pytest.mark.parametrize(
    ("call", "status", "said"),
    [
        (("stop_text", None, 0), 0, ""),
        (("stop_text", b"done", 0), 0, "STOP done\n"),
        (("stop", 2**64 - 1, 0), 255, "STOP -1\n"),
        (("error_stop_text", None, 0), 1, "ERROR STOP\n"),
        (("error_stop", 4, 1), 4, ""),
        (("abort",), 134, "ABORT\n"),
    ],
)
def test_stopping(program, capfd, call, status, said):
    with pytest.raises(Stop) as stop:
        program(*call)
    assert (stop.value.status, capfd.readouterr()) == (status, ("", said))


def test_interleaved_statements_keep_their_records(program, capfd):
    first, second = program("begin_formatted_write", 6, b"(a/a)"), program("begin_list_write", 6)
    for handle, text in ((first, b"a"), (second, b"b"), (first, b"c"), (second, b"d")):
        program("write_character", handle, text, 1)
    program("end_io", second, 0)
    program("end_io", first, 0)
    assert capfd.readouterr().out == " bd\na\nc\n"


@pytest.mark.parametrize(
    ("keyword", "unit", "specifiers", "message"),
    [
        ("open", 9, {"file": b"none", "status": b"Old "}, "cannot open 'none': No such file or directory"),
        ("open", 9, {"file": b"."}, "cannot open '.': Is a directory"),
        ("open", 9, {"file": b"a\0b"}, "a file's name contains a null character"),
        ("open", 9, {"file": b"kept", "status": b"replace"}, "'kept' is already open as unit 8"),
        ("open", 9, {"access": b"keyed"}, "access='keyed' is not supported"),
        ("open", 9, {"access": b"direct"}, "`open` needs a positive `recl=` here"),
        ("list_write", 8, {"rec": 1}, "unit 8 (kept) is open for sequential access, so `rec=` is wrong"),
        ("open", 8, {"file": b"kept", "access": b"stream"}, "unit 8 (kept) is already open in another way"),
        ("open", NO_UNIT, {}, "the unit number -1 is negative"),
        ("close", 8, {"status": b"old"}, "`close` cannot take status='old'"),
        ("list_write", 5, {}, "unit 5 is not open for writing"),
        ("list_write", 8, {"pos": 1}, "unit 8 (kept) has no position 1: only a stream has, from 1"),
        ("list_read", 9, {}, "cannot open 'fort.9': No such file or directory"),
        ("unformatted_write", 8, {}, "unit 8 (kept) is open for formatted transfers"),
        ("rewind", 6, {}, "unit 6 cannot be positioned"),
        ("flush", 9, {}, "unit 9 is not open"),
    ],
)
def test_a_mistake_is_explained_and_harms_no_file(program, tmp_path, keyword, unit, specifiers, message):
    (tmp_path / "kept").write_text("data\n")
    program.statement("open", 8, file=b"kept")
    with pytest.raises(Failure) as failure:
        program.statement(keyword, unit, **specifiers)
    program.statement("close", 8)
    assert str(failure.value) == message
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept": "data\n"}


def test_text_is_no_unformatted_record(program, tmp_path):
    (tmp_path / "text").write_text("some text\n")
    program.statement("open", 8, file=b"text", form=b"unformatted")
    with pytest.raises(Failure, match="does not hold an unformatted record"):
        program.statement("unformatted_read", 8)
    program.statement("close", 8)


def test_a_full_disk_is_reported_at_the_end_and_other_files_are_written(program, tmp_path):
    program.statement("list_write", 7)
    program.statement("open", 8, file=b"/dev/full", action=b"write")
    program.statement("list_write", 8)
    program.statement("list_write", 9)
    with pytest.raises(Failure, match="No space left"):
        program.fortran.close()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["\n", "\n"]
    for unit in (7, 8, 9):
        with suppress(Failure):
            program.statement("close", unit)


def test_a_pipe_can_be_opened_by_name(program, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    program.statement("open", 8, file=b"pipe")
    program.statement("list_write", 8)
    with (tmp_path / "pipe").open("rb") as pipe:
        program.statement("close", 8)
        assert pipe.read() == b"\n"


def test_a_seed_must_be_long_enough(program):
    with pytest.raises(Failure, match="at least 2 integers"):
        program("random_seed", None, bytes(4), None)


FORMAT_PIECES = [*"()(),,/:$*.-0123'\" ", *"i f e es en g a l z x t tl p h bz dc ru i2 f4.1 e9.2 g0".split()]  # noqa: SIM905
TEXT_PIECES = [*"0123 ,;/*.+-()'\"\tedt\xb2", "inf", "nan(", "1e999999999"]
ITEMS = [("integer", 4, 4), ("real", 4, 4), ("real", 16, 16), ("complex", 16, 8), ("logical", 1, 1)]


@seeded
@given(
    st.none()
    | st.lists(st.sampled_from(FORMAT_PIECES), max_size=6).map(lambda p: f"({''.join(p)})".encode()),
    st.lists(st.sampled_from(TEXT_PIECES), max_size=12).map(lambda p: "".join(p).encode("latin-1")),
    st.lists(st.sampled_from([*ITEMS, ("character", 3, 1)]), max_size=3),
)
def test_any_format_and_any_input_end_in_a_condition_or_in_none(format_, text, items):
    program, form = Program(), "formatted" if format_ else "list"
    units = {
        "read": program("internal_input", text, len(text), 1),
        "write": program("internal_output", 80, 2),
    }
    for way, unit in units.items():
        handle = program(f"begin_{form}_{way}", unit, *[format_] * bool(format_))
        for category, size, kind in items:
            program(f"{way}_{category}", handle, text.ljust(size)[:size], kind)
        assert program("end_io", handle, sum(Condition)) in (0, Condition.ERR, Condition.END)


@seeded
@given(st.floats(allow_nan=False, min_value=-3e38, max_value=3e38))
def test_reals_round_as_the_machine_does(number):
    single, extended = memoryview(bytearray(4)), memoryview(bytearray(16))
    store_real(single, 4, Decimal(number))
    assert single == struct.pack("f", number)
    store_real(extended, 16, Decimal(number))
    assert load_real(extended, 16) == number

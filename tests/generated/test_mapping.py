"""No warning about a generated program contradicts its runs, and the model of those runs is true."""

from tempfile import TemporaryFile

import pytest

from compiler_core.runtime.process import Job, Process
from tests.generated.mapping import Judge, generate, source
from tests.generated.memories import Runs
from tests.runtime.running import compiled

CORRECT = 0, 6, 8, 10, 12, 14, 16, 18
FAULTY = 1, 3, 5, 9, 11, 13, 15, 17


def test_no_warning_contradicts_the_runs(tmp_path):
    judge = Judge(tmp_path)
    for number in CORRECT + FAULTY:
        is_faulty, warnings, contradictions = judge(generate(number))
        assert contradictions == [], number
        assert is_faulty == bool(warnings) == (number in FAULTY), number


def differences_from_the_runtime(folder, number, all_flags):
    """Stale values are compared too. Only unset ones are not."""
    program = generate(number)
    code = compiled(folder, source(program))
    expected, found = Runs(program).printed, []
    for flags in all_flags:
        with TemporaryFile() as output:
            with Process(Job(code, ("main", *"x" * flags), False, False), output) as process:
                assert process.wait().status == 0
            output.seek(0)
            printed = zip(expected[flags], map(int, output.read().split()), strict=True)
            found += [(flags, model, real) for model, real in printed if model not in (None, real)]
    return found


@pytest.mark.parametrize(("number", "flags"), [(5, 5), (12, 6)])
def test_the_model_prints_what_the_runtime_does(tmp_path, number, flags):
    assert differences_from_the_runtime(tmp_path, number, [flags]) == []

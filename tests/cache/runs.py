"""Changes a small program at random, and compares what `run` loads with and without the cache.

python -m tests.cache.runs FIRST_SEED COUNT
"""

import io
import os
import random
import re
import sys
import tempfile
from concurrent.futures import Future
from contextlib import chdir, redirect_stderr
from pathlib import Path
from unittest import mock

from compiler_core.codegen.abi import MAIN_SYMBOL
from compiler_core.driver.pieces import SplitModule
from compiler_core.driver.tiered import TieredCode
from compiler_core.runtime.process import Outcome
from omp_lsp.cli import run, run_program
from tests.cache.projects import write

FILES = {
    "omp-lsp.toml": "",
    "size.h": "#ifndef SIZE\n#define SIZE 9\n#endif\n",
    "fields.F90": """\
#include "size.h"
module fields
  implicit none
  integer, parameter :: n = SIZE
  real :: bias = 1.5
  !$omp declare target(bias)
  type shape
    real :: side = 2
  contains
    procedure :: area
  end type
  type, extends(shape) :: cube
    real, allocatable :: v(:)
  end type
contains
  real function area(self)
    class(shape) :: self
    area = self%side**2
  end function
end module
""",
    "lib/kernels.f90": """\
module kernels
  use fields
contains
  subroutine scale(x)
    real :: x(n)
    continue
    !$omp target teams loop map(tofrom: x)
    do i = 1, n
      call twice(x(i))
    end do
  end subroutine
  subroutine shift(x)
    real :: x(n)
    continue
    !$omp target teams distribute parallel do map(tofrom: x)
    do i = 1, n
      x(i) = x(i) * 3 + bias
    end do
  end subroutine
  subroutine twice(y)
    y = 2*y
  end subroutine
end module
""",
    "lib/output.f90": """\
subroutine show(x)
  real :: x(5)
  common /counts/ calls, more(2)
  continue
  calls = calls + 1
  print *, x, calls
end subroutine
""",
    "values.f90": "block data\n  common /counts/ calls\n  data calls /10.0/\nend block data\n",
    "main.f90": """\
program main
  use kernels
  real :: x(n)
  class(shape), allocatable :: thing
  allocate(shape :: thing)
  x = thing%area()
  continue
  call scale(x)
  call shift(x)
  call show(x)
end program
""",
}
STATEMENTS = [
    *(f"call {name}(x)" for name in ("show", "unknown")),
    *("!$omp target update to(x)", "x = 3", "print *, x(1)", "! a comment", "", "stop 3"),
    "!$omp target\nprint *, x(2)\n!$omp end target",
]
REPLACEMENTS = [
    *(("SIZE 9", "SIZE 5"), ("= 1.5", "= 2.5"), ("more(2)", "more(7)"), ("/10.0/", "/20.0/")),
    *(("y = 2*y", "y = y + bias"), ("* 3 + bias", "/ 7"), ("(tofrom:", "(always, tofrom:")),
    *(
        ("(shape ::", "(cube ::"),
        ("real :: side", "real(8) :: side"),
        ("subroutine show", "subroutine unknown"),
    ),
]
SETTINGS = ["", 'defines = ["SIZE=6"]', "[run]\nfast_math = true"]
CALLS = ["", "", "", "", "", "-DSIZE=7", "--fast-math"]


class _Keys:
    """Stands in for the compilers. An object is its own key, and every one is found."""

    def finished(self, key):
        (done := Future()).set_result(key)
        return done

    def submit(self, order):
        return self.finished(order.key)


def _pieces(code, entries, is_host):
    tiered = TieredCode(SplitModule(code.llvm, is_host), entries, (), _Keys(), "program")
    both = [(tiered._order(name, "quick"), tiered._order(name, "optimised")) for name in sorted(tiered.first)]
    tiered.save_notes()
    return [(ordered.imports, ordered.compiling.result()) for forms in both for ordered in forms]


def loaded(line):
    """The status and the messages, then the program and the keys of its pieces."""
    found = []

    def give(job):
        host, device = job.program.host, job.program.device
        kernels = [kernel.name for kernel in device.kernels]
        found.extend((job.program, _pieces(host, [MAIN_SYMBOL], True), _pieces(device, kernels, False)))

    with mock.patch.object(run_program, "Process") as process, redirect_stderr(said := io.StringIO()):
        child = process.return_value.__enter__.return_value
        child.give, child.wait.return_value = give, Outcome(0)
        process.return_value.__exit__.return_value = False
        status = run(["run", "main.f90", "--device", "cpu", *line.split()])
    return status, said.getvalue(), *found


def change(chance):
    sources = sorted(Path().rglob("*.[fFh]*"))
    path, roll = chance.choice(sources), chance.random()
    lines = path.read_text().splitlines(keepends=True)
    if roll < 0.45:
        places = [at for at, line in enumerate(lines) if re.match(" *continue", line)]
        lines.insert(chance.choice(places or [0]), chance.choice(STATEMENTS if places else [""]) + "\n")
        path.write_text("".join(lines))
    elif roll < 0.75:
        old, new = chance.choice(REPLACEMENTS)[:: chance.choice([1, 1, -1])]
        write({source: source.read_text().replace(old, new) for source in sources})
    elif roll < 0.8 and path.name in ("values.f90", "output.f90"):
        path.unlink()
    elif roll < 0.87 and path.name not in ("main.f90", "size.h", "fields.F90"):
        path.rename(Path(chance.choice([".", "lib"]), path.name))
    elif roll < 0.93:
        write({"omp-lsp.toml": chance.choice(SETTINGS)})
    else:
        for source in sources:
            source.unlink()
        write(FILES)


def outcomes(seed, changes):
    """In the current folder. Each is a pair: with the cache, and without."""
    chance = random.Random(seed)
    write(FILES)
    for _ in range(changes):
        line = chance.choice(CALLS)
        yield loaded(line), loaded(f"{line} --no-cache")
        change(chance)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["XDG_CACHE_HOME"] = f"{folder}/.cache"
            for step, (cached, fresh) in enumerate(outcomes(seed, 40)):
                assert cached == fresh, f"seed {seed}, step {step}"

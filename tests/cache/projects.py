"""Changes a small project at random, and compares `check` with and without the cache after each change.

python -m tests.cache.projects FIRST_SEED COUNT
"""

import io
import os
import random
import re
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from omp_lsp.cli import run

FILES = {
    "omp-lsp.toml": "",
    "include/size.h": "#define SIZE 9\n",
    "fields.F90": """\
#include "size.h"
module fields
  implicit none
  integer, parameter :: n = SIZE
  real :: field(n)
  type box
    real, allocatable :: v(:)
  end type
end module
""",
    "lib/kernels.F90": """\
module kernels
  use fields
  implicit none
contains
  subroutine scale(x)
    real :: x(n)
    integer :: i
#ifndef HOST
    !$omp target teams loop map(tofrom: x)
#endif
    do i = 1, n
      call twice(x(i))
    end do
    continue
  end subroutine
  subroutine twice(y)
    real :: y
    !$omp declare target
    y = 2*y
  end subroutine
  recursive subroutine repeated(x)
    real :: x(n)
    continue
    if (x(1) > 0) call repeated(x)
  end subroutine
end module
""",
    "lib/output.f90": """\
subroutine show(x)
  real :: x(9)
  continue
  print *, x
end subroutine
""",
    "steps.f90": """\
subroutine step(x)
  use kernels
  real :: x(n)
  continue
  call scale(x)
  !$omp target update from(x)
  continue
  call show(x)
end subroutine
""",
    "main.f90": """\
program main
  use kernels
  real :: x(n)
  x = 1
  field = 2
  !$omp target data map(to: x, field)
  continue
  call step(x)
  call scale(field)
  !$omp end target data
  continue
end program
""",
}
STATEMENTS = [
    *(f"call {name}(x)" for name in ("show", "step", "scale", "repeated", "unknown")),
    *(f"!$omp target {rest}" for rest in ("update to(x)", "update from(x)", "exit data map(delete: x)")),
    *("x = 3", "print *, field", "x(1) = missing", "x = (", "! a comment", "return"),
]
REPLACEMENTS = [
    ("SIZE 9", "SIZE 5"),
    ("(to:", "(alloc:"),
    ("(tofrom:", "(to:"),
    ("!$omp declare", "! declare"),
    ("y = 2*y", "print *, y"),
    ("module fields\n", "module fields\n  use kernels\n"),
    ("module kernels", "module other"),
    ("real :: field(n)", "real :: field(n) ! omp-lsp: ignore[data-race]"),
    ("subroutine show", "subroutine unknown"),
]
SETTINGS = ["", 'defines = ["HOST"]', 'exclude = ["lib"]', "[rules]\nstale-host-read = 'off'", "arch = 1"]
CALLS = [".", ".", ".", ". -DHOST", "lib --root .", ". --format sarif"]


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    write({name: text.replace(old, new, 1)})


def check(line):
    """The exit status and all that is printed."""
    out, err = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = run(["check", "--unchecked", *line.split()])
    return status, out.buffer.getvalue().decode(), err.getvalue()


def _change(chance):
    sources = sorted(Path().rglob("*.[fFh]*"))
    path, roll = chance.choice(sources), chance.random()
    lines = path.read_text().splitlines(keepends=True)
    places = [at for at, line in enumerate(lines) if re.match(r" *(continue|call|.*target update)", line)]
    if roll < 0.45 and places:
        at = chance.choice(places)
        lines[at : at + (chance.random() < 0.3)] = [chance.choice(STATEMENTS) + "\n"]
        path.write_text("".join(lines))
    elif roll < 0.65:
        old, new = chance.sample(chance.choice(REPLACEMENTS), 2)
        write({source: source.read_text().replace(old, new) for source in sources})
    elif roll < 0.72 and sources[3:]:
        path.unlink()
    elif roll < 0.8:
        moved = Path(chance.choice([".", "lib", "other"]), chance.choice(["", "new_"]) + path.name)
        write({moved: path.read_text()})
        if chance.random() < 0.7 and moved != path:
            path.unlink()
    elif roll < 0.87:
        write({"omp-lsp.toml": chance.choice(SETTINGS)})
    else:
        write(dict(chance.sample(sorted(FILES.items()), 3)))


def outcomes(seed, changes):
    """In the current folder. Each is a pair: with the cache, and without."""
    chance = random.Random(seed)
    write(FILES)
    for _ in range(changes):
        line = chance.choice(CALLS)
        yield check(line), check(f"{line} --no-cache")
        _change(chance)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["XDG_CACHE_HOME"] = f"{folder}/.cache"
            for step, (cached, fresh) in enumerate(outcomes(seed, 40)):
                assert cached == fresh, f"seed {seed}, step {step}:\n{cached}\n{fresh}"

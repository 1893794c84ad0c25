"""What `run --check` costs: python -m benchmarks.checking PATH/TO/miniWeather

It runs the thermal of miniWeather plain and checked. A run of one step fills the cache, and a second one
shows what starting costs, so that this can be taken off a run of many.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

_PROGRAM = "fortran/miniWeather_mpi_openmp45.F90"
_MOMENT = 0.01


class Cost(NamedTuple):
    seconds: float
    """Of CPU time, in all processes."""
    megabytes: float
    """The most that any one of them held."""


def cost(checkout: Path, cells: int, simulated: float, *flags: str) -> Cost:
    macros = f"_NX={cells}", f"_NZ={cells // 2}", f"_SIM_TIME={simulated}", "_OUT_FREQ=1e9", "NO_INFORM"
    options = "--device", "cpu", "--without", "pnetcdf", "-D_DATA_SPEC=DATA_SPEC_THERMAL", *flags
    command = sys.executable, "-m", "omp_lsp", "run", str(checkout / _PROGRAM), *options
    with TemporaryDirectory() as folder, Path(folder, "output").open("w+") as output:
        process = subprocess.Popen(
            [*command, *(f"-D{macro}" for macro in macros)], cwd=folder, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(Path(folder, "output").read_text())
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path, help="of miniWeather")
    parser.add_argument("--cells", type=int, default=400, help="across; there are half as many upwards")
    parser.add_argument("--seconds", type=float, default=30, help="of simulated time")
    arguments = parser.parse_args()
    checkout, rows = arguments.checkout.resolve(), []
    for flags in ((), ("--check",)):
        cost(checkout, arguments.cells, _MOMENT, *flags)
        start, whole = (
            cost(checkout, arguments.cells, time, *flags) for time in (_MOMENT, arguments.seconds)
        )
        rows.append((whole.seconds, whole.seconds - start.seconds, whole.megabytes))
    print(f"{'':10}{'whole run, s':>14}{'its steps, s':>14}{'memory, MB':>14}")
    ratios = tuple(checked / plain for plain, checked in zip(*rows, strict=True))
    for name, figures in zip(("plain", "checked", "ratio"), (*rows, ratios), strict=True):
        print(f"{name:10}" + "".join(f"{figure:14.1f}" for figure in figures))


if __name__ == "__main__":
    main()

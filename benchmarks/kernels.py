"""Our kernels beside gfortran's on this processor, and beside hand-written CUDA on a GPU.

    python -m benchmarks.kernels [cpu] [cuda] [code]

`code` needs no GPU: it compares the PTX and its resources with nvcc's. The default is all that can run here.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from benchmarks.kernels_code import compare
from compiler_core.runtime.devices.cuda import find_gpu
from compiler_core.runtime.outcomes import Failure

FORTRAN = Path(__file__).resolve().parent / "kernels_workloads" / "kernels.F90"
CUDA = FORTRAN.with_suffix(".cu")

Command = Sequence[str | Path]


def beside(peer: str, theirs: Command, options: Command, rounds: int) -> None:
    """The two take turns, and each row keeps its best time."""
    ours: Command = [sys.executable, "-m", "omp_lsp", "run", FORTRAN, *options]
    runs = [(times(ours), times(theirs)) for _ in range(rounds)]
    print(f"{'':8}{'ours, us':>12}{peer + ', us':>16}{'our speed':>12}")
    speeds = {}
    for name in runs[0][0]:
        our_time, their_time = (min(run[side][name] for run in runs) for side in (0, 1))
        speeds[name] = their_time / our_time
        print(f"{name:8}{our_time:12.1f}{their_time:16.1f}{speeds[name]:12.2f}")
    launch = speeds.pop("launch")
    print(
        f"Geometric mean {geometric_mean(speeds.values()):.2f}, lowest {min(speeds.values()):.2f}.", end=" "
    )
    print(f"A launch takes {1 / launch:.1f} times as long.\n")


def times(command: Command) -> dict[str, float]:
    rows = map(str.split, subprocess.check_output(command, text=True).splitlines())
    return {name: float(microseconds) for name, microseconds in rows}


def on_cpu(folder: Path, arguments: argparse.Namespace) -> None:
    flags = ["-O3", "-march=native", "-fopenmp", "-DSCALE=2"]
    subprocess.run(["gfortran", *flags, FORTRAN, "-o", "peer"], cwd=folder, check=True)
    beside("gfortran", [folder / "peer"], ["--device", "cpu", "-DSCALE=2"], arguments.rounds)


def on_gpu(folder: Path, arguments: argparse.Namespace) -> None:
    print(find_gpu()[0])
    subprocess.run(["nvcc", "-O3", "-arch=native", CUDA, "-o", "peer"], cwd=folder, check=True)
    beside("CUDA", [folder / "peer"], ["--device", "cuda"], arguments.rounds)


def as_code(folder: Path, arguments: argparse.Namespace) -> None:
    names, ours, theirs = zip(*compare(FORTRAN, CUDA, arguments.arch, folder), strict=True)
    print(f"{'ours / nvcc, ' + arguments.arch:26}", *(f"{name:>14}" for name in names))
    for figure in ours[0]:
        cells = (f"{our[figure]} / {their[figure]}" for our, their in zip(ours, theirs, strict=True))
        print(f"{figure:26}", *(f"{cell:>14}" for cell in cells))
    print("Instructions and loads are those of the hot loop, or of the whole kernel if it has none.\n")


PARTS = {"cpu": on_cpu, "cuda": on_gpu, "code": as_code}


def possible() -> list[str]:
    if not shutil.which("nvcc"):
        print("No nvcc: the GPU rows are not measured.")
        return ["cpu"]
    try:
        find_gpu()
    except Failure as failure:
        print(f"The GPU rows are not measured: {failure}.")
        return ["cpu", "code"]
    return list(PARTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--arch", default="sm_90", help="for `code`")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    with TemporaryDirectory() as folder:
        for part in arguments.parts or possible():
            PARTS[part](Path(folder), arguments)


if __name__ == "__main__":
    main()

"""`omp-lsp run` beside gfortran, each pair in one go.

    python -m benchmarks.running short
    python -m benchmarks.running output
    python -m benchmarks.running application FOLDER --edit FILE OLD NEW --peer COMMAND -- main.f90 [OPTION...]

An application is copied, and both commands run in the copy. The edit replaces the first OLD in the file.
Each round starts with an empty cache.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from benchmarks.sources import TEN_LINES

OUTPUT = Path(__file__).resolve().with_name("running_output.f90")
RUN = sys.executable, "-m", "omp_lsp", "run"


class Times(NamedTuple):
    wall: float
    cpu: float


def timed(command: Sequence[str], folder: Path) -> Times:
    before, started = os.times(), time.monotonic()
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder.with_name("cache"))}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return Times(time.monotonic() - started, sum(os.times()[2:4]) - sum(before[2:4]))


def beside(
    source: Path, edit: Sequence[str], peer: Sequence[str], options: Sequence[str], rounds: int
) -> None:
    """Each row keeps its best times."""
    name, old, new = edit
    rows: dict[str, list[Times]] = {"peer": [], "first": [], "again": [], "after an edit": []}
    ours = [*RUN, "--device", "cpu", *options]
    for _ in range(rounds):
        with TemporaryDirectory() as scratch:
            folder = Path(shutil.copytree(source, Path(scratch, "ours")))
            rows["peer"].append(timed(peer, Path(shutil.copytree(source, Path(scratch, "peer")))))
            rows["first"].append(timed(ours, folder))
            rows["again"].append(timed(ours, folder))
            before, found, after = (folder / name).read_bytes().partition(old.encode())
            if not found:
                sys.exit(f"{name} does not hold {old}")
            (folder / name).write_bytes(before + new.encode() + after)
            rows["after an edit"].append(timed(ours, folder))
    best = {row: Times(*map(min, zip(*times, strict=True))) for row, times in rows.items()}
    print(f"{'':14}{'wall':>8}{'ratio':>7}{'CPU':>8}{'ratio':>7}")
    for row, times in best.items():
        cells = (f"{own:7.2f}s{own / other:7.2f}" for own, other in zip(times, best["peer"], strict=True))
        print(f"{row:14}{''.join(cells)}")


def short(peer: Sequence[str], rounds: int) -> None:
    with TemporaryDirectory() as folder:
        Path(folder, "ten.f90").write_text(TEN_LINES)
        beside(Path(folder), ("ten.f90", "2.0", "3.0"), peer, ["ten.f90"], rounds)


def output(rounds: int) -> None:
    def seconds(command: Sequence[str | Path]) -> dict[str, float]:
        with TemporaryFile() as file:
            said = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True, check=True).stderr
        return {row.split()[0]: float(row.split()[1]) for row in said.splitlines()}

    with TemporaryDirectory() as folder:
        subprocess.run(["gfortran", "-O2", OUTPUT, "-o", program := Path(folder, "peer")], check=True)
        runs = [(seconds([*RUN, OUTPUT, "--device", "cpu"]), seconds([program])) for _ in range(rounds)]
    print(f"{'CPU seconds':14}{'ours':>7}{'gfortran':>10}{'ratio':>7}")
    for row in runs[0][0]:
        ours, theirs = (min(run[side][row] for run in runs) for side in range(2))
        print(f"{row:14}{ours:7.2f}{theirs:10.2f}{ours / theirs:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=["short", "output", "application"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--edit", nargs=3, metavar=("FILE", "OLD", "NEW"))
    parser.add_argument("--peer", help="a shell command; for `short`, gfortran's by default")
    parser.add_argument("--rounds", type=int, default=3)
    cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given = parser.parse_args(sys.argv[1:cut])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if given.benchmark == "output":
        output(given.rounds)
    elif given.benchmark == "short":
        short(["sh", "-c", given.peer or "gfortran -O2 -fopenmp ten.f90 && ./a.out"], given.rounds)
    elif given.folder and given.edit and given.peer:
        beside(given.folder, given.edit, ["sh", "-c", given.peer], sys.argv[cut + 1 :], given.rounds)
    else:
        parser.error("an application needs a folder, --edit and --peer")


if __name__ == "__main__":
    main()

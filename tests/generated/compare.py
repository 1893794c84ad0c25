"""Compares what generated programs print three ways: optimised, unoptimised, and by gfortran in sequence.

    python -m tests.generated.compare FIRST COUNT

Twenty programs at a time are the procedures of one compilation, which is lowered once for both of our ways.
Such batches take turns on the cpu device's own code and on the code that is written for GPUs.
"""

import argparse
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from compiler_core.runtime import process
from tests.codegen.kernels import cpu_target
from tests.generated.programs import source
from tests.runtime.running import compiled, gpu_arch, started
from tests.tools import tool

BATCH = 20
ROOT = Path(__file__).parents[2]


def by_gfortran(folder, numbers):
    (folder / "reference.txt").write_text(source(numbers, for_gfortran=True))
    flags = "-w", "-x", "f95", "-ffree-form", "-ffree-line-length-none"
    subprocess.run([tool("gfortran"), *flags, "reference.txt"], cwd=folder, check=True)
    return subprocess.run(["./a.out"], cwd=folder, check=True, capture_output=True, text=True).stdout


def by_program(output):
    """Lines by their first word, which is a program's number unless something went wrong."""
    lines = defaultdict(list)
    for first, *rest in filter(None, map(str.split, output.splitlines())):
        lines[first].append(" ".join(rest))
    return lines


def differences(folder, numbers, device):
    expected = by_program(by_gfortran(folder, numbers))
    assert list(expected) == list(map(str, numbers))
    with cpu_target(is_simt=device == "cpu-like-gpu"):
        program = compiled(folder, source(numbers), gpu_arch() if device == "cuda" else "cpu")
    ways = {"optimised": started(program, device)}
    if device != "cuda":
        with (
            patch.object(process, "CHILD", (sys.executable, "-m", "tests.generated.unoptimised")),
            patch.dict(os.environ, PYTHONPATH=str(ROOT)),
        ):
            ways["unoptimised"] = started(program, device)
    found = [f"{way}: status {ran.status}" for way, ran in ways.items() if ran.status]
    for way, ran in ways.items():
        printed = by_program(ran.output)
        found += [
            f"{way}: {number}: {printed[number]}, but gfortran prints {expected[number]}"
            for number in expected | printed
            if printed[number] != expected[number]
        ]
    return found


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--print", action="store_true", help="print the source instead")
    args = parser.parse_args()
    numbers, total = range(args.first, args.first + args.count), 0
    if args.print:
        return print(source(numbers))
    for start in range(0, args.count, BATCH):
        batch = numbers[start : start + BATCH]
        device = "cpu-like-gpu" if batch[0] // BATCH % 2 else "cpu"
        with TemporaryDirectory() as folder:
            found = differences(Path(folder), batch, device)
        print(f"{batch[0]} to {batch[-1]} on {device}:", "\n  ".join(["", *found]) or "the same", flush=True)
        total += len(found)
    print(f"{args.count} programs, {total} differences")
    return total > 0


if __name__ == "__main__":
    sys.exit(main())

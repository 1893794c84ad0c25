"""What the cache saves, and what starting costs. Each row is a ratio in one run. Run it from the checkout.

python -m benchmarks.again check ROOT
python -m benchmarks.again small --before OMP_LSP
python -m benchmarks.again references ROOT NAME... --before OMP_LSP
python -m benchmarks.again typing ROOT FILE NAME
"""

import argparse
import os
import random
import re
import shutil
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.editing import ASSIGNMENT
from benchmarks.sources import TEN_LINES
from benchmarks.workspace import OMP_LSP, SMALL_BUFFER, Cost, checking, cost_of, text_of
from tests.server.wire import Message, Wire, position


def _middle(costs: list[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def _show(what: str, cost: Cost, whole: Cost) -> None:
    time, cpu = cost.seconds / whole.seconds, cost.cpu_seconds / whole.cpu_seconds
    print(f"{what}: {cost}; {time:.2f} of the time, {cpu:.2f} of the CPU", flush=True)


def check(root: Path, edits: int) -> None:
    """A project again, unchanged and after each of some edits. An edit repeats a random assignment."""
    with TemporaryDirectory() as folder:
        copy = shutil.copytree(root, Path(folder, root.name), ignore=shutil.ignore_patterns(".git"))
        places = [
            (path, number)
            for path in sorted(copy.rglob("*.[fF]90"))
            for number, (above, line) in enumerate(pairwise(["", *text_of(path).split("\n")]))
            if ASSIGNMENT.fullmatch(line) and not re.search(r"&|!\$", above)
        ]
        print(f"First: {(first := checking(copy, is_first=False))}")
        _show("Unchanged", _middle([checking(copy, is_first=False) for _ in range(3)]), first)
        costs = []
        for path, number in sorted(random.Random(0).sample(places, edits), reverse=True):
            lines = path.read_bytes().split(b"\n")
            path.unlink()
            path.write_bytes(b"\n".join([*lines[: number + 1], *lines[number:]]))
            costs.append(checking(copy, is_first=False))
        _show("After an edit", _middle(costs), first)
        _show("The slowest", max(costs), first)


def small(before: str) -> None:
    """A check of ten lines, beside that of another installation."""
    with TemporaryDirectory() as folder:
        (root := Path(folder)).joinpath("ten.f90").write_text(TEN_LINES)
        ways = (([before], False), (OMP_LSP, True), (OMP_LSP, False))
        rounds = [[checking(root, is_first, command) for command, is_first in ways] for _ in range(12)]
    theirs, first, second = (_middle(list(costs[1:])) for costs in zip(*rounds, strict=True))
    print(f"Before: {theirs}")
    _show("First", first, theirs)
    _show("Again", second, theirs)


def _question(uri: str, line: int, column: int) -> Message:
    at = position(line, column)
    return {"textDocument": {"uri": uri}, "position": at, "context": {"includeDeclaration": True}}


def _first_call(file: Path, name: str) -> tuple[int, int]:
    found = re.search(rf"(?im)^\s+(?:call|subroutine) +({name})\b", text := text_of(file))
    assert found, f"{file} neither calls nor defines {name}"
    above = text[: found.start(1)].split("\n")
    return len(above) - 1, len(above[-1])


def references(root: Path, names: list[str], before: str) -> None:
    """From a new buffer that calls each name. The first is asked only to get the index ready."""
    uri = (root / "unsaved.f90").as_uri()

    def searches(title: str, *command: str) -> list[float]:
        with Wire([*command, "--stdio"], patience=600) as wire:
            wire.initialize(root)
            wire.open(uri, "".join(f"call {name}\n" for name in names) + "end\n")
            wire.diagnostics(uri)
            times = []
            for line, name in enumerate(names):
                started = time.monotonic()
                found = wire.ask("textDocument/references", **_question(uri, line, len("call ")))["result"]
                times.append(time.monotonic() - started)
                files = len({place["uri"] for place in found})
                print(f"{title}: {name}, {len(found)} places in {files} files, {times[-1]:.2f} s", flush=True)
            return times[1:]

    theirs = searches("Before", before)
    searches("Without an index", *OMP_LSP)
    ours = searches("After a restart", *OMP_LSP)
    ratios = [slow / quick for slow, quick in zip(theirs, ours, strict=True)]
    print(f"Medians: {median(theirs):.2f} s before, and {median(ours):.2f} s now")
    print(f"{median(ratios):.1f} times as fast, from {min(ratios):.1f} to {max(ratios):.1f}")


def typing(root: Path, file: Path, name: str) -> None:
    """References to a common name, with a keystroke in another buffer twice a second."""
    with Wire(patience=600) as wire:
        wire.initialize(root)
        wire.open(file.as_uri(), text_of(file))
        wire.diagnostics(file.as_uri())
        wire.open(SMALL_BUFFER, "program small\ninteger :: n\nn = 1\nend\n")
        started, waits, parts = time.monotonic(), list[float](), list[tuple[float, int]]()
        question = _question(file.as_uri(), *_first_call(file, name))
        identifier = wire.start("textDocument/references", partialResultToken="parts", **question)
        while not any(message.get("id") == identifier for message in wire.unclaimed):
            wire.unclaimed.clear()
            time.sleep(0.5)
            typed = time.monotonic()
            wire.change(SMALL_BUFFER, (2, 0), (2, 0), " ")
            wire.diagnostics(SMALL_BUFFER)
            waits.append(time.monotonic() - typed)
            reports = (message.get("params", {}) for message in wire.unclaimed)
            parts += [(typed, len(report["value"])) for report in reports if report.get("token") == "parts"]
        places = len(wire.reply(identifier)["result"]) + sum(count for _, count in parts)
        wire.process.kill()
        print(f"{places:,} places: {cost_of(wire.process, started)}")
        if parts:
            print(f"{len(parts)} partial results, the first after {parts[0][0] - started:.1f} s")
        print(f"{len(waits)} keystrokes: the median {median(waits):.2f} s, the slowest {max(waits):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    subparsers, commands = parser.add_subparsers(required=True), {}
    for run, paths in ((check, "root"), (small, ""), (references, "root"), (typing, "root file")):
        commands[run.__name__] = command = subparsers.add_parser(run.__name__, help=run.__doc__)
        command.set_defaults(run=run)
        for name in paths.split():
            command.add_argument(name, type=lambda text: Path(text).resolve())
    commands["check"].add_argument("--edits", type=int, default=15)
    commands["small"].add_argument("--before", required=True, help="the other `omp-lsp`")
    commands["references"].add_argument("names", nargs="+")
    commands["references"].add_argument("--before", required=True, help="the other `omp-lsp`")
    commands["typing"].add_argument("name")
    arguments = vars(parser.parse_args())
    with TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()

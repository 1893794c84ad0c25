"""Large workspaces and long sessions, on Linux. Run it from the checkout: python -m benchmarks.workspace."""

import argparse
import os
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tests.server.wire import SERVER, Wire, position

MODULE = """\
module m{n}
  {use}
  implicit none
contains
  subroutine scale{n}(n, a, x, y)
    integer :: n, i
    real :: a, x(n), y(n)
    !$omp target teams distribute parallel do map(to: x) map(tofrom: y)
    do i = 1, n
      y(i) = a*x(i) + {n}*y(i)
    end do
    call outside{n}(y)
  end subroutine scale{n}
end module m{n}
"""
OMP_LSP = SERVER[:-1]
SMALL_BUFFER = "untitled:small"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), {self.megabytes:.0f} MB"

    def less(self, other: "Cost") -> "Cost":
        return Cost(*(ours - theirs for ours, theirs in zip(self, other, strict=True)))

    def times(self, other: "Cost") -> str:
        time, cpu, memory = (ours / theirs for ours, theirs in zip(self, other, strict=True))
        return f"{time:.1f} times the time, {cpu:.1f} times the CPU, {memory:.1f} times the memory"


def cost_of(process: "subprocess.Popen[bytes]", started: float) -> Cost:
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def text_of(file: Path) -> str:
    return file.read_text("utf-8", "replace")


def opening(root: Path, file: Path, command: Sequence[str] = SERVER) -> Cost:
    """From the server's start to the file's diagnostics, with an empty cache."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as empty, Wire(command, {"XDG_CACHE_HOME": empty}, 3600) as wire:
        wire.initialize(root)
        wire.open(file.as_uri(), text_of(file))
        wire.diagnostics(file.as_uri())
        wire.process.kill()
        return cost_of(wire.process, started)


def checking(root: Path, is_first: bool = True, omp_lsp: Sequence[str] = OMP_LSP) -> Cost:
    """A first check has an empty cache, which it fills."""
    command = [*omp_lsp, "check", str(root), "--root", str(root)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as empty:
        started, env = time.monotonic(), os.environ | ({"XDG_CACHE_HOME": empty} if is_first else {})
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=env)
        cost = cost_of(process, started)
        output.seek(0)
        said = output.read()
    assert process.returncode in (0, 1) and b"Checked" in said and b"internal-error" not in said, said[-1000:]
    return cost


def start(root: Path, file: Path, fortls: str | None) -> None:
    ours = opening(root, file)
    print(f"omp-lsp: {ours}")
    if fortls:
        theirs = opening(root, file, [fortls, "--disable_autoupdate"])
        print(f"fortls: {theirs}, which is {theirs.times(ours)}")


def busy(root: Path, file: Path, name: str) -> None:
    """Types and hovers in another buffer, twice a second, while long work goes on."""

    def keystroke() -> float:
        started = time.monotonic()
        wire.change(SMALL_BUFFER, (2, 0), (2, 0), " ")
        wire.diagnostics(SMALL_BUFFER)
        wire.ask("textDocument/hover", textDocument={"uri": SMALL_BUFFER}, position=position(1, 9))
        return time.monotonic() - started

    def during(title: str, is_answer: Callable[[dict[str, object]], bool]) -> None:
        started, waits = time.monotonic(), list[float]()
        while not any(map(is_answer, wire.unclaimed)):
            waits.append(keystroke())
            time.sleep(0.5)
        took = time.monotonic() - started
        print(
            f"{title}: {took:.1f} s; the slowest of {len(waits)} keystrokes with a hover {max(waits):.2f} s"
        )

    def request(method: str, **params: object) -> None:
        identifier = wire.start(method, **params)
        during(method, lambda message: message.get("id") == identifier)

    uri, text = file.as_uri(), text_of(file)
    above = text[: text.index(name)].split("\n")
    with Wire() as wire:
        wire.initialize(root)
        wire.open(SMALL_BUFFER, "program small\ninteger :: n\nn = 1\nend\n")
        keystroke()
        wire.open(uri, text)
        during("opening", lambda message: "'diagnostics'" in str(message) and uri in str(message))
        at, context = position(len(above) - 1, len(above[-1])), {"includeDeclaration": True}
        request("textDocument/references", textDocument={"uri": uri}, position=at, context=context)
        request("workspace/symbol", query=name)


def growth(files: int) -> None:
    costs = []
    for size in (files, 10 * files):
        with tempfile.TemporaryDirectory() as name:
            root = Path(name)
            for n in range(size):
                (file := root / f"part{n // 50}" / f"m{n}.f90").parent.mkdir(exist_ok=True)
                file.write_text(MODULE.format(n=n, use=f"use m{n // 10}" if n else ""))
            (root / "omp-lsp.toml").touch()
            costs.append({"opening": opening(root, file), "check": checking(root)})
    small, large = costs
    for job, cost in large.items():
        print(f"{job}: {files} files {small[job]}; {10 * files} files {cost}: {cost.times(small[job])}")


def cores(root: Path) -> None:
    used = sum(os.times()[2:4])
    cost = checking(root)
    busy_cores = (sum(os.times()[2:4]) - used) / cost.seconds
    print(f"check: {cost}; {busy_cores:.1f} of {len(os.sched_getaffinity(0))} cores were busy")


def session(file: Path, edits: int) -> None:
    """Each edit gives an assignment a text that it has never had."""
    uri, lines, chance = file.as_uri(), text_of(file).split("\n"), random.Random(0)
    assignments = [n for n, line in enumerate(lines) if re.fullmatch(r" *\w+(\(.*\))? *=[^&!>]+", line)]
    with Wire() as wire:
        wire.initialize(file.parent)
        wire.open(uri, "\n".join(lines))
        for edit in range(1, edits + 1):
            line = chance.choice(assignments)
            wire.change(uri, (line, len(lines[line])), (line, 10**6), f" + {edit}")
            wire.diagnostics(uri)
            if edit % (edits // 10) == 0:
                pages = int(Path(f"/proc/{wire.process.pid}/statm").read_text().split()[1])
                print(f"after {edit} edits: {pages * os.sysconf('SC_PAGE_SIZE') / 2**20:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(run: Callable[..., None], summary: str, *paths: str) -> argparse.ArgumentParser:
        added = commands.add_parser(run.__name__, help=summary)
        added.set_defaults(run=run)
        for name in paths:
            added.add_argument(name, type=lambda text: Path(text).resolve())
        return added

    command(start, "open one file of a workspace", "root", "file").add_argument("--fortls", help="the peer")
    command(busy, "answer during long work", "root", "file").add_argument("name", help="a name in the file")
    command(growth, "ten times the files").add_argument("--files", type=int, default=300)
    command(cores, "check a folder", "root")
    command(session, "memory over many edits", "file").add_argument("--edits", type=int, default=10_000)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()

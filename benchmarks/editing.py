"""How long the editor waits for us, beside compilers and linters. Run it from the checkout.

python -m benchmarks.editing large
python -m benchmarks.editing real FILE ROOT [--after FILE...]
python -m benchmarks.editing long
python -m benchmarks.editing growth
"""

import argparse
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.sources import module
from benchmarks.workspace import Cost, checking, text_of
from tests.server.wire import SERVER, Wire, position

FLANG = ("flang-22", "-fopenmp", "-fopenmp-version=52", "-w")
GFORTRAN = ("gfortran", "-fopenmp", "-w", "-ffree-line-length-none")
FOR_THE_DEVICE = ("-fopenmp-is-target-device", "-triple", "nvptx64-nvidia-cuda", "-target-cpu", "sm_80")
ASSIGNMENT = re.compile(r" *\w+(\([^=]*\))? *=[^&!=>]+")
PLACES = 5
ROUNDS = 3


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def time_of(*command: str | Path, check: bool = True) -> float:
    """A linter's exit status also tells of its findings, so it is not checked."""
    run = partial(subprocess.run, command, check=check, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return median(timed(run) for _ in range(ROUNDS))


def compare(what: str, ours: Sequence[float], peers: dict[str, float]) -> None:
    slow = f" (nine in ten under {quantiles(ours, n=10)[-1]:.1f})" if len(ours) >= 10 else ""
    print(f"{what}: {median(ours):.1f} ms{slow}")
    for name, theirs in peers.items():
        print(f"  {name}: {theirs:.1f} ms, {theirs / median(ours):.2f} times as long", flush=True)


class Session:
    """A server with one file open. It works at places spread evenly over the file's kernels."""

    def __init__(self, wire: Wire, file: Path) -> None:
        self.wire, self.uri, self.lines = wire, file.as_uri(), text_of(file).split("\n")
        self.document = {"uri": self.uri}
        wire.open(self.uri, "\n".join(self.lines))
        self.first = wire.diagnostics(self.uri)

    def places(self) -> list[tuple[int, int]]:
        """The lines of a kernel's directive and of an assignment in it."""
        found = []
        lenses = self.wire.ask("textDocument/codeLens", textDocument=self.document)["result"]
        commands = (lens["command"] for lens in lenses)
        for kernel in (own["arguments"][0] for own in commands if own["command"] == "omp-lsp.showDeviceIR"):
            shown = self.wire.ask(
                "omp-lsp/preview", uri=self.uri, line=kernel["line"], side="host", stage="pft"
            )
            inside = range(kernel["line"] + 1, shown["result"]["lastLine"])
            starts = (line for line in inside if not self.lines[line - 1].rstrip().endswith("&"))
            found += [(kernel["line"], line) for line in starts if ASSIGNMENT.fullmatch(self.lines[line])]
        return [found[len(found) * (2 * number + 1) // (2 * PLACES)] for number in range(PLACES)]

    def edit(self, start: tuple[int, int], end: tuple[int, int], text: str) -> object:
        self.wire.change(self.uri, start, end, text)
        return self.wire.diagnostics(self.uri)

    def keystrokes(self) -> list[float]:
        """Types a copy of an assignment on a new line, a character at a time, so most versions are broken."""
        times = []
        for _, line in self.places():
            self.edit((line, 0), (line, 0), "\n")
            for column, key in enumerate(self.lines[line].strip()):
                times.append(timed(partial(self.edit, (line, column), (line, column), key)))
            assert self.edit((line, 0), (line + 1, 0), "") == self.first
        return times

    def declarations(self) -> list[float]:
        """Declares one variable after another in the first procedure."""
        at = next(line for line, text in enumerate(self.lines) if text.lstrip().startswith("integer ::")), 0
        return [timed(partial(self.edit, at, at, f"integer :: new{n}\n")) for n in range(PLACES)]

    def after_edits(self, work: Callable[[int], object]) -> list[float]:
        """Times `work` on a kernel from a change to that kernel, without waiting for its diagnostics."""
        times = []
        for kernel, line in self.places() * ROUNDS:
            end = line, len(self.lines[line])
            self.wire.change(self.uri, end, end, " + 1")
            times.append(timed(partial(work, kernel)))
            self.wire.diagnostics(self.uri)
        return times

    def hover(self, line: int) -> None:
        at = position(line, self.lines[line].lower().index("target") + 1)
        answer = self.wire.ask("textDocument/hover", textDocument=self.document, position=at)
        assert "omp.target" in answer["result"]["contents"]["value"]

    def build(self, line: int) -> None:
        kernel = {"uri": self.uri, "line": line, "arch": "sm_80"}
        answer = self.wire.ask("workspace/executeCommand", command="omp-lsp.buildKernel", arguments=[kernel])
        assert Path(answer["result"]["files"]["asm"]).exists()

    def save(self) -> None:
        self.wire.notify("textDocument/didSave", textDocument=self.document)
        self.wire.diagnostics(self.uri)


@contextmanager
def editing(file: Path, root: Path, command: Sequence[str] = SERVER) -> Iterator[Session]:
    with Wire(command, patience=600) as wire:
        wire.initialize(root)
        yield Session(wire, file)


def written(text: str) -> Path:
    (file := Path("generated.f90").absolute()).write_text(text)
    return file


def large() -> None:
    """Edits, hovers, a build and the first check in a file of 10,000 lines."""
    file = written(module(200))
    syntax = {"flang -fsyntax-only": time_of(*FLANG, "-fsyntax-only", file)}
    firsts = [checking(file.parent) for _ in range(ROUNDS)]
    compare("First check", [1000 * cost.seconds for cost in firsts], syntax)
    compare("Its CPU time", [1000 * cost.cpu_seconds for cost in firsts], syntax)
    with editing(file, file.parent) as session:
        compare("Keystroke", session.keystrokes(), syntax)
        hovers, builds = session.after_edits(session.hover), session.after_edits(session.build)
    front_end = FLANG[0], "-fc1", *FLANG[1:]
    compare("Hover", hovers, {"flang -emit-fir": time_of(*front_end, "-emit-fir", file)})
    compare(
        "Build", builds, {"flang for the device": time_of(*front_end, *FOR_THE_DEVICE, "-O2", "-S", file)}
    )


def real(file: Path, root: Path, after: list[Path], fortitude: str | None, fortls: str | None) -> None:
    """Keystrokes in the kernels of your file."""
    peers = {}
    for compiler in (FLANG, GFORTRAN):
        for needed in after:
            subprocess.run([*compiler, "-fsyntax-only", needed], check=True)
        peers[f"{compiler[0]} -fsyntax-only"] = time_of(*compiler, "-fsyntax-only", file)
    if fortitude:
        peers["fortitude check"] = time_of(fortitude, "check", file, check=False)
    if fortls:
        with editing(file, root, [fortls, "--disable_autoupdate"]) as session:
            saves = []
            for _ in range(ROUNDS):
                session.wire.change(session.uri, (0, 0), (0, 0), "\n")
                saves.append(timed(session.save))
            peers["fortls, from a save"] = median(saves)
    with editing(file, root) as session:
        compare("Keystroke", session.keystrokes(), peers)


def long() -> None:
    """Edits in a procedure of 2,000 lines, and in one of 50."""

    def edits(kind: Callable[[Session], list[float]], text: str) -> list[float]:
        with editing(file := written(text), file.parent) as session:
            return kind(session)

    shapes = {"2,000 lines, one kernel": (1, 1980), "2,000 lines, 49 kernels": (49, 30)}
    for title, kind, repeats in (
        ("Keystroke, where all statements read the same elements", Session.keystrokes, True),
        ("Keystroke, where each reads new ones", Session.keystrokes, False),
        ("New declaration", Session.declarations, True),
    ):
        longer = {name: median(edits(kind, module(1, *shape, repeats))) for name, shape in shapes.items()}
        compare(f"{title}; 50 lines", edits(kind, module(1, repeats=repeats)), longer)


def growth() -> None:
    """The first check of ten times as much, in each direction, less the time and memory of starting."""

    def cost(**shape: int) -> Cost:
        folder = written(module(**{"procedures": 1, **shape}, repeats=False)).parent
        return sorted(checking(folder) for _ in range(ROUNDS))[ROUNDS // 2]

    start = cost()
    for direction, size in {"procedures": 200, "kernels": 200, "statements": 5000}.items():
        small, big = (cost(**{direction: amount}).less(start) for amount in (size, 10 * size))
        print(f"{size} {direction}: {small}; ten times as many: {big}: {big.times(small)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for run in (large, long, growth, real):
        (command := commands.add_parser(run.__name__, help=run.__doc__)).set_defaults(run=run)

    def path(text: str) -> Path:
        return Path(text).resolve()

    command.add_argument("file", type=path)
    command.add_argument("root", type=path)
    command.add_argument("--after", type=path, nargs="+", default=[], help="its modules, for the compilers")
    command.add_argument("--fortitude", help="the peer's path")
    command.add_argument("--fortls", help="the peer's path")
    arguments = vars(parser.parse_args())
    with TemporaryDirectory() as folder, chdir(folder):
        arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()

"""Tries the product on a GPU, with no network, and writes one report. `make test-gpu` runs it.

The steps are the tests marked `cuda`, the self-checking programs, some of those under compute-sanitizer, and
the kernel benchmark. `--device cpu` rehearses them where there is no GPU.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from compiler_core import __version__
from compiler_core.runtime.devices.cuda import find_gpu
from compiler_core.runtime.outcomes import Failure

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests" / "runtime" / "programs"
SANITIZED = {
    "memcheck": (
        "components",
        "sections",
        "light_loops",
        "large_reductions",
        "own_atomics",
        "reverse_offload",
    ),
    "racecheck": ("team_order", "host_eval"),
    "synccheck": ("team_order", "host_eval"),
}
SANITIZER = (
    "compute-sanitizer",
    "--error-exitcode=1",
    "--target-processes=all",
    "--launch-timeout=0",  # The program is compiled first.
    "--report-api-errors=no",  # The product checks each status itself, and expects some calls to fail.
)
SECONDS = 8 * 60
WORKERS = min(os.cpu_count() or 1, 8)
"""Each takes a part of the GPU's memory."""

Command = Sequence[str | Path]


class Result(NamedTuple):
    passed: bool | None
    """None if it was not run."""
    text: str


class Trial:
    def __init__(self, device: str) -> None:
        self._device, self._deadline = device, time.monotonic() + SECONDS

    def run(self, *command: str | Path, seconds: float = SECONDS) -> Result:
        left = max(min(self._deadline - time.monotonic(), seconds), 0)
        with TemporaryFile() as output:
            child = subprocess.Popen(
                command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=0
            )
            try:
                passed, ending = not child.wait(left), ""
            except subprocess.TimeoutExpired:
                passed, ending = False, f"\nIt had not ended after {left:.0f} s."
            finally:
                if child.poll() is None:  # What it started could hold the GPU through the later steps.
                    os.killpg(child.pid, signal.SIGKILL)
                    child.wait()
            output.seek(0)
            return Result(passed, (output.read().decode("utf-8", "replace") + ending).strip())

    def tests(self) -> Result:
        chosen = ("-m", "cuda") if self._device == "cuda" else ("-k", "like-gpu")
        # A kernel that hangs must leave time for the later steps.
        pytest = sys.executable, "-m", "pytest", "-q", "--tb=short", f"-n{WORKERS}"
        return self.run(*pytest, *chosen, seconds=SECONDS / 2)

    def programs(self, paths: Sequence[Path]) -> Result:
        return self._each({str(path): self._running(path) for path in paths})

    def sanitized(self) -> Result:
        if self._device != "cuda" or not shutil.which("compute-sanitizer"):
            return Result(None, "It needs a GPU, and compute-sanitizer on the PATH.")
        return self._each(
            {
                f"{name} under {tool}": (
                    *SANITIZER,
                    f"--tool={tool}",
                    *self._running(PROGRAMS / f"{name}.f90"),
                )
                for tool, names in SANITIZED.items()
                for name in names
            }
        )

    def benchmark(self) -> Result:
        return self.run(sys.executable, "-m", "benchmarks.kernels", self._device)

    def _running(self, path: Path) -> Command:
        return sys.executable, "-m", "omp_lsp", "run", path, "--device", self._device

    def _each(self, commands: dict[str, Command]) -> Result:
        with ThreadPoolExecutor(WORKERS) as pool:
            results = list(pool.map(lambda command: self.run(*command, seconds=60), commands.values()))
        failed = [
            f"{name}:\n{text[-800:]}\n"
            for name, (passed, text) in zip(commands, results, strict=True)
            if not passed
        ]
        return Result(
            not failed, "\n".join([*failed, f"{len(commands) - len(failed)} of {len(commands)} pass."])
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, help="further programs that check themselves")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--report", type=Path, default=Path("build", "gpu-report.txt"))
    arguments = parser.parse_args()
    try:
        hardware = ", ".join(find_gpu()) if arguments.device == "cuda" else "the cpu device"
    except Failure as failure:
        parser.error(f"{failure}; `--device cpu` rehearses without a GPU")
    trial, programs = (
        Trial(arguments.device),
        [*sorted(PROGRAMS.glob("*.f90")), *map(Path.resolve, arguments.programs)],
    )
    steps: dict[str, Callable[[], Result]] = {
        "Kernel benchmark": trial.benchmark,
        "Tests": trial.tests,
        "Programs under compute-sanitizer": trial.sanitized,
        "Programs": partial(trial.programs, programs),
    }
    arguments.report.parent.mkdir(parents=True, exist_ok=True)
    report, has_failed = f"omp-lsp {__version__} on {hardware}\n", False
    for title, step in steps.items():
        start = time.monotonic()
        passed, text = step()
        verdict = {True: "passed", False: "FAILED", None: "not run"}[passed]
        heading = f"{title}: {verdict} ({time.monotonic() - start:.0f} s)"
        print(heading, flush=True)
        report, has_failed = f"{report}\n== {heading}\n{text}\n", has_failed or passed is False
        arguments.report.write_text(report)
    print(f"The report is {arguments.report}")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())

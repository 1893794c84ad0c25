"""How many of OpenMP_VV's offload programs pass: python -m benchmarks.conformance PATH/TO/OpenMP_VV

Each Fortran program under `tests` that has a `target` directive is given to `omp-lsp run`. It passes if it
ends with the status 0, and does not report that it failed.
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.offloading import files_with_targets

_REFUSED = 1
_SECONDS = 300


def verdict(program: Path, suite: Path, device: str) -> tuple[str, str]:
    """`passed`, `refused` or `failed`, and the line of output that says so."""
    options = "--device", device, "--root", str(suite), "-I", str(suite / "ompvv")
    command = sys.executable, "-m", "omp_lsp", "run", str(program), *options
    with TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            return "failed", f"it ran for more than {_SECONDS} s"
    output = (done.stdout + done.stderr).decode(errors="replace")
    if report := re.search(r"Test failed.*", output):
        return "failed", report[0]
    if not done.returncode:
        return "passed", output.strip().rpartition("\n")[2]
    error = re.search(r"error: .*", output)
    was_refused = error and done.returncode == _REFUSED and not done.stdout
    return "refused" if was_refused else "failed", error[0] if error else f"status {done.returncode}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path, help="a checkout of OpenMP_VV")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    suite = arguments.suite.resolve()
    programs = files_with_targets(suite / "tests")
    if not programs:
        parser.error(f"{suite / 'tests'} holds no Fortran program with a target directive")
    counts = Counter[str]()
    for program in programs:
        outcome, line = verdict(program, suite, arguments.device)
        counts[outcome] += 1
        print(f"{outcome:8}{program.relative_to(suite)}: {line}", flush=True)
    print(f"{counts['passed']} of {len(programs)} pass; {counts['refused']} are refused")


if __name__ == "__main__":
    main()

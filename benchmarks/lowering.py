"""How many of an application's target regions lower: python -m benchmarks.lowering CHECKOUT...

A region lowers if `omp-lsp kernels` would list nothing as unsupported in it. The host's and the device's
IR of each file with a region is also given to `fir-opt-22`, and the status is 1 if that rejects any.
With `--arch`, each kernel is built too, and what is unresolved or warned of is listed.
"""

import argparse
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.offloading import files_with_targets
from compiler_core.analysis import Analysis
from compiler_core.driver.backend import BuildError, compile_device
from compiler_core.results import Refusal

DEFINES = {
    "BabelStream": "USE_OPENMPTARGET VERSION_STRING=5.0",
    "miniWeather": "_NX=100 _NZ=50 _SIM_TIME=100 _OUT_FREQ=1000 _DATA_SPEC=DATA_SPEC_THERMAL",
    "Kernels": "RADIUS=2 STAR GPU_SCHEDULE=schedule(static,1)",
    "nwchem": "USE_OPENMP OFFLOAD_CODE USE_OFFLOAD USE_IMAX",
}
"""The macros that turn offloading on, by the name of the checkout's folder."""


@dataclass
class Count:
    lowered: int = 0
    regions: int = 0
    rejected_modules: int = 0
    built: int = 0


def measure(root: Path, defines: list[str], archs: list[str]) -> Count:
    analysis, count = Analysis(root, defines=[*DEFINES.get(root.name, "").split(), *defines]), Count()
    for path in files_with_targets(root):
        kernels = analysis.kernels(path)
        count.regions += len(kernels)
        count.lowered += sum(not kernel.unsupported for kernel in kernels)
        for note in (kernel.unsupported[0] for kernel in kernels if kernel.unsupported):
            print(f"  {note.span.path}:{note.span.line + 1}: {note.message}")
        for module in (analysis.mlir(path, "host"), analysis.mlir(path, "device")) if kernels else ():
            checked = subprocess.run(["fir-opt-22"], input=module, capture_output=True, text=True)
            if checked.returncode:
                count.rejected_modules += 1
                print(f"  {path}: fir-opt rejects its IR: {checked.stderr[:300]}")
        for kernel in (kernel for kernel in kernels if archs and not kernel.unsupported):
            count.built += all(builds(analysis, path, kernel.region.directive.line, arch) for arch in archs)
    return count


def builds(analysis: Analysis, path: Path, line: int, arch: str) -> bool:
    try:
        built = compile_device(analysis.device_code(path, line, arch))
    except (Refusal, BuildError) as error:
        print(f"  {path}:{line + 1}: {arch}: {error}")
        return False
    for note in (*built.unresolved, *(note for note in built.notes if note.startswith("ptxas"))):
        print(f"  {path}:{line + 1}: {arch}: {note}")
    return bool(built.binary) and not built.unresolved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path, metavar="checkout")
    parser.add_argument("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]")
    parser.add_argument("--arch", action="append", default=[])
    arguments = parser.parse_args()
    if missing := [path for path in arguments.checkouts if not path.is_dir()]:
        parser.error(f"{missing[0]} is not a folder")
    counts = []
    for checkout in map(Path.resolve, arguments.checkouts):
        counts.append(count := measure(checkout, arguments.defines, arguments.arch))
        built = f", and {count.built} build" if arguments.arch else ""
        print(f"{checkout.name}: {count.lowered} of {count.regions}{built}", flush=True)
    print(f"All: {sum(count.lowered for count in counts)} of {sum(count.regions for count in counts)}")
    sys.exit(any(count.rejected_modules for count in counts))


if __name__ == "__main__":
    main()

"""What a GPU would run of our kernels and of nvcc's, for comparing them where there is no GPU."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from compiler_core.analysis import Analysis
from compiler_core.driver import toolchain
from compiler_core.driver.backend import compile_device

Figures = dict[str, int | str]

_IN_LOOP = {
    "integer divisions": r"\b(div|rem)\.[us]\d",
    "global loads": r"\bld\.global",
    "of them read-only": r"\bld\.global\.nc",
    "generic loads": r"\bld\.(?!global|shared|param|local|const)",
}
_PTX = r"^(\$\w+):", r"\bbra(?:\.uni)?\s+(\$\w+)", r"\bld\.(?!shared|param|local|const)"
_SASS = r"^(\.L\w+):", r"\bBRA\b.*?(\.L\w+)", r"\bLDG?\."


def compare(fortran: Path, cuda: Path, arch: str, folder: Path) -> Iterator[tuple[str, Figures, Figures]]:
    """Each kernel's procedure, our figures, and those of nvcc's kernel of the same name."""
    analysis, ptx = Analysis(fortran.parent), folder / "peer.ptx"
    subprocess.run(["nvcc", "-O3", f"-arch={arch}", "-ptx", cuda, "-o", ptx], check=True)
    head, *entries = re.split(r"(?=\.visible \.entry)", ptx.read_text())
    for kernel in analysis.kernels(fortran):
        ours = compile_device(analysis.device_code(fortran, kernel.region.directive.line, arch)).asm
        theirs = next(entry for entry in entries if re.match(rf".*_Z\d+{kernel.procedure}", entry))
        yield kernel.procedure, _figures(ours, arch, folder), _figures(head + theirs, arch, folder)


def _figures(ptx: str, arch: str, folder: Path) -> Figures:
    cubin, resources, _ = toolchain.run_ptxas(toolchain.find_ptxas() or Path("ptxas"), ptx, arch, False)
    [figures], loop = resources.values(), _hot_loop(ptx, *_PTX)
    figures["PTX instructions"] = len(loop)
    figures |= {name: sum(bool(re.search(form, row)) for row in loop) for name, form in _IN_LOOP.items()}
    if shutil.which("nvdisasm"):
        (folder / "kernel.cubin").write_bytes(cubin)
        sass = subprocess.check_output(["nvdisasm", "--print-code", folder / "kernel.cubin"], text=True)
        loop = _hot_loop(sass, *_SASS)
        figures["SASS instructions a load"] = (
            f"{len(loop) / sum(bool(re.search(_SASS[2], r)) for r in loop):.1f}"
        )
    return figures


def _hot_loop(code: str, label: str, branch: str, load: str) -> list[str]:
    """The instructions of the loop that loads most, among those with no loop inside that loads.
    Of two versions, the shorter is the one for unit strides. Without a loop, those of the whole kernel."""
    rows, labels, loops = list[str](), dict[str, int](), list[range]()
    for row in code.splitlines():
        if found := re.match(label, row):
            labels[found[1]] = len(rows)
        elif ";" in row and not row.lstrip().startswith((".", "//")) and "NOP" not in row:
            rows.append(row)
            if (found := re.search(branch, row)) and found[1] in labels:
                loops.append(range(labels[found[1]], len(rows)))
    loads = {loop: count for loop in loops if (count := sum(bool(re.search(load, rows[at])) for at in loop))}
    innermost = [a for a in loads if not any(b != a and b.start in a and b.stop <= a.stop for b in loads)]
    hottest = max(innermost, key=lambda loop: (loads[loop], -len(loop)), default=range(len(rows)))
    return [rows[at] for at in hottest]

"""`omp-lsp doctor`"""

import platform
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from compiler_core import __version__
from compiler_core.analysis import Analysis
from compiler_core.driver.toolchain import INSTALL_CUDA, INSTALL_MPI, INSTALL_ROCM, find_mpich, find_tools
from compiler_core.project.options import KEYS
from compiler_core.results import Refusal
from compiler_core.runtime.outcomes import Failure
from compiler_core.survey.blind_spots import about_regions
from omp_lsp.cli.sources import Source, absolute, find_sources, open_analysis
from omp_lsp.cli.status import FAILED, SUCCEEDED
from omp_lsp.cli.terminal import COLOURS, Part, Progress, Terminal, shown_path
from omp_lsp.common.faults import refusing_on_fault, whole_line
from omp_lsp.common.running import find_gpu
from omp_lsp.common.text import count

_REMEDIES = {
    "ptxas": INSTALL_CUDA,
    "libdevice": INSTALL_CUDA,
    "ROCm device libraries": INSTALL_ROCM,
    "MPICH": INSTALL_MPI,
}
_MOST_SWITCHES = 100
_ABOUT_MISSING = (
    "What depends on these is not checked, and a kernel that needs it cannot be built.",
    "Modules are looked for below the root. For one with no source, a small stub there cures it.",
)


def run(arguments: Namespace) -> int:
    sources = find_sources([arguments.path], arguments)
    path = absolute(arguments.path)
    analysis = sources[0].analysis if sources else open_analysis(path, arguments)
    terminal = Terminal()
    terminal.say((f"omp-lsp {__version__}", "bold"), f" on Python {platform.python_version()}")

    _heading(terminal, "Settings")
    _settings(terminal, analysis, None if path.is_dir() else path)
    mistakes = analysis.configuration_diagnostics()
    if mistakes:
        _heading(terminal, "Mistakes in the configuration")
    for mistake in mistakes:
        terminal.diagnostic(mistake)

    _heading(terminal, "GPU tools")
    tools = {name: _tool(name, found) for name, found in find_tools().items()} | {"NVIDIA GPU": _gpu()}
    terminal.table([[(name, "cyan"), found] for name, found in tools.items()])

    _heading(terminal, "MPI")
    mpich = find_mpich()
    terminal.table([[("MPICH", "cyan"), _tool("MPICH", mpich.library if mpich else None)]])

    _heading(terminal, "Modules and included files")
    complete = _missing(terminal, sources)
    return SUCCEEDED if complete and all(mistake.severity != "error" for mistake in mistakes) else FAILED


def _heading(terminal: Terminal, title: str) -> None:
    terminal.say()
    terminal.say((title, "bold"))


def _settings(terminal: Terminal, analysis: Analysis, file: Path | None) -> None:
    rows: dict[str, object] = {"root": str(analysis.root)}
    if unused := analysis.unused_build_file():
        rows["passed over"] = (
            f"{shown_path(unused)}, since omp-lsp.toml sets `include` or `defines`; `extra_include` and "
            "`extra_defines` would add to its flags"
        )
    if names := analysis.configurations():
        rows["configuration"] = f"{analysis.configuration}, of {_spelt(names)}"
    rows |= {key: value for key, value in asdict(analysis.settings_in_force(file)).items() if key in KEYS}
    for source, values in analysis.setting_sources(file).items():
        if given := [
            f"{key}: {_spelt(value)}"
            for key, value in values.items()
            if _spelt(value) and key != "configurations"
        ]:
            rows[f"from {_spelt(source)}"] = "; ".join(given)
    if flags := analysis.flags_not_understood(file):
        rows["not understood"] = f"{_spelt(flags)}; these flags of the build may change what the source means"
    terminal.table([[(key, "cyan"), _spelt(value) or ("none", "dim")] for key, value in rows.items()])


def _spelt(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={item}" for key, item in value.items())
    if isinstance(value, tuple | list):
        return ", ".join(map(_spelt, value))
    return shown_path(value) if isinstance(value, Path) else str(value)


def _tool(name: str, found: Path | None) -> Part:
    return str(found) if found else ("; ".join(filter(None, ("not found", _REMEDIES.get(name)))), "yellow")


def _gpu() -> Part:
    try:
        return ", ".join(find_gpu())
    except Failure as failure:
        return f"{failure}; `run` uses the cpu device", "yellow"


def _missing(terminal: Terminal, sources: list[Source]) -> bool:
    """Says whether every file could be looked at."""
    users: dict[str, list[Path]] = {}
    complete, spots = True, []
    with Progress(Terminal(stderr=True), "Reading", len(sources)) as bar:
        for analysis, path in bar.over(sources):
            try:
                with refusing_on_fault(whole_line(path, 0)):
                    for what in analysis.missing(path):
                        users.setdefault(what, []).append(path)
                    spots.append(analysis.blind_spots(path))
            except Refusal as refusal:
                Terminal(stderr=True).notes(refusal.notes, "error")
                complete = False

    for what, (first, *others) in sorted(users.items()):
        more = f" and {count(len(others), 'other file')}" if others else ""
        terminal.say("  ", (what, COLOURS["warning"]), f", for {shown_path(first)}{more}")
    for line in _ABOUT_MISSING if users else [f"Nothing is missing in {count(len(sources), 'file')}."]:
        terminal.say(f"  {line}")
    if switched_off := list(about_regions(spots, _MOST_SWITCHES)):
        _heading(terminal, "Target regions")
        terminal.table([[(sentence, COLOURS["warning"])] for sentence in switched_off])
    return complete

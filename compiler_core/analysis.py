"""`Analysis`: a workspace, and the questions that the server and the command line ask about it.

It owns the query database. The caller tells it of edits and of changed files, and then asks for diagnostics,
kernels, IR or, through `ide`, an editor's features. Only what an edit affects is computed again. Lines count
from 0, and paths are absolute.

It stops at LLVM IR. The child processes that compile and run it call `codegen` and `runtime` themselves.

A method imports the later stages when it needs them, since loading them takes most of a small command's time.
"""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from compiler_core.project import settings, workspace
from compiler_core.project.build_flags import workspace_build
from compiler_core.project.settings import CONFIGURATION_FILE, find_root
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Coverage, Diagnostic, Fix, Kernel, Note, Refusal, Region, Side, Span
from compiler_core.survey.blind_spots import BlindSpots, blind_spots

if TYPE_CHECKING:
    from compiler_core.codegen.products import CrashRow, DeviceCode, HostCode, ProgramCode
    from compiler_core.driver.sources import Translator
    from compiler_core.ide.api import Ide
    from compiler_core.lower.modules import Linked
    from compiler_core.openmp.regions import DeviceConstruct
    from compiler_core.pft.location import Loc
    from compiler_core.runtime.recording import RunRecord
    from compiler_core.source.branches import Switches
    from compiler_core.survey.first_configuration import Proposal

__all__ = ["CONFIGURATION_FILE", "Analysis", "Checked", "check_arch", "find_root"]

_ALL_LINES = range(sys.maxsize)
_REVISIONS_KEPT = 2000


def check_arch(name: str) -> str:
    """Raises `ValueError`, with the choices, for an architecture that is not supported."""
    from compiler_core.codegen.arch import parse_arch

    return parse_arch(name).name


class Checked(NamedTuple):
    """All that `check` says of one file."""

    diagnostics: Sequence[Diagnostic]
    blind_spots: BlindSpots = BlindSpots()
    coverage: Coverage = Coverage()


class Analysis:
    """A workspace. Methods raise `Refusal` for what they cannot do exactly."""

    def __init__(
        self,
        root: Path,
        include: Iterable[Path] = (),
        defines: Iterable[str] = (),
        configuration: str | None = None,
        should_cancel: Callable[[], bool] = lambda: False,
        on_indexing: Callable[[int, int], object] = lambda done, total: None,
    ) -> None:
        self.db = Database()
        self.db.should_cancel = should_cancel
        workspace.open_workspace(self.db, root, include, defines, configuration)
        workspace.on_indexing.set(self.db, None, on_indexing)
        self.root = workspace.workspace_root(self.db)
        self._swept_at = 0

    @property
    def ide(self) -> Ide:
        from compiler_core.ide.api import Ide

        return Ide(self.db)

    def set_editor_settings(self, given: Mapping[str, object]) -> None:
        workspace.set_editor_settings(self.db, given)

    def set_buffer(self, path: Path, text: str | None) -> None:
        workspace.set_buffer(self.db, path, text)
        if self.db.revision - self._swept_at > _REVISIONS_KEPT:
            self.db.forget_unused(_REVISIONS_KEPT)
            self._swept_at = self.db.revision

    def forget_unused(self) -> None:
        """Free the results, and the text of closed files, that nothing has asked for since the last call."""
        workspace.forget_unused(self.db)

    def files_changed(self, paths: Iterable[Path]) -> None:
        workspace.files_changed(self.db, paths)

    def fortran_files(
        self, folder: Path, on_error: Callable[[OSError], object] = lambda _: None
    ) -> list[Path]:
        return workspace.fortran_files(self.db, folder, on_error)

    def text(self, path: Path) -> str | None:
        return workspace.file_text(self.db, path)

    def arch(self, path: Path) -> str:
        return settings.file_settings(self.db, path).arch

    def settings_in_force(self, path: Path | None) -> settings.Settings:
        """Those of a file, or those that hold for every file."""
        return settings.file_settings(self.db, path) if path else settings.workspace_settings(self.db, None)

    def setting_sources(self, path: Path | None) -> Mapping[Path | str, Mapping[str, object]]:
        return settings.sources(self.db, path)

    def unused_build_file(self) -> Path | None:
        """One whose flags give way to the user's own."""
        return None if settings.build_in_force(self.db).source else workspace_build(self.db, None).source

    def missing(self, path: Path) -> tuple[str, ...]:
        """A sentence for each module or included file that is missing, or that is there twice."""
        from compiler_core.sema.missing import lacks

        return tuple(lack.sentence for lack in lacks(self.db, path))

    def blind_spots(self, path: Path) -> BlindSpots:
        return blind_spots(self.db, path)

    def switches_at(self, path: Path, line: int) -> Switches:
        """The ways to turn on a target directive that starts on the line, and is switched off."""
        from compiler_core.source.reader import source_file

        hidden = source_file(self.db, path).scanned.hidden_targets
        return next((target.switches for target in hidden.items[hidden.between(line, line + 1)]), ())

    def templates(self, folder: Path) -> list[Path]:
        return workspace.templates(self.db, folder)

    def first_configuration(self) -> Proposal:
        """Afterwards this analysis has the macros that it proposes."""
        from compiler_core.survey.first_configuration import first_configuration

        return first_configuration(self.db)

    def configurations(self) -> tuple[str, ...]:
        return settings.configurations(self.db, None)

    @property
    def configuration(self) -> str | None:
        return settings.configuration_in_force(self.db, None)

    def is_built(self, path: Path) -> bool:
        return settings.is_built(self.db, path)

    def flags_not_understood(self, path: Path | None) -> list[str]:
        return settings.flags_not_understood(self.db, path)

    def configuration_diagnostics(self) -> tuple[Diagnostic, ...]:
        return settings.configuration_diagnostics(self.db)

    def diagnostics(
        self, path: Path, with_fixes: bool = False, with_callers: bool = True
    ) -> tuple[Diagnostic, ...]:
        """Their fixes are untried, so only `tried_fix` and `safe_fixes` say what is safe."""
        from compiler_core.checks.report import file_diagnostics

        return file_diagnostics(self.db, path, with_fixes, with_callers)

    def language_errors(self, path: Path) -> tuple[Diagnostic, ...]:
        from compiler_core.checks.report import language_errors

        return language_errors(self.db, path)

    def parses(self, path: Path) -> bool:
        from compiler_core.pft.outline import parses

        return parses(self.db, path)

    def checked(self, path: Path, with_fixes: bool = False) -> Checked:
        found = self.diagnostics(path, with_fixes)
        if any(diagnostic.code == "internal-error" for diagnostic in found):
            return Checked([replace(diagnostic, fix=None) for diagnostic in found])
        return Checked(found, self.blind_spots(path), self.coverage(path))

    def coverage(self, path: Path) -> Coverage:
        from compiler_core.checks.report import file_coverage

        return file_coverage(self.db, path)

    def tried_fix(self, path: Path, diagnostic: Diagnostic) -> Fix | None:
        from compiler_core.checks import trial

        return trial.tried(self.db, path, diagnostic)

    def safe_fixes(self, path: Path) -> list[Fix]:
        from compiler_core.checks import trial

        return trial.safe_fixes(self.db, path)

    def regions(self, path: Path, lines: range = _ALL_LINES) -> tuple[Region, ...]:
        """Those that reach into the lines."""
        found = (
            self._region(construct)
            for construct in self._constructs(path, lines)
            if construct.outermost.is_kernel
        )
        return tuple(
            region
            for region in found
            if region.directive.line < lines.stop and lines.start <= region.last_line
        )

    def kernels(self, path: Path) -> tuple[Kernel, ...]:
        return tuple(self._kernel(construct) for construct in self._constructs(path) if construct.is_kernel)

    def kernel_at(self, path: Path, line: int) -> Kernel | None:
        from compiler_core.xref.positions import kernel_on

        construct = kernel_on(self.db, path, line)
        return self._kernel(construct) if construct else None

    def pft(self, path: Path, line: int | None = None) -> str:
        from compiler_core.openmp.kernels import unit_plans
        from compiler_core.pft.outline import file_units
        from compiler_core.pft.printer import format_node, format_unit

        if line is None:
            return "".join(format_unit(self.db, unit) for unit in file_units(self.db, path) if not unit.host)
        kernel = self._required(path, line)
        return format_node(
            self.db, kernel.unit, unit_plans(self.db, kernel.unit).constructs[kernel.index].node
        )

    def mlir(self, path: Path, side: Side, line: int | None = None, locations: bool = False) -> str:
        """The file's module, or one of the kernel at `line`."""
        from compiler_core.ir import print_module, verify
        from compiler_core.lower.modules import device_module, host_module, kernel_module

        if line is not None:
            linked = kernel_module(self.db, self._required(path, line), side)
        else:
            linked = host_module(self.db, path) if side == "host" else device_module(self.db, path)
        verify(linked.module)
        return print_module(linked.module, self._locate if locations else None)

    def excerpt(self, path: Path, side: Side, line: int, longest_run: int) -> str:
        """The kernel's `omp.target`, abridged, with at most `longest_run` plain operations in a row."""
        from compiler_core.ir.abridged import print_abridged
        from compiler_core.lower.procedures import host_sketch, kernels_alone

        kernel = self._required(path, line)
        if side == "host" and longest_run == 0:
            lowered = host_sketch(self.db, (kernel.unit, kernel.index))
        else:
            lowered = kernels_alone(self.db, (kernel.unit, side, (kernel.index,)))
        return print_abridged(lowered.targets[kernel.index], lowered.function, longest_run)

    def device_code(
        self, path: Path, line: int | None, arch: str, name: str | None = None, with_lines: bool = False
    ) -> DeviceCode:
        """LLVM IR for the kernel at `line`, or for all in the file. `name` tells apart those on one line."""
        from compiler_core.lower.modules import device_module, kernel_module
        from compiler_core.pft.location import Loc

        try:
            check_arch(arch)  # The configuration checks only the form of the name.
        except ValueError as error:
            raise Refusal(Note(Span(path, line or 0, 0, line or 0, 0), str(error))) from None
        if line is None:
            kernels = [construct for construct in self._constructs(path) if construct.is_kernel]
            linked = device_module(self.db, path, with_other_files=True)
        else:
            here = (
                construct
                for construct in self._constructs(path)
                if name and self._region(construct).directive.line == line
            )
            kernels = [
                next(
                    (
                        construct
                        for construct in here
                        if construct.is_kernel and self._name(construct) == name
                    ),
                    None,
                )
                or self._required(path, line)
            ]
            linked = kernel_module(self.db, kernels[0], "device")
        translator = self._translator(path if with_lines else None)
        code = translator.device(linked, [Loc(kernel.unit, kernel.index) for kernel in kernels], arch)
        return code if line is None else translator.with_signature(code, linked, kernels[0])

    def host_code(self, path: Path, line: int | None, with_lines: bool = False) -> HostCode:
        """LLVM IR for the launch of the kernel at `line`, or for the whole file."""
        from compiler_core.lower.modules import host_module, kernel_module

        translator = self._translator(path if with_lines else None)
        if line is None:
            return translator.host(host_module(self.db, path))
        return translator.host(kernel_module(self.db, self._required(path, line), "host"))

    def prefer(self, paths: Iterable[Path]) -> None:
        """Modules and procedures are looked up in these files first."""
        workspace.prefer_files(self.db, paths)

    def program(
        self,
        paths: Sequence[Path],
        arch: str,
        without: Sequence[str] = (),
        link: Sequence[str] = (),
        check: bool = False,
    ) -> ProgramCode:
        """The main program in these files, with all that it calls."""
        from compiler_core.driver.program import translate_program

        return translate_program(self._translator(), paths, arch, without, link, check)

    def run_findings(self, program: ProgramCode, record: RunRecord) -> tuple[Diagnostic, ...]:
        """What a checked run of the program found."""
        if not program.checks:
            return ()
        from compiler_core.runtime.checker.report.findings import run_findings

        return run_findings(self.db, program.checks, record)

    def crash_place(
        self,
        program: ProgramCode,
        rows: Sequence[CrashRow],
        paths: Sequence[Path],
        without: Sequence[str] = (),
        link: Sequence[str] = (),
    ) -> Note | None:
        """Where a plain run crashed. The program is that of the same files and options."""
        from compiler_core.driver.program import crash_place

        return crash_place(self._translator(), paths, without, link, program, rows) if rows else None

    def last_place(self, program: ProgramCode, record: RunRecord, rank: int) -> Note | None:
        """Where a checked run crashed."""
        from compiler_core.runtime.checker.report.findings import last_place

        return last_place(self.db, program.checks, record, rank) if program.checks else None

    def _translator(self, previewed: Path | None = None) -> Translator:
        from compiler_core.driver.sources import Translator

        return Translator(self.db, self.root, self._name, previewed)

    def _locate(self, loc: Loc) -> Span:
        from compiler_core.pft.location import locate

        return locate(self.db, loc)

    def _constructs(self, path: Path, lines: range = _ALL_LINES) -> list[DeviceConstruct]:
        from compiler_core.openmp.regions import device_constructs
        from compiler_core.xref.positions import units_on

        found = (
            construct
            for unit in units_on(self.db, path, lines)
            for construct in device_constructs(self.db, unit)
        )
        return [construct for construct in found if construct.is_region]

    def _region(self, construct: DeviceConstruct) -> Region:
        from compiler_core.pft.location import Loc
        from compiler_core.source.layout import SENTINEL_OFFSET

        directive = self._locate(Loc(construct.unit, construct.index, SENTINEL_OFFSET))
        last_line = self._locate(Loc(construct.unit, construct.last)).end_line
        return Region(directive, last_line, construct.directive.name, not construct.is_kernel)

    def _required(self, path: Path, line: int) -> DeviceConstruct:
        from compiler_core.xref.positions import kernel_on

        construct = kernel_on(self.db, path, line)
        if construct is None:
            raise Refusal(Note(Span(path, line, 0, line + 1, 0), "this line is not in a target region"))
        return construct

    def _name(self, kernel: DeviceConstruct) -> str:
        """The ids come from the path below the root, so that builds reproduce anywhere."""
        from compiler_core.lower.mangling import procedure_symbol
        from compiler_core.openmp.regions import device_constructs

        relative = Path(os.path.relpath(kernel.unit.path, self.root))
        device, file = (zlib.crc32(os.fsencode(part.as_posix())) for part in (relative.parent, relative))
        line = self._region(kernel).directive.line + 1
        procedure = re.sub(r"\W", "_", procedure_symbol(self.db, kernel.unit), flags=re.ASCII)
        # An included file or a macro can put several kernels on one line.
        earlier = (
            construct
            for construct in device_constructs(self.db, kernel.unit)
            if construct.is_region and construct.index < kernel.index
        )
        lines = (
            self._region(construct).directive.line + 1
            for construct in sorted(earlier, key=lambda construct: -construct.index)
        )
        count = len(list(takewhile(line.__eq__, lines)))
        return f"__omp_offloading_{device:x}_{file:x}_{procedure}_l{line}" + (f"_{count}" if count else "")

    def _problems(self, linked: Linked) -> tuple[Note, ...]:
        notes = dict.fromkeys(Note(self._locate(loc), message) for loc, message in linked.problems)
        return tuple(notes)

    def _kernel(self, construct: DeviceConstruct) -> Kernel:
        from compiler_core.lower.modules import kernel_module
        from compiler_core.openmp.kernels import unit_plans
        from compiler_core.pft.location import Loc, statement_text

        unit = construct.unit
        plan = unit_plans(self.db, unit).kernels[construct.index]
        because = plan.generic_because
        return Kernel(
            self._name(construct),
            self._region(construct),
            unit.name or "main",
            plan.mode,
            Note(self._locate(Loc(unit, because[0])), because[1]) if because else None,
            tuple(statement_text(self.db, loc) if loc else "1" for loc in plan.host_values(unit)),
            plan.variables(),
            self._problems(kernel_module(self.db, construct, "device")),
        )

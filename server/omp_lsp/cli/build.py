"""`omp-lsp build`"""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from compiler_core.codegen.fast_maths import with_fast_maths
from compiler_core.codegen.signature import Signature
from compiler_core.driver.header import MARK, c_header
from compiler_core.results import Kernel, Note, Refusal
from omp_lsp.cli.sources import Source, readable_sources, report_errors
from omp_lsp.cli.status import FAILED, SUCCEEDED, WRONG_CALL, WrongCall
from omp_lsp.cli.terminal import COLOURS, Progress, Terminal, json_text, shown_path
from omp_lsp.common.artifacts import BuiltKernel
from omp_lsp.common.faults import refusing_on_fault
from omp_lsp.common.files import write_atomically
from omp_lsp.common.kernels import chosen_kernels
from omp_lsp.common.text import count, printable
from omp_lsp.workers.worker import Worker

FORMAT_VERSION = 1
_HEADER = "kernels.h"


def run(arguments: Namespace) -> int:
    if arguments.line is not None and (len(arguments.paths) > 1 or arguments.paths[0].is_dir()):
        raise WrongCall("--line needs exactly one file")
    sources, unread = readable_sources(arguments)
    if not sources:
        raise WrongCall("there is nothing to build")
    arguments.output.mkdir(parents=True, exist_ok=True)
    has_errors = report_errors(sources)

    with Worker() as worker:
        build = _Build(
            worker, arguments.output, arguments.arch or _configured_arch(sources), arguments.fast_math
        )
        build.all(sources, arguments.line)
    build.finish()
    return WRONG_CALL if unread else FAILED if has_errors or build.failures else SUCCEEDED


def _configured_arch(sources: list[Source]) -> str:
    arch, *others = sorted({analysis.arch(path) for analysis, path in sources})
    if others:
        raise WrongCall(f"these files are configured for {arch} and {others[0]}; choose one with --arch")
    return arch


class _Build:
    def __init__(self, worker: Worker, folder: Path, arch: str, fast_math: bool) -> None:
        self.failures: list[Note] = []
        self._entries: dict[str, dict[str, object]] = {}
        self._signatures: dict[str, Signature] = {}
        self._attempted = 0
        self._caveats_given: set[str] = set()
        self._worker = worker
        self._folder = folder
        self._arch = arch
        self._fast_math = fast_math
        self._terminal = Terminal(stderr=True)

    def all(self, sources: list[Source], line: int | None) -> None:
        planned: list[tuple[Source, Kernel]] = []
        for source in sources:
            try:
                planned += [(source, kernel) for kernel in chosen_kernels(*source, line)]
            except Refusal as refusal:
                self._fail(refusal)

        self._attempted = len(planned)
        with Progress(self._terminal, total=len(planned)) as bar:
            for source, kernel in planned:
                try:
                    self._one(source, kernel, bar.describe)
                except Refusal as refusal:
                    self._terminal.say(("Failed ", COLOURS["error"]), _title(kernel))
                    self._fail(refusal)
                bar.advance()

    def finish(self) -> None:
        failures = [
            {"path": shown_path(note.span.path), "line": note.span.line + 1, "message": note.message}
            for note in self.failures
        ]
        kernels = list(self._entries.values())
        manifest = {
            "format_version": FORMAT_VERSION,
            "arch": self._arch,
            "header": self._write_header(),
            "kernels": kernels,
            "failures": failures,
        }
        file = self._folder / "manifest.json"
        write_atomically(file, printable(json_text(manifest)).encode())
        total = count(self._attempted, "kernel")
        built = total if len(kernels) == self._attempted else f"{len(kernels)} of {total}"
        Terminal().say((f"Built {built} for {self._arch}.", "bold"), f" See {file}")

    def _write_header(self) -> str | None:
        """Its name, unless the user has a file of that name."""
        file = self._folder / _HEADER
        if file.exists() and not file.read_bytes().startswith(MARK.encode()):
            self._terminal.say(
                ("  Note ", COLOURS["warning"]), f"No header is written, since {file} is not omp-lsp's"
            )
            return None
        write_atomically(file, c_header(self._signatures).encode())
        return _HEADER

    def _one(self, source: Source, kernel: Kernel, progress: Callable[[str], None]) -> None:
        directive = kernel.region.directive
        if kernel.name in self._entries:
            raise Refusal(
                Note(directive, f"another kernel is also named {kernel.name}; give one --root for all")
            )
        progress("Lowering")
        with refusing_on_fault(directive):
            code = source.analysis.device_code(source.path, directive.line, self._arch, kernel.name)
            code = with_fast_maths(code) if self._fast_math else code
            built = BuiltKernel(kernel, code, self._worker.compile(code, directive, progress))
        files = {key: file.name for key, file in built.write(self._folder).items()}
        self._entries[kernel.name] = built.manifest_entry(shown_path(directive.path), files)
        self._signatures[kernel.name] = built.signature
        self._terminal.say((" Built ", "bold green"), _title(kernel), (f"  {built.figures}".rstrip(), "dim"))
        for sentence in built.explanation:
            self._terminal.say((f"       {sentence}", "dim"))
        for caveat in built.caveats:
            if caveat not in self._caveats_given:
                self._caveats_given.add(caveat)
                self._terminal.say(("  Note ", COLOURS["warning"]), caveat)

    def _fail(self, refusal: Refusal) -> None:
        self._terminal.notes(refusal.notes, "error")
        self.failures += refusal.notes


def _title(kernel: Kernel) -> str:
    directive = kernel.region.directive
    return f"{shown_path(directive.path)}:{directive.line + 1} in {kernel.procedure}"

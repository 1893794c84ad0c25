"""Runs LLVM in a child process, because even valid IR can make it abort."""

from compiler_core.codegen.products import Compiled, DeviceCode
from compiler_core.results import Note, Refusal, Span
from omp_lsp.workers.child import Child, ChildFailure, Progress


class Worker(Child):
    def __init__(self) -> None:
        super().__init__("omp_lsp.workers.worker_process", "the code generator")

    def compile(self, code: DeviceCode, place: Span, progress: Progress = lambda step: None) -> Compiled:
        """A failure is a `Refusal` at `place`."""
        outcome: Compiled | ChildFailure = self.ask(code, progress)
        if isinstance(outcome, ChildFailure):
            raise Refusal(Note(place, outcome.message))
        return outcome

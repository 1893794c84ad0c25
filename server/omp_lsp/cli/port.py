"""`omp-lsp port`"""

import difflib
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from compiler_core.analysis import Analysis
from compiler_core.porting import api
from compiler_core.porting.outcome import Port
from compiler_core.results import Edit
from compiler_core.rewrite.splicing import spliced
from omp_lsp.cli.fix import rewrite_file
from omp_lsp.cli.sources import find_sources
from omp_lsp.cli.status import FAILED, SUCCEEDED, WrongCall
from omp_lsp.cli.terminal import Terminal, shown_path
from omp_lsp.common.faults import refusing_on_fault, whole_line
from omp_lsp.common.text import count


def run(arguments: Namespace) -> int:
    if arguments.data and arguments.line is None:
        raise WrongCall("--data needs --line, to name a loop or a call")
    if arguments.keep and arguments.origin != "openacc":
        raise WrongCall("--keep goes with --from openacc")
    if arguments.line is not None and (arguments.paths[1:] or arguments.paths[0].is_dir()):
        raise WrongCall("--line needs exactly one file")
    job: api.Job = "data" if arguments.data else arguments.origin
    projects: dict[Analysis, list[Path]] = {}
    for analysis, path in find_sources(arguments.paths, arguments):
        projects.setdefault(analysis, []).append(path)

    terminal = Terminal(stderr=True)
    changes: dict[Path, tuple[bytes, bytes]] = {}
    undone = 0
    for analysis, paths in projects.items():
        with refusing_on_fault(whole_line(paths[0], arguments.line or 0)):
            port = api.port(analysis.db, paths, job, arguments.line, arguments.keep)
        terminal.notes(sorted(port.remarks, key=lambda note: note.span), "note")
        terminal.notes(sorted(port.undone, key=lambda note: note.span), "warning")
        undone += len(port.undone)
        changes |= _changes(analysis, port)

    for path in changes if arguments.write else ():
        path.open("r+b").close()  # Half a port may not compile, so first see that every file can be written.
    for path, (old, new) in changes.items():
        if arguments.write:
            rewrite_file(path, old, new)
        else:
            sys.stdout.buffer.writelines(_diff(path, old, new))
    sys.stdout.flush()
    changed = f"{'Changed' if arguments.write else '--write would change'} {count(len(changes), 'file')}"
    left = f"; {count(undone, 'thing')} left undone" if undone else ""
    terminal.say(f"{changed if changes else 'Nothing to change'}{left}.")
    return FAILED if undone else SUCCEEDED


def _changes(analysis: Analysis, port: Port) -> dict[Path, tuple[bytes, bytes]]:
    """Each file's bytes before and after, without a byte-order mark."""
    edits: dict[Path, list[Edit]] = {}
    for edit in port.edits:
        edits.setdefault(edit.span.path, []).append(edit)
    found = {}
    for path in sorted(edits):
        text = analysis.text(path) or ""
        old, new = (form.encode("utf-8", "surrogateescape") for form in (text, spliced(text, edits[path])))
        if old != new:
            found[path] = old, new
    return found


def _diff(path: Path, old: bytes, new: bytes) -> Iterator[bytes]:
    """For `patch -p0`, so it keeps the file's own bytes."""
    name, mark = bytes(Path(shown_path(path))), path.read_bytes().removesuffix(old)
    before, after = ((mark + form).splitlines(keepends=True) for form in (old, new))
    for row in difflib.diff_bytes(difflib.unified_diff, before, after, name, name):
        yield row if row.endswith((b"\n", b"\r")) else row + b"\n\\ No newline at end of file\n"

"""`omp-lsp check --fix`"""

from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

from compiler_core.rewrite.splicing import fixed_text
from omp_lsp.cli.sources import Source
from omp_lsp.cli.status import WrongCall
from omp_lsp.cli.terminal import Progress, Terminal, shown_path
from omp_lsp.common.faults import explain
from omp_lsp.common.files import save_over

_MOST_ROUNDS = 20


def fix_all(sources: Sequence[Source]) -> int:
    """Names each file that it changes. Gives the number of those that it had to leave."""
    terminal = Terminal(stderr=True)
    applied = left = 0
    changed: set[Path] = set()
    with Progress(terminal, "Fixing", len(sources)) as bar:
        for source in bar.over(sources):
            try:
                if source.path in changed:  # In another configuration.
                    source.analysis.files_changed([source.path])
                if own := _fix(source):
                    if source.path not in changed:
                        terminal.say(f"Changed {shown_path(source.path)}")
                    changed.add(source.path)
                applied += own
            except Exception as error:
                source.analysis.set_buffer(source.path, None)  # What is reported next is the file on disk.
                terminal.complain(f"{shown_path(source.path)} is not fixed: {_reason(error)}")
                left += 1
    for analysis in dict.fromkeys(source.analysis for source in sources):
        for path in changed:
            analysis.set_buffer(path, None)
    terminal.say(f"Applied {applied} {'fix' if applied == 1 else 'fixes'}.")
    return left


def _reason(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    return str(error) if isinstance(error, WrongCall) else explain(error)


def _fix(source: Source) -> int:
    """Fixes that touch the same line are applied in turn, each to the result of the last."""
    analysis, path = source
    text = original = analysis.text(path) or ""  # The disk may have changed since another file read this one.
    total = 0
    for _ in range(_MOST_ROUNDS):
        text, applied = fixed_text(text, analysis.safe_fixes(path))
        if not applied:
            break
        total += applied
        analysis.set_buffer(path, text)
    if text != original:
        rewrite_file(path, *(version.encode("utf-8", "surrogateescape") for version in (original, text)))
    return total


def rewrite_file(path: Path, old: bytes, new: bytes) -> None:
    """`old` and `new` lack the byte-order mark, as the analysis's text does."""
    on_disk = path.read_bytes()
    if on_disk not in (old, BOM_UTF8 + old):
        raise WrongCall("it changed meanwhile")
    save_over(path, on_disk.removesuffix(old) + new)

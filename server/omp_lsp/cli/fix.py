"""`omp-lsp check --fix`"""

import stat
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

from omp_lsp.cli.sources import Source
from omp_lsp.cli.status import WrongCall
from omp_lsp.cli.terminal import Terminal
from omp_lsp.faults import diagnose
from omp_lsp.files import write_atomically
from omp_lsp.fixing import fixed_text

_MOST_ROUNDS = 20


def fix_all(sources: Sequence[Source]) -> None:
    terminal = Terminal(stderr=True)
    with terminal.progress() as bar:
        applied = sum(map(_fix, bar.track(sources, description="Fixing")))
    terminal.say(f"Applied {applied} {'fix' if applied == 1 else 'fixes'}.")


def _fix(source: Source) -> int:
    """Fixes that touch the same line are applied in turn, each to the result of the last."""
    analysis, path = source
    text = original = analysis.text(path) or ""  # The disk may have changed since another file read this one.
    total = 0
    for _ in range(_MOST_ROUNDS):
        fixes = (
            each.fix for each in diagnose(analysis, path, with_fixes=True) if each.fix and each.fix.is_safe
        )
        text, applied = fixed_text(text, (f for f in fixes if all(e.span.path == path for e in f.edits)))
        if not applied:
            break
        total += applied
        analysis.set_buffer(path, text)
    if text != original:
        _rewrite(path, *(each.encode("utf-8", "surrogateescape") for each in (original, text)))
    return total


def _rewrite(path: Path, old: bytes, new: bytes) -> None:
    """`old` and `new` lack the byte-order mark, as the analysis's text does."""
    real = path.resolve()
    with real.open("r+b") as file:  # Replacing the file would get round its permissions.
        on_disk = file.read()
    if on_disk not in (old, BOM_UTF8 + old):
        raise WrongCall(f"{path} changed while it was being fixed, and is left as it is")
    mode = stat.S_IMODE(real.stat().st_mode)
    write_atomically(real, on_disk.removesuffix(old) + new, mode)
    real.chmod(mode)

"""Where an editor's output goes, and how a user's file is rewritten."""

import hashlib
import os
import stat
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from compiler_core.project.storage import READ_ONLY, write_atomically
from compiler_core.project.store import count_written, private_cache

__all__ = ["READ_ONLY", "cache_folder", "save_over", "write_atomically"]

_USUAL_OUTPUT_BYTES = 250_000


def save_over(file: Path, content: bytes) -> None:
    """A full disk leaves the old text. A link stays a link, and the permissions stay."""
    if not file.exists():
        write_atomically(file, content)
        return
    real = file.resolve()
    real.open("r+b").close()  # Replacing the file would get round its permissions.
    mode = stat.S_IMODE(real.stat().st_mode)
    write_atomically(real, content, mode)
    real.chmod(mode)


def cache_folder(source: Path, arch: str = "") -> Path:
    """A folder, private to the user and outside the workspace, for what an editor makes of `source`."""
    below = Path(hashlib.sha256(bytes(source)).hexdigest()[:12], arch)
    with suppress(OSError):
        (folder := private_cache() / below).mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            count_written(_USUAL_OUTPUT_BYTES)
            return folder
    # Clusters often mount the home folder read-only.
    if not _temporary_cache().is_dir():
        _temporary_cache.cache_clear()  # The system clears out old temporary files.
    (folder := _temporary_cache() / below).mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _temporary_cache() -> Path:
    return Path(tempfile.mkdtemp(prefix="omp-lsp-"))

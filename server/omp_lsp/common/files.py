"""Where an editor's output goes."""

import hashlib
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from compiler_core.project.storage import private_cache, write_atomically

__all__ = ["READ_ONLY", "cache_folder", "write_atomically"]

READ_ONLY = 0o400 if os.name == "posix" else 0o600  # Windows cannot replace a read-only file.


def cache_folder(source: Path, arch: str = "") -> Path:
    """A folder, private to the user and outside the workspace, for what an editor makes of `source`."""
    below = Path(hashlib.sha256(bytes(source)).hexdigest()[:12], arch)
    with suppress(OSError):
        (folder := private_cache() / below).mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    # Clusters often mount the home folder read-only.
    if not _temporary_cache().is_dir():
        _temporary_cache.cache_clear()  # The system clears out old temporary files.
    (folder := _temporary_cache() / below).mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _temporary_cache() -> Path:
    return Path(tempfile.mkdtemp(prefix="omp-lsp-"))

"""Where output goes, and how it gets there whole."""

import hashlib
import os
import uuid
from pathlib import Path

import platformdirs

READ_ONLY = 0o400


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """An interruption leaves the old file or the new one."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def cache_folder(source: Path, arch: str = "") -> Path:
    """A folder, private to the user and outside the workspace, for what an editor makes of `source`."""
    cache = platformdirs.user_cache_path("omp-lsp")
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = cache / hashlib.sha256(bytes(source)).hexdigest()[:12] / arch
    folder.mkdir(parents=True, exist_ok=True)
    return folder

"""What we write to disk: files that arrive whole, and the user's cache."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

_PRIVATE = 0o700


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """An interruption leaves the old file or the new one."""
    draft = path.with_name(f".{os.urandom(16).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def private_cache() -> Path:
    """Raises `OSError` if it cannot be made, or closed to other users."""
    try:
        folder = user_cache_path("omp-lsp")
    except RuntimeError as error:  # The user has no home folder, as in some containers.
        raise OSError(str(error)) from None
    folder.mkdir(mode=_PRIVATE, parents=True, exist_ok=True)
    mode = folder.stat().st_mode & 0o777
    if mode & ~_PRIVATE:
        folder.chmod(mode & _PRIVATE)
    return folder


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, which `name` must determine. A cache that is damaged or unusable costs only time."""
    with suppress(OSError):
        checksum, _, content = (private_cache() / name).read_bytes().partition(b"\n")
        if checksum == _checksum(content):
            return content
    content = make()
    with suppress(OSError):
        write_atomically(private_cache() / name, _checksum(content) + b"\n" + content, 0o600)
    return content


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()

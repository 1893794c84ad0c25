"""Files that arrive whole."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

READ_ONLY = 0o400 if os.name == "posix" else 0o600  # Windows cannot replace a read-only file.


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

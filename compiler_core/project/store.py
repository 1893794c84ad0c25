"""The cache on disk: bytes under a key, shared by all of one user's processes.

    name = store.key("object", llvm_text, processor)
    code = store.cached(name, lambda: compiled(llvm_text))

A key is a hash of its parts and of our own code, so no entry outlives a change to either. An entry is one
file, which arrives whole by a rename. So there are no locks: two processes that make the same entry both
write it. Whatever goes wrong with the cache costs only the time to make an entry again.

An entry is trusted only if its checksum fits its key and its content, and if it is the user's own read-only
file. Git never checks out such a file, so a repository cannot bring one along, even where a CI job has to
keep the cache inside its checkout.
"""

from __future__ import annotations

import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from compiler_core.patterns import regex
from compiler_core.project.storage import READ_ONLY, write_atomically

MOST_BYTES = 10**9

_OFF = "OMP_LSP_NO_CACHE"
_PRIVATE = 0o700
_BLOCK = 4096
_OUR_FOLDERS = regex("entries|[0-9a-f]{12}")
"""The second are those of an editor's IR and kernels."""
_SECONDS_BETWEEN_STAMPS = 3600
_PACKAGE = Path(__file__).parents[1]


def key(kind: str, *parts: str | bytes) -> str:
    """`kind` is a word for what the entry holds. The parts must determine its content."""
    digest = hashlib.sha256(_our_code())
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass")
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return f"{kind}-{digest.hexdigest()[:40]}"


def load(name: str) -> bytes | None:
    with suppress(OSError):
        path = _entries() / name
        status = path.lstat()
        if os.name != "posix" or (status.st_mode, status.st_uid) == (stat.S_IFREG | READ_ONLY, os.geteuid()):
            checksum, _, content = path.read_bytes().partition(b"\n")
            if checksum == _checksum(name, content):
                if time.time() - status.st_mtime > _SECONDS_BETWEEN_STAMPS:
                    with suppress(OSError):  # A cache that cannot be written still serves.
                        os.utime(path)
                return content
    return None


def save(name: str, content: bytes) -> None:
    with suppress(OSError):
        (folder := _entries()).mkdir(_PRIVATE, exist_ok=True)
        count_written(len(content))
        write_atomically(folder / name, _checksum(name, content) + b"\n" + content, READ_ONLY)


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    content = load(name)
    if content is None:
        save(name, content := make())
    return content


def is_on() -> bool:
    return not os.environ.get(_OFF)


@contextmanager
def turned_off() -> Iterator[None]:
    """Meanwhile no entry is read or written, also by the child processes that start."""
    was_on = is_on()
    os.environ[_OFF] = "1"
    try:
        yield
    finally:
        if was_on:
            del os.environ[_OFF]


def private_cache() -> Path:
    """Raises `OSError` if it cannot be made, or closed to other users."""
    try:
        folder = user_cache_path("omp-lsp")
    except RuntimeError as error:  # The user has no home folder, as in some containers.
        raise OSError(str(error)) from None
    if not folder.is_absolute():
        raise OSError(f"{folder} would lie in whichever folder is the current one")
    folder.mkdir(mode=_PRIVATE, parents=True, exist_ok=True)
    mode = folder.stat().st_mode & 0o777
    if mode & ~_PRIVATE:
        folder.chmod(mode & _PRIVATE)
    return folder


def count_written(size: int) -> None:
    """Call it for all that goes into the cache. Each tenth of the limit, the cache is pruned.

    The tally is a file with one byte for each block, because processes can append to it without a lock.
    """
    tally = private_cache() / "tally"
    with tally.open("ab") as file:
        file.write(bytes(size // _BLOCK + 1))
        is_due = file.tell() * _BLOCK > MOST_BYTES // 10
    if is_due:
        _prune(tally.parent)
        tally.unlink(missing_ok=True)


def _prune(cache: Path) -> None:
    """Keeps the files that were used last, and leaves room for what is written until the next time."""
    files = []
    for top in filter(_OUR_FOLDERS.fullmatch, (found.name for found in cache.iterdir())):
        for path in (Path(folder, name) for folder, _, names in os.walk(cache / top) for name in names):
            with suppress(FileNotFoundError):
                status = path.lstat()
                files.append((status.st_mtime, (status.st_size // _BLOCK + 1) * _BLOCK, path))
    room = MOST_BYTES * 8 // 10
    for _, size, path in sorted(files, reverse=True):
        room -= size
        if room < 0:
            path.unlink(missing_ok=True)


def _entries() -> Path:
    if not is_on():
        raise OSError("the cache is turned off")
    return private_cache() / "entries"


def _checksum(name: str, content: bytes) -> bytes:
    digest = hashlib.sha256(name.encode())
    digest.update(content)
    return digest.hexdigest().encode()


@cache
def _our_code() -> bytes:
    """A hash of the package's files. Their dates would not do: a CI job installs them anew each time.

    The dates only find the hash again, since reading every file takes a tenth of a small `check`.
    """
    files = sorted(_files_below(str(_PACKAGE)))

    def of_contents() -> bytes:
        digest = hashlib.sha256(sys.version.encode())
        for path, *_ in files:
            digest.update(os.fsencode(path.removeprefix(str(_PACKAGE))) + Path(path).read_bytes())
        return digest.digest()

    stamps = hashlib.sha256(ascii((sys.version, files)).encode())
    return cached(f"code-{stamps.hexdigest()[:40]}", of_contents)


def _files_below(folder: str) -> Iterator[tuple[str, int, int, int]]:
    for found in os.scandir(folder):
        if found.is_file():
            status = found.stat()
            yield found.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        elif found.is_dir() and found.name != "__pycache__":
            yield from _files_below(found.path)

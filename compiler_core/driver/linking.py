"""Makes one shared library of the objects, archives and libraries that a run is to link.

The system's C compiler links it, since that knows where the system's libraries are. A child process then
loads it, to see which of the program's undefined symbols it supplies: loading runs the library's own code.
"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence, Set
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from compiler_core.codegen.products import Library
from compiler_core.driver.toolchain import find_mpich
from compiler_core.project import store

MPI_MARK = "MPI_Init"
"""Among a library's symbols if it brings MPI."""

_PROBE = """\
import ctypes, sys
try:
    library = ctypes.CDLL(sys.argv[1])
except OSError as error:
    sys.exit(str(error))
def has(name):
    try:
        return library[name] is not None
    except AttributeError:
        return False
open(sys.argv[2], "w").write(" ".join(filter(has, sys.argv[3:])))
"""


class LinkError(OSError):
    """What the user gave cannot be linked or loaded."""


def link_library(
    items: Sequence[str], wanted: Set[str], uses_mpi: bool, variables: Mapping[str, int]
) -> Library:
    """Each item is an absolute path, `-lNAME` or `-LDIR`. `wanted` chooses the members of archives.

    The library gets room for the `variables`, which are names with sizes, unless an item defines them.
    """
    files = [Path(item) for item in items if not item.startswith("-")]
    for file in files:
        file.open("rb").close()
    # A C helper that calls MPI gets the program's library, unless the user has linked another.
    fallback = [mpich.library] if uses_mpi and (mpich := find_mpich()) else []
    folders = [item[2:] for item in items if item.startswith("-L")]
    folders += [str(file.parent) for file in (*files, *fallback) if ".so" in file.suffixes]
    options = ["-Bsymbolic", "--no-undefined", "--no-as-needed"]
    options += [*(f"--undefined={name}" for name in sorted(wanted)), *(f"-rpath={path}" for path in folders)]
    command = [*shlex.split(os.environ.get("CC") or "cc"), "-shared"]
    command += [word for option in options for word in ("-Xlinker", option)]
    inputs = [*items, "-Wl,--as-needed", *map(str, fallback), "-lm"]
    link = partial(_link, command, _common_symbols(variables), inputs, wanted)
    if all(item.endswith(".o") and not item.startswith("-") for item in items):
        # Only then do we know all that the linker reads, but for the system's own.
        system = *os.uname()[:2], os.uname().machine, *(str(path.stat().st_mtime_ns) for path in fallback)
        objects = map(Path.read_bytes, files)
        found = store.cached(store.key("library", repr((command, variables, inputs, system)), *objects), link)
    else:
        found = link()
    symbols, _, image = found.partition(b"\n")
    return Library(image, frozenset(symbols.decode().split()))


def _link(command: Sequence[str], variables: str, inputs: Sequence[str], wanted: Set[str]) -> bytes:
    """A line of the symbols that it supplies, and then the library."""
    with TemporaryDirectory() as folder:
        image, found, source = (Path(folder, name) for name in ("linked.so", "symbols", "variables.c"))
        source.write_text(variables)
        _run("link", [*command, "-o", str(image), *[str(source)] * bool(variables), *inputs])
        _run("load", [sys.executable, "-I", "-c", _PROBE, str(image), str(found), MPI_MARK, *wanted])
        return found.read_bytes() + b"\n" + image.read_bytes()


def _common_symbols(variables: Mapping[str, int]) -> str:
    return "".join(
        f'char v{number}[{max(size, 1)}] __asm__("{name}") __attribute__((common, aligned(16)));\n'
        for number, (name, size) in enumerate(variables.items())
    )


def _run(verb: str, command: Sequence[str]) -> None:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except FileNotFoundError:
        raise LinkError(f"linking needs a C compiler, and `{command[0]}` was not found") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip() or f"the status was {done.returncode}"
        raise LinkError(f"cannot {verb} the given objects and libraries:\n{said}")

"""Architecture names."""

from __future__ import annotations

import os
import re
from typing import Literal

from compiler_core.records import immutable

Family = Literal["nvptx", "amdgpu", "cpu"]


# LLVM aborts the process on a processor that it does not know, so only these are passed on.
PTX_VERSIONS = {
    **dict.fromkeys(("sm_70", "sm_72", "sm_75", "sm_80", "sm_86", "sm_87", "sm_89", "sm_90"), 78),
    **dict.fromkeys(("sm_100", "sm_120"), 87),
    **dict.fromkeys(("sm_103", "sm_121"), 88),
    **dict.fromkeys(("sm_88", "sm_110"), 90),
}
"""The PTX version written for each NVIDIA processor. CUDA 13.0 reads up to 9.0."""

AMD_PROCESSORS = (
    *("gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1031", "gfx1032"),
    *("gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201"),
)


@immutable
class Arch:
    name: str
    family: Family


def parse_arch(name: str) -> Arch:
    """Raises ValueError, with the choices, for a name that is not supported."""
    if name == "cpu":
        if os.name != "posix":
            raise ValueError("the cpu device needs POSIX threads; on Windows, use WSL")
        return Arch(name, "cpu")
    if name in PTX_VERSIONS:
        return Arch(name, "nvptx")
    if name in AMD_PROCESSORS:
        return Arch(name, "amdgpu")
    if re.fullmatch(r"sm_\w+", name):
        choices = ", ".join(sorted(PTX_VERSIONS, key=lambda known: int(known.removeprefix("sm_"))))
    elif name.startswith("gfx"):
        choices = ", ".join(AMD_PROCESSORS)
    else:
        choices = "sm_NN (NVIDIA, such as sm_80), gfxNNN (AMD, such as gfx90a) or cpu"
    raise ValueError(f"unknown architecture {name!r}: use {choices}")

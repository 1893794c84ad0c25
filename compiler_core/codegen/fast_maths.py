"""Relaxes the floating-point rules of device code. Handlers write exact arithmetic, which the host keeps."""

from __future__ import annotations

import re
from dataclasses import replace

from compiler_core.codegen.products import DeviceCode
from compiler_core.patterns import regex

_FUSIBLE = regex(r"^(  \S+ = f(?:add|sub|mul)) ", re.M)
_ARITHMETIC = regex(r"^(  \S+ = (?:f(?:add|sub|mul|div)|call(?= \w+ @llvm\.sqrt\.)))(?: contract)?", re.M)


def with_fusing(llvm: str) -> str:
    """Fortran lets a multiplication and an addition fuse, as Flang does."""
    return _FUSIBLE.sub(r"\1 contract ", llvm)


def with_fast_maths(code: DeviceCode) -> DeviceCode:
    """NaNs and infinities stay what they are, so that tests for them work."""
    return replace(code, llvm=_ARITHMETIC.sub(r"\1 reassoc nsz arcp contract afn", code.llvm))

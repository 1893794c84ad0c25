"""Relaxes the floating-point rules of device code, on request."""

from __future__ import annotations

import re
from dataclasses import replace

from compiler_core.codegen.products import DeviceCode

_ARITHMETIC = re.compile(
    r"^(  \S+ = (?:f(?:add|sub|mul|div)|call(?= \w+ @llvm\.sqrt\.)))(?: contract)?", re.M
)


def with_fast_maths(code: DeviceCode) -> DeviceCode:
    """NaNs and infinities stay what they are, so that tests for them work."""
    return replace(code, llvm=_ARITHMETIC.sub(r"\1 reassoc nsz arcp contract afn", code.llvm))

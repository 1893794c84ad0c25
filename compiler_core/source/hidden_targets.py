"""Whether a line would be a target directive with other macros, and which those are.

The line may lie in a branch that is skipped, or be spelt with a macro that a skipped branch defines, or both:

    #ifdef USE_DEVICE
    #define SHARE target teams distribute parallel do
    #else
    #define SHARE parallel do
    #endif
    !$omp SHARE

For the second, the line is expanded again with the macros of each such branch.
"""

from __future__ import annotations

import re

from compiler_core.patterns import regex
from compiler_core.source.preprocessor import Preprocessor
from compiler_core.source.scan_result import HiddenTarget

_START = regex(r"\s*+([!c*]\$omp\s++)?([A-Za-z_][\w$]*+)", re.IGNORECASE)
_TARGET = regex(r"\s*+[!c*]\$omp\s++(target(?!_(?!data|update|enter|exit)).*)", re.IGNORECASE)
REGION = regex(r"target(?![\s_]*+(?:data|update|enter|exit))", re.IGNORECASE)
"""Matches the text of a directive that starts a target region."""


def hidden_target(preprocessor: Preprocessor, text: str) -> HiddenTarget | None:
    start = _START.match(text)
    if start is None:
        return None
    spellings, word = preprocessor.spellings, start[2]
    may_change = word in preprocessor.macros or any(word in macros for macros in spellings.values())
    if not (may_change or start[1]):
        return None
    ways = [((), {}), *spellings.items()] if may_change else [((), {})]
    for branches, macros in ways:
        if target := _TARGET.match(preprocessor.expanded_with(text, macros) if may_change else text):
            if preprocessor.active and not branches:
                return None
            if switches := preprocessor.switches((*preprocessor.branches, *branches)):
                return HiddenTarget(switches, bool(REGION.match(target[1])))
    return None

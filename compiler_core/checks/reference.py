"""The documentation of each diagnostic. Run as a module, it prints docs/diagnostics.md."""

from __future__ import annotations

import textwrap

from compiler_core.checks.registry import RULES
from compiler_core.spec.codes import DEFAULT_SEVERITY

CODES = tuple(DEFAULT_SEVERITY)

_WITHOUT_A_RULE = {
    "invalid-configuration": "A setting that omp-lsp does not understand. The others still apply.\n\n"
    "Correct it as the message says.",
    "internal-error": "A failure of omp-lsp itself, which costs one rule in one procedure, or one file.\n\n"
    "Please report it, with the source if you can.",
    "inactive-target": "A target directive that the preprocessor switches off, so that it is not checked.\n\n"
    "Add the macro that switches it on to `extra_defines` in `omp-lsp.toml`, or pass `-D`. "
    "`omp-lsp init` and the quick fix do that for you.",
    "wasted-transfer": "A copy or a mapping that a [checked run](checking.md#wasted-transfers) "
    "could have done without.\n\n"
    "Weaken the map type, drop the update, or keep the data on the device with `target data`.",
}

_INTRODUCTION = """\
# Diagnostics

`omp-lsp explain CODE` prints one section of this page, which is generated from the rules. In the examples,
`! expect:` marks the line of the finding.

- `! omp-lsp: ignore[code]`, on a statement or alone above it, silences one finding.
- `[rules]` in `omp-lsp.toml` sets a code to `"off"`, `"hint"`, `"warning"` or `"error"`.
- Many findings have a quick fix in the editor. `omp-lsp check --fix` applies those that need no judgement.

## What the rules can see

- [The analysis of mapped data](data-analysis.md) says what the rules about copies and maps follow, and what
  they cannot.
- Races are looked for in device code only, and not in a kernel that takes locks or calls an unknown
  subroutine. At most 50,000 pairs of array accesses are compared in one kernel.
"""


def _text(code: str) -> str:
    return (RULES[code].__doc__ or "" if code in RULES else _WITHOUT_A_RULE[code]).strip()


def documentation(code: str) -> str:
    return f"## {code}\n\nDefault severity: {DEFAULT_SEVERITY[code]}.\n\n{_text(code)}\n"


def summary(code: str) -> str:
    return " ".join(_text(code).partition("\n\n")[0].split())


def description(code: str) -> str:
    """What stands before the example. GitHub takes at most 1,024 characters."""
    return textwrap.shorten(_text(code).partition("```")[0], 1000)


def reference() -> str:
    return "\n".join((_INTRODUCTION, *map(documentation, CODES)))


if __name__ == "__main__":
    print(reference(), end="")

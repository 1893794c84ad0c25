"""Every rule, by its code. A rule is a module with a `check` function, documented by its docstring."""

from __future__ import annotations

from collections.abc import Iterator
from types import ModuleType

from compiler_core.checks import (
    nested_target,
    reverse_offload,
    reverse_offload_requires,
    syntax_error,
    undeclared_name,
    undefined_macro,
)

__all__ = ["RULES"]


def _by_code(*modules: ModuleType) -> Iterator[tuple[str, ModuleType]]:
    return ((module.__name__.rpartition(".")[2].replace("_", "-"), module) for module in modules)


RULES = dict(
    _by_code(
        syntax_error,
        undeclared_name,
        undefined_macro,
        nested_target,
        reverse_offload,
        reverse_offload_requires,
    )
)

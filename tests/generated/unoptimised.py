"""Stands in for the runtime's child, and runs a program without LLVM's optimisations."""

from unittest.mock import patch

import llvmlite.binding as llvm

from compiler_core.driver import backend
from compiler_core.runtime import child


def drop_unused(module, machine, **_):
    """Unused parts of the device runtime name symbols that do not exist."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(0)))


if __name__ == "__main__":
    create = llvm.Target.create_target_machine
    with (
        patch.object(backend, "_optimise", drop_unused),
        patch.object(llvm.Target, "create_target_machine", lambda *a, **k: create(*a, **k | {"opt": 0})),
    ):
        child.main()

"""Every rule, by its code. A rule is a module with a `check` function, documented by its docstring.

The code is the module's name with hyphens: `data_race.py` reports `data-race`.
"""

from __future__ import annotations

from types import ModuleType

from compiler_core.checks.rules.device_code import (
    device_allocation,
    device_indirect_call,
    device_io,
    device_runtime_call,
    device_saved_local,
    double_precision,
    large_private_array,
    missing_declare_target,
    nested_target,
)
from compiler_core.checks.rules.directives import (
    collapse_depth,
    compiler_support,
    default_none,
    ignored_directive,
    invalid_clause,
    invalid_nesting,
    non_canonical_loop,
    openacc_mismatch,
    reverse_offload,
    reverse_offload_requires,
    reverse_offload_restriction,
    teams_not_alone,
    unused_ignore,
)
from compiler_core.checks.rules.fortran import limit_exceeded, syntax_error, undeclared_name, undefined_macro
from compiler_core.checks.rules.mapping import (
    assumed_size_map,
    freed_while_mapped,
    ineffective_map,
    lost_device_write,
    lost_scalar_write,
    map_out_of_bounds,
    missing_wait,
    needless_copy,
    noncontiguous_map,
    not_checked,
    not_present,
    stale_device_read,
    stale_host_read,
    transfer_in_loop,
    unbalanced_map,
    uninitialized_device_read,
    unmapped_component,
)
from compiler_core.checks.rules.parallelism import (
    idle_threads,
    missing_distribute,
    serial_kernel,
    strided_layout,
    uncoalesced_access,
)
from compiler_core.checks.rules.races import (
    cross_team_critical,
    data_race,
    loop_carried_dependence,
    missing_reduction,
    uninitialized_private,
)

__all__ = ["DATA_RULES", "FORTRAN_RULES", "RULES", "UNIT_RULES"]


def _by_code(*modules: ModuleType) -> dict[str, ModuleType]:
    return {module.__name__.rpartition(".")[2].replace("_", "-"): module for module in modules}


FORTRAN_RULES = _by_code(syntax_error, undeclared_name, undefined_macro, limit_exceeded)
"""The only ones that can apply to a procedure that has nothing to do with OpenMP."""

DATA_RULES = _by_code(
    assumed_size_map,
    freed_while_mapped,
    ineffective_map,
    lost_device_write,
    lost_scalar_write,
    map_out_of_bounds,
    missing_wait,
    not_present,
    stale_device_read,
    stale_host_read,
    transfer_in_loop,
    unbalanced_map,
    uninitialized_device_read,
    unmapped_component,
)
"""Those that follow mapped data down the calls. Their findings may stand in the file of a callee."""

UNIT_RULES = (
    FORTRAN_RULES
    | DATA_RULES
    | _by_code(
        collapse_depth,
        compiler_support,
        cross_team_critical,
        data_race,
        default_none,
        device_allocation,
        device_indirect_call,
        device_io,
        device_runtime_call,
        device_saved_local,
        double_precision,
        idle_threads,
        invalid_clause,
        invalid_nesting,
        large_private_array,
        loop_carried_dependence,
        missing_declare_target,
        missing_distribute,
        missing_reduction,
        nested_target,
        non_canonical_loop,
        noncontiguous_map,
        reverse_offload,
        reverse_offload_requires,
        reverse_offload_restriction,
        serial_kernel,
        strided_layout,
        teams_not_alone,
        uncoalesced_access,
        uninitialized_private,
    )
)

RULES = UNIT_RULES | _by_code(ignored_directive, needless_copy, not_checked, openacc_mismatch, unused_ignore)
"""The last five belong to no one procedure or need its callers, so they have a `check_file` function."""

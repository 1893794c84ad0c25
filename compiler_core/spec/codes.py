"""Every diagnostic code, with its default severity."""

from __future__ import annotations

from compiler_core.results import Severity

_CODES: dict[Severity, str] = {
    "error": """
        syntax-error undeclared-name undefined-macro invalid-configuration limit-exceeded internal-error
        reverse-offload-requires reverse-offload-restriction teams-not-alone invalid-nesting invalid-clause
        non-canonical-loop collapse-depth default-none assumed-size-map noncontiguous-map map-out-of-bounds
        freed-while-mapped not-present
    """,
    "warning": """
        nested-target reverse-offload lost-scalar-write lost-device-write uninitialized-device-read
        stale-host-read stale-device-read ineffective-map unbalanced-map unmapped-component
        missing-declare-target missing-reduction data-race loop-carried-dependence device-saved-local
        uninitialized-private missing-wait missing-distribute cross-team-critical serial-kernel
        ignored-directive device-io device-indirect-call compiler-support
    """,
    "hint": """
        inactive-target uncoalesced-access idle-threads transfer-in-loop device-allocation device-runtime-call
        large-private-array strided-layout double-precision needless-copy
        not-checked unused-ignore wasted-transfer openacc-mismatch
    """,
}

_FOUND_BY_ANALYSIS = ("map-out-of-bounds", "freed-while-mapped", "not-present", "internal-error")

LANGUAGE_ERRORS = frozenset(_CODES["error"].split()).difference(_FOUND_BY_ANALYSIS)
"""The codes that mean that the source cannot be compiled, and not that the program may go wrong."""

DEFAULT_SEVERITY: dict[str, Severity] = {
    code: severity for severity, codes in _CODES.items() for code in codes.split()
}

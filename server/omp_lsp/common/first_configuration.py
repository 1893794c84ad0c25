"""Writes a project's first `omp-lsp.toml`, for the command line and the editor."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from compiler_core.analysis import CONFIGURATION_FILE, Analysis
from omp_lsp.common.text import count, printable


class Written(NamedTuple):
    path: Path
    outcome: str
    remarks: list[str]


def write_first_configuration(root: Path, include: Sequence[Path], defines: Sequence[str]) -> Written:
    """Raises `FileExistsError` rather than overwrite one."""
    path = root / CONFIGURATION_FILE
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, "It is there already, and is left as it is", str(path))
    proposal = Analysis(root, include, defines).first_configuration()
    with path.open("xb") as file:
        file.write(printable(proposal.text).encode())
    regions, macros = count(proposal.regions, "target region"), ", ".join(proposal.defines)
    before = f", instead of {proposal.regions_before:,}" * (proposal.regions != proposal.regions_before)
    outcome = f"With {macros or 'no further macros'} the project has {regions}{before}."
    return Written(path, outcome, proposal.remarks)

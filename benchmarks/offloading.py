"""Finds the Fortran files of a checkout that offload."""

import re
from pathlib import Path

_TARGET = re.compile(rb"^\s*[!c*]\$omp\s+target", re.IGNORECASE | re.MULTILINE)


def files_with_targets(folder: Path) -> list[Path]:
    """Those that spell out a directive which starts with `target`, in any branch of the preprocessor."""
    sources = (path for path in folder.rglob("*") if path.suffix.lower() in (".f", ".f90") and path.is_file())
    return sorted(path for path in sources if _TARGET.search(path.read_bytes()))

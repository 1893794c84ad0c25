"""The other names of a file. Editors report a change under the name of a symbolic link's target."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path


def linked(paths: Iterable[Path], root: Path) -> Iterator[Path]:
    """Those that are links, or lie in a linked folder. Links above the root do not count."""

    @cache
    def is_linked(path: Path) -> bool:
        return not root.is_relative_to(path) and (os.path.islink(path) or is_linked(path.parent))  # noqa: PTH114

    return (path for path in paths if path.is_relative_to(root.anchor) and is_linked(path))


def leading_to(links: Iterable[Path], changed: Iterable[Path]) -> Iterator[Path]:
    """The links whose targets are among the changed files, or in the changed folders."""
    targets = {Path(os.path.realpath(path)) for path in changed}
    for link in links:
        target = Path(os.path.realpath(link))
        if not targets.isdisjoint((target, *target.parents)):
            yield link

"""Regular expressions that are compiled when first used, since most commands need few of them."""

from __future__ import annotations

import re
from typing import Any, AnyStr, cast


class _Pattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(re.compile(self.pattern, self._flags), name))


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """`re.compile` for a module's constants."""
    return cast("re.Pattern[AnyStr]", _Pattern(source, flags))

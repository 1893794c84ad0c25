"""Names and strings, which MLIR and LLVM spell alike."""

import re
from functools import lru_cache

from compiler_core.patterns import regex

_ESCAPE = regex(r"\\(..)")
_PLAIN_SYMBOL = regex(r"[A-Za-z_][\w$.]*", re.ASCII)


def quote(text: str | bytes) -> str:
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    # A backtick is escaped too, so that no string can end a Markdown fence around the IR.
    return '"' + "".join(chr(c) if 32 <= c < 127 and c not in b'"\\`' else f"\\{c:02X}" for c in data) + '"'


def unquoted(text: str) -> bytes:
    """Of what `quote` writes between the quotes."""
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text).encode("latin-1")


def symbol(name: str) -> str:
    return "@" + (name if _PLAIN_SYMBOL.fullmatch(name) else quote(name))


@lru_cache(maxsize=4096)
def _stem(hint: str) -> str:
    return re.sub(r"^(?=\d)|[^A-Za-z0-9_.$-]", "_", hint)


class Names:
    """The names in use in one function."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._next: dict[str, int] = {}

    def fresh(self, hint: str) -> str:
        name = stem = _stem(hint)
        while not name or name in self._taken:
            number = self._next.get(stem, 1 if stem else 0)
            self._next[stem] = number + 1
            name = f"{stem}_{number}" if stem else str(number)
        self._taken.add(name)
        return name

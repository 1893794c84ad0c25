"""Colours for ordinary Fortran, a line at a time, for an editor that has no grammar of its own for it.

No word is reserved, so this guesses as a grammar would: a keyword is none after `%` or before `=`. Lines are
remembered by their text, so an edit costs only the lines that it changes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from compiler_core.ide.annotations.tokens import Token
from compiler_core.patterns import regex
from compiler_core.query import Database, memo
from compiler_core.source.forms import fixed_head, free_head
from compiler_core.source.literals import MASK, OpenLiteral, mask
from compiler_core.source.reader import source_file
from compiler_core.spec.intrinsics import FUNCTIONS

_CONTROL = """
allocate associate backspace block call case close concurrent contains continue critical cycle deallocate
default do else elseif elsewhere end endassociate endblock enddo endfile endforall endfunction endif
endinterface endmodule endprogram endselect endsubroutine endtype endwhere entry error exit flush forall
format function go goto if import include inquire interface module nullify only open print program read
return rewind select stop submodule subroutine sync then to use where while write
"""
_DECLARING = """
abstract allocatable asynchronous bind character class common complex contiguous data deferred dimension
double elemental enum enumerator equivalence extends external final generic implicit impure in inout integer
intent intrinsic logical namelist none nopass optional out parameter pass pointer precision private procedure
protected public pure real recursive result save sequence target type value volatile
"""
_KEYWORDS = dict.fromkeys(_CONTROL.split(), "control") | dict.fromkeys(_DECLARING.split(), "declaring")
_BEFORE_A_PROCEDURE = ("call", "subroutine", "function", "entry")
_TOKEN = regex(
    rf"(?P<string>['{MASK}]{MASK}*)"
    r"|(?P<operator>\.[a-z]+\.)"
    r"|(?P<number>(?:\d+(?:\.(?![a-z]+\.)\d*)?|\.\d+)(?:[edq][-+]?\d+)?(?:_\w+)?)"
    r"|%\s*[\w$]+"
    r"|(?P<word>[a-z_][\w$]*)(?=\s*(?P<next>=[=]?|\(|%|))",
    re.IGNORECASE,
)
_PREPROCESSOR = regex(r"\s*(#\s*\w*)")

Tokens = tuple[Token, ...]


def coloured_lines(
    db: Database, path: Path, lines: range, known: Mapping[int, Sequence[Token]]
) -> Iterator[tuple[int, Tokens]]:
    """Each line with its tokens, which are on line 0. The `known` ones, by line, win over a guess."""
    source = source_file(db, path)
    literal: OpenLiteral = 0
    for number, text in enumerate(source.lines[lines.start : lines.stop], lines.start):
        found, literal = _line((text, source.context.fixed, literal, tuple(known.get(number, ()))))
        yield number, found


@memo
def _line(key: tuple[str, bool, OpenLiteral, Tokens]) -> tuple[Tokens, OpenLiteral]:
    """With the literal that goes on in the next line."""
    text, fixed, literal, known = key
    head = fixed_head(text) if fixed else free_head(text, "omp" if "$omp&" in text.lower() else None)
    if directive := _PREPROCESSOR.match(text):
        guessed = [Token(0, *directive.span(1), "control")]
    elif head is None:
        guessed = [Token(0, 0, len(text), "comment")] if text.strip() else []
    else:
        code, literal = mask(text, literal if head.continues or not fixed else 0, head.start)
        literal = literal if fixed or text.rstrip().endswith("&") else 0
        guessed = [Token(0, head.start + start, head.start + end, kind) for start, end, kind in _words(code)]
        if head.kind == "omp":
            guessed = [token for token in guessed if token.kind in ("string", "number")]
        if (end := head.start + len(code)) < len(text):
            guessed.append(Token(0, end, len(text), "comment"))
    free = [
        token
        for token in guessed
        if not any(token.column < other.end_column and other.column < token.end_column for other in known)
    ]
    return tuple(sorted([*known, *free])), literal


def _words(code: str) -> Iterator[tuple[int, int, str]]:
    previous = ""
    for found in _TOKEN.finditer(code):
        word, kind = (found["word"] or "").lower(), found.lastgroup
        if word:
            kind = _word_kind(word, previous, found["next"])
        elif kind == "operator":
            kind = "declaring"
        if kind:
            yield *found.span(), kind
        previous = word


def _word_kind(word: str, previous: str, after: str) -> str | None:
    if after.startswith(("=", "%")):
        return None
    if previous in _BEFORE_A_PROCEDURE:
        return "procedure"
    return _KEYWORDS.get(word) or ("procedure" if after == "(" and word in FUNCTIONS else None)

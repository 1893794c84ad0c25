"""The index of names: which files may hold a word, so that a search need not read the others.

A name may be split across lines, and in fixed form blanks mean nothing. So a file's entry is its different
words once lines are joined and blanks are gone, and a name may be anywhere inside one of them. Digits are
dropped too, which shrinks generated code to a fraction. `call  do_step2(x)` gives `calldo_step` and `x`.

It may name too many files, but never too few.
"""

from __future__ import annotations

import os
import string
from collections.abc import Iterable, Iterator, Sequence

from compiler_core.patterns import regex
from compiler_core.project.files import open_buffers, unsaved_bytes
from compiler_core.project.listing import excluded_files, listing
from compiler_core.project.scans import scanned
from compiler_core.query import Database

CONTINUATION = regex(rb"&(?<=\w&)(?:\s++|!(?!\$).*+)*+(?:!\$(?:omp)?[ \t]*)?&")
_FIXED_MARK = rb"\n(?:(?:  |[c*!]\$)   [^\s0]|\t[1-9]|&)"
_FIXED_CONTINUATION = regex(_FIXED_MARK)
_COMMENT_LINE = rb"\n(?:[c*!#](?!\$).*+|[ \t\r]*+(?:!.*+)?+(?=\n))"
_CONTINUED_PAST_COMMENTS = regex(
    rb"\n(?![ \t\r]*+(?:!(?!\$)|\n))((?:[ \t\d&]|[c*!](?=\$))[^!\n]{0,71}+)"
    rb"(?:.++|%b)(?:%b)*+(?=%b[ \t]*+(\w+))" % (_COMMENT_LINE, _COMMENT_LINE, _FIXED_MARK)
)
"""A line's code and the word that continues it, where a comment or a sequence number stands between."""
_NAME_IN_COLUMN_SIX = regex(rb"\n     ([a-z_$][\w$]*)")
"""In free form it is no mark of continuation."""
_INCLUDE = regex(rb"""include[ \t]*["'<](?:[^"'>\n]*[/\\])?([^"'>\n]+)""")

_LETTERS = (string.ascii_lowercase + "_$").encode()
_OTHERS_TO_BLANKS = bytes(byte if byte in _LETTERS else ord(" ") for byte in range(256))
_DROPPED = b" \t\r" + string.digits.encode()

_Entry = tuple[bytes, tuple[bytes, ...]]
"""A file's words, and the names of the files that it includes."""


def included_in(data: bytes, lowered: bytes) -> list[bytes]:
    """The names of the files, as they are written but without their folders."""
    return [data[slice(*include.span(1))] for include in _INCLUDE.finditer(lowered)]


def joined_as_fixed_form(lowered: bytes) -> bytes:
    """It has every word of the text, and those that continuation lines complete."""
    across = map(b"".join, _CONTINUED_PAST_COMMENTS.findall(lowered))
    return b"\n".join([_FIXED_CONTINUATION.sub(b"", lowered), *across])


def is_split(lowered: bytes, name: bytes) -> bool:
    """Whether the name may stand somewhere across lines or, as fixed form allows, with blanks in it."""
    joined = joined_as_fixed_form(CONTINUATION.sub(b"", lowered))
    return joined.translate(None, b" \t\r").count(name) > lowered.count(name)


def _words(lowered: bytes) -> list[bytes]:
    return lowered.translate(_OTHERS_TO_BLANKS, _DROPPED).split()


def _entry(data: bytes) -> _Entry:
    lowered = data.lower()
    joined = CONTINUATION.sub(b"", lowered)
    text = b"\n".join([joined_as_fixed_form(joined), *_NAME_IN_COLUMN_SIX.findall(joined)])
    return b" ".join(set(_words(text))), tuple(set(included_in(data, lowered)))


def _headers(db: Database, names: set[bytes]) -> Iterator[tuple[bytes, _Entry]]:
    """All the files of these names and those that they include, and the unsaved text of open files."""
    listings, seen = (listing(db, None), excluded_files(db, None)), set[bytes]()
    for path in open_buffers(db, None):
        yield os.fsencode(path.name), _entry(unsaved_bytes(db, path))
    while names:
        seen |= names
        paths = {
            path: name
            for name in names
            for found in listings
            for path in found.by_name.get(os.fsdecode(name), ())
        }
        entries = scanned(db, "included words", _entry, sorted(paths))
        yield from ((paths[path], entry) for path, entry in entries.items())
        names = _includes(entries.values()) - seen


def _includes(entries: Iterable[_Entry]) -> set[bytes]:
    return set[bytes]().union(*(included for _, included in entries))


def may_hold(db: Database, paths: Sequence[str], text: str) -> list[str]:
    """Those whose saved text may have `text`, or that include a file which may."""
    needle = max(_words(text.lower().encode("utf-8", "replace")), key=len, default=b"")
    entries, holding = scanned(db, "words", _entry, paths), set[bytes]()

    def is_candidate(entry: _Entry) -> bool:
        return needle in entry[0] or not holding.isdisjoint(entry[1])

    headers = list(_headers(db, _includes(entries.values())))
    while new := {name for name, entry in headers if name not in holding and is_candidate(entry)}:
        holding |= new
    return [path for path in paths if path not in entries or is_candidate(entries[path])]

"""Narrows the workspace to the files worth parsing, from a quick look at their bytes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from compiler_core.project.file_search import files_where, saved_bytes
from compiler_core.project.files import open_buffers, unsaved_bytes
from compiler_core.project.listing import excluded_files, listing
from compiler_core.project.words import CONTINUATION, included_in, joined_as_fixed_form
from compiler_core.query import Database


def word_pattern(name: str, follower: str = "") -> re.Pattern[str]:
    """It also finds the kind in `1.0_name`, and a name right after fixed form's mark of continuation."""
    word = re.escape(name)
    start = rf"(?<![\w$]{word})|(?<=[\d.]_{word})|(?<=     \S{word})|(?<=\t\d{word})"
    return re.compile(rf"{word}(?:{start})(?![\w$]){follower}", re.IGNORECASE)


def files_with(db: Database, name: str, follower: str = "", excluded: bool = False) -> Iterator[Path]:
    """Those that have the word before the pattern `follower`, or include a file that has."""
    # Without IGNORECASE, a pattern that starts with a word is many times faster.
    pattern, needle = re.compile(word_pattern(name, follower).pattern), name.encode()
    spread = re.compile(
        rb"(?:(?<![\w$])|(?<=call))%s(?![\w$])"
        % rb"[ \t\r]*+".join(re.escape(letter).encode() for letter in name)
    )
    by_name = listing(db, None).by_name
    included: dict[bytes, bool] = {}

    def has_word(data: bytes) -> bool:
        lowered = data.lower()
        joined = CONTINUATION.sub(b"", lowered)  # A name may be split across lines.
        if needle in joined and pattern.search(joined.decode("latin-1")):
            return True
        fixed = joined_as_fixed_form(lowered)  # In fixed form, blanks may split it too.
        is_split = fixed.translate(None, b" \t\r").count(needle) > lowered.count(needle)
        if (is_split or b"call" + needle in lowered) and spread.search(fixed):
            return True
        return any(map(includes_word, included_in(data, lowered)))

    def includes_word(file: bytes) -> bool:
        if file not in included:
            included[file] = False  # It may include itself.
            written = file.decode("utf-8", "surrogateescape")
            paths = by_name.get(written, [])
            if excluded or not paths:
                paths = paths + excluded_files(db, None).by_name.get(written, [])
            included[file] = any(has_word(saved_bytes(db, Path(path))) for path in paths)
        return included[file]

    # A file on disk may include one whose unsaved text has the word.
    unsaved = frozenset(path.name for path in open_buffers(db, None) if has_word(unsaved_bytes(db, path)))
    included = {file.encode("utf-8", "surrogateescape"): True for file in unsaved}
    return files_where(db, (pattern, unsaved), has_word, name, excluded)

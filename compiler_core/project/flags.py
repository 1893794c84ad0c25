"""Reads a compiler's command line as settings.

`gfortran -DN=4 -fdefault-real-8 -fbackslash` gives a macro and two kinds, and says that `-fbackslash` was not
understood. The vendors' spellings do not clash, so one table serves them all, and the compiler's name, which
is often a wrapper's, does not matter.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from compiler_core.patterns import regex
from compiler_core.project.options import DEFINE, OPENMP_DATES, Values, folder_at
from compiler_core.records import NamedTuple

ReadFile = Callable[[Path], str | None]

_MOST_RESPONSE_FILES = 64
_FLAG_WITH_VALUE = regex(r"(-[IDU]|-isystem)(.*)", re.DOTALL)
_FOR_THE_PREPROCESSOR = ("-Wp,", "-WF,")

_SETTINGS: list[tuple[str, Values]] = [
    (r"-ffree-form|-free|-FR|-Mfree(form)?|-f ?free|-qfree(=f90)?|-no-?fixed", {"source_form": "free"}),
    (r"-ffixed-form|-fixed|-FI|-Mfixed|-Mnofree(form)?|-f ?fixed|-qfixed|-nofree", {"source_form": "fixed"}),
    (r"-extend[-_]source|-Mextend", {"fixed_line_length": 132}),
    (r"-noextend[-_]source", {"fixed_line_length": 72}),
    (r"-ffixed-line-length[-=]none", {"fixed_line_length": 0}),
    (r"-fdefault-real-4|-M?r4|-real[-_]size 32|-s ?real32", {"default_real_kind": 4}),
    (r"-M?r8|-real[-_]size 64|-autodouble|-s ?real64", {"default_real_kind": 8}),
    (r"-r16|-real[-_]size 128", {"default_real_kind": 16, "default_double_kind": 16}),
    (r"-fdefault-real-8", {"default_real_kind": 8}),
    (r"-fdefault-real-16", {"default_real_kind": 16}),
    (r"-fdefault-double-8|-double[-_]size 64", {"default_double_kind": 8}),
    (r"-double[-_]size 128", {"default_double_kind": 16}),
    (r"-fdefault-integer-4|-M?i4|-integer[-_]size 32|-s ?integer32", {"default_integer_kind": 4}),
    (r"-fdefault-integer-8|-M?i8|-integer[-_]size 64|-s ?integer64", {"default_integer_kind": 8}),
    (r"-s ?default32", {"default_real_kind": 4, "default_integer_kind": 4}),
    (r"-s ?default64", {"default_real_kind": 8, "default_integer_kind": 8}),
    (r"-fopenmp-force-usm|-gpu=(.*,)?(mem:)?unified([:,].*)?", {"unified_memory": True}),
    (r"-gpu=(.*,)?(mem:separate|nounified)(,.*)?", {"unified_memory": False}),
    (r"-fdo-concurrent-to-openmp=device|-stdpar(=gpu)?", {"offload_concurrent": True}),
    (r"-fdo-concurrent-to-openmp=(host|none)|-stdpar=multicore", {"offload_concurrent": False}),
    *(
        (f"-fopenmp-version={version.replace('.', '')}", {"openmp_version": version})
        for version in OPENMP_DATES
    ),
]
"""A blank stands between a flag and the next word."""
_ANY_SETTING = regex("|".join(f"(?P<row{row}>{flag})" for row, (flag, _) in enumerate(_SETTINGS)))
_LINE_LENGTH = regex(
    r"(?:-ffixed-line-length[-=]|-qfixed=|-N ?|-extend[-_]source |-(?=(?:72|80|132)$))(\d{1,6})"
)
_WIDEN_DOUBLE = ("-fdefault-real-8", "-fdefault-real-16")
"""gfortran and flang then make `double precision` 16 bytes, unless a flag says otherwise."""

_MAY_MATTER = regex(
    r"-f(default-|real-\d|integer-\d|implicit-none|d-lines-as-code|backslash|no-automatic|pack-derived"
    r"|short-enums|offload-memory|openmp-version|do-concurrent-to-openmp|convert=|pconstant).*"
    r"|-(include|imacros|(real|double|integer)[-_]size|convert) .*|-s ?(default|real|integer|byte_|word_).*"
    r"|-(i2|save|noauto|d[-_]lines|implicitnone|e ?p|Msave|Mdclchk|Mdlines|Mbackslash|Mbyteswapio|stdpar.*)"
    r"|-fno-default-(real|double|integer)-.*|-Mno[ri][48]"
    r"|-q(realsize|intsize|autodbl|dpc).*|-gpu=(.*,)?(mem:)?managed(,.*)?|@.*"
)
"""These change what the source means, and nothing here follows them."""


class Flags(NamedTuple):
    values: Values
    not_understood: tuple[str, ...]


def split_command(text: str, folder: Path) -> list[str]:
    # Pasted text has no-break spaces for blanks, but the name of a folder may really hold one.
    text = text if "\xa0" in str(folder) else text.replace("\xa0", " ")
    if os.name != "posix":
        text = re.sub(r'\\(?!")', "/", text)  # Such a backslash is part of a path.
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def _unwrapped(words: Iterable[str], folder: Path, read: ReadFile, opened: list[Path]) -> Iterator[str]:
    """With the flags that stand in `@file` and after `-Wp,` in their places."""
    for word in words:
        if word.startswith(_FOR_THE_PREPROCESSOR):
            yield from word.split(",")[1:]
        elif word.startswith("@") and "\0" not in word and len(opened) < _MOST_RESPONSE_FILES:
            opened.append(folder_at(folder, word[1:]))
            text = read(opened[-1])
            yield from (
                [word] if text is None else _unwrapped(split_command(text, folder), folder, read, opened)
            )
        elif word != "-Xpreprocessor":
            yield word


def _setting(flag: str) -> Values | None:
    if length := _LINE_LENGTH.fullmatch(flag):
        return {"fixed_line_length": int(length[1])}
    row = _ANY_SETTING.fullmatch(flag)
    return _SETTINGS[int(str(row.lastgroup).removeprefix("row"))][1] if row else None


def read_flags(command: Iterable[str], folder: Path, read: ReadFile) -> Flags:
    """`folder` is where the compiler runs. Of two flags for one setting the later wins."""
    words = list(_unwrapped(command, folder, read, []))
    include: list[Path] = []
    defines: list[str] = []
    values: dict[str, Any] = {}
    unknown: list[str] = []
    # The second word of a flag is looked at again, and means nothing by itself.
    for word, following in zip(words, [*words[1:], ""], strict=False):
        spellings = (f"{word} {following}", word)
        if match := _FLAG_WITH_VALUE.fullmatch(word):
            flag, value = match[1], match[2] or following
            if flag == "-U":
                defines = [define for define in defines if define.partition("=")[0] != value]
            elif flag != "-D":
                include.append(folder_at(folder, value))
            elif DEFINE.fullmatch(value):
                defines.append(value)
        elif word.startswith(("-", "@")):
            setting = next(filter(None, map(_setting, spellings[following.startswith("-") :])), None)
            values |= setting or {}
            if setting is None:
                unknown += list(filter(_MAY_MATTER.fullmatch, reversed(spellings)))[:1]
    if any(flag in words for flag in _WIDEN_DOUBLE):
        values.setdefault("default_double_kind", 16)
    return Flags({**values, "include": include, "defines": defines}, tuple(unknown))

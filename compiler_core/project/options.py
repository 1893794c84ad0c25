"""The settings' names, their valid values, and how two sources of them combine."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Any, Literal

from compiler_core.patterns import regex
from compiler_core.project.files import joined
from compiler_core.records import NamedTuple, immutable
from compiler_core.results import Severity
from compiler_core.spec.codes import DEFAULT_SEVERITY
from compiler_core.spec.compilers import COMPILERS

OPENMP_DATES = {"4.5": 201511, "5.0": 201811, "5.1": 202011, "5.2": 202111, "6.0": 202411}
"""The value of `_OPENMP` for each version."""

DEFINE = regex(r"[A-Za-z_][\w$]*(?:\([\w\s,.]*\))?(?:=.*)?", re.ASCII)
LINK_ITEM = regex(r"-[lL][^\0]+|[^-\0][^\0]*")
MOST_RANKS = 256

Values = Mapping[str, Any]
"""Some of the settings, by their keys, already validated."""


@immutable
class Settings:
    include: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    """`NAME`, `NAME=VALUE` or `NAME(ARGUMENTS)=VALUE`. The last one of a name wins."""
    exclude: tuple[str, ...] = ()
    source_form: Literal["auto", "free", "fixed"] = "auto"
    fixed_line_length: int | Literal["auto"] = "auto"
    """0 means that lines are never cut."""
    openmp_version: str = "5.2"
    is_version_stated: bool = False
    default_real_kind: int = 4
    default_double_kind: int = 8
    default_integer_kind: int = 4
    """Also that of `logical`."""
    unified_memory: bool = False
    offload_concurrent: bool = False
    compilers: tuple[str, ...] = ()
    arch: str = "sm_80"
    rules: Mapping[str, Severity | Literal["off"]] = field(default_factory=dict)
    run: Values = field(default_factory=dict)
    """The options of `omp-lsp run`, by their names."""

    def severity(self, code: str) -> Severity | None:
        """None for a rule that is switched off."""
        level = self.rules.get(code, DEFAULT_SEVERITY[code])
        return None if level == "off" else level

    def overlaid(self, values: Values) -> Settings:
        """Paths, macros and rules add up, with the new folders searched first; other values are replaced."""
        sums = {
            "include": (*values.get("extra_include", ()), *values.get("include", ()), *self.include),
            "defines": (*self.defines, *values.get("defines", ()), *values.get("extra_defines", ())),
            "exclude": (*self.exclude, *values.get("exclude", ())),
            "run": {**self.run, **values.get("run", {})},
            "rules": {**self.rules, **values.get("rules", {})},
            "is_version_stated": self.is_version_stated or "openmp_version" in values,
        }
        replaced = {key: value for key, value in values.items() if hasattr(self, key)}
        return replace(self, **{**replaced, **sums})


class Mistake(NamedTuple):
    words: tuple[str, ...]
    """The key, then what is wrong inside its value. They locate the mistake in the file."""
    message: str


class _Expected(NamedTuple):
    description: str
    accepts: Callable[[Any], object]


def _one_of(*choices: str) -> _Expected:
    quoted = [f'"{choice}"' for choice in choices]
    return _Expected(f"{', '.join(quoted[:-1])} or {quoted[-1]}", lambda value: value in choices)


def _matching(description: str, pattern: str | re.Pattern[str]) -> _Expected:
    whole = regex(pattern) if isinstance(pattern, str) else pattern
    return _Expected(description, lambda value: isinstance(value, str) and whole.fullmatch(value))


def _number(*choices: int) -> _Expected:
    return _Expected(" or ".join(map(str, choices)), lambda value: type(value) is int and value in choices)


def _strings(description: str, pattern: str | re.Pattern[str]) -> _Expected:
    item = _matching(description, pattern)
    return _Expected(
        f"a list of {description}", lambda value: isinstance(value, list) and all(map(item.accepts, value))
    )


_FOLDER = _matching("a folder's path", r"[^\0]+")
_MACRO = _matching('"NAME" or "NAME=VALUE"', DEFINE)
_CONFIGURATION_NAME = regex(r"(?!build-\d+$)[\w.+-]+", re.ASCII)
_RUN = {
    "device": _one_of("auto", "cpu", "cuda"),
    "ranks": _Expected(
        f"a number from 1 to {MOST_RANKS}", lambda value: type(value) is int and 1 <= value <= MOST_RANKS
    ),
    "link": _strings('files, "-lNAME" or "-LDIR"', LINK_ITEM),
    "without": _strings("module names", r"[A-Za-z][A-Za-z0-9_$]*"),
    "arguments": _strings("strings", r"[^\0]*"),
    "fast_math": _Expected("true or false", lambda value: isinstance(value, bool)),
}
_LEVEL = _one_of("off", "hint", "warning", "error")
_LISTS = {
    "include": _FOLDER,
    "defines": _MACRO,
    "extra_include": _FOLDER,
    "extra_defines": _MACRO,
    "compilers": _one_of(*COMPILERS),
    "exclude": _matching('a pattern such as "build/**"', r"[^\0]+"),
}
_SCALARS = {
    "source_form": _one_of("auto", "free", "fixed"),
    "fixed_line_length": _Expected(
        '"auto", a number from 72 up, or 0 for no limit',
        lambda value: value == "auto" or (type(value) is int and (value == 0 or value >= 72)),
    ),
    "openmp_version": _one_of(*OPENMP_DATES),
    "default_real_kind": _number(4, 8, 16),
    "default_double_kind": _number(8, 16),
    "default_integer_kind": _number(4, 8),
    "unified_memory": _Expected("true or false", lambda value: isinstance(value, bool)),
    "offload_concurrent": _Expected("true or false", lambda value: isinstance(value, bool)),
    "arch": _matching('"sm_NN", "gfxNNN" or "cpu"', r"sm_\d{2,3}[af]?|gfx[0-9a-f]{3,4}|cpu"),
}
KEYS = (*_LISTS, *_SCALARS, "run", "rules", "configurations")
DEFAULTS: Values = {key: getattr(Settings(), key, () if key in _LISTS else {}) for key in KEYS}


def validate(written: Mapping[str, object], root: Path) -> tuple[Values, list[Mistake]]:
    """The values that are right, and a mistake for each that is not."""
    values: dict[str, Any] = {}
    mistakes: list[Mistake] = []
    for key, value in written.items():
        if key in _LISTS:
            items = tuple(_valid_items(key, value, mistakes))
            values[key] = tuple(folder_at(root, item) for item in items) if _LISTS[key] is _FOLDER else items
        elif key == "run":
            values[key] = dict(_valid_run(value, root, mistakes))
        elif key == "rules":
            values[key] = dict(_valid_rules(value, mistakes))
        elif key == "configurations":
            values[key] = dict(_valid_configurations(value, root, mistakes))
        elif key in _SCALARS:
            if key == "openmp_version" and type(value) in (int, float):
                value = f"{value}.0" if type(value) is int else str(value)
            if _SCALARS[key].accepts(value):
                values[key] = value
            else:
                mistakes.append(_wrong_value((key,), f"`{key}`", _SCALARS[key], value))
        else:
            mistakes.append(Mistake((key,), _unknown("setting", key, KEYS)))
    return values, mistakes


def folder_at(base: Path, written: str) -> Path:
    """A folder as written in a configuration file, on any system."""
    return joined(base, written.replace("\\", "/"))


def _valid_items(key: str, value: object, mistakes: list[Mistake]) -> Iterator[str]:
    if not isinstance(value, list | tuple):
        mistakes.append(Mistake((key,), f'`{key}` must be a list of strings, as in {key} = ["..."]'))
        return
    for item in value:
        if _LISTS[key].accepts(item):
            yield item
        else:
            mistakes.append(_wrong_value((key, str(item)), f"each of `{key}`", _LISTS[key], item))


def link_item(base: Path, written: str) -> str:
    """What `LINK_ITEM` accepts, with its path made absolute, so that it can never pass for an option."""
    if written.startswith("-l"):
        return written
    return "-L" * written.startswith("-L") + str(folder_at(base, written.removeprefix("-L")))


def _valid_run(value: object, root: Path, mistakes: list[Mistake]) -> Iterator[tuple[str, object]]:
    if not isinstance(value, Mapping):
        mistakes.append(Mistake(("run",), "`run` must be a table of the options of `omp-lsp run`"))
        return
    for key, given in value.items():
        if key not in _RUN:
            message = f"`{key}` is not an option of `run`; move it above `[run]`"
            mistakes.append(Mistake(("run", key), message if key in KEYS else _unknown("option", key, _RUN)))
        elif not _RUN[key].accepts(given):
            mistakes.append(_wrong_value(("run", key), f"`{key}`", _RUN[key], given))
        elif key == "link":
            yield key, tuple(link_item(root, item) for item in given)
        else:
            yield key, tuple(given) if isinstance(given, list) else given


def _valid_rules(value: object, mistakes: list[Mistake]) -> Iterator[tuple[str, str]]:
    if not isinstance(value, Mapping):
        mistakes.append(
            Mistake(("rules",), "`rules` must be a table of diagnostic codes and their severities")
        )
        return
    for code, level in value.items():
        if code in KEYS:
            mistakes.append(Mistake(("rules", code), f"`{code}` is not a rule; move it above `[rules]`"))
        elif code not in DEFAULT_SEVERITY:
            mistakes.append(Mistake(("rules", code), _unknown("rule", code, DEFAULT_SEVERITY)))
        elif _LEVEL.accepts(level):
            yield code, level
        else:
            mistakes.append(_wrong_value(("rules", code), f"the severity of `{code}`", _LEVEL, level))


def _valid_configurations(value: object, root: Path, mistakes: list[Mistake]) -> Iterator[tuple[str, Values]]:
    form = "`configurations` must hold tables of settings, as in `[configurations.gpu]`"
    if not isinstance(value, Mapping):
        mistakes.append(Mistake(("configurations",), form))
        return
    for name, written in value.items():
        where = ("configurations", name)
        if not isinstance(written, Mapping) or "configurations" in written:
            mistakes.append(Mistake(where, form))
        elif not _CONFIGURATION_NAME.fullmatch(name):
            rule = "use letters, digits and `_.+-`, but not `build-N`, which stands for the build's own"
            mistakes.append(Mistake(where, f"`{name}` cannot name a configuration; {rule}"))
        else:
            values, inner = validate(written, root)
            mistakes += (Mistake((*where, *words), message) for words, message in inner)
            yield name, values


def _wrong_value(words: tuple[str, ...], subject: str, expected: _Expected, value: object) -> Mistake:
    shown = f'"{value}"' if isinstance(value, str) else str(value)
    return Mistake(words, f"{subject} must be {expected.description}, not {shown}")


def _unknown(what: str, name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name.lower(), known, n=1)
    return f"there is no {what} `{name}`" + (f"; did you mean `{close[0]}`?" if close else "")

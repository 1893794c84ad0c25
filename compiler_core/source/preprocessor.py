"""The preprocessor's state, its macros and `#if` branches, and the directives that change it."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project import limits
from compiler_core.project.limits import LimitExceeded
from compiler_core.project.options import DEFINE, OPENMP_DATES
from compiler_core.project.settings import Settings
from compiler_core.records import NamedTuple
from compiler_core.source import conditions
from compiler_core.source.branches import Branch, Branches, Switches, switches
from compiler_core.source.expansion import Expander
from compiler_core.source.forms import Row
from compiler_core.source.layout import Fragment, Located, index_at
from compiler_core.source.macros import (
    BUILT_IN_MACROS,
    NAME,
    Macro,
    PreprocessorError,
    parse_definition,
    quoted,
)
from compiler_core.source.scan_result import Definition, Dormant, ScanResult, problem_at
from compiler_core.spec.compilers import COMPILERS

_DIRECTIVE = regex(r"#\s*(\w*)\s*(.*)", re.DOTALL)
_FILE_NAME = regex(r""""([^"]+)"|<([^>]+)>|'([^']+)'""")
_KIND_SUFFIX = regex(rf"[\d.]_({NAME.pattern})", re.ASCII)

_CONDITIONS = {"": "{}", "def": "defined({})", "ndef": "!defined({})"}
"""By what follows `if` or `elif` in the directive's name."""
_PASSED_OVER = frozenset({"pragma", "line", "warning", "ident", "sccs"})
_COST_OF_A_TRIAL = 200
_SPELLS_TARGET = regex(r"(?<!declare )\btarget\b|\$omp", re.IGNORECASE)
_MOST_SPELLINGS = 8
_MOST_EARLIER_BRANCHES = 32


class Directive(NamedTuple):
    text: str
    """From its `#`, with continuation lines joined and comments removed."""
    origin: Fragment
    length: int
    """Of its first line."""


class Preprocessor:
    def __init__(
        self, path: Path, settings: Settings, scanned: ScanResult, forced: Container[Fragment] = ()
    ) -> None:
        """The branches of the directives at the `forced` places are read whatever their conditions."""
        self._forced = forced
        self._entered: dict[int, Fragment] = {}
        self._path = path
        self._scanned = scanned
        self._switches: dict[Branches, Switches] = {}
        self.spellings: dict[Branches, dict[str, Macro]] = {}
        """Skipped macros that could spell a target directive, by the branches that define them."""
        self.macros = _predefined(settings)
        self.branches: Branches = ()
        self.active = True
        self.line = 0
        """The line of the user's file that is being read."""
        self._only_predefined = not (settings.defines or settings.compilers)
        self._may_continue = any("&" in define for define in settings.defines)

    def restore(self, definitions: Iterable[Definition], branches: Branches) -> None:
        """Take up the state of an earlier reading."""
        for definition in definitions:
            self._apply(definition)
        self._set_branches(branches)

    def mentions_macro(self, text: str) -> bool:
        """A quick test that may say yes wrongly."""
        if self._only_predefined:
            return "__" in text or "_OPENMP" in text
        names = self.macros.keys()
        return not names.isdisjoint(NAME.findall(text)) or (
            "_" in text and not names.isdisjoint(_KIND_SUFFIX.findall(text))
        )

    def expand(self, located: Located, is_continued: bool = False) -> Located:
        """In a continued statement, an `&` at either end of a macro has already done its work."""

        def origin() -> Fragment:
            return located.fragments[index_at(located.fragments, expander.offset)]

        expander: Expander = self._expander(self.macros, origin)
        replacements = expander.replacements(located.text)
        if is_continued and self._may_continue:
            replacements = (
                replacement._replace(text=replacement.text.strip("&")) for replacement in replacements
            )
        return located.replaced(replacements)

    def ends_in_ampersand(self, row: Row) -> bool:
        """Whether a macro continues this line."""
        if self._may_continue and self.mentions_macro(row.text):
            with suppress(PreprocessorError):
                return self.expand(Located(row.text, [row.origin])).text.rstrip().endswith("&")
        return False

    def unclosed(self) -> set[Fragment]:
        """After a whole file, the directive that starts the last branch of each `#if` that is still open."""
        return {self._entered[depth] for depth in range(len(self.branches))}

    def switches(self, branches: Branches) -> Switches:
        """How to turn on branches that are skipped."""
        if branches not in self._switches:
            origin = Fragment(0, self.line, 0)

            def holds(condition: str, macros: Mapping[str, Macro]) -> bool:
                self._scanned.work.expand(_COST_OF_A_TRIAL + len(condition))
                return self._holds(condition, macros, origin)

            self._switches[branches] = switches(branches, self.macros, holds)
        return self._switches[branches]

    def note_dormant(self, dormant: Dormant) -> None:
        """Keeps a skipped macro if it could spell a target directive."""
        has_room = len(self.spellings) < _MOST_SPELLINGS or dormant.branches in self.spellings
        if has_room and (_SPELLS_TARGET.search(dormant.text) or dormant.branches in self.spellings):
            with suppress(PreprocessorError):
                macro = parse_definition(dormant.text)
                self.spellings.setdefault(dormant.branches, {})[macro.name] = macro

    def expanded_with(self, text: str, others: dict[str, Macro]) -> str:
        """A line as it would be with other macros as well."""
        with suppress(PreprocessorError):
            expander = self._expander(ChainMap(others, self.macros), lambda: Fragment(0, self.line, 0))
            return expander.expand(text)
        return text

    def run(self, directive: Directive, before_macros_change: Callable[[], None]) -> str | None:
        """Carries out a directive. For `#include`, returns the file's name."""
        match = _DIRECTIVE.fullmatch(directive.text.rstrip())
        assert match is not None
        name, rest = match[1].lower(), match[2]
        if name.startswith("if") and name[2:] in _CONDITIONS:
            self._open(directive, name, rest)
        elif name in ("else", "endif") or (name.startswith("elif") and name[4:] in _CONDITIONS):
            self._continue(directive, name, rest)
        elif name == "define" and not self.active:
            self._scanned.dormant.add(self.line, dormant := Dormant(rest, self.branches))
            self.note_dormant(dormant)
        elif not self.active or name in _PASSED_OVER or name.isdigit() or not (name or rest):
            pass
        elif name in ("define", "undef"):
            before_macros_change()
            definition = self._definition(directive, name, rest, match.start(2))
            self._scanned.definitions.add(self.line, definition)
            self._apply(definition)
        elif name in ("include", "include_next"):
            return self._file_name(directive, rest)
        elif name == "error":
            advice = "if your build has macros that avoid it, add them to `extra_defines` in omp-lsp.toml"
            raise PreprocessorError(f"the file stops the build here: {directive.text.strip()}; {advice}")
        elif not name and rest[0] in ":!{":
            raise PreprocessorError(
                "this line is for fypp; generate the Fortran first, and `exclude` the template"
            )
        else:
            raise PreprocessorError(f"`#{match[1] or rest[:1]}` is not a preprocessor directive")
        return None

    def _open(self, directive: Directive, name: str, rest: str) -> None:
        if len(self.branches) >= limits.NESTING:
            raise LimitExceeded(f"`#if` is nested more than {limits.NESTING} deep")
        unclosed = problem_at(
            self.line, directive.origin, directive.length, f"this `#{name}` has no `#endif`"
        )
        self._scanned.openings.add(self.line, (len(self.branches), unclosed))
        self._enter(self.branches, None, directive, name, rest)

    def _continue(self, directive: Directive, name: str, rest: str) -> None:
        if not self.branches:
            raise PreprocessorError(f"this `#{name}` has no `#if`")
        outer, last = self.branches[:-1], self.branches[-1]
        if name == "endif":
            self._set_branches(outer)
            return
        self._enter(outer, last, directive, name, rest)
        if last.is_else and _is_active(outer):
            raise PreprocessorError(f"this `#{name}` comes after the `#else`")

    def _enter(
        self, outer: Branches, last: Branch | None, directive: Directive, name: str, rest: str
    ) -> None:
        form = name.partition("if")[2]
        macro = NAME.match(rest)
        condition = "1" if name == "else" else _CONDITIONS[form].format(macro[0] if form and macro else rest)
        # A condition that cannot be read leaves its branch inactive.
        rival = (last.condition if last.active else last.rival) if last else None
        earlier = (*last.earlier[-_MOST_EARLIER_BRANCHES:], last.condition) if last else ()
        branch = Branch(condition, False, rival, name == "else", earlier)
        self._set_branches((*outer, branch))
        self._entered[len(outer)] = directive.origin
        if directive.origin in self._forced:
            self._set_branches((*outer, branch._replace(active=True)))
        elif rival is None and _is_active(outer):
            if form and not macro:
                raise PreprocessorError(f"`#{name}` needs a macro's name")
            if self._holds(condition, self.macros, directive.origin):
                self._set_branches((*outer, branch._replace(active=True)))

    def _set_branches(self, branches: Branches) -> None:
        self.branches, self.active = branches, _is_active(branches)

    def _holds(self, condition: str, macros: Mapping[str, Macro], origin: Fragment) -> bool:
        return conditions.holds(condition, macros, self._expander(macros, lambda: origin).expand)

    def _definition(self, directive: Directive, name: str, rest: str, offset: int) -> Definition:
        if name == "undef":
            if match := NAME.match(rest):
                return Definition(match[0], None)
            raise PreprocessorError("`#undef` needs a macro's name")
        _, line, column, inclusion, _ = directive.origin
        macro = parse_definition(rest)._replace(
            path=inclusion.path if inclusion else self._path,
            line=line if inclusion else None,
            column=column + offset,
        )
        return Definition(macro.name, macro)

    def _apply(self, definition: Definition) -> None:
        self._only_predefined = False
        self._switches.clear()
        if definition.macro:
            self.macros[definition.name] = definition.macro
            self._may_continue |= "&" in definition.macro.body
        else:
            self.macros.pop(definition.name, None)

    def _file_name(self, directive: Directive, written: str) -> str:
        expander = self._expander(self.macros, lambda: directive.origin)
        if match := _FILE_NAME.match(written) or _FILE_NAME.match(expander.expand(written).strip()):
            return match[1] or match[2] or match[3]
        if NAME.match(written):
            # The build defines this macro. To us it is a file that cannot be found.
            return written
        raise PreprocessorError('`#include` needs a file\'s name, as in `#include "name"`')

    def _expander(self, macros: Mapping[str, Macro], origin: Callable[[], Fragment]) -> Expander:
        def built_in(name: str) -> str:
            _, line, _, inclusion, _ = origin()
            if name == "__FILE__":
                return quoted((inclusion.path if inclusion else self._path).name)
            if not inclusion:
                self._scanned.line_uses.add(line, None)
            return str(line + 1)

        return Expander(macros, built_in, self._scanned.work.expand)


def _is_active(branches: Branches) -> bool:
    return not branches or branches[-1].active


def _predefined(settings: Settings) -> dict[str, Macro]:
    macros = {macro.name: macro for macro in BUILT_IN_MACROS}
    version = [f"_OPENMP={OPENMP_DATES[settings.openmp_version]}"]
    compiler = COMPILERS[settings.compilers[0]].macros if settings.compilers else ()
    for define in (*version, *compiler, *version * settings.is_version_stated, *settings.defines):
        name, equals, value = define.partition("=")
        if DEFINE.fullmatch(define):
            with suppress(PreprocessorError):
                macro = parse_definition(f"{name} {value if equals else 1}")
                macros[macro.name] = macro
    return macros

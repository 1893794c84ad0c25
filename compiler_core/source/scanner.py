"""Walks the lines of a file and of its includes, and fills a `ScanResult`.

A `#` line goes to the preprocessor, a line of code goes to the assembler, and comments and inactive lines are
dropped. An include is scanned in place, and its statements count as being on the line that includes it.

Most lines are one whole statement with no macro, string or comment. One regular expression recognises those,
and they bypass the assembler.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from contextlib import suppress
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project import limits
from compiler_core.project.files import split_lines
from compiler_core.project.includes import BUILT_IN_INCLUDES
from compiler_core.project.limits import LimitExceeded
from compiler_core.project.settings import Settings
from compiler_core.records import immutable
from compiler_core.source.assembler import INCLUDE_LINE, Assembler
from compiler_core.source.branches import advice
from compiler_core.source.forms import Head, fixed_head, fixed_width, free_head, holds_code
from compiler_core.source.hidden_targets import hidden_target
from compiler_core.source.layout import Fragment, Inclusion, Layout, Located, MacroUse
from compiler_core.source.literals import OpenLiteral, blank_c_comments
from compiler_core.source.macros import NAME, PreprocessorError
from compiler_core.source.model import Statement
from compiler_core.source.preprocessor import Directive, Preprocessor
from compiler_core.source.scan_result import Included, IncludeKey, Problem, ScanResult, problem_at

_PLAIN_TEXT = r"""[A-Za-z][^!&;'"\\/]*+(?:/(?!\*)[^!&;'"\\/]*+)*+"""
_PLAIN_FREE = regex(rf"([ \t]*+){_PLAIN_TEXT}")
_PLAIN_FIXED = regex(rf"(?!.{{73}})( {{6,}}+){_PLAIN_TEXT}")
PLAIN_FIXED_COMMENT = regex(r"[cC](?![\w$])|[*!](?!\$)|$")
STARTS_FIXED_STATEMENT = regex(r"(?:[ \d]{5} |\d{0,5}\t)[ \t]{0,60}[A-Za-z]")

_DOS_END_OF_FILE = "\x1a"
_C_COMMENT_IN_DIRECTIVE = regex(r""""[^"]*+"|'[^']*+'|(/\*\*/)|(/\*.*?\*/)|(/\*.*)""")
_COMMENT_OR_SENTINEL = regex(r"[!&]|[c*]\$", re.IGNORECASE)


@immutable
class Context:
    """All that decides how a file is read, apart from its text and its includes."""

    path: Path
    settings: Settings
    fixed: bool


class Scanner:
    def __init__(
        self,
        context: Context,
        scanned: ScanResult,
        find_include: Callable[[IncludeKey], Included | None],
        forced: Container[Fragment] = (),
    ) -> None:
        self._path = context.path
        self._fixed = context.fixed
        self._width = fixed_width(context.settings)
        self._scanned = scanned
        self._find_include = find_include
        self._plain_line = _PLAIN_FIXED if context.fixed else _PLAIN_FREE
        self._depth = 0
        self._directive: Directive | None = None
        self._continued_lines: list[str] = []
        self._open_comment: Problem | None = None
        self.preprocessor = Preprocessor(context.path, context.settings, scanned, forced)
        self._assembler = Assembler(
            self.preprocessor, scanned, self._include_line, fixed=context.fixed, width=self._width
        )

    def scan(self, lines: list[str], start: int, first_stop: int, may_stop: Callable[[int], bool]) -> int:
        """Reads from `start` to the end, or to a checkpoint from `first_stop` on that `may_stop` accepts."""
        preprocessor, checkpoints = self.preprocessor, self._scanned.checkpoints
        for number in range(start, len(lines)):
            text = lines[number]
            if not self._settle_before(text):
                checkpoints.append(None)
            elif number >= first_stop and may_stop(number):
                return number
            else:
                checkpoints.append(preprocessor.branches)
                if (column := self._plain_column(lines, number)) is not None:
                    self._scanned.add(number, Statement(text.strip(), None, "fortran", self._fixed), column)
                    continue
            preprocessor.line = number
            self._read(text, number, None)
        self._end_of_file()
        self._assembler.finish()
        self._scanned.unclosed = len(preprocessor.branches)
        return len(lines)

    def _scan_included(self, lines: list[str], inclusion: Inclusion) -> None:
        for number, text in enumerate(lines):
            code = text.lstrip()
            if code and (
                code[0] == "#" or (self.preprocessor.active and not self._is_plain_comment(text, code))
            ):
                self._scanned.work.include_code_line()
            if self._settle_before(text) and (column := self._plain_column(lines, number)) is not None:
                layout = Layout(inclusion.line, (Fragment(0, number, column, inclusion),))
                self._scanned.add(
                    inclusion.line, Statement(text.strip(), None, "fortran", self._fixed), layout
                )
            else:
                self._read(text, number, inclusion)
        self._end_of_file()

    def _settle_before(self, text: str) -> bool:
        """Whether nothing above this line can go on in it or below it. Ends a fixed-form statement if so."""
        if self._directive or self._open_comment:
            return False
        if self._fixed:
            if not (self.preprocessor.active and STARTS_FIXED_STATEMENT.match(text)):
                return False
            self._assembler.flush()
        return self._assembler.pending is None

    def _plain_column(self, lines: list[str], number: int) -> int | None:
        """Where the line's statement starts, if it needs nothing but its blanks removed, as most do."""
        text = lines[number]
        plain = self._plain_line.fullmatch(text)
        if not plain or not self.preprocessor.active or self.preprocessor.mentions_macro(text):
            return None
        if self._fixed:
            number += 1
            while number < len(lines) and PLAIN_FIXED_COMMENT.match(lines[number]):
                number += 1
            if number == len(lines) or not STARTS_FIXED_STATEMENT.match(lines[number]):
                return None
        return plain.end(1)

    def _read(self, text: str, number: int, inclusion: Inclusion | None) -> None:
        if self._directive:
            self._continue_directive(text)
            return
        if self._open_comment:
            end = text.find("*/")
            if end < 0:
                return
            text, self._open_comment = " " * (end + 2) + text[end + 2 :], None
        code = text.lstrip()
        if not code or code[0] == _DOS_END_OF_FILE or self._is_plain_comment(text, code):
            return
        origin = Fragment(0, number, 0, inclusion)
        column = len(text) - len(code)
        in_label_field = self._fixed and column == 5 and "\t" not in text[:5]
        if code[0] == "#" and not in_label_field:
            self._directive = Directive("", origin.moved(column, 0), len(code.rstrip()))
            self._continue_directive(code)
        elif not self.preprocessor.active:
            if self._assembler.pending and (head := self._head(text)):
                self._assembler.skip(text, head)
            self._hint_inactive(text, origin)
        elif code.startswith("/*") and not in_label_field and not self._in_free_string():
            # Here even `/*(` is a comment.
            opened = f"{text[:column]}/* {code[3:]}" if code.startswith("/*(") else text
            self._read(self._without_c_comments(opened, column, 0, origin), number, inclusion)
        else:
            if self.preprocessor.spellings:
                self._hint_inactive(text, origin)
            self._read_code(text, column, origin)

    def _is_plain_comment(self, text: str, code: str) -> bool:
        return bool(PLAIN_FIXED_COMMENT.match(text)) if self._fixed else code[0] == "!" and code[1:2] != "$"

    def _read_code(self, text: str, column: int, origin: Fragment) -> None:
        word = NAME.match(text, column)
        starts_with_macro = bool(word and word[0] in self.preprocessor.macros and word[0] not in ("c", "C"))
        if starts_with_macro and not self._in_free_string():
            text, origin = self._expand_leading_macro(text, column, origin)
        head = self._head(text)
        is_anywhere = (starts_with_macro and not origin.use and column < 5) or INCLUDE_LINE.fullmatch(text)
        if self._fixed and is_anywhere:
            head = Head("fortran", column)
        if head is None:
            return
        if "/*" in text:
            literal = self._assembler.open_literal() if head.continues or not self._fixed else 0
            text = self._without_c_comments(text, head.start, literal, origin)
        if head.misplaced:
            message = "in fixed form a statement starts in column 7; if this is free form, set `source_form`"
            self._report(origin.moved(head.start, 0), 1, message)
        is_empty = self._fixed and head.kind == "fortran" and not holds_code(text[head.start :], self._width)
        if not is_empty or head.label is not None:
            self._assembler.add(text, head, origin)

    def _head(self, text: str) -> Head | None:
        pending = self._assembler.pending
        return fixed_head(text) if self._fixed else free_head(text, pending.kind if pending else None)

    def _in_free_string(self) -> bool:
        return not self._fixed and bool(self._assembler.open_literal())

    def _expand_leading_macro(self, text: str, column: int, origin: Fragment) -> tuple[str, Fragment]:
        """Expands a line ahead of its statement if that makes it a directive, a comment or a continuation."""
        with suppress(PreprocessorError):
            expanded = self.preprocessor.expand(Located(text, [origin]))
            code = expanded.text.strip()
            use = next((fragment.use for fragment in expanded.fragments if fragment.use), None)
            if use and (not code or _COMMENT_OR_SENTINEL.match(code)):
                whole_line = MacroUse(use.macro, (origin.line, len(text.rstrip())))
                return code, origin._replace(column=column, use=whole_line)
        return text, origin

    def _without_c_comments(self, text: str, start: int, literal: OpenLiteral, origin: Fragment) -> str:
        text, opening = blank_c_comments(text, literal, start)
        if opening is not None:
            self._start_comment(origin.moved(opening, 0))
        return text

    def _start_comment(self, origin: Fragment) -> None:
        self._open_comment = problem_at(self.preprocessor.line, origin, 2, "this `/*` has no `*/`")

    def _continue_directive(self, text: str) -> None:
        code = text.rstrip()
        self._continued_lines.append(code.removesuffix("\\"))
        if not code.endswith("\\"):
            self._run_directive()

    def _run_directive(self) -> None:
        assert self._directive is not None
        _, origin, length = self._directive
        text = "".join(self._continued_lines)
        self._directive, self._continued_lines = None, []
        limits.check_length("a preprocessor directive", len(text))

        def replace_comment(match: re.Match[str]) -> str:
            if match[3]:
                self._start_comment(origin)
            # Before `##`, an empty comment was the way to paste two tokens.
            return "##" if match[1] and "define" in text else " " if match.lastindex else match[0]

        directive = Directive(_C_COMMENT_IN_DIRECTIVE.sub(replace_comment, text), origin, length)
        try:
            name = self.preprocessor.run(directive, self._assembler.fix_macros)
        except PreprocessorError as error:
            self._report(origin, length, str(error))
            return
        if name is not None and not self._include(name, origin, length):
            self._assembler.add_missing_include(name, origin, length)
            if name.lower() not in BUILT_IN_INCLUDES:
                self._scanned.missing_headers.add(self.preprocessor.line, name)

    def _include_line(self, name: str, origin: Fragment, length: int) -> bool:
        found = self._include(name, origin, length)
        self._assembler.finish()
        return found

    def _include(self, name: str, origin: Fragment, length: int) -> bool:
        outer = origin.inclusion
        key = (name, outer.path if outer else self._path)
        if key not in self._scanned.includes:
            self._scanned.includes[key] = self._find_include(key)
        included = self._scanned.includes[key]
        if included is None:
            return False
        if self._depth >= limits.INCLUDE_DEPTH:
            raise LimitExceeded(
                f"includes are nested more than {limits.INCLUDE_DEPTH} deep; does `{name}` include itself?"
            )
        lines = split_lines(included.text)
        self._scanned.work.include(len(lines), len(included.text))
        limits.check_length(f"a line of `{name}`", max(map(len, lines)))
        if outer:
            inclusion = outer._replace(path=included.path)
        else:
            end_line, end_column = origin.end_of(length)
            end_column = end_column if end_line == origin.line else origin.column
            inclusion = Inclusion(included.path, origin.line, origin.column, end_column)
        comment, self._open_comment = self._open_comment, None
        self._depth += 1
        self._scan_included(lines, inclusion)
        self._depth -= 1
        self._open_comment = comment
        return True

    def _end_of_file(self) -> None:
        if self._directive:
            self._run_directive()
        if self._open_comment:
            self._scanned.problems.add(self._open_comment.layout.anchor, self._open_comment)
            self._open_comment = None

    def _hint_inactive(self, text: str, origin: Fragment) -> None:
        hidden = hidden_target(self.preprocessor, text)
        if hidden is None:
            return
        self._scanned.hidden_targets.add(self.preprocessor.line, hidden)
        if origin.inclusion is None:
            cause = (
                "with other macros this is a" if self.preprocessor.active else "the preprocessor skips this"
            )
            message = f"{cause} target directive; to turn it on, {advice(hidden.switches[0])}"
            column = len(text) - len(text.lstrip())
            self._report(origin.moved(column, 0), len(text.strip()), message, "inactive-target")

    def _report(self, origin: Fragment, length: int, message: str, code: str = "syntax-error") -> None:
        line = self.preprocessor.line
        self._scanned.problems.add(line, problem_at(line, origin, length, message, code))

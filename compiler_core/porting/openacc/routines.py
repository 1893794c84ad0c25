"""Translates calls of OpenACC's library.

A routine that has a directive of the same meaning is read as that directive: `call acc_copyin(a)` is
`enter data copyin(a)`. The routines for choosing a device become OpenMP's. OpenMP has no types of device, so
their arguments go, unless they name the host.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from compiler_core.patterns import regex
from compiler_core.pft.location import locate, spelling
from compiler_core.pft.outline import unit_statements
from compiler_core.porting.openacc.data import standalone
from compiler_core.porting.openacc.drafts import Build, Draft
from compiler_core.porting.openacc.prologues import use_of
from compiler_core.porting.openacc.queues import wait
from compiler_core.porting.openacc.structure import Construct
from compiler_core.porting.places import as_written, comments_on, whole_lines
from compiler_core.results import Edit
from compiler_core.rewrite.sight import calls_may_reach, uses
from compiler_core.rewrite.style import column_limit
from compiler_core.sema.layout import type_layout
from compiler_core.sema.symbols import Unknown, Variable
from compiler_core.sema.typed import base_variable
from compiler_core.source.forms import fixed_head, free_head
from compiler_core.source.literals import mask
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.declarations import Declaration
from compiler_core.syntax.openacc import AccClause, AccDirective
from compiler_core.syntax.tree import Node, children, walk
from compiler_core.xref.sites import Site, sites_at

LIBRARY_NAME = regex(
    r"(?<![\w%$])acc_(?:(?:p|present_or_)?(?:copyin|create)|copyout|delete|update_(?:device|self)|attach|detach"
    r"|wait|async|init|shutdown|[gs]et_(?:device|num_devices|default_async|property|cuda|hip)|on_device|is_present"
    r"|malloc|free|(?:un)?map_data|deviceptr|hostptr|memcpy|handle_kind"
    r"|device_(?:kind|property|none|default|host|not_host|nvidia|radeon|current)|property_)\w*",
    re.IGNORECASE,
)
_MOVING = regex(
    r"acc_(?:p|present_or_|update_)?(copyin|create|copyout|delete|device|self)(_finalize)?(_async)?"
)
_DIRECTIVES = {
    **dict.fromkeys(("copyin", "create"), "enter data"),
    **dict.fromkeys(("copyout", "delete"), "exit data"),
    **dict.fromkeys(("device", "self"), "update"),
}
_WAITS = {
    "acc_wait": 1, "acc_async_wait": 1, "acc_wait_async": 2,
    "acc_wait_all": 0, "acc_async_wait_all": 0, "acc_wait_all_async": 1,
}  # fmt: skip
_NEEDLESS = ("acc_init", "acc_init_device", "acc_shutdown", "acc_shutdown_device")
_INQUIRIES = {"acc_get_num_devices": "omp_get_num_devices", "acc_get_device_num": "omp_get_default_device"}
_ACCELERATORS = (
    "acc_device_default",
    "acc_device_not_host",
    "acc_device_nvidia",
    "acc_device_radeon",
    "acc_device_current",
)
_TAKING_A_TYPE = (*_NEEDLESS, *_INQUIRIES, "acc_set_device_num", "acc_set_device_type")
_NO_ACCELERATOR = ("acc_device_none", "acc_device_host")
_HOST_TYPES = ("host", "multicore")


def code_on(build: Build, line: int) -> str:
    """Without its comment and its strings."""
    text = build.writer.lines[line]
    head = fixed_head(text) if build.writer.is_fixed else free_head(text, None)
    return mask(text, 0, head.start)[0] if head else ""


def library_names(build: Build, line: int) -> list[str]:
    """Those on a line that the program does not declare itself."""
    names = [name.lower() for name in LIBRARY_NAME.findall(code_on(build, line))]
    scopes = (
        [site.scope for site in sites_at(build.db, build.path, line)]
        if names and build.is_active(line)
        else []
    )
    return [name for name in names if all(isinstance(scope.lookup(name), Unknown | None) for scope in scopes)]


def _statement(draft: Draft, line: int, text: str) -> str:
    for name in re.findall(r"\bomp_\w+", text):
        draft.needs += use_of(draft.build, line, name)
    return draft.build.writer.statement(text, line)


def device_directive(draft: Draft, directive: AccDirective) -> None:
    """`init`, `shutdown` and `set`. OpenMP starts and stops its devices by itself."""
    build, numbers = draft.build, directive.items("device_num")
    if directive.name == "set" and any(
        name.lower() in _HOST_TYPES for name in directive.items("device_type")
    ):
        raise build.refusal(directive.first, "to run on the host, set `OMP_TARGET_OFFLOAD=disabled`")
    if not numbers or directive.name == "shutdown":
        draft.translate(directive)
        return
    if build.keep or LIBRARY_NAME.search(numbers[0]):
        raise build.refusal(directive.first, "OpenMP does this with a call of `omp_set_default_device`")
    tests = "".join(f"if (`{given.text}`) " for given in directive.all("if"))
    row = _statement(draft, directive.first, f"{tests}call omp_set_default_device(`{numbers[0]}`)")
    draft.replace(directive.lines, [row], directive.comments)
    draft.covered.update(directive.lines)


def _name(node: Node) -> str:
    base = node.base if isinstance(node, syntax.Apply) else node
    return base.id if isinstance(base, syntax.Name) else ""


class LibraryUse:
    """A statement that names something of the library."""

    def __init__(self, draft: Draft, site: Site, around: list[Construct]) -> None:
        self._draft, self._build, self._site, self._around = draft, draft.build, site, around
        self._line = draft.lines.start

    def translate(self) -> None:
        build, action = self._build, stmt.action_of(self._site.stmt)
        if build.keep:
            raise build.refusal(
                self._line, "a call of OpenACC's library can have no twin; write both, under `#ifdef`"
            )
        if isinstance(action, stmt.Call) and LIBRARY_NAME.fullmatch(_name(action.procedure)):
            self._call(_name(action.procedure), action.args)
        elif self._only_notes_a_type():
            self._put_instead([])
        else:
            for node, text in self._replacements(self._site.stmt):
                self._replace(node, text)
        self._draft.covered.update(self._draft.lines)

    def _text(self, node: syntax.Expr) -> str:
        """As it is written, with any inquiries in it translated."""
        if isinstance(node, syntax.Keyword):
            raise self._build.refusal(self._line, "arguments with keywords are not translated")
        replacements = list(self._replacements(node))
        if not replacements:
            return as_written(self._build.db, self._site.loc(node.start, node.end))
        text, position = spelling(self._build.db, self._site.loc()), node.start
        parts: list[str] = []
        for inner, new in replacements:
            parts += text[position : inner.start], self._cased(new)
            position = inner.end
        return "".join(parts) + text[position : node.end]

    def _cased(self, text: str) -> str:
        return _statement(self._draft, self._line, text).strip()

    def _call(self, name: str, args: tuple[syntax.Expr, ...]) -> None:
        draft, statement, lines = self._draft, self._site.stmt, self._whole_lines()
        tests = [self._text(statement.condition)] if isinstance(statement, stmt.IfStatement) else []
        writer, texts, rows = self._build.writer, [], []
        if (moving := _MOVING.fullmatch(name)) and 1 <= len(args) - bool(moving[3]) <= 2:
            data = args[: len(args) - bool(moving[3])]
            clauses = [AccClause(moving[1], self._section(*data)), *[AccClause("finalize")] * bool(moving[2])]
            clauses += [AccClause("async", self._queue(args[-1]))] if moving[3] else []
            clauses += (AccClause("if", test) for test in tests)
            texts = standalone(
                draft, AccDirective(_DIRECTIVES[moving[1]], tuple(clauses), lines=tuple(lines)), self._around
            )
        elif _WAITS.get(name) == len(args):
            queues = [self._queue(queue) for queue in args]
            own = [AccClause("async", queues.pop())] if name.endswith("_async") else []
            texts = wait(
                draft, AccDirective("wait", tuple(own), next(iter(queues), None), lines=tuple(lines))
            )
        elif name == "acc_set_device_num" and len(args) == 2 and self._is_accelerator(args[1]):
            call = f"call omp_set_default_device(`{self._text(args[0])}`)"
            rows = [_statement(draft, self._line, "".join(f"if (`{test}`) " for test in tests) + call)]
        elif not (
            name in _NEEDLESS or (name == "acc_set_device_type" and args and self._is_accelerator(args[0]))
        ):
            raise self._build.refusal(self._line, f"this call of `{name}` has no translation")
        self._put_instead(rows + [writer.directive(text, self._line) for text in texts])

    def _whole_lines(self) -> range:
        db, loc = self._build.db, self._site.loc()
        if unit_statements(db, loc.unit)[loc.index].label is not None:
            raise self._build.refusal(self._line, "this has a label; put that on a `continue` before it")
        return whole_lines(db, loc.unit, loc.index, loc.index)

    def _put_instead(self, rows: list[str]) -> None:
        lines = self._whole_lines()
        self._draft.replace(lines, rows, comments_on(self._build.db, self._site.loc().unit, lines))

    def _only_notes_a_type(self) -> bool:
        """Whether it keeps a type of accelerator in a local variable, for the library's routines alone."""
        statement, db, unit = self._site.stmt, self._build.db, self._site.loc().unit
        if not (isinstance(statement, stmt.Assignment) and isinstance(statement.target, syntax.Name)):
            return False
        name = statement.target.id
        variable = self._site.scope.lookup(name)
        is_local = isinstance(variable, Variable) and not (
            variable.attributes or calls_may_reach(db, unit, variable)
        )
        if not is_local or _name(statement.value) not in (*_ACCELERATORS, "acc_get_device_type"):
            return False
        others = (use.site.stmt for use in uses(db, unit, name) if not use.is_assigned)
        parts = [part for other in others if not isinstance(other, Declaration) for part in walk(other)]
        calls = (part for part in parts if isinstance(part, stmt.Call | syntax.Apply))
        dropped = [
            call.args[-1]
            for call in calls
            if call.args and _name(call.procedure if isinstance(call, stmt.Call) else call) in _TAKING_A_TYPE
        ]
        return all(part in dropped for part in parts if isinstance(part, syntax.Name) and part.id == name)

    def _queue(self, node: syntax.Expr) -> str:
        return _name(node) if _name(node).startswith("acc_async_") else self._text(node)

    def _section(self, data: syntax.Expr, length: syntax.Expr | None = None) -> str:
        """A length in bytes counts from a first element."""
        text = self._text(data)
        if length is None:
            return text
        typer = self._build.typer_at(self._line)
        typed = typer.expr(data)
        variable, layout = base_variable(typed), type_layout(typed.type, typer.record_of)
        if not (variable and layout and variable.rank == 1 and _name(data)):
            raise self._build.refusal(
                self._line, "a length in bytes is translated only for an array of rank 1"
            )
        name = text.partition("(")[0].strip()
        first = data.args[0] if isinstance(data, syntax.Apply) else None
        first = first.low if isinstance(first, syntax.Triplet) else first
        start = self._text(first) if first else f"lbound({name}, 1)"
        count = f"({self._text(length)})/{layout.size}"
        return f"{name}({start}:{count})" if start == "1" else f"{name}({start}:{start} + {count} - 1)"

    def _is_accelerator(self, node: syntax.Expr) -> bool:
        """A variable is judged where it is set."""
        name = _name(node)
        return name in (*_ACCELERATORS, "acc_get_device_type") or bool(name and not name.startswith("acc_"))

    def _replacements(self, node: Node) -> Iterator[tuple[syntax.Expr, str]]:
        """For the outermost expressions that ask the library something."""
        name = _name(node)
        if isinstance(node, syntax.Chain) and node.operators in (("==",), ("/=",)):
            names = set(map(_name, node.operands))
            if "acc_get_device_type" in names and names & {*_NO_ACCELERATOR}:
                yield node, f"omp_get_num_devices() {'==' if node.operators[0] == '==' else '>'} 0"
                return
        if not (isinstance(node, syntax.Name | syntax.Apply) and name in self._names):
            for child in children(node):
                yield from self._replacements(child)
            return
        args = node.args if isinstance(node, syntax.Apply) else ()
        if name in _INQUIRIES and len(args) == 1 and self._is_accelerator(args[0]):
            yield node, f"{_INQUIRIES[name]}()"
        elif name == "acc_device_kind":
            yield node, "kind(0)"
        elif name == "acc_on_device" and args and _name(args[0]) in ("acc_device_host", *_ACCELERATORS):
            is_host = _name(args[0]) == "acc_device_host"
            yield node, "omp_is_initial_device()" if is_host else "(.not. omp_is_initial_device())"
        elif name in ("acc_async_test", "acc_async_test_all") and not isinstance(self._site.stmt, stmt.Else):
            # OpenMP cannot ask whether work is done, so the statement waits until it is.
            first = self._whole_lines()[0]
            queue = self._queue(args[0]) if args else None
            self._draft.above(first, *wait(self._draft, AccDirective("wait", (), queue, lines=(first,))))
            yield node, ".true."
        elif name == "acc_is_present" and args and self._is_target(args[0]):
            self._draft.needs += use_of(self._build, self._line, "c_loc", "iso_c_binding")
            yield (
                node,
                f"(omp_target_is_present(c_loc(`{self._text(args[0])}`), omp_get_default_device()) /= 0)",
            )
        else:
            advice = "; `omp_target_is_present` needs its argument to be a `target`" * (
                name == "acc_is_present"
            )
            raise self._build.refusal(self._line, f"this use of `{name}` has no translation{advice}")

    @property
    def _names(self) -> set[str]:
        return {name for line in self._draft.lines for name in library_names(self._build, line)}

    def _is_target(self, node: syntax.Expr) -> bool:
        variable = base_variable(self._build.typer_at(self._line).expr(node))
        return bool(variable and variable.attributes & {"target", "pointer"})

    def _replace(self, node: syntax.Expr, text: str) -> None:
        build, loc = self._build, self._site.loc(node.start, node.end)
        span, new = locate(build.db, loc), self._cased(text)
        edits = [*self._draft.other_edits, Edit(span, new)]
        growth = sum(
            len(e.text) - e.span.end_column + e.span.column for e in edits if e.span.line == span.line
        )
        is_long = growth > 0 and len(build.writer.lines[span.line]) + growth > column_limit(
            build.writer.is_fixed
        )
        if span.line != span.end_line or "\n" in new or is_long:
            raise build.refusal(
                self._line, f"`{' '.join(new.replace('&', '').split())}` does not fit on this line"
            )
        self._draft.other_edits.append(edits[-1])

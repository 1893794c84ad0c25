"""Turns OpenACC's queues into dependences on the elements of one array.

Work on a queue runs in order, and so do tasks with `depend(inout:)` on one element:

    async(2) wait(1)     nowait depend(inout: async_queue(2)) depend(in: async_queue(1))

The array is in a common block, so that all files share it without a new module to build. Queues whose numbers
differ by a multiple of its size share an element, as do the default queue and queue 0. That only adds order.
"""

from __future__ import annotations

import re

from compiler_core.patterns import regex
from compiler_core.pft.outline import unit_kind
from compiler_core.porting.openacc.drafts import Draft, joined, names_in
from compiler_core.porting.openacc.prologues import after_header, after_prologue, statements_above
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import integer_value
from compiler_core.syntax.openacc import AccDirective, split_list
from compiler_core.xref.search import files_with

_ARRAY, _BLOCK, _SIZE = "async_queue", "async_queues", 32
_DEFAULT = ("acc_async_noval", "acc_async_default")
_QUEUES_OF = regex(r"(?:queues\s*:)?(.*)", re.IGNORECASE | re.DOTALL)


class Order(NamedTuple):
    """How a directive is ordered with the queues."""

    before: list[str]
    """The directives to put above it."""
    clauses: list[str]
    queued: list[str]
    """Those of the clauses that put it on its own queue, if it has one."""


def _declare_array(draft: Draft, line: int) -> None:
    build = draft.build
    scope = build.typer_at(line).scope
    known = scope.lookup(_ARRAY)
    if isinstance(known, Variable) and known.common == _BLOCK:
        return
    if known:
        raise build.refusal(line, f"the queues need the name `{_ARRAY}`, which is taken here")
    unit = scope.owner.unit
    while unit.host:
        unit = unit.host
    statements = [f"integer :: {_ARRAY}(0:{_SIZE - 1})", f"common /{_BLOCK}/ {_ARRAY}"]
    statements += [f"private :: {_ARRAY}"] * (unit_kind(build.db, unit) == "module")
    draft.needs.append(statements_above(build, after_prologue(build, after_header(build, unit)), *statements))


def _element(draft: Draft, line: int, queue: str | None) -> str:
    _declare_array(draft, line)
    if not queue or queue.lower() in _DEFAULT:
        return f"{_ARRAY}(0)"
    if any(name.startswith("acc_") for name in names_in(queue)):
        raise draft.build.refusal(
            line, f"the queue `{queue}` is named with OpenACC's own routines or constants"
        )
    if queue.isdigit():
        return f"{_ARRAY}({int(queue) % _SIZE})"
    typed = draft.build.typed(line, queue)
    if integer_value(typed) in range(_SIZE):
        return f"{_ARRAY}(`{queue}`)"
    is_default_kind = typed.type == draft.build.typer_at(line).scope.kinds.type("integer")
    return f"{_ARRAY}(modulo({f'`{queue}`' if is_default_kind else f'int(`{queue}`)'}, {_SIZE}))"


def _awaited(draft: Draft, line: int, argument: str) -> list[str]:
    listed = _QUEUES_OF.fullmatch(argument)
    assert listed
    if re.match(r"devnum\s*:", argument, re.IGNORECASE):
        raise draft.build.refusal(line, "`devnum` is not translated: all devices share the queues")
    queues = (queue for queue in split_list(listed[1]) if queue.lower() != "acc_async_sync")
    return [_element(draft, line, queue) for queue in queues]


def _own_queue(draft: Draft, directive: AccDirective) -> str | None:
    clause = directive.clause("async")
    is_async = clause and (clause.text or "").lower() != "acc_async_sync"
    return _element(draft, directive.first, clause.text) if clause and is_async else None


def _may_be_sync(draft: Draft, directive: AccDirective) -> bool:
    """A variable may hold `acc_async_sync`, which is negative, to turn the queues off."""
    build, queues = draft.build, directive.items("async")
    if not queues or queues[0].lower() in _DEFAULT:
        return False
    value = integer_value(build.typed(directive.first, queues[0]))
    return _is_named(build.db, "acc_async_sync") if value is None else value < 0


@query
def _is_named(db: Database, name: str) -> bool:
    return any(files_with(db, name))


def _depends(own: str | None, awaited: list[str]) -> list[str]:
    others = ", ".join(dict.fromkeys(queue for queue in awaited if queue != own))
    return [f"depend(in: {others})"] * bool(others) + [f"depend(inout: {own})"] * bool(own)


def order_of(draft: Draft, directive: AccDirective) -> Order:
    own, waits = _own_queue(draft, directive), directive.all("wait")
    awaited = [queue for wait in waits if wait.text for queue in _awaited(draft, directive.first, wait.text)]
    before = ["taskwait"] * any(not wait.text for wait in waits)
    # gfortran 12 leaves a deferred kernel with addresses in the frame of a procedure that has returned.
    is_deferred = own and not draft.build.is_for("gfortran-12") and not _may_be_sync(draft, directive)
    nowait = ["nowait"] * bool(is_deferred)
    return Order(before, _depends(own, awaited) + nowait, _depends(own, []) + nowait)


def waiting(draft: Draft, depends: list[str]) -> list[str]:
    """The directive with which the host waits for these. Without `depend` it waits for all."""
    depends = [clause for clause in depends if clause != "nowait"]
    can_choose = draft.build.writer.supports("depend on taskwait")
    return [joined("taskwait", depends if can_choose else ())] if depends else []


def wait(draft: Draft, directive: AccDirective) -> list[str]:
    """Its `if` clause is dropped, since to wait is always safe."""
    if not directive.argument:
        return ["taskwait"]
    own = _own_queue(draft, directive)
    depends = _depends(own, _awaited(draft, directive.first, directive.argument))
    return [joined("task", depends), "end task"] if own else waiting(draft, depends)

"""Nests a unit's executable statements and directives into constructs, by recursive descent.

A body is read up to a statement that divides or closes any open construct. If that statement belongs to an
outer construct, the inner one lacks its end: it becomes a `BrokenConstruct`, and the outer one closes as
usual. So one mistake gives one message. A statement that does not parse opens a construct only if the unit
has a spare end statement for it.

A directive takes a block, a loop or a statement, as its row in `spec/directives.py` says.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from compiler_core.pft.delimiters import DIVIDERS, OMP, SECTION, closed_by, divided_by, ending_of, opened_by
from compiler_core.pft.nodes import (
    BlockConstruct,
    Body,
    Branch,
    BrokenConstruct,
    Construct,
    DoConstruct,
    Executable,
    IfConstruct,
    OmpConstruct,
    SelectConstruct,
    Simple,
    WhereConstruct,
    constructs_in,
)
from compiler_core.pft.specification_part import read_declarations
from compiler_core.pft.stream import Stream
from compiler_core.pft.variants import certain_variant, variants_of, with_variant
from compiler_core.project import limits
from compiler_core.spec.directives import DIRECTIVES, association
from compiler_core.syntax.declarations import Data, Header, Namelist
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.statements import (
    BadStatement,
    BlockStart,
    Divider,
    Do,
    Else,
    End,
    ExecutableStmt,
    Format,
    IfThen,
    Opener,
    Select,
    Stmt,
    Where,
)
from compiler_core.syntax.tree import walk

_PLAIN = frozenset((*ExecutableStmt.__args__, Format, Data, Namelist))


def _has_taken_in_directives(loop: Executable) -> bool:
    """A loop without its end also holds what was meant to follow it."""
    return isinstance(loop, BrokenConstruct) and any(isinstance(part, Directive) for part in walk(loop))


class ExecutablePart:
    """Reads from the stream's position up to the position `stop`.

    A node that equals the one of the `earlier` tree is that very object, so that comparing the two is quick.
    """

    def __init__(self, stream: Stream, leaves: tuple[Simple, ...], stop: int, earlier: Body) -> None:
        self._stream, self._leaves, self._stop = stream, leaves, stop
        self._earlier = {node.index: node for node in constructs_in(earlier) if type(node) is not Branch}
        self._open: list[str] = []
        self._around: tuple[str, ...] = ()
        """The leaves of the open OpenMP constructs."""
        self._terminals: list[int] = []
        """The labels that end the open labelled loops."""

    def read(self) -> Body:
        return self._body()

    def _peek(self) -> Stmt | None:
        position = self._stream.position
        return self._leaves[position].stmt if position < self._stop else None

    def _take(self) -> Simple:
        self._stream.position += 1
        return self._leaves[self._stream.position - 1]

    def _previous_label(self) -> int | None:
        return self._leaves[self._stream.position - 1].label

    def _body(self) -> Body:
        """Read up to a statement of an open construct, or through an open loop's terminal statement."""
        stream = self._stream
        items: list[Executable] = []
        while stream.position < self._stop:
            leaf = self._leaves[stream.position]
            if type(leaf.stmt) in _PLAIN:
                items.append(leaf)
                stream.position += 1
            elif self._belongs_to_open_construct(leaf.stmt):
                break
            else:
                item = self._item(leaf.stmt, items)
                earlier = self._earlier.get(item.index)
                items.append(earlier if earlier is not None and earlier == item else item)
            if self._terminals and self._previous_label() in self._terminals:
                break
        return tuple(items)

    def _belongs_to_open_construct(self, stmt: Stmt) -> bool:
        if stmt == End(""):
            return bool(self._open)
        if isinstance(stmt, BadStatement):
            return stmt.role == "closer" and bool(self._open) and self._unmatched_ends[self._open[-1]] < 0
        divided = divided_by(stmt)
        if divided == SECTION:
            return any(kind.endswith("sections") for kind in self._open)
        return (divided or closed_by(stmt)) in self._open

    def _item(self, stmt: Stmt, before: list[Executable]) -> Executable:
        head = self._take()
        if type(stmt) in _PLAIN or (isinstance(stmt, Header) and stmt.kind == "entry"):
            return head
        with self._stream.nested():
            if isinstance(stmt, Opener):
                return self._construct(head, stmt)
            if isinstance(stmt, BadStatement):
                return self._after_bad_statement(head, stmt)
            if isinstance(stmt, Directive) and not stmt.is_end and not divided_by(stmt):
                return self._directive(head, stmt)
        return self._stray(head, before)

    def _inside(self, kind: str) -> Body:
        self._open.append(kind)
        body = self._body()
        self._open.pop()
        return body

    def _close(self, head: Simple, kind: str, name: str | None = None) -> bool:
        """Read the end of the construct, or complain that it has none."""
        stream = self._stream
        end = self._peek()
        end_name = end.name if isinstance(end, End) else None
        if closed_by(end) == kind and not (end_name and end_name != name and kind in self._open):
            if end_name != name and not isinstance(head.stmt, BadStatement):
                should = f"`end {kind} {name}`" if name else f"`end {kind}`, as its construct has no name"
                stream.complain(stream.index, f"this should be {should}")
            stream.position += 1
            return True
        if isinstance(end, BadStatement):
            self._unmatched_ends[kind] += 1
            stream.position += 1
        elif end == End(""):
            stream.complain(stream.index, f"this `end` should be `{ending_of(kind)}`")
            stream.position += 1
        else:
            stream.complain(head.index, f"this `{kind}` has no `{ending_of(kind)}`")
        return False

    def _broken(self, head: Simple, body: Body) -> BrokenConstruct:
        return BrokenConstruct(head.index, head.label, head.stmt, body, self._stream.previous_index)

    def _construct(self, head: Simple, stmt: Opener) -> Executable:
        if isinstance(stmt, Do) and stmt.terminal is not None:
            return self._labelled_loop(head, stmt.terminal)
        kind = opened_by(stmt)
        assert kind
        declarations = read_declarations(self._stream) if isinstance(stmt, BlockStart) else ()
        branches = self._branches(head, kind)
        body = branches[0].body
        if isinstance(stmt, Select) and body:
            self._stream.complain(body[0].index, f"expected a branch of the `select {stmt.kind}` here")
        misnamed = [
            arm
            for arm in branches
            if isinstance(arm.stmt, Divider) and arm.stmt.name not in (None, stmt.name)
        ]
        for arm in misnamed:
            self._stream.complain(
                arm.index, f"the word that ends this statement is not the name of its `{kind}`"
            )
        if not self._close(head, kind, stmt.name) or misnamed or (isinstance(stmt, Select) and body):
            return self._broken(head, tuple(item for branch in branches for item in branch.body))
        index, label, last, end_label = (
            head.index,
            head.label,
            self._stream.previous_index,
            self._previous_label(),
        )
        match stmt:
            case Do():
                return DoConstruct(index, label, stmt, body, last, end_label)
            case IfThen():
                return IfConstruct(index, label, branches, last, end_label)
            case Where():
                return WhereConstruct(index, label, branches, last, end_label)
            case Select():
                return SelectConstruct(index, label, stmt, branches[1:], last, end_label)
            case BlockStart():
                return BlockConstruct(index, label, stmt, declarations, body, last, end_label)
        return Construct(index, label, stmt, body, last, end_label)

    def _branches(self, head: Simple, kind: str) -> tuple[Branch, ...]:
        branches = [Branch(head.index, head.label, head.stmt, self._inside(kind))]
        while (stmt := self._peek()) and divided_by(stmt) == kind:
            if isinstance(previous := branches[-1].stmt, Else) and previous.condition is None:
                if kind in self._open:
                    break  # It is the enclosing construct's, so this one lacks its end.
                self._stream.complain(self._stream.index, "this `if` already has its `else`")
            divider = self._take()
            branches.append(Branch(divider.index, divider.label, stmt, self._inside(kind)))
        return tuple(branches)

    def _labelled_loop(self, head: Simple, terminal: int) -> Executable:
        stream = self._stream
        self._terminals.append(terminal)
        body = self._inside("do")
        self._terminals.pop()
        end_label = None
        if not body or self._previous_label() != terminal:
            if closed_by(self._peek()) != "do" or stream.current.label != terminal:
                stream.complain(head.index, f"this `do` has no statement labelled {terminal} to end it")
                return self._broken(head, body)
            stream.position += 1
            end_label = terminal
        if not isinstance(head.stmt, Do):
            return self._broken(head, body)
        return DoConstruct(head.index, head.label, head.stmt, body, stream.previous_index, end_label)

    def _directive(self, head: Simple, directive: Directive) -> Executable:
        applies_to = association(directive.leaves)
        variant = certain_variant(directive) if applies_to == "variant" else None
        if variant and association(variant.leaves) != "block":
            return self._directive(replace(head, stmt=variant), variant)
        if applies_to == "variant" and isinstance(self._peek(), Do):
            is_for_loop = any(association(other.leaves) == "loop" for other in variants_of(directive))
            applies_to = "loop" if is_for_loop else applies_to
        kind = OMP + directive.name
        is_doacross = directive.leaves == ("ordered",) and (
            directive.clause("depend") or directive.clause("doacross")
        )
        if applies_to == "loop":
            with self._within(directive):
                body = self._loop_of(head, kind)
            if not body or _has_taken_in_directives(body[0]):
                return self._broken(head, body)
        elif applies_to == "statement":
            body = self._statements_of(directive)
            if not body:
                self._stream.complain(head.index, f"this `{kind}` needs a statement after it")
                return self._broken(head, body)
        elif applies_to != "block" or is_doacross:
            return head
        elif isinstance(self._peek(), BlockStart) and self._is_strictly_structured(kind):
            with self._within(directive):
                body = self._next_item()
        else:
            with self._within(directive):
                body = self._sections(kind) if directive.leaves[-1] == "sections" else self._inside(kind)
            end = self._peek()
            if not self._close(head, kind):
                return self._broken(head, body)
            assert isinstance(end, Directive)
            return with_variant(
                OmpConstruct(head.index, head.label, directive, body, self._stream.previous_index, end),
                self._around,
            )
        return with_variant(self._with_optional_end(head, directive, body), self._around)

    @contextmanager
    def _within(self, directive: Directive) -> Iterator[None]:
        outer, self._around = self._around, (*self._around, *directive.leaves)
        yield
        self._around = outer

    def _with_optional_end(self, head: Simple, directive: Directive, body: Body) -> OmpConstruct:
        end = self._peek()
        if not (isinstance(end, Directive) and end.is_end and end.leaves == directive.leaves):
            end = None
        self._stream.position += end is not None
        return OmpConstruct(head.index, head.label, directive, body, self._stream.previous_index, end)

    def _next_item(self) -> Body:
        stmt = self._peek()
        return (
            () if stmt is None or closed_by(stmt) is not None or divided_by(stmt) else (self._item(stmt, []),)
        )

    def _loop_of(self, head: Simple, kind: str) -> Body:
        match self._peek():
            case Do() | BadStatement():
                (item,) = self._next_item()
                return (self._broken(item, ()) if isinstance(item, Simple) else item,)
            case Directive(leaves, is_end=False) if DIRECTIVES[leaves[0]].transforms:
                return self._next_item()
        self._stream.complain(head.index, f"this `{kind}` needs a `do` loop right after it")
        return ()

    def _statements_of(self, directive: Directive) -> Body:
        body = self._next_item()
        # A capture has two statements, unless one `block` or `if` construct does both jobs.
        is_pair = body and (isinstance(body[0], Simple) or closed_by(self._stream.peek(1)) == OMP + "atomic")
        return body + self._next_item() if is_pair and directive.clause("capture") else body

    def _is_strictly_structured(self, kind: str) -> bool:
        """Whether the `block` that comes next is the directive's whole region.

        OpenMP 5.1 says so, but older code may go on after the block, up to an end directive.
        """
        return self._unmatched_ends[kind] < 0 and not kind.endswith("sections")

    def _sections(self, kind: str) -> Body:
        items = list(self._inside(kind))
        while isinstance(stmt := self._peek(), Directive) and divided_by(stmt):
            head = self._take()
            body = self._inside(kind)
            items.append(OmpConstruct(head.index, head.label, stmt, body, self._stream.previous_index, None))
        return tuple(items)

    @cached_property
    def _unmatched_ends(self) -> Counter[str | None]:
        """For each kind of construct, its end statements less the statements that open one."""
        balance: Counter[str | None] = Counter()
        for leaf in (simple for simple in self._leaves[: self._stop] if type(simple.stmt) not in _PLAIN):
            stmt = leaf.stmt
            if not (isinstance(stmt, Do) and stmt.terminal) and not (stmt == End("do") and leaf.label):
                balance[closed_by(stmt)] += 1
                balance[opened_by(stmt)] -= 1
        return balance

    def _after_bad_statement(self, head: Simple, bad: BadStatement) -> Executable:
        """Let a broken statement open a construct if an end is waiting for one."""
        if bad.terminal is not None:
            return self._labelled_loop(head, bad.terminal)
        kind = OMP + bad.construct if bad.role == "directive" else bad.construct
        if bad.role in ("opener", "directive") and self._unmatched_ends[kind] > 0:
            self._unmatched_ends[kind] -= 1
            body = tuple(item for branch in self._branches(head, kind) for item in branch.body)
            self._close(head, kind)
            return self._broken(head, body)
        if bad.role == "directive":
            return self._broken(head, self._next_item() if isinstance(self._peek(), Do) else ())
        return head

    def _stray(self, head: Simple, before: list[Executable]) -> Executable:
        """A statement with no place here. It makes one construct with a broken statement before it."""
        stmt = head.stmt
        closed, divided = closed_by(stmt), divided_by(stmt)
        if closed:
            message = f"this `{ending_of(closed)}` has no `{closed}` to close"
        elif divided == SECTION:
            message = f"this `{SECTION}` is outside any `{SECTION}s`"
        elif divided:
            message = f"this `{DIVIDERS[type(stmt)][0]}` is outside any `{divided}` construct"
        elif isinstance(stmt, End):
            message = "this `end` has nothing to close"
        else:
            message = "this declaration must come before the first executable statement"
        self._stream.complain(head.index, message)
        if (closed or divided) and len(self._stream.misplaced) <= limits.DIAGNOSTICS:
            for position in reversed(range(max(len(before) - 1000, 0), len(before))):
                opener = before[position]
                if isinstance(opener, Simple | BrokenConstruct) and isinstance(opener.stmt, BadStatement):
                    if opener.stmt.role in ("action", "closer"):
                        continue
                    inner = opener.body if isinstance(opener, BrokenConstruct) else ()
                    body = (*inner, *before[position + 1 :])
                    del before[position:]
                    return BrokenConstruct(opener.index, opener.label, opener.stmt, body, head.index)
        end = len(self._stream.statements[head.index].text)
        return replace(head, stmt=BadStatement(message, 0, end, role="closer" if closed else "action"))

"""Translates data clauses, and the directives that only move data.

Both models count references and copy only when the count leaves or reaches zero, so most clauses have a map
type of the same meaning. Two things differ:

- OpenACC maps a derived type without its allocatable components, and OpenMP with them. A later `copyout` of a
  component would then find a count of two, and copy nothing. So such a variable is left out, and its
  components keep their clauses. But if kernels use its other components it has to stay, since LLVM's runtime
  cannot add to a structure that is partly mapped. Then `exit data` copies its components `always`.
- OpenACC counts `data` constructs apart from `enter data`, and `finalize` clears only the second count.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from compiler_core.porting.openacc.drafts import Build, Draft, joined, names_in
from compiler_core.porting.openacc.queues import order_of, waiting
from compiler_core.porting.openacc.structure import Construct
from compiler_core.porting.writer import clause
from compiler_core.sema.symbols import Constant
from compiler_core.sema.typed import base_variable
from compiler_core.sema.types import Type
from compiler_core.syntax.openacc import DIRECTIONS, AccDirective, designator_key

MAPPING = ("copy", "copyin", "copyout", "create", "present")
DATA_CLAUSES = (*MAPPING, "no_create", "deviceptr", "device_resident", "link")

_MAP_TYPES = {(): "alloc", ("to",): "to", ("from",): "from", ("from", "to"): "tofrom"}


def condition(directive: AccDirective, modifier: str = "") -> list[str]:
    """The `if` clause. A compute construct's `self` is its opposite."""
    tests = [f"`{given.text}`" for given in directive.all("if")]
    for given in directive.all("self") if directive.compute else ():
        negated = f".not. (`{given.text}`)" if given.text else ".false."
        tests = [*(f"({test})" for test in tests), negated]
    return [f"if({modifier}{' .and. '.join(tests)})"] if tests else []


def _is_left_out(build: Build, line: int, type_: Type) -> bool:
    """Whether it has allocatable components, and kernels use no others."""
    typer = build.typer_at(line)
    if not typer.has_allocatable_components(type_):
        return False
    record = typer.record_of(type_)
    parts = (part for part in record.components if part.name in build.device_components) if record else ()
    return all(part.is_indirect or _is_left_out(build, line, part.type) for part in parts)


def _listed(draft: Draft, directive: AccDirective, names: Iterable[str]) -> Iterator[tuple[str, str, bool]]:
    """Each item to map, with its clause's name, and whether it is copied always."""
    build, line = draft.build, directive.first
    for given in directive.all(*names):
        if given.modifier not in ("", "readonly", "always"):
            raise build.refusal(line, f"OpenMP has nothing like `{given.modifier}` in `{given.name}`")
        for item in given.items:
            typer, typed = build.typer_at(line), build.typed(line, item)
            root = base_variable(typed)
            is_part = bool(root and "%" in item and typer.has_allocatable_components(root.type))
            is_held = bool(root and is_part and not _is_left_out(build, line, root.type))
            if _is_left_out(build, line, typed.type):
                draft.remark(
                    line, f"`{item}` is left out, since OpenMP would map its allocatable components too"
                )
                continue
            if typer.has_allocatable_components(typed.type) and given.name not in ("present", "delete"):
                draft.remark(
                    line, f"OpenMP maps `{item}` with all of its allocatable components, unlike OpenACC"
                )
            is_constant = isinstance(typer.scope.lookup(designator_key(item).partition("%")[0]), Constant)
            if not (is_constant or (given.name == "present" and is_part and not is_held)):
                is_last_copy = is_held and directive.name == "exit data" and given.name == "copyout"
                yield item, given.name, given.modifier == "always" or is_last_copy


def maps(
    draft: Draft, directive: AccDirective, without: Collection[str] = (), only: str = "", idle: str = "alloc"
) -> list[str]:
    """`only` keeps one direction of the copies, and `idle` is the map type of what is not copied."""
    words: dict[str, tuple[str, set[str]]] = {}
    for item, name, is_always in _listed(draft, directive, (*MAPPING, "delete")):
        if designator_key(item) not in without:
            _, own = words.setdefault("".join(item.lower().split()), (item, set()))
            own.update(way for way in DIRECTIONS.get(name, ()) if only in ("", way))
            own.update(["always"] * is_always, ["present"] * (name == "present" and idle == "alloc"))
    can_check = draft.build.writer.supports("present in map")
    by_type: dict[str, list[str]] = {}
    for item, own in words.values():
        ways = tuple(sorted(own & {"to", "from"}))
        modifiers = ["always"] * bool("always" in own and ways) + ["present"] * (
            "present" in own and can_check
        )
        by_type.setdefault(", ".join((*modifiers, _MAP_TYPES[ways] if ways else idle)), []).append(item)
    return [text for map_type, items in by_type.items() for text in clause(f"map({map_type}: ", items)]


def _in_twins(draft: Draft, directive: AccDirective, *names: str) -> set[str]:
    """What OpenMP's directives beside it name already."""
    return {
        designator_key(text[item.start : item.end])
        for twin, text in draft.build.twins(directive, *names)
        for given in twin.clauses
        if given.name in ("map", "to", "from", "use_device_addr", "use_device_ptr")
        for item in given.args
    }


def _can_queue(draft: Draft) -> bool:
    """flang 22 has no `depend` on directives that move data."""
    return not draft.build.is_for("flang-22")


def data_region(
    draft: Draft, directive: AccDirective, without: Collection[str]
) -> tuple[list[str], list[str]]:
    """The directives that open it and those that close it. `target data` takes no `depend`."""
    order, held = order_of(draft, directive), maps(draft, directive, without)
    if not held:
        return (
            [] if without else order.before + waiting(draft, order.clauses) * bool(directive.all("wait"))
        ), []
    # The end would evaluate a condition or a bound again, when it may have changed.
    is_steady = not directive.all("if", "self") and "(" not in "".join(directive.items(*MAPPING))
    if order.queued and is_steady and _can_queue(draft):
        entering = joined("target enter data", maps(draft, directive, without, "to"), order.clauses)
        leaving = maps(draft, directive, without, "from", "release")
        return [*order.before, entering], [joined("target exit data", leaving, order.queued)]
    opening = [
        *order.before,
        *waiting(draft, order.clauses),
        joined("target data", held, condition(directive)),
    ]
    return opening, [*waiting(draft, order.queued), "end target data"]


def data(draft: Draft, construct: Construct) -> None:
    assert construct.end
    twinned = _in_twins(draft, construct.directive, "target data", "target enter data")
    opening, closing = data_region(draft, construct.directive, twinned)
    draft.translate(construct.directive, *opening)
    draft.translate(construct.end, *closing)


def host_data(draft: Draft, construct: Construct) -> None:
    assert construct.end
    directive = construct.directive
    name = "use_device_addr" if draft.build.writer.supports("use_device_addr clause") else "use_device_ptr"
    twinned = _in_twins(draft, directive, "target data")
    items = [item for item in directive.items("use_device") if designator_key(item) not in twinned]
    if parts := [item for item in items if "%" in item]:
        message = f"`{name}` cannot take the component `{parts[0]}`; give it a name with `associate`"
        raise draft.build.refusal(directive.first, message)
    used = clause(f"{name}(", items)
    draft.translate(directive, *[joined("target data", used, condition(directive))] * bool(used))
    draft.translate(construct.end, *["end target data"] * bool(used))


def _require_own_count(draft: Draft, directive: AccDirective, around: Iterable[Construct]) -> None:
    held = {designator_key(item) for outer in around for item in outer.directive.items(*MAPPING)}
    entering = (other for other in draft.build.directives if other.name == "enter data")
    entered = {designator_key(item) for other in entering for item in other.items(*MAPPING)}
    for item in directive.items("copyout", "delete"):
        key = designator_key(item)
        is_counted = key in entered or "acc_copyin" in names_in(draft.build.source.text.content)
        if key in held and (directive.all("finalize") or not is_counted):
            message = (
                f"the `data` construct around this keeps `{item}` present, but OpenMP would unmap it here"
            )
            raise draft.build.refusal(directive.first, message)


def standalone(draft: Draft, directive: AccDirective, around: Iterable[Construct]) -> list[str]:
    """For `enter data`, `exit data` and `update`."""
    name = f"target {directive.name}"
    twinned = _in_twins(draft, directive, name)

    def motion(way: str, *names: str) -> list[str]:
        listed = (item for item, _, _ in _listed(draft, directive, names))
        return clause(f"{way}(", (item for item in listed if designator_key(item) not in twinned))

    if directive.name == "update":
        steps = [(name, motion("to", "device") + motion("from", "self", "host"))]
    elif directive.name == "enter data":
        steps = [(name, maps(draft, directive, twinned))]
    else:
        _require_own_count(draft, directive, around)
        steps = [(name, maps(draft, directive, twinned, idle="release"))]
        if directive.all("finalize"):
            deleted = maps(draft, directive, twinned, only="to", idle="delete")
            steps = [("target update", motion("from", "copyout")), (name, deleted)]
    steps = [(name, clauses) for name, clauses in steps if clauses]
    if not steps and (twinned or not directive.all("wait")):
        return []
    order = order_of(draft, directive)
    is_queued = bool(steps) and _can_queue(draft)
    written = (joined(name, own, condition(directive), order.clauses * is_queued) for name, own in steps)
    return [*order.before, *waiting(draft, order.clauses * (not is_queued)), *written]

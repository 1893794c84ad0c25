"""Every operation, as data.

An operation's syntax declares its parts too. It is a list of fragments that are printed with spaces between
them. `{key}` or `{key:style}` stands for an operand group, a group of bindings or an attribute (the styles
are in `printer`). A fragment that starts with `?` is left out unless all its keys are present, and one that
starts with `~` follows without a space. `operands`, `results`, `arguments` (of the first region) and
`attributes` (the entries of `DICTIONARY`) are not keys but views of the whole; `{0:region}` is a region.
"""

from __future__ import annotations

from enum import Flag, auto
from string import Formatter

from compiler_core.records import immutable


class Trait(Flag):
    NONE = 0
    TERMINATOR = auto()
    ISOLATED = auto()
    """Its regions use no value from outside."""
    ALLOCATES = auto()
    """Local variables declared inside it are its own."""
    WRAPPER = auto()
    """It holds only one `omp.loop_nest` or one other wrapper."""
    SAME_TYPE = auto()
    """Its operands and its result have one type."""


@immutable
class Fragment:
    parts: tuple[tuple[str, str | None, str], ...]
    """Literal text, then a key and its style."""
    keys: tuple[str, ...]
    optional: bool
    joined: bool


@immutable
class Operation:
    fragments: tuple[Fragment, ...]
    keys: frozenset[str]
    required: frozenset[str]
    traits: Trait
    terminator: str | None
    """What ends its regions, unless they say otherwise."""


VIEWS = frozenset({"operands", "results", "arguments", "attributes", "0", "1"})

DICTIONARY = {
    "composite": "omp.composite",
    "mode": "omp_lsp.mode = {:string}",
    "ancestor": "omp_lsp.ancestor",
    "link": "omp_lsp.link",
    "opaque": "omp_lsp.opaque = {:string}",
    "name": "name = {:string}",
    "partial_map": "partial_map = true",
    "stride_in_bytes": "stride_in_bytes = true",
    "volatile": "omp_lsp.volatile",
    "common": "omp_lsp.common",
    "c_name": "omp_lsp.c_name = {:string}",
    "polymorphic": "omp_lsp.polymorphic",
    "declare_target": "omp.declare_target = #omp.declaretarget<device_type = ({}), capture_clause = (to)>",
}
"""The attributes that are printed in braces."""


def _fragment(text: str) -> Fragment:
    template = text.removeprefix("?").removeprefix("~")
    parts = tuple((literal, key, style or "") for literal, key, style, _ in Formatter().parse(template))
    keys = tuple(key for _, key, _ in parts if key)
    return Fragment(parts, keys, text.startswith("?"), text.removeprefix("?").startswith("~"))


def _op(*syntax: str, traits: Trait = Trait.NONE, ends: str | None = None, marks: str = "") -> Operation:
    fragments = tuple(map(_fragment, syntax))
    keys = {key for fragment in fragments for key in fragment.keys} - VIEWS
    required = {key for fragment in fragments if not fragment.optional for key in fragment.keys} - VIEWS
    return Operation(
        fragments,
        frozenset(keys.union(marks.split(), ["for_tasks"] * ("reduction" in keys))),
        frozenset(required),
        traits,
        ends,
    )


_CLAUSES = {
    "if_expr": "if({if_expr})",
    "final": "final({final})",
    "num_teams": "num_teams(to {num_teams:typed})",
    "grainsize": "grainsize({grainsize:typed})",
    "depend": "depend({depend:depend})",
    "dist_schedule": "{dist_schedule_static:keyword}",
    "dist_chunk": "dist_schedule_chunk_size({dist_chunk:typed})",
    "copyprivate": "copyprivate({copyprivate} -> {callee:symbol} : {copyprivate:types})",
    "order": "order({order})",
    "ordered": "ordered({ordered})",
    **{name: f"{name}({{{name}}})" for name in ("proc_bind", "safelen", "simdlen", "memory_order")},
    **{name: f"{{{name}:keyword}}" for name in ("nowait", "untied", "mergeable", "nogroup")},
    **{
        name: f"{name}({{{name}:typed}})"
        for name in (
            *("device", "thread_limit", "num_threads", "priority", "num_tasks", "filter", "is_device_ptr"),
            *("map_entries", "host_eval", "private", "reduction", "in_reduction", "task_reduction"),
            *("has_device_addr", "use_device_addr", "use_device_ptr"),
        )
    },
}
_SCHEDULE = ("?schedule({schedule}", "?= {chunk:typed}", "?~, {schedule_modifier}", "?~){schedule:nothing}")


def _clauses(names: str) -> list[str]:
    return [
        fragment
        for name in names.split()
        for fragment in (_SCHEDULE if name == "schedule" else ["?" + _CLAUSES[name]])
    ]


def _construct(clauses: str = "", traits: Trait = Trait.NONE, marks: str = "") -> Operation:
    syntax = *_clauses(clauses), "{0:region}", "?{attributes}"
    return _op(*syntax, traits=traits, ends="omp.terminator", marks=marks)


def _wrapper(clauses: str) -> Operation:
    return _op(*_clauses(clauses), "{0:region}", "?{attributes}", traits=Trait.WRAPPER, marks="composite")


def _each(dialect: str, names: str, operation: Operation) -> dict[str, Operation]:
    return {f"{dialect}.{name}": operation for name in names.split()}


_SIGNATURE = ": ({operands:types}) -> {results:result_types}"
_UNARY = _op("{value} : {results:types}", traits=Trait.SAME_TYPE)
_BINARY = _op("{lhs}, {rhs} : {results:types}", traits=Trait.SAME_TYPE)
_SECTION = "?~({shape})", "?[{slice}]"

OPERATIONS: dict[str, Operation] = {
    "arith.constant": _op("{value:number}"),
    **_each("arith", "addi subi muli divsi divui remsi remui floordivsi minsi maxsi", _BINARY),
    **_each("arith", "andi ori xori shli shrsi shrui", _BINARY),
    **_each("arith", "addf subf mulf divf remf minnumf maxnumf minimumf maximumf", _BINARY),
    "arith.negf": _UNARY,
    **_each("arith", "cmpi cmpf", _op("{predicate}, {lhs}, {rhs} : {lhs:types}")),
    "arith.select": _op("{condition}, {lhs}, {rhs} : {results:types}"),
    **_each("arith", "bitcast extui", _op("{value:typed} to {results:types}")),
    **_each("math", "sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", _UNARY),
    **_each("math", "exp log log10 erf erfc absf absi floor ceil trunc round roundeven", _UNARY),
    **_each("math", "ctpop ctlz cttz", _UNARY),
    **_each("math", "atan2 powf ipowi copysign", _BINARY),
    "math.fpowi": _op("{lhs}, {rhs} : {operands:types}"),
    **_each("fir", "addc subc mulc divc", _BINARY),
    **_each("fir", "negc no_reassoc", _UNARY),
    **_each("fir", "undefined zero_bits absent", _op("{results:types}")),
    **_each("fir", "convert is_present box_addr box_elesize box_rank box_tdesc", _op("{value}", _SIGNATURE)),
    "fir.rebox_assumed_rank": _op("{value} lbs preserve", _SIGNATURE),
    "fir.string_lit": _op("{text:string}({text:length}) : {results:types}"),
    "fir.insert_value": _op("{aggregate}, {value}, [{position:indices}]", _SIGNATURE),
    "fir.extract_value": _op("{aggregate}, [{position:indices}]", _SIGNATURE),
    **_each("fir", "alloca allocmem", _op("{type}", "?~, {extents}")),
    "fir.freemem": _op("{address:typed}"),
    "fir.load": _op("{address}", "?{attributes}", ": {address:types}", marks="volatile"),
    "fir.store": _op("{value} to {address}", "?{attributes}", ": {address:types}", marks="volatile"),
    "fir.address_of": _op("~({symbol:symbol}) : {results:types}"),
    **_each("fir", "shape shape_shift shift slice", _op("{values}", _SIGNATURE)),
    "fir.array_coor": _op("{base}", "?~({shape})", "{indices}", _SIGNATURE),
    "fir.coordinate_of": _op("{base}, {field}", _SIGNATURE),
    **_each(
        "fir",
        "embox rebox",
        _op("{base}", *_SECTION, "?typeparams {length}", "?source_box {mold}", _SIGNATURE),
    ),
    "fir.box_dims": _op("{box}, {dimension}", _SIGNATURE),
    "fir.box_offset": _op("{address} base_addr", _SIGNATURE),
    "fir.if": _op(
        "{condition}", "?-> ({results:types})", "{0:region}", "?else {1:region}", ends="fir.result"
    ),
    "fir.do_loop": _op(
        "{arguments} = {lower} to {upper} step {step}",
        "?iter_args({iter_args:assigned}) -> ({results:types})",
        "{0:region}",
        ends="fir.result",
    ),
    "fir.call": _op("{callee:symbol}(", "?~{values}", "~)", "?{attributes}", _SIGNATURE, marks="opaque"),
    "func.call_indirect": _op("{code}(", "?~{values}", "~) : {code:types}"),
    "fir.global": _op(
        "{symbol:symbol}",
        "?~({elements:dense})",
        "?{attributes}",
        "?{constant:keyword}",
        ": {type}",
        "?{0:region}",
        traits=Trait.ISOLATED,
        marks="declare_target link common c_name",
    ),
    "func.func": _op(
        "?{private:keyword}",
        "{symbol:symbol}(",
        "?~{parameters:parameters}",
        "~)",
        "?-> {returns}",
        "?attributes {attributes}",
        "?{0:region}",
        traits=Trait.ISOLATED | Trait.ALLOCATES,
        ends="func.return",
        marks="declare_target",
    ),
    **dict.fromkeys(
        ("func.return", "fir.result", "fir.has_value"), _op("?{values:typed}", traits=Trait.TERMINATOR)
    ),
    **dict.fromkeys(("fir.unreachable", "omp.terminator"), _op(traits=Trait.TERMINATOR)),
    "cf.br": _op("{to}", traits=Trait.TERMINATOR),
    "cf.cond_br": _op("{condition}, {to}, {otherwise}", traits=Trait.TERMINATOR),
    "omp.yield": _op("?~({values:typed})", traits=Trait.TERMINATOR),
    "omp.map.bounds": _op(
        *(
            f"?{key}({{{key}:typed}})"
            for key in ("lower_bound", "upper_bound", "extent", "stride", "start_idx")
        ),
        "?{attributes}",
        marks="stride_in_bytes",
    ),
    "omp.map.info": _op(
        "var_ptr({var_ptr:typed}, {var_type}) map_clauses({flags}) capture({capture})",
        "?var_ptr_ptr({var_ptr_ptr:typed})",
        "?mapper({mapper:symbol})",
        "?members({members} : {member_paths:paths} : {members:types})",
        "?bounds({bounds})",
        "-> {results:types}",
        "?{attributes}",
        marks="name partial_map",
    ),
    "omp.target": _construct(
        "depend device if_expr is_device_ptr nowait thread_limit "
        "has_device_addr host_eval map_entries private",
        Trait.ISOLATED | Trait.ALLOCATES,
        marks="mode ancestor unaliased",
    ),
    "omp.target_data": _construct("device if_expr map_entries use_device_addr use_device_ptr"),
    **_each(
        "omp",
        "target_enter_data target_exit_data target_update",
        _op(*_clauses("depend device if_expr map_entries nowait")),
    ),
    "omp.teams": _construct("if_expr num_teams thread_limit private reduction", Trait.ALLOCATES),
    "omp.parallel": _construct(
        "if_expr num_threads proc_bind private reduction", Trait.ALLOCATES, marks="composite"
    ),
    "omp.distribute": _wrapper("dist_schedule dist_chunk order private"),
    "omp.wsloop": _wrapper("nowait order ordered schedule private reduction"),
    "omp.simd": _wrapper("if_expr order safelen simdlen private reduction"),
    "omp.taskloop": _wrapper(
        "final grainsize if_expr mergeable nogroup num_tasks priority untied in_reduction private reduction"
    ),
    "omp.loop_nest": _op(
        "({arguments}) : {arguments:first_type} = ({lower}) to ({upper}) inclusive step ({step})",
        "?collapse({collapse})",
        "{0:region}",
        ends="omp.yield",
    ),
    "omp.private": _op(
        "{{type = {sharing}}} {symbol:symbol} : {type}",
        "?copy {0:entered_region}",
        traits=Trait.ISOLATED | Trait.ALLOCATES,
    ),
    "omp.declare_reduction": _op(
        "{symbol:symbol} : {type} init {0:entered_region} combiner {1:entered_region}",
        traits=Trait.ISOLATED | Trait.ALLOCATES,
    ),
    "omp.declare_mapper": _op(
        "{symbol:symbol} : {type} {0:entered_region}",
        "?{attributes}",
        traits=Trait.ISOLATED | Trait.ALLOCATES,
        marks="polymorphic",
    ),
    "omp.declare_mapper.info": _op(*_clauses("map_entries"), traits=Trait.TERMINATOR),
    "omp.threadprivate": _op("{address:typed} -> {results:types}"),
    "omp.single": _construct("copyprivate nowait private"),
    "omp.workdistribute": _construct(),
    "omp.masked": _construct("filter"),
    "omp.sections": _construct("nowait private reduction"),
    "omp.section": _op("{0:entered_region}", ends="omp.terminator"),
    "omp.workshare": _construct("nowait"),
    "omp.critical.declare": _op("{symbol:symbol}"),
    "omp.critical": _op("?~({lock:symbol})", "{0:region}", ends="omp.terminator"),
    "omp.ordered.region": _construct(),
    "omp.task": _construct(
        "depend final if_expr mergeable priority untied in_reduction private", Trait.ALLOCATES
    ),
    "omp.taskgroup": _construct("task_reduction"),
    "omp.taskwait": _op(*_clauses("depend nowait")),
    **_each("omp", "barrier flush taskyield", _op()),
    "omp.atomic.read": _op(
        "{destination} = {address}",
        *_clauses("memory_order"),
        ": {destination:types}, {address:types}, {address:pointee}",
    ),
    "omp.atomic.write": _op(
        "{address} = {value}", *_clauses("memory_order"), ": {address:types}, {value:types}"
    ),
    "omp.atomic.update": _op(*_clauses("memory_order"), "{address:typed}", "{0:entered_region}"),
    "omp.atomic.capture": _construct("memory_order"),
}


def has_trait(name: str, trait: Trait) -> bool:
    return bool(trait._value_ & OPERATIONS[name].traits._value_)  # `in` takes five times as long.

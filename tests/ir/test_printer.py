"""Every operation is printed in a form that MLIR's own parser and verifier accept."""

import math
import struct
import subprocess
from fractions import Fraction
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from compiler_core.ir import Builder, Label, Module, Value, bind, print_module, verify
from compiler_core.ir import types as t
from compiler_core.ir.numbers import float_bits, float_text
from compiler_core.ir.operations import OPERATIONS, Trait
from compiler_core.results import Span
from tests.tools import tool

VECTOR = t.Array((None,), t.F64)
NODE = t.RecordType("_QMmTnode", (("k", t.I32), ("next", t.Box(t.Ptr(t.RecordType("_QMmTnode"))))))
INTEGER_ONLY = {"math.ctpop", "math.ctlz", "math.cttz"}


def arithmetic(b):
    x, k, z = Value(t.F64, "x"), Value(t.I32, "k"), Value(t.Complex(t.F32), "z")
    with b.function("arithmetic", [x, k, z], t.F64, declare_target="any"):
        for name, operation in OPERATIONS.items():
            if Trait.SAME_TYPE in operation.traits:
                value = k if name.endswith("i") or name in INTEGER_ONLY else x
                value = z if name.startswith("fir.") else value
                b.op(name, [value.type], **dict.fromkeys(sorted(operation.keys), value))
        b.select(b.compare("<", k, 3), b.binary("math.fpowi", x, k), b.constant(math.inf, t.F64))
        b.value("arith.bitcast", t.I64, value=x)
        b.value("arith.extui", t.I64, value=k)
        b.complex_part(b.constant(1e-30 + 2j, z.type), 1)
        b.convert(b.constant(Fraction(1, 3), t.Float(128)), t.Float(80))
        with b.do_loop(1, k, carried=[x]) as loop:
            with b.if_(b.compare(">", x, 0), [t.F64]) as choice:
                b.result(x)
            with b.else_(choice):
                b.result(loop.bound("iter_args")[0].inner)
            b.result(choice.result)
        again, done = Label("again"), Label()
        b.place(again)
        b.cond_br(b.compare("==", k, 0), again, done)
        b.place(done)
        b.return_(loop.result)
        b.call("opaque", [], opaque='print *, "```\udcff"')


def memory(b):
    b.global_("table", t.Array((2, 3), t.F32), (1, 2, 3, 4, 5, 0.1), constant=True, declare_target="any")
    b.global_("flags", t.Array((2,), t.Logical(4)), (True, False))
    b.global_("words", t.Array((2,), t.Char(2)), (b"a\n", b'"b'))
    b.global_("head", NODE, (3, None))
    with b.function("memory", []):
        b.load(b.field(b.address_of("head", NODE), "next"))
        heap = b.allocmem(VECTOR, "heap", [4])
        box = b.embox(b.alloca(VECTOR, "1st", [4]), t.Box(VECTOR), b.shape([4], [0]))
        part = b.rebox(box, box.type, b.shift([2]), b.slice([(2, 4, 2)]))
        b.store(b.zero(t.F64), b.array_coor(part, None, [b.box_dims(part, 0)[1]]))
        b.array_coor(b.box_addr(box), b.shape([4]), [1])
        b.is_present(b.absent(box.type))
        b.freemem(heap)
        any_rank = b.convert(box, t.Box(t.any_rank(t.F64)))
        b.value("fir.box_rank", t.INDEX, value=any_rank)
        b.dynamic_type(b.convert(any_rank, t.Class(t.any_rank(t.UNTYPED))))
        b.op("func.call_indirect", code=b.value("fir.address_of", t.Function((), None), symbol="memory"))


def offload(b):
    a, total, n = Value(t.Ref(t.Box(t.Heap(VECTOR))), "a"), Value(t.Ref(t.F64), "total"), Value(t.I32, "n")
    add = b.reduction("add", t.F64, lambda _: b.zero(t.F64), lambda x, y: b.arithmetic("+", x, y))
    with b.function("offload", [a, total, n]) as function:
        bounds = b.map_bounds(
            lower_bound=0, upper_bound=n, extent=n, stride=8, start_idx=1, stride_in_bytes=True
        )
        data = b.map_info(a, ["tofrom"], "", bounds=[bounds], var_ptr_ptr=b.box_offset(a))
        maps = [
            b.map_info(a, ["always", "to"], "a", members=[(data, (0,))]),
            b.map_info(total, ["to"], "total"),
        ]
        entries, count = [bind(value) for value in (*maps, data)], bind(n)
        clauses = {"depend": [("in", a), ("inout", total)], "device": n, "if_expr": b.compare(">", n, 0)}
        with b.construct(
            "omp.target", map_entries=entries, host_eval=[count], nowait=True, mode="spmd", **clauses
        ) as target:
            one, outer = b.constant(1, t.I32), bind(entries[1].inner, add)
            with (
                b.construct("omp.teams", num_teams=count.inner, reduction=[outer]),
                b.construct("omp.parallel", composite=True),
                b.construct("omp.distribute", composite=True, dist_schedule_static=True, dist_chunk=one),
                b.construct("omp.wsloop", composite=True, schedule="static", chunk=one),
                b.construct("omp.simd", composite=True, safelen=4, simdlen=2, order="concurrent"),
                b.loop_nest([one, one], [count.inner, one], [one, one], ["i", "j"]),
            ):
                pass
        with b.construct("omp.target_data", map_entries=maps[1:], use_device_addr=[bind(maps[1])]):
            b.op("omp.target_enter_data", map_entries=maps[1:], **clauses)
            b.op("omp.target_update", map_entries=maps[1:], nowait=True)
            b.op("omp.target_exit_data", map_entries=[b.map_info(total, ["delete", "storage"], "total")])
    return function, target


def threads(b):
    x, y, n = Value(t.Ref(t.F64), "x"), Value(t.Ref(t.F64), "y"), Value(t.I32, "n")
    first, plain = b.privatizer("first", t.F64, first=True), b.privatizer("plain", t.F64)
    with (
        b.function("threads", [x, y, n]),
        b.construct(
            "omp.parallel", num_threads=n, proc_bind="close", private=[bind(x, first), bind(y, plain)]
        ),
    ):
        with (
            b.construct("omp.wsloop", ordered=0, schedule="dynamic", chunk=n, schedule_modifier="monotonic"),
            b.loop_nest([n], [n], [n], ["i"]),
            b.construct("omp.ordered.region"),
            b.critical("lock"),
        ):
            b.op("omp.flush")
        with b.construct("omp.sections", reduction=[bind(x, "add")]) as sections, b.section(sections):
            b.op("omp.atomic.write", address=x, value=b.zero(t.F64), memory_order="release")
        with b.construct("omp.single", nowait=True), b.construct("omp.taskgroup"):
            with b.construct("omp.task", priority=n, untied=True, depend=[("out", x)]):
                b.op("omp.taskyield")
            with b.construct("omp.taskloop", grainsize=n, nogroup=True), b.loop_nest([n], [n], [n], ["i"]):
                b.op("omp.taskwait")
        b.op("omp.barrier")
        with b.construct("omp.workshare"):
            b.value("omp.threadprivate", x.type, address=x)
        with b.construct("omp.masked", filter=n), b.construct("omp.atomic.capture", memory_order="seq_cst"):
            b.op("omp.atomic.read", destination=y, address=x)
            with b.atomic_update(x) as update:
                b.yield_(b.arithmetic("+", update.arguments[0], 1))


def mapper(b):
    record = t.RecordType("_QTcell", (("n", t.I32),))
    op, cell = b.make("omp.declare_mapper", symbol="cell", type=record), Value(t.Ref(record), "cell")
    with b.region(op, [cell]):
        b.element_bytes(b.empty_box(t.Box(t.Char(None))))
        b.op("omp.declare_mapper.info", map_entries=[b.map_info(cell, ["tofrom"], "cell", partial_map=True)])
    b.module.add(op)


def league(b):
    with b.function("league", ()), b.construct("omp.teams"), b.construct("omp.workdistribute"):
        pass


def test_mlir_accepts_every_operation():
    b = Builder(Module())
    b.loc = "somewhere"
    for build in (arithmetic, memory, offload, threads, mapper, league):
        build(b)
    verify(b.module)
    assert {op.name for op in b.module.walk()} == set(OPERATIONS)
    text = print_module(b.module, lambda _: Span(Path('a "b".f90'), 2, 4, 2, 5))
    assert 'loc("a \\22b\\22.f90":3:5)' in text
    assert "`" not in text
    done = subprocess.run([tool("fir-opt-22")], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@settings(derandomize=True, database=None)
@given(st.floats(min_value=-3e38, max_value=3e38))
def test_reals_round_as_the_hardware_does(value):
    for type_, real, integer in ((t.F32, "f", "I"), (t.F64, "d", "Q")):
        assert float_bits(value, type_) == struct.unpack(integer, struct.pack(real, value))[0]
        assert struct.pack(real, float(float_text(value, type_))) == struct.pack(real, value)


def test_wide_reals_keep_all_their_digits():
    assert float_text(Fraction(1, 3), t.Float(128)) == "0x3FFD5555555555555555555555555555"
    assert float_text(Fraction(1, 3), t.Float(80)) == "0x3FFDAAAAAAAAAAAAAAAB"

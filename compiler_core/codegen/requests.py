"""What a kernel asks of the host while it runs: Fortran's services, such as `print`, and reverse offload.

Each place that asks is numbered, and listed in `DeviceCode.requests`. The kernel sends that number and some
words through a mailbox in memory that both sides see, and waits. `runtime/offload/mailbox.py` is the other
end.
"""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.codegen import entries
from compiler_core.codegen.atomics import locked
from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.products import HostRequest
from compiler_core.codegen.writer import Operand, i32, i64
from compiler_core.ir import Op, Unsupported

HANDLERS = Handlers()


def ask(frame: Frame, request: HostRequest, words: Sequence[Operand]) -> Operand:
    """Waits for the host's answer. The device's threads take turns at its one mailbox."""
    out, answer = frame.out, frame.out.slot("i64", "answer")
    message = i32(len(frame.unit.requests)), out.array(words), i64(8 * len(words))
    frame.unit.requests.append(request)
    with locked(frame, "host.mailbox"):
        out.store(out.call("i64", "__omp_lsp_call_host", *message), answer)
    return out.load("i64", answer)


@HANDLERS.of("omp.target")
def _reverse_offload(frame: Frame, op: Op) -> None:
    if "ancestor" not in op.attributes:
        raise Unsupported(op.loc, "a target region inside another cannot be built for a device")
    listed = entries.for_target(frame, op)
    if deep := next(filter(entries.mapper_of, listed), None):
        raise Unsupported(op.loc, f"reverse offload cannot map the components of `{deep.name}`")
    maps = tuple(zip((entry.name for entry in listed), entries.map_types(listed), strict=True))
    words = [word for entry in listed for word in (entry.base, entry.begin, entry.size)]
    ask(frame, HostRequest(frame.unit.position(op.loc), frame.unit.name_of(op), maps), words)

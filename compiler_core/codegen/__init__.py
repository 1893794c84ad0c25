"""Translates the IR to the text of LLVM IR. The driver makes objects of that, so nothing here loads LLVM.

`device.emit_device` takes a device module and gives `DeviceCode`; `host.emit_host` does the same for the
host. Both walk the operations and call the handler that is registered for each name:

    @HANDLERS.of("fir.freemem")
    def _free(frame: Frame, op: Op) -> None:
        frame.out.call("void", "free", frame.operand(op, "address"))

A `Frame` is the state of one function, its `Writer` takes instructions, and a `TranslationUnit` collects the
module.

- Handlers for plain Fortran are in `scalars`, `memory`, `arrays`, `control` and `calls`.
- Handlers for OpenMP are in `parallel`, `loops`, `atomics`, `entries` and `requests`. `host/` adds launches
  and data directives, and replaces what differs on the host.
- `call_effects`, `aliasing`, `sharing`, `execution`, `subscripts` and `thread_memory` are analyses of the IR
  that handlers consult.
- `targets/` holds what differs between processors, and the device runtime, which is written in LLVM IR.
- `abi` and `products` are all that the runtime needs to know of the generated code.
"""

"""Both sides of a program with the checks of `run --check` in them.

Unlike a plain run's, they are written whole, since the sites are numbered through the program.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from compiler_core.codegen.abi import MAIN_SYMBOL
from compiler_core.codegen.products import CheckPlan, DeviceCode, HostCode
from compiler_core.driver.sources import Translator, refusing
from compiler_core.ir import Op
from compiler_core.ir.passes.checks.device import DeviceRewriter, needs_threads
from compiler_core.ir.passes.checks.host import HostRewriter
from compiler_core.ir.passes.checks.rewriter import Rewriter
from compiler_core.ir.passes.checks.sites import Sites
from compiler_core.lower.modules import Linked
from compiler_core.pft.location import Loc


def with_checks(
    translator: Translator, host: Linked, device: Linked, stops: Mapping[Op, tuple[Loc, str] | None]
) -> tuple[HostCode, DeviceCode, CheckPlan]:
    sites, names = Sites(), translator.naming(device).regions
    with refusing(translator.db, host):
        checked_host = _rewritten(host, HostRewriter(host.module, sites, MAIN_SYMBOL))
        checked_device = _rewritten(device, DeviceRewriter(device.module, sites))
    kernels = [loc for loc, target in device.targets.items() if "ancestor" not in target.attributes]
    targets = (device.targets[loc] for loc in kernels)
    threaded = frozenset(names[target] for target in targets if needs_threads(device.module, target))
    directives = (op.loc for op in host.module.walk() if op.name.startswith("omp.target") and op.loc)
    places = {translator.position(loc): loc for loc in directives}
    return (
        translator.host(checked_host, stops),
        translator.device(checked_device, kernels, "cpu", whole=True),
        CheckPlan(tuple(sites.numbers), threaded, places),
    )


def _rewritten(linked: Linked, rewriter: Rewriter) -> Linked:
    module = rewriter.run()
    targets = {loc: rewriter.copies.get(op, op) for loc, op in linked.targets.items()}
    return replace(linked, module=module, targets=targets)

"""From the files of a program to the LLVM IR of both its sides.

It finds the one main program, and has it lowered with all that it calls. It sees only the procedures'
skeletons, and leaves their code to `separate`. What a kernel lacks is refused at once.
What the host lacks, a statement that was not lowered or a procedure that nothing defines, becomes a *stop*:
a call that ends the run with the refusal's message, if it is ever reached.
"""

from __future__ import annotations

import ctypes
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from compiler_core.codegen import calls
from compiler_core.codegen.abi import RUNTIME_ROUTINES
from compiler_core.codegen.host import routines
from compiler_core.codegen.memory import is_defined
from compiler_core.codegen.products import CrashRow, Library, MpiUse, ProgramCode
from compiler_core.codegen.scalars import C_MATHS
from compiler_core.driver.crash_places import place_number, with_places
from compiler_core.driver.linking import MPI_MARK, link_library
from compiler_core.driver.omissions import can_be_left_out
from compiler_core.driver.separate import SeparateWriter
from compiler_core.driver.shared_variables import SharedVariables
from compiler_core.driver.skeletons import MPI_VARIABLE, skeleton_of
from compiler_core.driver.sources import Translator, located
from compiler_core.driver.toolchain import INSTALL_MPI, find_mpich
from compiler_core.ir import Op
from compiler_core.lower.modules import Linked, lowered_from, whole_program
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.results import Note, Refusal, Span
from compiler_core.sema.mpi import is_mpi_symbol
from compiler_core.spec.services import PREFIX, SERVICES

Problem = tuple[Loc, str]

_PACKAGE = Path(__file__).parents[1]
_SERVICES = {PREFIX + name for name in SERVICES}
_MATHS = {*C_MATHS, *(f"{name}f" for name in C_MATHS)}
_ON_HOST = {*routines.INLINE_ROUTINES, *RUNTIME_ROUTINES, *_SERVICES}
_ON_DEVICE = {*calls.INLINE_ROUTINES, *_MATHS, *_SERVICES}


def translate_program(
    translator: Translator,
    paths: Sequence[Path],
    arch: str,
    without: Sequence[str],
    link: Sequence[str],
    check: bool = False,
    places: dict[Loc, int] | None = None,
) -> ProgramCode:
    """The statements that need one of the modules `without` are left out. For `places`, see `with_places`.

    Raises `Refusal`, or `LinkError` if the objects and libraries of `link` cannot be linked.
    """
    db = translator.db
    host, device = whole_program(
        db, _main(translator, paths), paths, lowered_from if check or places is not None else skeleton_of
    )
    stood_in_for = set(host.stand_ins.values())
    translator.refuse([*(item for item in host.problems if item not in stood_in_for), *device.problems])

    on_host, on_device = dict(_imports(host, _ON_HOST)), dict(_imports(device, _ON_DEVICE))
    wanted = {*on_host.values(), *on_device.values()}
    mpi_calls = set(filter(is_mpi_symbol, wanted))
    library = _library(translator, host, link, wanted - mpi_calls, bool(mpi_calls)) if link else None
    mpi = _mpi_use(host, mpi_calls, library)
    process = ctypes.CDLL(None)
    defined = {name for name in wanted if hasattr(process, name)}
    defined.update(library.symbols if library else (), mpi_calls if mpi else ())
    undefined = dict(_undefined(on_host, defined))
    translator.refuse(
        [
            *(problem for op, problem in undefined.items() if op.name != "fir.call"),
            *(item for _, item in _undefined(on_device, defined if arch == "cpu" else (), " on the device")),
        ]
    )

    gaps = {op: gap for op in host.module.walk() if (gap := host.stand_ins.get(op) or undefined.get(op))}
    stops = {op: None if can_be_left_out(db, op, gap[1], without) else gap for op, gap in gaps.items()}
    notes = {op: Note(located(db, loc), message) for op, (loc, message) in gaps.items()}
    files = dict.fromkeys((*paths, *(unit.path for unit in (*host.units, *device.units))))
    if check:
        from compiler_core.driver.checked import with_checks  # Its passes take a while to load.

        host_code, device_code, checks = with_checks(translator, host, device, stops)
    elif places is not None:
        (host_code, device_code), checks = with_places(translator, host, device, stops, places), None
    else:
        (host_code, device_code), checks = SeparateWriter(translator, host, device, arch).sides(stops), None
    return ProgramCode(
        host_code,
        device_code,
        "unified_shared_memory" in host.module.requirements,
        library,
        mpi,
        files=tuple(path for path in files if not path.is_relative_to(_PACKAGE)),
        checks=checks,
        calls_c=bool(library or (wanted & defined) - mpi_calls - _MATHS),
        stops=tuple(dict.fromkeys(note for op, note in notes.items() if stops[op])),
        left_out=tuple(dict.fromkeys(note for op, note in notes.items() if not stops[op])),
        warnings=tuple(
            Note(located(db, loc), text) for loc, text in dict.fromkeys((*host.warnings, *device.warnings))
        ),
    )


def crash_place(
    translator: Translator,
    paths: Sequence[Path],
    without: Sequence[str],
    link: Sequence[str],
    crashed: ProgramCode,
    rows: Sequence[CrashRow],
) -> Note | None:
    """The first of the rows that comes from the user's own source."""
    places: dict[Loc, int] = {}
    placed = translate_program(translator, paths, "cpu", without, link, places=places)
    for row in rows:
        number = place_number(crashed, placed, row)
        if number is not None and not (loc := [*places][number]).unit.path.is_relative_to(_PACKAGE):
            message = "it crashed here" if row.is_exact else "it seems to have crashed in a call from here"
            return Note(located(translator.db, loc), message)
    return None


def _main(translator: Translator, paths: Sequence[Path]) -> UnitId:
    db = translator.db
    units = {unit: unit_kind(db, unit) for path in paths for unit in file_units(db, path)}
    mains = [unit for unit, kind in units.items() if kind == "program"]
    if not mains:
        raise Refusal(Note(Span(paths[0], 0, 0, 0, 0), "there is no main program to run"))
    translator.refuse([(Loc(unit, 0), "this is a second main program") for unit in mains[1:]])

    return mains[0]


def _library(
    translator: Translator, host: Linked, items: Sequence[str], wanted: set[str], uses_mpi: bool
) -> Library:
    shared = SharedVariables(host.module)
    sizes = shared.sizes()
    library = link_library(items, wanted | (set(shared.names.values()) - sizes.keys()), uses_mpi, sizes)
    translator.refuse(list(shared.clashes(library.symbols)))
    return replace(library, variables=tuple(shared.hand_over().items()))


def _mpi_use(host: Linked, symbols: set[str], library: Library | None) -> MpiUse | None:
    """None if the program calls no MPI, or no library has it. It leaves MPI's variables only declared."""
    is_linked = library is not None and MPI_MARK in library.symbols
    installed = find_mpich() if symbols and not is_linked else None
    if not (symbols and (is_linked or installed)):
        return None
    variables = frozenset(name for name in host.module.symbols if name.startswith(MPI_VARIABLE))
    for name in variables:
        declared = {"symbol": name, "type": host.module.symbols[name].attributes["type"]}
        host.module.symbols[name] = Op("fir.global", attributes=declared)
    return MpiUse(installed and installed.library, frozenset(name[:-1] for name in symbols), variables)


def _imports(linked: Linked, provided: Container[str]) -> Iterator[tuple[Op, str]]:
    """The operations that name a symbol which neither the module nor our runtime defines."""
    # What a reverse-offload region calls is the host's to define.
    reverse = (op for op in linked.targets.values() if linked.module.device and "ancestor" in op.attributes)
    skipped = {inner for op in reverse for inner in op.walk()}
    for op in linked.module.walk():
        name = op.attributes.get({"fir.call": "callee", "fir.address_of": "symbol"}.get(op.name, ""))
        if name is None or name in provided or op in skipped or op in linked.stand_ins:
            continue
        if not is_defined(linked.module.symbols[name]):
            yield op, name


def _undefined(
    imports: dict[Op, str], defined: Container[str], where: str = ""
) -> Iterator[tuple[Op, Problem]]:
    for op, name in imports.items():
        if op.loc is None or name in defined:
            continue
        if is_mpi_symbol(name):
            yield op, (op.loc, f"calls of MPI need its library; {INSTALL_MPI}")
        elif name.endswith("_") and not where:
            yield op, (op.loc, f"the source of `{name[:-1]}` was not found")
        else:
            yield op, (op.loc, f"`{name}` is not defined{where}")

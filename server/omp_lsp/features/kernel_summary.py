"""The part of a kernel's hover that comes before its IR."""

from collections.abc import Iterator
from pathlib import Path

from compiler_core.ide.api import UNLESS_MAPPED, Launch, Transfer
from compiler_core.results import Kernel, Note, Variable
from omp_lsp.common.kernels import MODES, host_values
from omp_lsp.protocol.markup import PlainText

_MOST_NOTES = 5
_MOST_ROWS = 24
_MOST_CALLS = 12
_UNKNOWN = "unknown"
_HEADINGS = ("Variable", "Treatment", "Why", "Bytes in", "Bytes out")


def summary(markup: PlainText, kernel: Kernel, launch: Launch | None, path: Path) -> Iterator[str]:
    title = f"{markup.strong(MODES[kernel.mode])} in {markup.code(kernel.procedure)}"
    yield " · ".join((title, *(_shape(markup, launch) if launch else ())))
    if kernel.generic_because:
        yield f"Not SPMD because of {_located(markup, kernel.generic_because, path)}"
    if kernel.unsupported:
        yield markup.strong("Cannot be built yet")
        yield notes(markup, kernel.unsupported, path)
    if kernel.variables:
        yield from _variables(markup, kernel, launch)
    lists = {"Evaluated on the host": host_values(kernel), "Calls": launch.calls if launch else []}
    # One paragraph, to leave room for the IR.
    if facts := [f"{label}: {_listed(markup, items)}" for label, items in lists.items() if items]:
        yield " · ".join(facts)


def _shape(markup: PlainText, launch: Launch) -> Iterator[str]:
    for label, (words, code) in (("teams", launch.teams), ("threads", launch.threads)):
        yield " ".join(filter(None, (f"{label}:", words, code and markup.code(code))))
    if launch.iterations:
        yield f"iterations: {markup.code(launch.iterations)}"


def _listed(markup: PlainText, items: list[str]) -> str:
    return ", ".join([*map(markup.code, items[:_MOST_CALLS]), *_rest(len(items) - _MOST_CALLS)])


def _rest(count: int) -> list[str]:
    return [f"and {count} more"] * (count > 0)


def _variables(markup: PlainText, kernel: Kernel, launch: Launch | None) -> Iterator[str]:
    """Those that are treated alike share a row."""
    rows: dict[tuple[str, ...], list[str]] = {}
    traffic = launch.traffic if launch else {}
    for variable in kernel.variables:
        inward, outward = traffic.get(variable.name, ([], []))
        cells = (
            markup.code(variable.treatment),
            markup.message(_why(variable, [*inward, *outward])),
            _bytes(markup, inward, "to"),
            _bytes(markup, outward, "from"),
        )
        rows.setdefault(cells, []).append(variable.name)
    table = [
        (
            ", ".join(map(markup.code, names)),
            treatment,
            why,
            *(_per_variable(size, len(names)) for size in sizes),
        )
        for (treatment, why, *sizes), names in rows.items()
    ]
    yield markup.table(_HEADINGS, table[:_MOST_ROWS], figures=2)
    yield from _rest(sum(map(len, list(rows.values())[_MOST_ROWS:])))
    if any(
        transfer.note == UNLESS_MAPPED and transfer.kind == "to"
        for both in traffic.values()
        for transfer in both[0]
    ):
        yield "Data that a caller has already mapped is not copied."


def _per_variable(size: str, variables: int) -> str:
    return f"{size} each" if variables > 1 and size not in ("0", _UNKNOWN) else size


def _why(variable: Variable, transfers: list[Transfer]) -> str:
    remarks = (
        transfer.note
        for transfer in transfers
        if transfer.note and not transfer.kind and transfer.note != UNLESS_MAPPED
    )
    return "; ".join((variable.reason, *dict.fromkeys(remarks)))


def _bytes(markup: PlainText, transfers: list[Transfer], direction: str) -> str:
    copies = [transfer for transfer in transfers if transfer.kind == direction]
    if not copies:
        return "0"
    sizes = [copy.bytes for copy in copies if copy.bytes]
    if len(sizes) < len(copies):
        return _UNKNOWN
    return "up to " * any(not copy.is_certain for copy in copies) + markup.code(" + ".join(sizes))


def notes(markup: PlainText, found: tuple[Note, ...], path: Path) -> str:
    shown = [_located(markup, note, path) for note in found[:_MOST_NOTES]]
    return "\n".join(f"- {item}" for item in shown + _rest(len(found) - _MOST_NOTES))


def _located(markup: PlainText, note: Note, path: Path) -> str:
    where = "line " if note.span.path == path else f"{note.span.path.name}:"
    return markup.text(f"{where}{note.span.line + 1}:") + " " + markup.message(note.message)

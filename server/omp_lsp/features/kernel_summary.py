"""A kernel's hover, but for its IR: a few lines that fit the first screen, and the details that come last."""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from compiler_core.ide.api import UNLESS_MAPPED, Launch, Transfer
from compiler_core.results import Kernel, Note, Variable
from omp_lsp.common.kernels import MODES, Build, host_values
from omp_lsp.protocol.markup import PlainText

_MOST_NOTES = 5
_MOST_ROWS = 24
_MOST_CALLS = 12
_NAMES_WIDTH = 40
"""In characters, so that a line of the first screen does not wrap."""


def first_screen(
    markup: PlainText, kernel: Kernel, launch: Launch | None, build: Build | None, links: str | None
) -> Iterator[str]:
    title = f"{markup.strong(MODES[kernel.mode])} in {markup.code(kernel.procedure)}"
    lines = [" · ".join((title, *(_shape(markup, launch) if launch else ()))), links or ""]
    if kernel.unsupported:
        reason = _located(markup, kernel.unsupported[0], kernel.region.directive.path)
        lines.append(f"{markup.strong('Cannot be built yet')}: {reason}")
    elif build:
        lines.append(markup.text(build.summary))
    yield markup.lines(list(filter(None, lines)))
    if kernel.variables:
        yield markup.lines(list(_treatments(markup, kernel, launch)))


def _treatments(markup: PlainText, kernel: Kernel, launch: Launch | None) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for variable in kernel.variables:
        alike.setdefault(variable.treatment, []).append(variable.name)
    traffic = launch.traffic if launch else {}
    for treatment, names in alike.items():
        # A map that only counts a reference has a note that says who holds the data.
        held = [
            name
            for name in names
            if name in traffic and all(made.note and not made.kind for made in traffic[name].inward)
        ]
        fitting = sum(width <= _NAMES_WIDTH for width in accumulate(len(name) + 2 for name in names))
        share = "" if len(held) == len(names) else f"{len(held)} "
        yield (
            f"{markup.strong(treatment)} {markup.text(', '.join(names[: fitting or 1]))}"
            + "".join(f" {rest}" for rest in _rest(len(names) - (fitting or 1)))
            + f" · {share}already on the device" * bool(held)
        )


def details(markup: PlainText, kernel: Kernel, launch: Launch | None, build: Build | None) -> Iterator[str]:
    path = kernel.region.directive.path
    if kernel.variables:
        yield markup.strong("Variables")
        yield from _variables(markup, kernel, launch)
    if kernel.generic_because:
        yield f"Not SPMD because of {_located(markup, kernel.generic_because, path)}"
    lists = {"Evaluated on the host": host_values(kernel), "Calls": launch.calls if launch else []}
    yield from (f"{label}: {_listed(markup, items)}" for label, items in lists.items() if items)
    if kernel.unsupported[1:]:
        yield markup.strong("What else cannot be built")
        yield notes(markup, kernel.unsupported[1:], path)
    if build and build.remarks:
        yield markup.strong("The last build")
        yield "\n".join(f"- {markup.text(remark)}" for remark in build.remarks)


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
    """Those that are treated alike share a row. In a table, a long formula would squeeze the rest."""
    rows: dict[tuple[str, str], list[str]] = {}
    traffic = launch.traffic if launch else {}
    for variable in kernel.variables:
        inward, outward = traffic.get(variable.name, ([], []))
        why = f"{markup.code(variable.treatment)}, {markup.message(_why(variable, [*inward, *outward]))}"
        rows.setdefault((why, _copied(markup, inward, outward)), []).append(variable.name)
    yield "\n".join(
        f"- {', '.join(map(markup.code, names))}: {why}."
        + f" {'Each copies' if names[1:] else 'Copies'} {copied}." * bool(copied)
        for (why, copied), names in list(rows.items())[:_MOST_ROWS]
    )
    yield from _rest(sum(map(len, list(rows.values())[_MOST_ROWS:])))
    if any(
        transfer.note == UNLESS_MAPPED and transfer.kind == "to"
        for both in traffic.values()
        for transfer in both[0]
    ):
        yield "Data that a caller has already mapped is not copied."


def _why(variable: Variable, transfers: list[Transfer]) -> str:
    remarks = (
        transfer.note
        for transfer in transfers
        if transfer.note and not transfer.kind and transfer.note != UNLESS_MAPPED
    )
    return "; ".join((variable.reason, *dict.fromkeys(remarks)))


def _copied(markup: PlainText, inward: list[Transfer], outward: list[Transfer]) -> str:
    sizes = {"in": _bytes(markup, inward, "to"), "out": _bytes(markup, outward, "from")}
    if sizes["in"] and sizes["in"] == sizes["out"]:
        return f"{sizes['in']} in and out"
    return " and ".join(f"{size} {way}" for way, size in sizes.items() if size)


def _bytes(markup: PlainText, transfers: list[Transfer], direction: str) -> str | None:
    copies = [transfer for transfer in transfers if transfer.kind == direction]
    sizes = [copy.bytes for copy in copies if copy.bytes]
    if len(sizes) < len(copies):
        return "an unknown number of bytes"
    bound = "up to " * any(not copy.is_certain for copy in copies)
    return f"{bound}{markup.code(' + '.join(sizes))} bytes" if copies else None


def notes(markup: PlainText, found: tuple[Note, ...], path: Path) -> str:
    shown = [_located(markup, note, path) for note in found[:_MOST_NOTES]]
    return "\n".join(f"- {item}" for item in shown + _rest(len(found) - _MOST_NOTES))


def _located(markup: PlainText, note: Note, path: Path) -> str:
    where = "line " if note.span.path == path else f"{note.span.path.name}:"
    return markup.text(f"{where}{note.span.line + 1}:") + " " + markup.message(note.message)

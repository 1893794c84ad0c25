"""Finds a kernel in a build's manifest. An entry that an older release wrote gets the keys that it lacks."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from compiler_core.codegen.products import KernelArgument, KernelCode, MemoryNeed, ThreadMemory
from compiler_core.codegen.signature import Datum, Formula, Launch, Signature, distinct
from compiler_core.records import NamedTuple
from compiler_core.sema.layout_rules import descriptor_layout

_FORMAT_VERSION = 1
_OLD_ELEMENTS = {
    "index": ("integer(8)", 8),
    **{f"i{8 * kind}": (f"integer({kind})", kind) for kind in (1, 2, 4, 8, 16)},
    **{f"!fir.logical<{kind}>": (f"logical({kind})", kind) for kind in (1, 2, 4, 8)},
    **{f"f{8 * kind}": (f"real({kind})", kind) for kind in (4, 8)},
    **{f"complex<f{8 * kind}>": (f"complex({kind})", 2 * kind) for kind in (4, 8)},
}
_OLD_LAUNCH: Launch = {
    "threads": 128,
    "iterations": None,
    "iterations_per_team": 1,
    "num_teams": 0,
    "thread_limit": 0,
    "num_threads": 0,
    "spreads_iterations": False,
    "calls_host": False,
    "heap": [],
    "stack": [],
    "stack_is_unbounded": False,
}


class Entry(NamedTuple):
    arch: str
    code: KernelCode
    signature: Signature
    files: dict[str, Path]
    unresolved: list[str]


def find_kernel(folder: Path, name: str) -> Entry:
    path = folder / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
        if manifest.get("format_version", _FORMAT_VERSION) != _FORMAT_VERSION:
            raise ValueError("a newer release wrote it")
        entries = _entries(folder, manifest)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not a manifest that this omp-lsp can read: {error}") from None
    wanted = name.lower().removesuffix("#1")
    found = [e for e in entries if name == e.code.name or wanted == e.signature["short_name"]]
    if len(found) > 1:
        symbols = ", ".join(entry.code.name for entry in found)
        raise LookupError(f"several procedures are named `{name}`; use one of the symbols {symbols}")
    if not found:
        built = ", ".join(entry.signature["short_name"] for entry in entries) or "none"
        failed = "; it also lists failures" * bool(manifest.get("failures"))
        raise LookupError(f"{path} has no kernel `{name}`. It has {built}{failed}")
    return found[0]


def _entries(folder: Path, manifest: dict[str, Any]) -> list[Entry]:
    kernels = manifest["kernels"]
    procedures = distinct(re.sub(r"_l\d+(_\d+)?$", "", kernel["name"]) for kernel in kernels)
    kernels = [k if "launch" in k else _upgraded(k, p) for k, p in zip(kernels, procedures, strict=True)]
    return [
        Entry(
            manifest["arch"],
            kernel_code(kernel),
            kernel,
            {key: folder / name for key, name in kernel["files"].items()},
            kernel["unresolved"],
        )
        for kernel in kernels
    ]


def kernel_code(entry: dict[str, Any]) -> KernelCode:
    """What a device needs in order to shape a launch and to start it."""
    launch: Launch = entry["launch"]
    heap, stack = (
        tuple(MemoryNeed(need["name"], need["bytes"], need["for_team"]) for need in needs)
        for needs in (launch["heap"], launch["stack"])
    )
    return KernelCode(
        entry["name"],
        entry["mode"],
        entry["execution"],
        tuple(KernelArgument(given["name"], given["type"], given["passing"]) for given in entry["arguments"]),
        threads_wanted=launch["num_threads"],
        calls_host=launch["calls_host"],
        spreads_trips=launch["spreads_iterations"],
        memory=ThreadMemory(heap, stack, launch["stack_is_unbounded"]),
    )


def _upgraded(entry: dict[str, Any], procedure: str) -> dict[str, Any]:
    """Before 0.3 an entry had only names and the IR's types. `procedure` is the symbol without its line."""
    arguments = [_upgraded_argument(**argument) for argument in entry["arguments"]]
    arguments[0]["direction"] = "none"
    by_name = {argument["name"]: argument for argument in arguments}
    for name, hidden in by_name.items():
        if parts := re.fullmatch(r"(\w+)\.(?:(lb|extent)(\d+)|present)", name):
            hidden["computed_as"] = None if parts[2] else ["present", parts[1]]
            if (owner := by_name.get(parts[1])) and parts[2]:
                bounds = owner["lower_bounds"] if parts[2] == "lb" else owner["shape"]
                bounds[int(parts[3]) - 1] = name
            elif owner:
                owner["optional"] = True
    short_name = re.sub(r"^__omp_offloading_[^_]+_[^_]+_(_Q.*[PQ])?", "", procedure).lower()
    return {**entry, "short_name": short_name, "arguments": arguments, "globals": [], "launch": _OLD_LAUNCH}


def _upgraded_argument(name: str, type: str, passing: Any) -> Datum:
    held = re.sub(r"^!fir\.box<(?:!fir\.(?:heap|ptr)<(.*)>|(.*))>$", r"\1\2", type)
    array = re.fullmatch(r"!fir\.array<((?:(?:\d+|\?)x)+)(.*)>", held)
    extents, held = (array[1].split("x")[:-1], array[2]) if array else ([], held)
    shape: list[Formula] = [None if extent == "?" else int(extent) for extent in extents]
    element, size = _OLD_ELEMENTS.get(held, (held, None))
    found: Datum = {
        "name": name,
        "type": type,
        "passing": passing,
        "element": element,
        "element_bytes": size,
        "rank": len(shape),
        "shape": shape,
        "lower_bounds": [None] * len(shape),
        "direction": "in" if passing == "value" else "inout",
    }
    if passing == "descriptor":
        attribute = 2 if "!fir.heap<" in type else int("!fir.ptr<" in type)
        # A kernel never reads the type's code.
        found["descriptor"] = {
            "bytes": descriptor_layout(len(shape), False).size,
            "type": 0,
            "attribute": attribute,
        }
    return found

"""What a metadirective stands for in the tree.

It is simply its variant if that is the same for every compiler, device and caller. Otherwise one variant may
still be its principal, so that kernels have a plan: its `target` variant or, inside a kernel, the variant
that the device takes. The construct then has that as its directive, and keeps the metadirective beside it.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from compiler_core.pft.nodes import Body, DoConstruct, OmpConstruct
from compiler_core.pft.selectors import Choice, Traits, UnsupportedSelector, ranked
from compiler_core.spec.directives import association
from compiler_core.syntax.directives import Argument, Clause, Directive, Word
from compiler_core.syntax.expressions import Constant


def is_metadirective(directive: Directive) -> bool:
    return directive.name in ("metadirective", "begin metadirective")


def _holds(selector: tuple[Argument, ...]) -> bool | None:
    """None unless the selector is a condition that is a literal, as it is when a macro supplies it."""
    match selector:
        case (Word("user", (Word("condition", (Constant("logical", value),)),)),):
            return value == "true"
    return None


def _variant_in(clause: Clause | None) -> Directive | None:
    variant = clause.args[0] if clause and clause.args else None
    return variant if isinstance(variant, Directive) and variant.name != "nothing" else None


def variants_of(metadirective: Directive) -> list[Directive]:
    possible = (clause for clause in metadirective.clauses if _holds(clause.modifiers) is not False)
    return list(filter(None, map(_variant_in, possible)))


def _is_certain(metadirective: Directive) -> bool:
    return all(_holds(when.modifiers) is not None for when in metadirective.clauses if when.name == "when")


def choices_of(metadirective: Directive, place: Traits) -> list[Choice[Directive | None]]:
    """`None` stands for no directive. Raises `UnsupportedSelector`."""
    listed = [(when.modifiers, _variant_in(when)) for when in metadirective.clauses if when.name == "when"]
    return ranked(listed, _variant_in(metadirective.clause("otherwise")), place)


def certain_variant(metadirective: Directive) -> Directive | None:
    """None also if nothing is chosen."""
    return choices_of(metadirective, Traits((), False))[0].variant if _is_certain(metadirective) else None


def fits(variant: Directive, metadirective: Directive, body: Body) -> bool:
    if association(variant.leaves) == "loop":
        return len(body) == 1 and isinstance(body[0], DoConstruct)
    is_block = association(variant.leaves) == "block" and variant.leaves[-1] != "sections"
    return is_block and metadirective.name == "begin metadirective"


def _principal(metadirective: Directive, around: Sequence[str]) -> Directive | None:
    in_kernel = "target" in around
    start = max((number for number, leaf in enumerate(around) if leaf == "target"), default=0)
    choices = []
    with suppress(UnsupportedSelector):
        choices = choices_of(metadirective, Traits(tuple(around[start:]), in_kernel))
    if _is_certain(metadirective):
        return choices[0].variant
    if in_kernel:
        is_settled = len(choices) == 1 and not any("metadirective" in leaf for leaf in around[start:])
        return choices[0].variant if is_settled else None
    variants = (*(choice.variant for choice in choices), *variants_of(metadirective))
    return next((variant for variant in variants if variant and variant.leaves[0] == "target"), None)


def with_variant(construct: OmpConstruct, around: Sequence[str]) -> OmpConstruct:
    """A metadirective as the construct that it stands for. `around` has the leaves that enclose it."""
    written = construct.stmt
    variant = _principal(written, around) if is_metadirective(written) else None
    if variant is None or not fits(variant, written, construct.body):
        return construct
    return replace(construct, stmt=variant, end=None, metadirective=None if _is_certain(written) else written)

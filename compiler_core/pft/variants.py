"""The variant of a metadirective, where it is the same for every compiler, device and caller."""

from __future__ import annotations

from dataclasses import replace

from compiler_core.pft.nodes import DoConstruct, OmpConstruct
from compiler_core.spec.directives import association
from compiler_core.syntax.directives import Argument, Directive, Word
from compiler_core.syntax.expressions import Constant


def _holds(selector: tuple[Argument, ...]) -> bool | None:
    """None unless the selector is a condition that is a literal, as it is when a macro supplies it."""
    match selector:
        case (Word("user", (Word("condition", (Constant("logical", value),)),)),):
            return value == "true"
    return None


def chosen_variant(metadirective: Directive) -> Directive | None:
    """None also if nothing is chosen."""
    conditional = [(_holds(when.modifiers), when) for when in metadirective.clauses if when.name == "when"]
    if any(holds is None for holds, _ in conditional):
        return None
    clause = next((when for holds, when in conditional if holds), metadirective.clause("otherwise"))
    variant = clause.args[0] if clause and clause.args else None
    return variant if isinstance(variant, Directive) else None


def with_variant(construct: OmpConstruct) -> OmpConstruct:
    """A `begin metadirective` as the construct that it stands for. Any other stays as it is."""
    variant = chosen_variant(construct.stmt) if construct.stmt.name == "begin metadirective" else None
    is_loop = len(construct.body) == 1 and isinstance(construct.body[0], DoConstruct)
    if variant and association(variant.leaves) in (("block", "loop") if is_loop else ("block",)):
        return replace(construct, stmt=variant, end=None)
    return construct

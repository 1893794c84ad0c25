"""OpenMP's restrictions on the variables that clauses list."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.checks.structure import DirectiveSite
from compiler_core.openmp.leaves import words
from compiler_core.openmp.loops import loop_nest
from compiler_core.openmp.sharing import listed
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import OmpConstruct
from compiler_core.sema.symbols import Constant, Variable
from compiler_core.syntax.directives import Clause
from compiler_core.syntax.expressions import Apply, Component, Name

_COPYING = ("private", "firstprivate", "lastprivate", "linear")
_SHARING = (*_COPYING, "shared", "reduction")
_DEFINING = ("lastprivate", "linear", "reduction")
_ON_TARGET = ("private", "firstprivate", "map", "is_device_ptr", "has_device_addr")
_NUMBERS = ("integer", "real", "complex")
_OPERAND_TYPES = {
    **dict.fromkeys(("+", "-", "*"), _NUMBERS),
    **dict.fromkeys(("max", "min"), ("integer", "real")),
    **dict.fromkeys(("iand", "ior", "ieor"), ("integer",)),
    **dict.fromkeys((".and.", ".or.", ".eqv.", ".neqv."), ("logical",)),
}

Problem = tuple[Loc, str]


def item_problems(site: DirectiveSite) -> Iterator[Problem]:
    if site.directive.name == "declare simd":
        return
    seen: dict[Variable, dict[str, None]] = {}
    node = site.node
    counters = loop_nest(site.typer, node).variables if isinstance(node, OmpConstruct) else []
    for clause in site.directive.clauses:
        for item in clause.args if clause.name in (*_SHARING, *_ON_TARGET, "copyin", "to", "from") else ():
            if isinstance(item, Apply | Component) and clause.name in (*_COPYING, "shared"):
                yield site.at(item), f"`{clause.name}` takes whole variables, and not parts of them"
            if not isinstance(item, Name):
                continue
            if clause.name in ("private", *_DEFINING) and isinstance(
                site.typer.scope.lookup(item.id), Constant
            ):
                yield site.at(item), f"`{item.id}` is a constant, so it cannot be in `{clause.name}`"
            for variable in listed(site.typer, replace(clause, args=(item,))):
                earlier = seen.setdefault(variable, {})
                clash = next((other for other in earlier if _clash(site, other, clause.name)), None)
                earlier[clause.name] = None
                where = (
                    f"two `{clash}` lists" if clash == clause.name else f"both `{clash}` and `{clause.name}`"
                )
                why = f"is in {where}; keep one" if clash else _unfit(site, clause, variable)
                if (
                    not why
                    and variable in counters
                    and clause.name in ("shared", "firstprivate", "reduction")
                ):
                    why = f"is the loop's counter, which is private, so it cannot be in `{clause.name}`"
                if why:
                    yield site.at(item), f"`{variable.name}` {why}"
                    break


def _clash(site: DirectiveSite, first: str, second: str) -> bool:
    pair = {first, second}
    if pair <= set(_SHARING):
        # On `distribute`, one team could set the last value before another has taken the first.
        may_share = pair == {"firstprivate", "lastprivate"} and "distribute" not in site.directive.leaves
        return pair == {"reduction"} or (len(pair) > 1 and not may_share)
    if site.directive.name == "target update":
        return pair == {"to", "from"}
    return (
        site.directive.name == "target"
        and len(pair) > 1
        and pair <= set(_ON_TARGET)
        and not pair.isdisjoint(_COPYING)
    )


def _unfit(site: DirectiveSite, clause: Clause, variable: Variable) -> str | None:
    name, attributes, scope = clause.name, variable.attributes, site.typer.scope
    if "threadprivate" in attributes and name in (*_SHARING, "map"):
        return f"is threadprivate, so it cannot be in `{name}`"
    if name == "copyin" and "threadprivate" not in attributes and not scope.unseen and not variable.common:
        return "is not threadprivate, so it cannot be in `copyin`"
    is_associated = "construct" in attributes and "index" not in attributes
    if is_associated and name in _COPYING and variable.owner.construct is not None:
        return f"is an associate name, so it cannot be in `{name}`"
    if "intent(in)" in attributes and name in _DEFINING and "pointer" not in attributes:
        return f"has `intent(in)`, and `{name}` would change it"
    if variable.form == "assumed-size" and name in (*_COPYING, "reduction"):
        return f"has assumed size, so `{name}` cannot copy it"
    operator = "".join(words(clause.modifiers)[-1:]) if name == "reduction" else ""
    if operator in _OPERAND_TYPES and not scope.unseen and scope.lookup(f"reduction({operator})") is None:
        category = variable.type.category
        if (
            category in (*_NUMBERS, "logical")
            and category not in _OPERAND_TYPES[operator]
            and not scope.lookup(operator)
        ):
            return f"is {category}, which the reduction `{operator}` does not take"
    return None

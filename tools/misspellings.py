"""Mistakes that mypy must find. If it misses one, it reports that line's ignore comment as unused."""

from compiler_core.sema.symbols import Variable
from compiler_core.spec.names import ClauseName
from compiler_core.syntax.declarations import Attribute
from compiler_core.syntax.directives import Clause, Directive

_SHARING = ("private", "sharde")
_TABLE = {"mpa": 1, "to": 2}


def comparisons(variable: Variable, clause: Clause, directive: Directive) -> list[object]:
    return [
        clause.name == "mpa",  # type: ignore[comparison-overlap]
        directive.name == "requries",  # type: ignore[comparison-overlap]
        directive.leaves == ("target", "taems"),  # type: ignore[comparison-overlap]
        "pointr" in variable.attributes,  # type: ignore[comparison-overlap]
        clause.name in ("map", "form"),  # type: ignore[comparison-overlap]
        clause.name in _SHARING,  # type: ignore[comparison-overlap]
        _TABLE.get(clause.name),  # type: ignore[comparison-overlap]
        variable.attributes & {"save", "pointr"},  # type: ignore[comparison-overlap]
        variable.attributes.isdisjoint(("svae", "value")),  # type: ignore[comparison-overlap]
        directive.clause("mpa"),  # type: ignore[arg-type]
    ]


def patterns(clause: Clause, name: ClauseName, node: object) -> None:
    match clause.name:
        case "private" | "linaer":  # type: ignore[comparison-overlap]
            pass
    match name:
        case "privte":  # type: ignore[comparison-overlap]
            pass
    match node:
        case Attribute("bind" | "pas"):  # type: ignore[comparison-overlap]
            print(node.args)

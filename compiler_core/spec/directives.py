"""The directives of OpenMP 4.5 to 6.0, one row for each leaf."""

from __future__ import annotations

from typing import Literal

from compiler_core.records import immutable
from compiler_core.spec.names import DirectiveName

Association = Literal[
    "standalone",
    "declarative",
    "utility",  # Allowed among declarations and executable statements alike.
    "block",
    "loop",
    "statement",  # The next statement, or up to an optional end directive.
    "separator",
    "variant",  # That of whichever variant is chosen.
]
Arguments = Literal["none", "variables", "word", "variant", "mapper", "reduction"]


@immutable
class DirectiveSpec:
    name: DirectiveName
    association: Association
    arguments: Arguments = "none"
    """What may stand in parentheses after the name."""
    followers: tuple[DirectiveName, ...] = ()
    """The leaves that may come next in a compound name."""
    transforms: bool = False
    """It generates loops, so it may stand for the loop of another directive."""


_GENERATORS: tuple[DirectiveName, ...] = ("parallel", "task", "target", "target data")
_TASKING: tuple[DirectiveName, ...] = (*_GENERATORS, "taskloop", "loop", "simd")
_IN_PARALLEL: tuple[DirectiveName, ...] = (
    "do",
    "loop",
    "sections",
    "single",
    "workshare",
    "masked",
    "master",
)

DIRECTIVES: dict[DirectiveName, DirectiveSpec] = {
    row.name: row
    for row in (
        DirectiveSpec("target", "block", followers=("teams", "parallel", "simd", "loop", "task", "taskloop")),
        DirectiveSpec("teams", "block", followers=("distribute", "loop", "parallel", "workdistribute")),
        DirectiveSpec("parallel", "block", followers=_IN_PARALLEL),
        DirectiveSpec("masked", "block", followers=_TASKING),
        DirectiveSpec("master", "block", followers=("taskloop",)),
        DirectiveSpec("single", "block", followers=_TASKING),
        DirectiveSpec("task", "block", followers=("parallel", "loop", "simd")),
        DirectiveSpec("target data", "block", followers=("parallel", "loop", "simd")),
        DirectiveSpec("critical", "block", "word"),
        DirectiveSpec("assume", "block"),
        DirectiveSpec("ordered", "block"),
        DirectiveSpec("scope", "block"),
        DirectiveSpec("sections", "block"),
        DirectiveSpec("taskgraph", "block"),
        DirectiveSpec("taskgroup", "block"),
        DirectiveSpec("workdistribute", "block"),
        DirectiveSpec("workshare", "block"),
        DirectiveSpec("distribute", "loop", followers=("parallel", "simd")),
        DirectiveSpec("do", "loop", followers=("simd",)),
        DirectiveSpec("taskloop", "loop", followers=("simd",)),
        DirectiveSpec("loop", "loop"),
        DirectiveSpec("simd", "loop"),
        DirectiveSpec("fuse", "block", transforms=True),
        DirectiveSpec("interchange", "loop", transforms=True),
        DirectiveSpec("reverse", "loop", transforms=True),
        DirectiveSpec("split", "loop", transforms=True),
        DirectiveSpec("stripe", "loop", transforms=True),
        DirectiveSpec("tile", "loop", transforms=True),
        DirectiveSpec("unroll", "loop", transforms=True),
        DirectiveSpec("allocators", "statement"),
        DirectiveSpec("atomic", "statement"),
        DirectiveSpec("dispatch", "statement"),
        DirectiveSpec("section", "separator"),
        DirectiveSpec("scan", "standalone"),
        DirectiveSpec("barrier", "standalone"),
        DirectiveSpec("cancel", "standalone"),
        DirectiveSpec("cancellation point", "standalone"),
        DirectiveSpec("depobj", "standalone", "variables"),
        DirectiveSpec("flush", "standalone", "variables"),
        DirectiveSpec("interop", "standalone"),
        DirectiveSpec("target enter data", "standalone"),
        DirectiveSpec("target exit data", "standalone"),
        DirectiveSpec("target update", "standalone"),
        DirectiveSpec("task iteration", "standalone"),
        DirectiveSpec("taskwait", "standalone"),
        DirectiveSpec("taskyield", "standalone"),
        DirectiveSpec("assumes", "declarative"),
        DirectiveSpec("declare induction", "declarative", "reduction"),
        DirectiveSpec("declare mapper", "declarative", "mapper"),
        DirectiveSpec("declare reduction", "declarative", "reduction"),
        DirectiveSpec("declare simd", "declarative", "variables"),
        DirectiveSpec("declare target", "declarative", "variables"),
        DirectiveSpec("declare variant", "declarative", "variant"),
        DirectiveSpec("groupprivate", "declarative", "variables"),
        DirectiveSpec("requires", "declarative"),
        DirectiveSpec("threadprivate", "declarative", "variables"),
        DirectiveSpec("allocate", "utility", "variables"),
        DirectiveSpec("error", "utility"),
        DirectiveSpec("nothing", "utility"),
        DirectiveSpec("metadirective", "variant"),
        DirectiveSpec("begin metadirective", "block"),
    )
}


def association(leaves: tuple[DirectiveName, ...]) -> Association:
    """What a directive applies to. The innermost leaf decides."""
    return DIRECTIVES[leaves[-1]].association

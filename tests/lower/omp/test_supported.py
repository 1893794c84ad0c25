"""Each clause, modifier and list item that the tables allow changes the IR, or is refused at its line."""

import re

import pytest

from compiler_core.analysis import Analysis
from compiler_core.spec.clauses import CLAUSES
from compiler_core.spec.directives import DIRECTIVES

PROCEDURE = """subroutine p(a, x, y, n, c, u)
type t; integer :: f, g; end type
type(t) :: s
integer :: a(9), x, y, n
logical :: c
!$omp {directive}
{body}
end
"""
LINE = 6
USE = "a(1) = x + y + s%f"
BODIES = {
    "loop": f"do i = 1, 9\ndo j = 1, 9\n{USE}\nend do\nend do",
    "block": USE + "\n!$omp end {leaf}",
    "statement": "x = x + 1",
}
AT_LEAST = {"tile": "sizes(3)", "target update": "to(n)", "target enter data": "map(n)"}
AT_LEAST |= {"target exit data": "map(n)", "target data": "map(n)"}
ARGUMENTS = {"if": "c", "final": "c", "default": "private", "defaultmap": "to", "bind": "teams"}
MODIFIERS = {"depend": "in", "reduction": "+", "in_reduction": "+", "task_reduction": "+"}
DEFAULT_MAP_TYPES = {"target enter data": "to", "target exit data": "from"}
SPELLED = {"iterator": "iterator(k = 1:n)", "step": "step(3)", "mapper": "mapper(absent)"}

WITHOUT_EFFECT = {
    "a hint or a promise": "aligned nontemporal hint affinity absent contains holds no_openmp no_parallelism "
    "no_openmp_constructs no_openmp_routines full partial weak schedule:simd",
    "the default": "shared threads update reduction:default device:device_num map:tofrom defaultmap:all",
    "ordinary memory serves a predefined allocator": "allocate allocator uses_allocators",
    "the strongest form is used": "memscope flush:seq_cst flush:acq_rel flush:acquire flush:release "
    "flush:relaxed",
    "it names no directive": "otherwise",
    "the statement has only one form": "write compare",
    "every schedule is reproducible": "order:reproducible order:unconstrained",
}
INERT = {name for names in WITHOUT_EFFECT.values() for name in names.split()}


@pytest.fixture(scope="module")
def lower(tmp_path_factory):
    """Gives the host's IR, or None if the directive is refused."""
    folder = tmp_path_factory.mktemp("clauses")
    analysis, path = Analysis(folder), folder / "p.f90"

    def lowered(leaf, clause):
        least = "" if clause.startswith("sizes") else AT_LEAST.get(leaf, "")
        body = BODIES.get(DIRECTIVES[leaf].association, "").format(leaf=leaf)
        analysis.set_buffer(path, PROCEDURE.format(directive=f"{leaf} {least} {clause}", body=body))
        if "omp_lsp.opaque" not in (text := analysis.mlir(path, "host")):
            return text
        located = analysis.mlir(path, "host", locations=True)
        assert re.search(rf'call @omp_lsp\.opaque.*loc\(".*":[{LINE}{LINE + 1}]:', located), located
        return None

    return lowered


def written(spec, *modifiers, more=()):
    if spec.shape == "none" or spec.optional:
        return spec.name
    usual = "x" if spec.shape == "variables" else max(spec.keywords, default="2")
    arguments = ", ".join([ARGUMENTS.get(spec.name, usual), *more])
    spelled = ", ".join(
        filter(None, (*(SPELLED.get(word, word) for word in modifiers), MODIFIERS.get(spec.name)))
    )
    sides = (arguments, spelled) if spec.modifiers_last else (spelled, arguments)
    return f"{spec.name}({': '.join(filter(None, sides))})"


def executable_leaves(spec):
    kinds = "block", "loop", "statement", "standalone", "utility"
    return [leaf for leaf in sorted(spec.leaves) if DIRECTIVES[leaf].association in kinds]


@pytest.mark.parametrize("name", [name for name, spec in CLAUSES.items() if executable_leaves(spec)])
def test_no_clause_is_ignored(name, lower):
    spec, ignored = CLAUSES[name], []
    for leaf in executable_leaves(spec):
        plain = lower(leaf, written(spec))
        if plain and plain == lower(leaf, "") and INERT.isdisjoint({name, f"{leaf}:{name}"}):
            ignored.append(f"{leaf} {written(spec)}")
        if plain is None or name in INERT:
            continue
        modifiers = sorted(spec.modifiers - {DEFAULT_MAP_TYPES.get(leaf)})
        variants = [written(spec, word) for word in modifiers if f"{name}:{word}" not in INERT]
        if not spec.optional:
            variants += [written(spec, more=[item]) for item in ("y", "s%f", "s%absent", "/absent/")]
        ignored += [f"{leaf} {clause}" for clause in variants if lower(leaf, clause) == plain]
    assert ignored == []


@pytest.mark.parametrize(
    ("leaf", "clause"),
    [
        ("parallel", "num_threads(2) num_threads(3)"),
        ("parallel", "if(target: c)"),
        ("parallel", "firstprivate(s%f)"),
        ("parallel", "private(a(1))"),
        ("parallel", "private(/absent/)"),
        ("do", "bind(thread)"),
        ("do", "reduction(+: a(1:s%absent))"),
        ("atomic", "seq_cst(.false.)"),
        ("unroll", "nowait"),
        ("target", "map(to, from: x)"),
        ("target", "map(x) private(x)"),
        ("target", "has_device_addr(s%f)"),
        ("target", "map(iterator(real :: k = 1:2), to: a(k))"),
        ("target", "map(iterator(k = 1), to: a(k))"),
        ("task", "depend(iterator(k = 1:s%absent), in: a(k))"),
    ],
)
def test_what_planning_would_leave_out_is_refused(leaf, clause, lower):
    assert lower(leaf, "")
    assert lower(leaf, clause) is None

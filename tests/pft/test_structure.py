import subprocess

import pytest

from compiler_core.pft.location import Loc, locate, statement_text
from compiler_core.pft.nodes import Branch, Executable, OmpConstruct, Simple
from compiler_core.pft.outline import contained
from compiler_core.pft.printer import format_node
from compiler_core.pft.units import specification, unit_tree
from compiler_core.syntax.tree import children
from tests.pft.helpers import EVERY_CONSTRUCT, EVERY_CONSTRUCT_PATH, File
from tests.tools import tool


def sketch(node):
    if isinstance(node, Simple):
        return "."
    inside = " ".join(sketch(child) for child in children(node) if isinstance(child, Executable | Branch))
    if isinstance(node, OmpConstruct):
        return f"{node.stmt.name}({inside}){'!' if node.end else ''}"
    return f"{type(node).__name__.removesuffix('Construct')}({inside})"


def test_flang_accepts_every_construct(tmp_path):
    command = [tool("flang-22"), "-fopenmp", "-fsyntax-only", EVERY_CONSTRUCT_PATH]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == 0


def test_units(tmp_path):
    file = File(tmp_path, EVERY_CONSTRUCT)
    assert file.problems() == []
    assert ["/".join(unit.names) for unit in file.units] == [
        *("shapes", "shapes/shape_area", "shapes/joined", "shapes/scale", "shapes/walk", "shapes/walk/inner"),
        *("legacy", "main"),
    ]
    assert contained(file.db, file.unit("walk")) == (file.unit("inner"),)
    assert file.unit("inner").host == file.unit("walk")


def test_duplicate_and_unnamed_units(tmp_path):
    file = File(tmp_path, "subroutine a\nend\nsubroutine a\nend\nx = 1\nend\nblock data\nend")
    assert [(unit.name, *unit.ordinals) for unit in file.units] == [("a", 0), ("a", 1), ("", 0), ("", 1)]
    assert file.problems() == []


def test_fixed_form_names_that_begin_like_headers(tmp_path):
    lines = ["module subroutines", "integer functional(n)", "contains", "real function al(n)", "end", "end"]
    file = File(tmp_path, "".join(f"      {line}\n" for line in lines), "a.f")
    assert [unit.name for unit in file.units] == ["subroutines", "al"]
    assert file.specification("subroutines").declarations[0].stmt.entities[0].name.id == "functional"
    assert file.problems() == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("do 1 i=1,2; do 1 j=1,2; 1 x=1; y=2", "Do(Do(.)) ."),
        ("do 1 i=1,2; x=1; 1 end do", "Do(.)"),
        ("if (a) then; x=1; else if (b) then; else; x=2; end if", "If(Branch(.) Branch() Branch(.))"),
        ("!$omp do; do 1 i=1,2; 1 continue; !$omp end do nowait", "do(Do(.))!"),
        ("!$omp parallel do; !$omp tile sizes(2); do i=1,2; end do; x=1", "parallel do(tile(Do())) ."),
        ("!$omp target; block; x=1; end block; y=1", "target(Block(.)) ."),
        ("!$omp target; block; end block; !$omp end target", "target(Block())!"),
        ("!$omp target; block; end block; y=1; !$omp end target", "target(Block() .)!"),
        ("!$omp sections; x=1; !$omp section; y=1; !$omp end sections", "sections(. section(.))!"),
        ("!$omp atomic; x=x+1; y=1", "atomic(.) ."),
        ("!$omp atomic capture; y=x; x=1; !$omp end atomic", "atomic(. .)!"),
        ("!$omp ordered depend(source); !$omp ordered; x=1; !$omp end ordered", ". ordered(.)!"),
        ("a(i) = 1; data x /1/; y=1", ". . ."),
        ("do i=1,; do j=1,2; end do; end do; x=1", "Broken(Do()) ."),
        ("do i=1,2; do j=; end do; end do", "Do(Broken())"),
        ("do i=1,2; do j=; x=1; end do", "Do(. .)"),
        ("if (a) the; x=1; else; x=2; end if", "Broken(. .)"),
        ("if (a) then; x=1; end i; x=2", "Broken(.) ."),
        ("!$omp target map(; x=1; !$omp end target; x=2", "Broken(.) ."),
        ("!$omp target teams distr; do i=1,2; end do; x=2", "Broken(Do()) ."),
        ("!$omp tar; x=1; !$omp end target", "Broken(.)"),
        ("!$omp target; do i=1,2; !$omp end target", "target(Broken())!"),
    ],
)
def test_nesting(tmp_path, source, expected):
    file = File(tmp_path, source.replace("; ", "\n") + "\nend")
    assert " ".join(map(sketch, file.tree().body)) == expected
    assert len(file.problems()) == ("Broken" in expected or "=;" in source)


def test_specification(tmp_path):
    file = File(tmp_path, EVERY_CONSTRUCT)
    _, _, _, _, enum, shape, generic, interface, _, directive = file.specification("shapes").declarations
    assert [len(enum.enumerators), len(shape.components), len(shape.bindings), len(generic.procedures)] == [
        1
    ] * 4
    assert [body.header.name.id for body in interface.bodies] == ["outside", "other"]
    assert directive.stmt.name == "declare target"
    legacy = file.specification("legacy")
    assert [item.stmt.target.base.id for item in legacy.statement_functions] == ["twice"]
    assert [entry.name.id for entry in legacy.late] == ["again"]


def test_an_edit_recomputes_only_its_procedure(tmp_path):
    file = File(tmp_path, EVERY_CONSTRUCT)
    before = file.results()
    computed = []
    file.db.on_compute = lambda name, key: computed.append((name, key))
    file.edit("\n" + EVERY_CONSTRUCT.replace("a(i, j) = 0", "a(i, j) = 0\ntotal = 1")).results()
    assert {key.name for name, key in computed if name in ("specification", "unit_tree")} == {"scale"}
    assert file.specification("scale") is before[file.unit("scale")][0]


def test_a_unit_that_no_longer_exists_is_empty(tmp_path):
    file = File(tmp_path, EVERY_CONSTRUCT)
    unit = file.unit("scale")
    file.edit("")
    assert specification(file.db, unit).declarations == unit_tree(file.db, unit).body == ()


def test_locations_skip_contained_procedures(tmp_path):
    file = File(tmp_path, EVERY_CONSTRUCT)
    loc = Loc(file.unit("walk"), file.tree("walk").last, 4, 14)
    span = locate(file.db, loc)
    assert statement_text(file.db, loc) == "subroutine"
    assert EVERY_CONSTRUCT.splitlines()[span.line] == "  end subroutine walk"
    assert (span.column, span.end_column) == (6, 16)


def test_printer(tmp_path):
    file = File(tmp_path, "!$omp target loop\ndo i = 1, 2\n\nx = i\nend do\nend")
    assert format_node(file.db, file.unit(""), file.tree().body[0]).splitlines() == [
        "       <<OmpConstruct target > loop>>",
        "    1  !$omp target loop",
        "         <<DoConstruct>>",
        "    2    do i = 1, 2",
        "    4      x = i",
        "    5    end do",
    ]

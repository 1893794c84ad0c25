import pytest

from compiler_core.ide.hover.meanings import CLAUSE_MEANINGS, DIRECTIVE_MEANINGS
from compiler_core.spec.clauses import CLAUSES
from compiler_core.spec.directives import DIRECTIVES
from tests.ide.project import Project, start_of


def described(tmp_path, source):
    project = Project(tmp_path, source)
    return project.ide.describe(project.cursor)


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("real(8),  save :: a(2, 3), b(4) = 0, c; ‸b = 1; end", "real(8), save :: b(4) = 0"),
        ("integer n, m; parameter (n = 1, m = 2); i = ‸n; end", "integer n\nparameter (n = 1)"),
        ("dimension k(3); ‸k = 1; end", "integer(4) :: k  ! implicitly\ndimension k(3)"),
        ("real b; common /x/ a, b(0:(4)), c /y/ d; ‸b = 1; end", "real b\ncommon /x/ b(0:(4))"),
        ("real a(3); associate (b => a); ‸b = 1; end associate; end", "real(4) :: b(:)"),
        ("type t; real :: u, v(2); end type; type(t) x; integer v; x%‸v = 1; end", "real :: v(2)"),
        ("call ‸s(1); end; subroutine s(n); integer :: i, n; end", "subroutine s(n)\n  integer :: n"),
        ("x = ‸sum([1]); end", "sum(array, [dim], [mask])"),
    ],
)
def test_a_name_shows_its_own_declaration(tmp_path, source, code):
    assert described(tmp_path, source).code == code


def test_a_name_says_where_it_is_from_or_why_that_is_unknown(tmp_path):
    found = described(tmp_path, "module m; integer, parameter :: n = 2**3; end; use m; i = ‸n; end")
    assert found.sentences == ("Its value is 8.", "From the module `m`.")
    assert "`gone` was not found" in described(tmp_path, "use gone; i = ‸n; end").sentences[0]


def test_a_variable_in_a_region_shows_its_treatment(tmp_path):
    source = (
        "real a(9), b(9); !$omp target teams distribute parallel do map(to: b) reduction(+: s) private(t)"
    )
    project = Project(
        tmp_path, source + "; do i = 1, 9; «t» = «a»(«i») + «b»(i) + «x»; «s» = s + t; end do; «x» = 1; end"
    )
    said = [project.ide.describe(start_of(span)).sentences[:1] for span in project.marks]
    where = "In the `target teams distribute parallel do` on line 2: "
    assert [[sentence.removeprefix(where) for sentence in sentences] for sentences in said] == [
        ["`private` (a clause says so)."],
        ["implicitly `map(tofrom)` (the default for an array). Then shared by the threads."],
        ["`private` (the counter of a shared loop)."],
        ["`map(to)` (a clause says so). Then shared by the threads."],
        ["implicitly `firstprivate` (the default for a scalar). Then shared by the threads."],
        [
            "implicitly `map(tofrom)` (`reduction` on a combined `target` implies it)."
            " Then a private copy, combined by `reduction(+)`."
        ],
        [],
    ]


def test_directives_and_clauses_are_explained(tmp_path):
    assert (DIRECTIVE_MEANINGS.keys(), CLAUSE_MEANINGS.keys()) == (DIRECTIVES.keys(), CLAUSES.keys())
    project = Project(tmp_path, "!$omp «parallel do» «schedule(static)»; do i = 1, 2; end do; end")
    name, clause = (project.ide.describe(start_of(span)) for span in project.marks)
    assert [name.span, clause.span] == project.marks
    assert [sentence.split(":")[0] for sentence in name.sentences + clause.sentences] == [
        "`parallel`",
        "`do`",
        "`schedule`",
    ]

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compiler_core.syntax.statements import BadStatement
from tests.sema.marked import check_marks
from tests.syntax.helpers import fixed, free, omp, show

TREES = {
    "if(i) = 1": "Assignment(Apply(if, [i]), 1)",
    "real = 1": "Assignment(real, 1)",
    "do10i = 1.5": "Assignment(do10i, Constant(real, 1.5))",
    "do 10 i = 1, 5": "Do(Bounds(i, 1, 5), 10)",
    "do while = 1, 2": "Do(Bounds(while, 1, 2))",
    "rows: do while (a)": "Do(While(a), _, rows)",
    "p(1:) => a": "PointerAssignment(Apply(p, [Triplet(1)]), a)",
    "if (a) then = 1": "IfStatement(a, Assignment(then, 1))",
    "if (a) 1, 2, 3": "Goto([1 2 3], a, arithmetic)",
    "else if (a) then rows": "Else(a, rows)",
    "go to (1, 2), i": "Goto([1 2], i, computed)",
    "real*8 d1, e2(3)": "Declaration(TypeSpec(real, 8), [], [Entity(d1) Entity(e2, [3])])",
    "complex*16 z": "Declaration(TypeSpec(complex, 8), [], [Entity(z)])",
    "double precision x /1/": "Declaration(TypeSpec(real, 8, _, _, True), [], [Entity(x, _, _, _, 1)])",
    "character(3, kind=k) c*(*)": "Declaration(TypeSpec(character, k, 3), [], [Entity(c, _, _, Star())])",
    "type(real(8)), intent(in out) :: x": (
        "Declaration(TypeSpec(real, 8), [Attribute(intent(inout))], [Entity(x)])"
    ),
    "parameter (n = 4/2)": "Declaration(_, [Attribute(parameter)], [Entity(n, _, _, _, {4 / 2})])",
    "save /b/, x": "Declaration(_, [Attribute(save)], [Entity(/b/) Entity(x)])",
    "common x /a/ y(2), // z": (
        "Common([Group(_, [Entity(x)]) Group(a, [Entity(y, [2])]) Group(_, [Entity(z)])])"
    ),
    "data a, b /2*-1/ c /2*1Hx/": (
        "Data([DataSet([a b], [{2 * {-1}}]) DataSet([c], [{2 * Constant(hollerith, x)}])])"
    ),
    "implicit real*8 (a-c, x), integer (i)": (
        "Implicit([ImplicitRule(TypeSpec(real, 8), abcx) ImplicitRule(TypeSpec(integer), i)])"
    ),
    "use m, only: a => b, operator(.eq.)": (
        "Use(m, _, True, [Rename(a, b) Rename(operator(==), operator(==))])"
    ),
    "interface operator(/)": "InterfaceStart(operator(/))",
    "pointer (p, x(2))": "CrayPointer([p], [Entity(x, [2])])",
    "type isotope": "TypeStart(isotope)",
    "type is (t)": "Case(type, [], TypeSpec(type, _, _, t))",
    "pure real function f(x) result(y)": "Header(function, f, [x], [Attribute(pure)], TypeSpec(real), y)",
    "real function(3)": "Declaration(TypeSpec(real), [], [Entity(function, [3])])",
    "submodule (a:b) c": "Header(submodule, c, [], [], _, _, [a b])",
    "print *, a": "Io(print, [Keyword(fmt, Star())], [a])",
    "allocate (t :: a(n), stat=i)": "Allocate(TypeSpec(type, _, _, t), [Apply(a, [n]) Keyword(stat, i)])",
    "call k<<<g, b>>>(x)": "Call(k, [x], [g b])",
    "end block data b": "End(block data, b)",
}
VALID = """
abstract interface ; assign 10 to k ; associate (a => b(1), c => d) ; attributes(device) :: a
attributes(global) subroutine k(a) ; backspace 3 ; bind(c, name='x') :: /b/, y ; block data
call a%b(1)%c() ; call f(*10, &20) ; case (:1, 3:4) rows ; change team (t, a[*] => b, stat=i)
character*8, a, b*2(3) ; character*(*) function f(x) ; character(len=:), allocatable :: s(:)
class(*), pointer :: p => null() ; class is (t(4)) ; codimension a[2,*] ; critical (stat=i)
data (a(i), integer :: i=1,2) /1, 2/ ; dimension a(0:*) ; do 10, i = 1, 2 ; end file (3) ; entry e(x, *)
do concurrent (integer :: i=1:n:2, j=1:m, i>j) local(t) reduce(+:s) default(none) ; else where (a)
end interface assignment(=) ; end team (stat=i) ; enum, bind(c) :: e ; enumeration type, public :: e
end enumeration type ; enumerator :: a = 1, b ; equivalence (a, b(1)), (c, d) ; error stop 1, quiet=.true.
event post (e[1]) ; fail image ; final :: f ; flush (6) ; forall (i=1:n) a(i) = 0 ; form team (1, t)
format (1x, 5hdon't, a) ; function f() bind(c) result(r) ; generic, public :: write(formatted) => a, b
generic :: operator(//) => a ; go to k, (1, 2) ; if (a) if (b) 1, 2, 3 ; if (a) where (b) c = 1
implicit none (type, external) ; implicit character*(2) (c), real(8) (d) ; import, only: a ; import
inquire (iolength=n) a ; integer, len :: n ; integer function f*4(x) ; lock (l) ; module procedure :: a, b
module subroutine s ; namelist /a/ x, y /b/ z ; notify wait (n) ; nullify (p) ; pause 'x' ; private
procedure(real(8)), pointer, nopass :: p ; procedure(), pointer :: p ; procedure, pass(x) :: a => b
rank (*) ; rank default ; read 10, a ; read (5, *, end=10) ; real, rank(2) :: a ; real a(..) ; return 1
real, codimension[*] :: a ; select rank (a => b) ; sequence ; stop ; sync all ; sync images (*)
type, extends(b), abstract :: t(k) ; typeof(a) :: b ; use, non_intrinsic :: m, a => b ; use m, only:
where (a) b = 1 ; write (*, fmt=*), ((a(i, j), i=1,2), j=1,2) ; x = a(@v) ; call f((a ? b : .nil.))
"""
STATEMENTS = [text.strip() for line in VALID.strip().splitlines() for text in line.split(";")]


@pytest.mark.parametrize(("text", "tree"), TREES.items())
def test_tree(text, tree):
    assert show(free(text)) == tree
    assert show(fixed(text.replace(" ", ""))) == tree


@pytest.mark.parametrize("text", STATEMENTS)
def test_a_valid_statement_reads_the_same_in_both_forms(text):
    stmt = free(text)
    assert not isinstance(stmt, BadStatement), stmt
    assert show(fixed(text)) == show(stmt)
    assert show(free(text.upper())).lower() == show(stmt).lower()


@pytest.mark.parametrize(
    ("text", "message", "marked", "role", "construct"),
    [
        ("x = f(a, (b)", "this `(` is never closed", "(", "action", ""),
        ("x = a)", "this `)` closes nothing", ")", "action", ""),
        ("print *, 'ab", "this string has no closing quote", "'ab", "action", ""),
        ("x = a +", "this statement is incomplete: expected an expression at its end", "+", "action", ""),
        ("x = b'12'", "this is not a binary, octal or hexadecimal constant", "b'12'", "action", ""),
        ("x = z'fg'", "this is not a binary, octal or hexadecimal constant", "z'fg'", "action", ""),
        ("x = a Bc", "`Bc` is not expected here", "Bc", "action", ""),
        ("x = a < b < c", "expected `.and.` or `.or.` before `<`", "<", "action", ""),
        ("real, alocatable :: a", "expected an attribute, not `alocatable`", "alocatable", "declaration", ""),
        ("do i = 1, , 2", "expected an expression, not `,`", ",", "opener", "do"),
        ("if (a) the", "expected `then` or a simple statement, not `the`", "the", "opener", "if"),
        ("else if", "this statement is incomplete: expected a condition at its end", "f", "divider", "if"),
        ("subroutine s(a, 1)", "expected the name of an argument", "1", "opener", "subroutine"),
        ("end dp", "expected what this `end` closes, as in `end do`, not `dp`", "dp", "closer", ""),
    ],
)
def test_error(text, message, marked, role, construct):
    bad = free(text)
    assert (bad.message, text[bad.start : bad.end], bad.role, bad.construct) == (
        message,
        marked,
        role,
        construct,
    )


def test_identical_statements_share_one_parse():
    assert free("a = " + "b") is free("a = b")


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(
    st.sampled_from([*STATEMENTS, *TREES]),
    st.integers(0, 60),
    st.integers(0, 9),
    st.text("()[]/,:=*'h1. é", max_size=2),
)
def test_a_damaged_statement_never_raises(text, start, length, insert):
    damaged = text[:start] + insert + text[start + length :]
    for stmt in (free(damaged), fixed(damaged), omp(damaged)):
        assert not isinstance(stmt, BadStatement) or 0 <= stmt.start <= stmt.end <= len(damaged)


def test_unsigned_is_read_and_then_unknown(tmp_path):
    source = (
        "implicit none; unsigned(8), parameter :: a = 1u_8; unsigned b(2); b = [unsigned :: 2U, «c»]; end"
    )
    check_marks(tmp_path, source)
    assert free("type(unsigned) x").type.name == "type"

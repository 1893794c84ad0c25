import pytest

from compiler_core.syntax.expressions import Name
from compiler_core.syntax.tables import TABLES
from compiler_core.syntax.tree import walk
from tests.syntax.helpers import fixed, free, show
from tools.grammar_tables import build_parser, tables_text

EXPRESSIONS = {
    "a - b + c * d / e": "{a - b + {c * d / e}}",
    "-a ** b ** c": "{-{a ** {b ** c}}}",
    "-a * b + c": "{{-{a * b}} + c}",
    "a * -b * c": "{a * {-b} * c}",
    "a ** -b * c": "{{a ** {-b}} * c}",
    ".not. a .EQ. b .and. c .or. d .xor. e": "{{{{.not.{a == b}} .and. c} .or. d} .neqv. e}",
    "a // b == c": "{{a // b} == c}",
    ".inv. a ** b .cross. c .or. d": "{{{.inv.a} ** b} .cross. {c .or. d}}",
    "1.eq.2": "{1 == 2}",
    "1.e2": "Constant(real, 1.e2)",
    "0._wp .and. b": "{Constant(real, 0., wp) .and. b}",
    "1.D0.lt..5_8": "{Constant(real, 1.d0) < Constant(real, .5, 8)}",
    ".TRUE._lk": "Constant(logical, true, lk)",
    "Z'fF'": "Constant(boz, zff)",
    "'17'o": "Constant(boz, o17)",
    "k_'It''s ('": "Constant(character, It's (, k)",
    "f(4Ha')B, 1)": "Apply(f, [Constant(hollerith, a')B) 1])",
    "(a + b) + c": "{Paren({a + b}) + c}",
    "(1, -2)": "ComplexConstant(1, {-2})",
    "a(1::2, :, :n)": "Apply(a, [Triplet(1, _, 2) Triplet() Triplet(_, n)])",
    "a%b(i)[2]%c": "Component(Coindexed(Apply(Component(a, b), [i]), [2]), c)",
    "f(dim=1, %val(y))": "Apply(f, [Keyword(dim, 1) {%valy}])",
    "(/ a/b, (i, i=1,n) /)": "ArrayConstructor(_, [{a / b} ImpliedDo([i], i, 1, n)])",
    "[real(8) ::]": "ArrayConstructor(TypeSpec(real, 8))",
    "(a ? b : c ? d : e)": "Conditional(a, b, Conditional(c, d, e))",
    "_NX + a$b": "{_nx + a$b}",
}


@pytest.mark.parametrize("read", [free, fixed])
@pytest.mark.parametrize(("text", "tree"), EXPRESSIONS.items())
def test_expression(read, text, tree):
    assert show(read(f"x = {text}").value) == tree


def test_the_grammar_has_no_conflicts_and_its_tables_are_in_date():
    assert tables_text(build_parser(strict=True)) == TABLES.read_text(), "run python -m tools.grammar_tables"


def test_offsets_lead_back_through_the_blanks_of_fixed_form():
    text = "IF (A B .GT. 1) CALL F OO('x y', C D(I))"
    written = [text[part.start : part.end] for part in walk(fixed(text)) if isinstance(part, Name)]
    assert written == ["A B", "F OO", "C D", "I"]


def test_a_long_sum_is_one_flat_chain():
    assert len(free("x = " + " + ".join(["a"] * 5000)).value.operands) == 5000


@pytest.mark.parametrize(
    "text",
    [
        "(" * 20_000 + "1" + ")" * 20_000,
        "f(" * 20_000,
        "a**" * 20_000 + "a",
        "-" * 20_000 + "a",
        "a" + "%b" * 20_000,
        "a" + "(1)" * 20_000,
    ],
    ids=range(6),
)
def test_past_a_limit(text):
    assert free(f"x = {text}").code == "limit-exceeded"

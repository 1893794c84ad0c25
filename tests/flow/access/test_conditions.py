"""What facts decide is true of every value that they allow."""

import itertools
import random

from compiler_core.flow.access.conditions import (
    All,
    Comparison,
    Not,
    assume,
    conjunction,
    decide,
    disjunction,
    negation,
)


def holds(condition, values):
    if isinstance(condition, Not):
        return not holds(condition.operand, values)
    if isinstance(condition, All):
        return all(holds(operand, values) for operand in condition.operands)
    value = values[condition.variables[0]]
    return value == condition.value if condition.relation == "==" else value < condition.value


def any_condition(chance, depth=2):
    if depth and chance.random() < 0.4:
        return chance.choice([conjunction, disjunction])([any_condition(chance, depth - 1) for _ in range(2)])
    comparison = Comparison("{}", chance.choice(["==", "<"]), chance.randrange(3), (chance.choice("mn"),))
    return negation(comparison) if chance.random() < 0.5 else comparison


def test_a_decision_never_contradicts_the_facts():
    chance, decided = random.Random(0), 0
    for _ in range(2000):
        given, asked = any_condition(chance), any_condition(chance)
        outcome = decide(asked, assume(given, frozenset()))
        decided += outcome is not None
        for m, n in itertools.product(range(-1, 4), repeat=2):
            if outcome is not None and holds(given, {"m": m, "n": n}):
                assert holds(asked, {"m": m, "n": n}) == outcome, (given, asked)
    assert decided > 300


def test_a_type_decides_the_tests_of_its_ancestors_and_its_siblings():
    def is_a(relation, name):
        return Comparison("type({})", relation, name, ("x",))

    facts = frozenset({is_a("extends", "shape/circle/")})
    asked = [
        is_a("extends", "shape/"),
        is_a("==", "shape/"),
        is_a("extends", "shape/box/"),
        is_a("==", "shape/circle/"),
    ]
    assert [decide(test, facts) for test in asked] == [True, False, False, None]

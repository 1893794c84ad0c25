"""Conditions in a normal form, so that two tests of the same thing can be seen to agree.

A condition becomes comparisons of a *subject* with a constant, joined by `All` and `Not`. The subject is a
template with a hole for each variable, which lets a caller put its arguments in the place of the dummies:

    .not. restart          Not(Comparison("{}", "==", True, (restart,)))
    mod(step, 10) /= 0     Not(Comparison("mod({},10)", "==", 0, (step,)))
    n > m                  Comparison("{}<{}", "==", True, (m, n))

A set of *facts* holds conditions that are known to be true. `decide` and `assume` are all the reasoning
there is. Whatever they cannot tell stays undecided.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, Literal, TypeVar

from compiler_core.patterns import regex
from compiler_core.records import NamedTuple

V = TypeVar("V", bound=Hashable)
W = TypeVar("W", bound=Hashable)
Value = int | bool | str
_REMAINDER = regex(r"mod(?:ulo)?\(\{\},([1-9]\d*)\)")
_INQUIRY = regex(r"(type|present|allocated|associated|size)\(\{\}(,\{\}|,\d+)?\)")


class Comparison(NamedTuple, Generic[V]):
    subject: str
    relation: Literal["==", "<", "extends"]
    value: Value
    variables: tuple[V, ...]


class Not(NamedTuple, Generic[V]):
    operand: Comparison[V] | All[V]


class All(NamedTuple, Generic[V]):
    operands: tuple[Condition[V], ...]
    variables: tuple[V, ...]


Condition = Comparison[V] | Not[V] | All[V]


def equals(variable: V, value: Value) -> Condition[V]:
    if value is False:
        return Not(Comparison("{}", "==", True, (variable,)))
    return Comparison("{}", "==", value, (variable,))


def variables_of(condition: Condition[V]) -> tuple[V, ...]:
    return condition.operand.variables if isinstance(condition, Not) else condition.variables


def negation(condition: Condition[V]) -> Condition[V]:
    return condition.operand if isinstance(condition, Not) else Not(condition)


def conjunction(operands: Iterable[Condition[V]]) -> Condition[V]:
    listed = tuple(operands)
    variables = dict.fromkeys(variable for operand in listed for variable in variables_of(operand))
    return listed[0] if len(listed) == 1 else All(listed, tuple(variables))


def disjunction(operands: Iterable[Condition[V]]) -> Condition[V]:
    return negation(conjunction(map(negation, operands)))


def rebound(condition: Condition[V], rename: Callable[[V], W | None]) -> Condition[W] | None:
    """With other variables. None if one of them has no counterpart."""
    if isinstance(condition, Not):
        operand = rebound(condition.operand, rename)
        return operand and negation(operand)
    if isinstance(condition, All):
        operands = [renamed for operand in condition.operands if (renamed := rebound(operand, rename))]
        return conjunction(operands) if len(operands) == len(condition.operands) else None
    variables = tuple(new for variable in condition.variables if (new := rename(variable)))
    is_whole = len(variables) == len(condition.variables)
    return Comparison(condition.subject, condition.relation, condition.value, variables) if is_whole else None


def comparisons_in(condition: Condition[V]) -> list[Comparison[V]]:
    if isinstance(condition, Not):
        return comparisons_in(condition.operand)
    if isinstance(condition, All):
        return [comparison for operand in condition.operands for comparison in comparisons_in(operand)]
    return [condition]


def _implied_type(known: Comparison[V], is_true: bool, asked: Comparison[V]) -> bool | None:
    """A type is spelt with its ancestors, as `shape/circle/`, so an extension starts with its parent."""
    known_type, asked_type = str(known.value), str(asked.value)
    if not is_true:
        return False if known.relation == "extends" and asked_type.startswith(known_type) else None
    if asked.relation == "extends" and known_type.startswith(asked_type):
        return True
    return None if known.relation == "extends" and asked_type.startswith(known_type) else False


def is_inquiry(condition: Condition[V]) -> bool:
    """Whether it asks only about a variable's type, size or existence, which no assignment changes."""
    return all(_INQUIRY.fullmatch(comparison.subject) for comparison in comparisons_in(condition))


def _implied(known: Comparison[V], is_true: bool, asked: Comparison[V]) -> bool | None:
    """What one comparison says about another with the same subject."""
    if known.relation == asked.relation == "==":
        return False if is_true else None
    if isinstance(known.value, str) or isinstance(asked.value, str):
        return _implied_type(known, is_true, asked) if "extends" in (known.relation, asked.relation) else None
    if known.relation == "==":
        return known.value < asked.value if is_true else None
    if is_true:
        return asked.relation == "<" if asked.value >= known.value else None
    return False if asked.value < known.value else None


def decide(condition: Condition[V], facts: frozenset[Condition[V]]) -> bool | None:
    if isinstance(condition, Not):
        outcome = decide(condition.operand, facts)
        return None if outcome is None else not outcome
    if condition in facts or Not(condition) in facts:
        return condition in facts
    if isinstance(condition, All):
        outcomes = [decide(operand, facts) for operand in condition.operands]
        return False if False in outcomes else None if None in outcomes else True
    if remainder := _REMAINDER.fullmatch(condition.subject):
        given = (fact for fact in facts if isinstance(fact, Comparison) and fact[:2] == ("{}", "=="))
        value = next((fact.value for fact in given if fact.variables == condition.variables), None)
        if isinstance(value, int) and value >= 0 and condition.relation == "==":
            return value % int(remainder[1]) == condition.value
    for fact in facts:
        known = fact.operand if isinstance(fact, Not) else fact
        if (
            isinstance(known, Comparison)
            and (known.subject, known.variables) == (condition.subject, condition.variables)
            and (outcome := _implied(known, known is fact, condition)) is not None
        ):
            return outcome
    return None


def assume(condition: Condition[V], facts: frozenset[Condition[V]]) -> frozenset[Condition[V]]:
    """The facts, with a condition that they leave undecided taken as true."""
    if isinstance(condition, All):
        for operand in condition.operands:
            facts = facts if decide(operand, facts) else assume(operand, facts)
        return facts
    if isinstance(condition, Not) and isinstance(condition.operand, All):
        undecided = [operand for operand in condition.operand.operands if decide(operand, facts) is None]
        if len(undecided) == 1:
            return assume(negation(undecided[0]), facts)
    return facts | {condition}

"""Integer expressions as sums of terms, and the boxes of array elements that they bound.

`2*i + n/2 - 1` is the constant -1 with the terms `2*i` and `1*(n/2)`. What is not linear, as `n/2`, is an
atom, and two atoms are equal if they are spelt alike. Two values can be compared only if their terms cancel.
Every comparison answers "is it provably so?", and what is not known proves nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence

from compiler_core.records import NamedTuple
from compiler_core.sema import typed
from compiler_core.sema.symbols import Variable


class Atom(NamedTuple):
    """A variable, or an expression that is not linear, by its spelling."""

    text: str
    names: frozenset[str]
    operator: str = ""
    """`*`, `/`, `min`, `max`, a remainder, or `merge` with the relation that its mask tests."""
    operands: tuple[Affine, ...] = ()
    is_lookup: bool = False
    """An element of an array."""


class Affine(NamedTuple):
    constant: int
    terms: frozenset[tuple[Atom, int]] = frozenset()

    @property
    def value(self) -> int | None:
        return None if self.terms else self.constant

    @property
    def names(self) -> frozenset[str]:
        return frozenset(name for atom, _ in self.terms for name in atom.names)

    @property
    def arithmetic_names(self) -> frozenset[str]:
        """Without those that only index an array."""
        atoms = (atom for atom, _ in self.terms if not atom.is_lookup)
        parts = ([operand.arithmetic_names for operand in atom.operands] or [atom.names] for atom in atoms)
        return frozenset(name for part in parts for names in part for name in names)

    def plus(self, other: Affine, times: int = 1) -> Affine:
        constant = self.constant + times * other.constant
        if not other.terms:
            return Affine(constant, self.terms)
        if not self.terms and times == 1:
            return Affine(constant, other.terms)
        terms = dict(self.terms)
        for atom, factor in other.terms:
            terms[atom] = terms.get(atom, 0) + times * factor
        return Affine(constant, frozenset(term for term in terms.items() if term[1]))

    def factor(self, name: str) -> int:
        return next((factor for atom, factor in self.terms if atom.text == name), 0)

    def replacing(self, name: str, value: Affine) -> Affine:
        rest = frozenset(term for term in self.terms if term[0].text != name)
        return Affine(self.constant, rest).plus(value, self.factor(name))

    def is_function_of(self, names: Container[str]) -> bool:
        """Whether the values of these scalars give its value."""
        return all(
            all(operand.is_function_of(names) for operand in atom.operands)
            if atom.operator
            else atom.text in names
            for atom, _ in self.terms
        )

    def __str__(self) -> str:
        parts = [
            f"{'-' if factor < 0 else '+'} {f'{abs(factor)}*' * (abs(factor) != 1)}{atom.text}"
            for atom, factor in sorted(self.terms, key=lambda term: (term[1] < 0, term[0].text))
        ]
        if self.constant or not parts:
            parts.append(f"{'-' if self.constant < 0 else '+'} {abs(self.constant)}")
        text = " ".join(parts)
        return text[2:] if text[0] == "+" else "-" + text[2:]


REMAINDERS = ("mod", "modulo")
ZERO, ONE = Affine(0), Affine(1)
_LONGEST_ATOM = 1000
"""In characters. Values are put in for variables, so each assignment could double it."""


def symbol(name: str) -> Affine:
    return _term(name, frozenset((name,)))


def _term(text: str, names: frozenset[str]) -> Affine:
    return Affine(0, frozenset({(Atom(text, names), 1)}))


def affine(expr: typed.Expr | None, known: Mapping[str, Affine]) -> Affine | None:
    """`known` has the values of some variables and inquiries."""
    match expr:
        case typed.Const():
            value = typed.integer_value(expr)
            return None if value is None else Affine(value)
        case typed.Var(rank=0, variable=variable):
            return known.get(variable.name) or symbol(variable.name)
        case typed.Field(rank=0, base=base, component=component) if holder := affine(base, {}):
            return _term(f"{holder}%{component.name}", holder.names)
        case typed.Unary(operator=operator, operand=operand) if inner := affine(operand, known):
            return ZERO.plus(inner, -1) if operator == "-" else inner
        case typed.Binary(operator="+" | "-" | "*" | "/" as operator, left=left, right=right):
            return _applied(operator, [affine(left, known), affine(right, known)])
        case typed.IntrinsicCall(name="min" | "max" | "mod" | "modulo" as name) if _is_whole(expr):
            return _applied(name, [_limit(argument, known) for argument in expr.arguments if argument])
        case typed.IntrinsicCall(name="merge", arguments=(chosen, other, typed.Binary() as mask)):
            parts = (chosen, other, mask.left, mask.right)
            is_whole = _is_whole(expr) and _is_whole(mask.left)
            return (
                _applied(f"merge {mask.operator}", [affine(part, known) for part in parts])
                if is_whole
                else None
            )
        case typed.IntrinsicCall(
            name="size" | "lbound" | "ubound" as name, arguments=(typed.Var(variable=array), dim, *_)
        ):
            text = inquiry(name, array, (affine(dim, known) or symbol("?")) if dim else None)
            return known.get(text) or (_term(text, frozenset()) if name == "size" else None)
    return None


def inquiry(name: str, array: Variable, dim: Affine | None) -> str:
    """How the atom for a size or a bound is spelt."""
    return f"{name}({array.name}, {dim})" if dim and array.rank > 1 else f"{name}({array.name})"


def _limit(expr: typed.Expr, known: Mapping[str, Affine]) -> Affine | None:
    """In a clamp, an array's element or bound is an atom too, so that the other operand is not lost."""
    match expr:
        case typed.Index(base=typed.Var(variable=array), subscripts=subscripts):
            values = [affine(part, known) if isinstance(part, typed.Expr) else None for part in subscripts]
            names = frozenset(name for value in values if value for name in value.names) | {array.name}
            atom = Atom(f"{array.name}({', '.join(map(str, values))})", names, is_lookup=True)
            return (
                Affine(0, frozenset({(atom, 1)})) if all(values) and len(atom.text) <= _LONGEST_ATOM else None
            )
        case typed.IntrinsicCall(name="lbound" | "ubound", arguments=(typed.Var(variable=array), dim, *_)):
            return affine(expr, known) or _term(
                f"{expr.name}({array.name}, {affine(dim, known)})", frozenset()
            )
    return affine(expr, known)


def _is_whole(expr: typed.Expr) -> bool:
    return expr.type.category == "integer" and not expr.rank


def _applied(operator: str, given: Sequence[Affine | None]) -> Affine | None:
    operands = tuple(filter(None, given))
    if len(operands) < max(len(given), 2):
        return None
    left, right = operands[:2]
    if operator in ("+", "-"):
        return left.plus(right, 1 if operator == "+" else -1)
    if operator == "*" and not (left.terms and right.terms):
        return ZERO.plus(left, right.constant) if left.terms else ZERO.plus(right, left.constant)
    if (
        operator in ("/", *REMAINDERS)
        and not (left.terms or right.terms)
        and left.constant >= 0 < right.constant
    ):
        return Affine(divmod(left.constant, right.constant)[operator != "/"])
    if operator in ("min", "max") and all(operand.terms == left.terms for operand in operands):
        return (min if operator == "min" else max)(operands, key=lambda operand: operand.constant)
    spelt = [str(operand) for operand in operands]
    if operator in ("*", "/"):
        text = operator.join(part if part.isalnum() else f"({part})" for part in spelt)
    elif operator.startswith("merge"):
        text = f"merge({spelt[0]}, {spelt[1]}, {spelt[2]} {operator.split()[1]} {spelt[3]})"
    else:
        text = f"{operator}({', '.join(spelt)})"
    atom = Atom(text, frozenset(name for operand in operands for name in operand.names), operator, operands)
    return Affine(0, frozenset({(atom, 1)})) if len(text) <= _LONGEST_ATOM else None


def substituted(value: Affine | None, value_of: Callable[[str], Affine | None]) -> Affine | None:
    """With a value in the place of each variable. None if one has none."""
    if value is None or not value.terms:
        return value
    total = Affine(value.constant)
    for atom, factor in value.terms:
        known = value_of(atom.text)
        if known is None and atom.operator:
            known = _applied(atom.operator, [substituted(operand, value_of) for operand in atom.operands])
        if known is None:
            return None
        total = total.plus(known, factor)
    return total


def difference(left: Affine | None, right: Affine | None) -> int | None:
    return left.constant - right.constant if left and right and left.terms == right.terms else None


def is_less(left: Affine | None, right: Affine | None) -> bool:
    return (difference(left, right) or 0) < 0


def is_at_most(left: Affine | None, right: Affine | None) -> bool:
    gap = difference(left, right)
    return gap is not None and gap <= 0


class Interval(NamedTuple):
    lower: Affine | None
    upper: Affine | None

    @property
    def extent(self) -> int | None:
        gap = difference(self.upper, self.lower)
        return None if gap is None else max(gap + 1, 0)

    def holds(self, other: Interval) -> bool:
        return is_at_most(self.lower, other.lower) and is_at_most(other.upper, self.upper)

    def meets(self, other: Interval) -> bool:
        """Neither is taken to be empty, so a common end is enough."""
        ends = (difference(mine, theirs) for mine, theirs in zip(self, other, strict=True))
        crossed = is_at_most(self.lower, other.upper) and is_at_most(other.lower, self.upper)
        return crossed or 0 in ends or self.holds(other) or other.holds(self)

    def __str__(self) -> str:
        return ":".join(dict.fromkeys(str(end or "") for end in self)) or ":"


Box = tuple[Interval, ...]
"""An interval for each subscript. One that is left out at the end is unknown."""


def are_disjoint(first: Box, second: Box) -> bool:
    pairs = zip(first, second, strict=False)
    return any(is_less(a.upper, b.lower) or is_less(b.upper, a.lower) for a, b in pairs)


def overlap(first: Box, second: Box) -> bool:
    return len(first) == len(second) and all(a.meets(b) for a, b in zip(first, second, strict=True))


def outside(box: Box, other: Box) -> Iterator[Box]:
    """The parts of `box` that lie beyond `other`."""
    for at, (mine, theirs) in enumerate(zip(box, other, strict=False)):
        if theirs.lower and is_less(mine.lower, theirs.lower):
            yield (*box[:at], Interval(mine.lower, theirs.lower.plus(ONE, -1)), *box[at + 1 :])
        if theirs.upper and is_less(theirs.upper, mine.upper):
            yield (*box[:at], Interval(theirs.upper.plus(ONE), mine.upper), *box[at + 1 :])


def size(box: Box) -> int | None:
    total = 1
    for interval in box:
        if interval.extent is None:
            return None
        total *= interval.extent
    return total

"""Turns a number into a valid program, as a subroutine, and several of them into one source file.

Each program prints lines that start with its number. They do not depend on whether its directives are obeyed.
"""

import random
import re

from tests.generated.expressions import Expressions
from tests.generated.nests import loop_nest

TYPES = ("integer", 4), ("integer", 8), ("real", 4), ("real", 8)
LENGTHS = (*range(1, 20), 31, 32, 33)

SUPPORT = """
module {name}
  implicit none
  type base
    {type} :: x
  end type
  type, extends(base) :: pair
    {type} :: y
  end type
  type view
    {type}, pointer :: p(:)
  end type
  {type}, pointer :: field(:)
contains
  subroutine fill(a, count, seed)
    integer :: count, seed, i
    {type} :: a(count)
    do i = 1, count
      seed = mod(seed*75 + 74, 65537)
      a(i) = mod(seed, 19) - 9
    end do
  end subroutine
  subroutine show(number, a, count)
    integer :: number, count, i
    {type} :: a(count)
    integer(8) :: digest
    digest = 0
    do i = 1, count
      digest = mod(digest*131 + int(a(i), 8), 1000000007_8)
      a(i) = mod(int(a(i), 8), 10_8)
    end do
    print '(2i12)', number, digest
  end subroutine
  elemental {type} function twice(x)
    {type}, intent(in) :: x
    twice = x + x
  end function
  pure function reversed(x)
    {type}, intent(in) :: x(:)
    {type} :: reversed(size(x))
    reversed = x(size(x):1:-1)
  end function
  elemental {type} function in_field(i)
    integer, intent(in) :: i
    in_field = field(i)
  end function
  elemental {type} function in_view(s, i)
    type(view), intent(in) :: s
    integer, intent(in) :: i
    in_view = s%p(i)
  end function
  function the_field()
    {type}, pointer :: the_field(:)
    the_field => field
  end function
end module
"""
SHOWN = {"a": "a, size(a)", "b": "b, n", "m": "m, 3*n"}


class ArrayProgram:
    """A few statements over `a` (2n + 1 elements), `b` (n) and `m` (n by 3), each followed by a digest."""

    def __init__(self, rng, number):
        self.rng, self.number, self.lower = rng, number, rng.randint(-3, 2)
        self.category, self.kind = rng.choice(TYPES)
        self.parts = {"a": self.section, "b": self.whole, "m": lambda: f"m(:, {rng.randint(1, 3)})"}
        self.make = Expressions(rng, self.category, self.kind, list(self.parts.values()))

    def section(self):
        first = self.lower + self.rng.randint(0, 1)
        return self.rng.choice(
            [
                f"a({first}:n + ({first - 1}))",
                f"a({first + 1}:n + ({first}))",
                f"a(n + ({first - 1}):{first}:-1)",
                f"a({first}:2*n + ({first - 2}):2)",
            ]
        )

    def whole(self):
        return self.rng.choice(["b", "b", "b(:)", "b(n:1:-1)", "b(v)"])

    def show(self, *names):
        return "".join(f"\ncall show({self.number}, {SHOWN[name]})" for name in names)

    def array_statement(self):
        rng, make, name = self.rng, self.make, self.rng.choice("abm")
        target = self.parts[name]()
        statement = make.one_of(
            lambda: f"{target} = <<{make.vector(rng.randint(1, 2))}>>",
            lambda: f"{target} = {make.scalar(rng.randint(1, 2))}",
            lambda: f"{target} = {make.scalar(1)}",
            lambda: (
                f"where ({make.mask()})\n{target} = <<{make.vector(1)}>>\n"
                f"elsewhere\n{target} = <<{make.leaf()}>>\nend where"
            ),
        )
        return self.somewhere(statement) + self.show(name)

    def extreme_at_an_end(self):
        """Vectorised loops go wrong in their tails."""
        name, sign = self.rng.choice([("maxval", ""), ("minval", "-")])
        planted = f"b({self.rng.choice(['n', 'n', '1', '(n + 1)/2'])}) = {sign}17"
        return f"{planted}{self.somewhere(f'b(1) = {name}(b)')}{self.show('b')}"

    def somewhere(self, statement):
        return (
            f"\n!$omp target\n{statement}\n!$omp end target" if self.rng.random() < 0.4 else f"\n{statement}"
        )

    def aliased_statement(self):
        rng, make = self.rng, self.make
        other = rng.choice(["p", "s%p", "field", "u", *["in_field(v)", "in_view(s, v)", "the_field()"] * 2])
        target = rng.choice([self.section(), "p", "s%p", "u"])
        value = f"<<{other}{rng.choice(['', f' - {make.leaf()}'])}>>"
        element = rng.choice(["p(n + 1 - i)", "in_field(v(i))", "in_view(s, n + 1 - i)", "u(v(i))"])
        records = "r%x", "r%base%x", "r(n:1:-1)%x", "r(n:1:-1)%base%x", "r(v)%y", "r%y"
        statement = make.one_of(
            lambda: f"{target} = {value}",
            lambda: f"{target} = {value}",
            lambda: f"where (<<{make.mask()}>>) {target} = {value}",
            lambda: f"forall (i = 1:n) {rng.choice(['p', 's%p', 'u'])}(i) = {element}",
            lambda: "r%x = b\nr%y = u\n{} = <<{}>>\nu = r%x - 3*r%y".format(*rng.choices(records, k=2)),
            lambda: f"w = u\nw = {rng.choice(['[w(2:), w]', 'w(n:1:-2)', 'pack(w, w > 0)'])}\nu(1) = sum(w)",
        )
        pointers = "".join(f"{name} => {self.section()}\n" for name in ("p", "s%p", "field"))
        return f"{pointers}associate (u => {self.section()})\n{statement}\nend associate" + self.show("a")

    def teams(self):
        rng, make = self.rng, self.make
        before = rng.choice(["m(1, k)", "m(n, k) + b(1)", "sum(m(:, k))", "maxval(m(:, k))", "minval(b)"])
        operator = rng.choice(["+", "max", "min"])
        combined = "total + m(i, k)" if operator == "+" else f"{operator}(total, m(i, k))"
        update = f"!$omp parallel do\ndo i = 1, n\nm(i, k) = m(i, k)*{make.number()} - pivot + b(i)\nend do"
        reduce = f"!$omp parallel do reduction({operator}: total)\ndo i = 1, n\ntotal = {combined}\nend do"
        between = "pivot = m(n, k) - total", "m(1, k) = m(n, k) + total", "if (total > 0) m(:, k) = -m(:, k)"
        steps = [rng.choice([update, update, reduce, rng.choice(between)]) for _ in range(rng.randint(1, 3))]
        body = "\n".join([f"pivot = {before}", "total = 1", *steps, rng.choice([update, between[1]])])
        sizes = f"num_teams({rng.randint(1, 4)}) thread_limit({rng.choice([1, 2, 3, 8])})"
        opening = f"!$omp target teams distribute {sizes} private(pivot, total)"
        return f"{opening}\ndo k = 1, 3\n{body}\nend do" + self.show("m")

    def text(self):
        rng, type_ = self.rng, f"{self.category}({self.kind})"
        length, bounds = LENGTHS[self.number % len(LENGTHS)], f"{self.lower}:2*n + ({self.lower})"
        attribute = rng.choice(["", "", "allocatable", "pointer"])
        if attribute:
            target = ", target" * (attribute == "allocatable")
            declared = f"integer :: n\n{type_}, {attribute}{target} :: a(:), b(:), m(:, :)"
            allocated = f"n = {length} + command_argument_count()\nallocate (a({bounds}), b(n), m(n, 3))"
        else:
            declared = f"integer, parameter :: n = {length}\n{type_}, target :: a({bounds})"
            declared, allocated = f"{declared}\n{type_} :: b(n), m(n, 3)", ""
        order = rng.sample(range(1, length + 1), length)
        last = rng.choice([self.array_statement, self.aliased_statement, self.teams])
        statements = "\n".join(
            [self.array_statement(), self.aliased_statement(), last(), self.extreme_at_an_end()]
        )
        return f"""
            subroutine program{self.number}
            use {self.category}{self.kind}
            implicit none
            {declared}
            {type_}, pointer :: p(:)
            {type_}, allocatable :: w(:)
            {type_} :: pivot, total
            type(view) :: s
            type(pair) :: r({length})
            integer :: i, j, k, seed, v({length})
            {allocated}
            v = {order}
            seed = {rng.randrange(65537)} + command_argument_count()
            call fill(a, size(a), seed); call fill(b, n, seed); call fill(m, 3*n, seed)
            {statements}
            end subroutine
        """


def program(number):
    rng = random.Random(number)
    return loop_nest(rng, number) if rng.random() < 0.15 else ArrayProgram(rng, number).text()


def source(numbers, for_gfortran=False):
    """gfortran 12 misses some temporaries, so it gets an array constructor for `<<value>>` and `forall`."""
    modules = (SUPPORT.format(name=f"{name}{kind}", type=f"{name}({kind})") for name, kind in TYPES)
    calls = (f"call program{number}\n" for number in numbers)
    text = "".join([*modules, *map(program, numbers), "\n", *calls, "end\n"])
    if not for_gfortran:
        return text.replace("<<", "").replace(">>", "")
    text = re.sub(r"forall \(i = 1:n\) (\S+)\(i\) = (.*)", r"\1 = [(\2, i = 1, n)]", text)
    return text.replace("<<", "[").replace(">>", "]")

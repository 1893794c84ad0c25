"""Random integer programs to port, which print checksums. A port must not change what they print.

`python -m tests.porting.generated FIRST LAST` tries more seeds than the tests do.
"""

import random
import sys
import tempfile
from pathlib import Path

from tests.porting.porting import ported, run_ours, run_with_gfortran

_INDICES = ["i"] * 14 + ["i + 1", "i - 1", "n + 1 - i", "1", "2*i", "2*i + 1", "idx(i)", "i + n", "m", "j"]
_OUTER = ["j"] * 12 + ["j - 1", "j + 1", "1", "i"]


def _nest(chance):
    def element():
        name = chance.choice("aabbcdw")
        if name == "w":
            return f"w({chance.choice('123')})"
        if name in "ab":
            return f"{name}({chance.choice(_INDICES)}, {chance.choice(_OUTER)})"
        return f"{name}({chance.choice(['i + n*(j - 1)'] * 6 + ['i + n*j', 'j', 'i', 'i + j'])})"

    def value():
        operands = [element, element, lambda: chance.choice(["i", "j", "7", "i", "j", "t", "m"])]
        return " + ".join(chance.choice(operands)() for _ in range(chance.randint(1, 2)))

    def statement():
        return chance.choice([
            lambda: f"{element()} = mod({value()}, 97)",
            lambda: f"{element()} = mod({value()}, 97)",
            lambda: f"a(i, j) = mod({value()}, 89)",
            lambda: f"t = {value()}",
            lambda: f"m = {chance.choice(['i', 'i + 1', 'idx(i)'])}",
            lambda: f"s = s + {value()}",
            lambda: f"if ({element()} > s) s = i",
            lambda: f"top = max(top, {value()})",
            lambda: f"do k = {chance.choice('112')}, {chance.choice('233')}\nw(k) = {value()}\nend do",
            lambda: "w(1) = i\ndo k = 2, 3\nw(k) = w(k - 1) + j\nend do",
            lambda: f"call put({chance.choice(['t', element()])}, {chance.choice(['i', 'j', '5'])})",
            lambda: f"call perhaps({chance.choice(['t', element()])}, i + j)",
            lambda: f"if (mod(i + j, 5) == 0) {chance.choice(['cycle', 'cycle', 'exit'])}",
            lambda: f"if ({chance.choice(['i == 1', 'j == 1', 'i > 3'])}) then\n{statement()}\nend if",
            lambda: f"where (w > 5) w = {chance.choice('ij')}",
        ])()  # fmt: skip

    inner = chance.choice(["1, n", "1, n", "2, n", "1, n, 2", "n, 1, -1", "1, j", "1, none"])
    lines = ["do j = 1, n", f"do i = {inner}"]
    lines += (statement() for _ in range(chance.randint(1, 4)))
    after = ", ".join(name for name in ("t", "sum(w)", "m", "k", "i") if chance.random() < 0.15)
    return "\n".join([*lines, "end do", "end do", f"print *, {after or 0}"])


def nests(seed, count=12):
    """Each nest is in a subroutine of its own."""
    chance = random.Random(seed)
    routines = [
        f"""subroutine case{number}(n, none)
integer :: n, none, i, j, k, m, s, t, top, w(3), idx(9), a(0:19, 0:10), b(0:19, 0:10), c(99), d(99)
a = pattern(20, 11); b = 2*a; c = [(k, k = 1, 99)]; d = 3
idx = [2, 2, 1, 5, 4, 9, 9, 3, 1]; w = 4; s = 1; t = 2; m = 3; top = 0; k = 0
{_nest(chance)}
print *, {number}, sum(a*pattern(20, 11)), sum(b*pattern(20, 11)), sum(c*[(k, k = 1, 99)]), sum(d*c), s, top
end subroutine"""
        for number in range(count)
    ]
    calls = "\n".join(f"call case{number}(8, 0)" for number in range(count))
    return f"""module cases
implicit none
contains
function pattern(rows, columns)
integer :: rows, columns, pattern(rows, columns), k
pattern = reshape([(mod(k*k, 31), k = 1, rows*columns)], [rows, columns])
end function
subroutine put(x, y)
integer :: x, y
x = 3*y
end subroutine
subroutine perhaps(x, y)
integer :: x, y
if (mod(y, 3) == 0) x = y
end subroutine
{chr(10).join(routines)}
end module
use cases
{calls}
end
"""


def steps(seed):
    """A loop over time, with kernels and host code mixed. It starts on the line that says `step =`."""
    chance = random.Random(seed)

    def block(names, depth, callable_, leaving):
        return "\n".join(statement(names, depth, callable_, leaving) for _ in range(chance.randint(1, 4)))

    def statement(names, depth, callable_, leaving):
        x, y, test = chance.choice(names), chance.choice(names), f"mod(tick, {chance.randint(2, 3)}) == 0"
        first = chance.choice("112")
        kernel = "!$omp target teams distribute parallel do\n"
        kernel += f"do i = {first}, 8\n{x}(i) = mod({y}(i) + i, 50)\nend do"
        simple = [
            kernel, kernel, kernel, "tick = tick + 1", f"print *, sum({x})", f"{x}(3) = mod({y}(2) + 1, 50)",
            f"{x} = tick", f"if ({test}) print *, {x}(4)", f"if ({test}) {x}(5) = 9", f"call show({x})",
            f"call touch({x}(2:7))", "call peek", f"if ({test}) {leaving}",
        ]  # fmt: skip
        if depth and chance.random() < 0.25:
            inner, other = (block(names, depth - 1, callable_, leaving) for _ in range(2))
            return chance.choice([
                f"if ({test}) then\n{inner}\nend if",
                f"if ({x}(2) > 20) then\n{inner}\nelse\n{other}\nend if",
                f"do k{depth} = 1, mod(tick, 3)\n{inner}\nend do",
            ])  # fmt: skip
        if callable_ and chance.random() < 0.3:
            x, y = chance.sample(names[:3] if len(names) > 3 else names[:2], 2)
            return f"call {chance.choice(callable_)}({x}, {y})"
        return chance.choice(simple)

    routines = [
        f"subroutine {name}(p, q)\ninteger :: p({shape}), q({shape}), i, k1, k2\n"
        f"{block('pqg', 2, below, 'return')}\nend subroutine"
        for name, shape, below in (("low", "8", []), ("high", ":", ["low"]))
    ]
    shown = ", ".join(name for name in "uvwg" if chance.random() < 0.6)
    return f"""module model
implicit none
integer :: g(8), tick
contains
subroutine show(x)
integer :: x(:)
print *, x
end subroutine
subroutine touch(x)
integer :: x(6)
x(2) = x(1) + 1
end subroutine
subroutine peek
print *, g(6)
end subroutine
{chr(10).join(routines)}
end module
use model
integer :: u(8), v(8), w(8), step, i, k1, k2
u = 1; v = 2; w = 3; g = 4; tick = 0
do step = 1, 5
tick = tick + 1
{block("uvwg", 2, ["low", "high"], chance.choice(["cycle", "exit"]))}
{block("uvwg", 2, ["low", "high"], "cycle")}
end do
print *, {shown or 0}
end
"""


def compare_nests(folder, seed):
    """Gives the number of kernels that were written."""
    source = nests(seed)
    result = ported(folder, source, "loop").text
    expected = run_with_gfortran(folder, source)
    assert run_with_gfortran(folder, result) == expected, seed
    assert run_ours(folder, result) == expected, seed
    return result.count("!$omp target")


def compare_steps(folder, seed):
    """Gives the number of updates that were written."""
    source = steps(seed)
    result = ported(folder, source, "data", "do step =").text
    if result != source:
        assert run_ours(folder, result) == run_with_gfortran(folder, source), seed
    return result.count("!$omp target update")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(int(sys.argv[1]), int(sys.argv[2])):
            print(
                number, compare_nests(Path(scratch), number), compare_steps(Path(scratch), number), flush=True
            )

"""Turns a number into a program of calls, pointers, branches, loops and data directives, and judges it.

    python -m tests.generated.mapping FIRST COUNT

Random statements are repaired until `memories.py` sees no mistake in any run. An odd number's program then
loses an update or has a map weakened. A warning is a contradiction if no run makes that mistake, with that
array, on one of the lines that the warning names.
"""

import argparse
import random
import re
from collections import Counter
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

from compiler_core.analysis import Analysis
from tests.generated.memories import CONDITIONS, PARTS, WHOLE, Runs, Statement

PROCEDURES = 3
POINTERS = "p", "q"
FLAGS = [text for text in CONDITIONS if re.search(r"f\d|mode", text)]
MODULE = """\
module fields
  implicit none
  integer, parameter :: n = 2000
  type pair
    integer :: u(n), v(n)
  end type
  type(pair), target :: s
  integer, target :: a(n), b(n), m(n, 2)
  integer, allocatable, target :: c(:)
  integer, pointer :: p(:), q(:), spare(:)
  integer :: mode
  logical :: f1, f2
contains
  function view(x)
    integer, target :: x(:)
    integer, pointer :: view(:)
    view => x
  end function"""
PROCEDURE = """\
  subroutine work{}(x, y, on)
    integer, target :: x(:), y(:)
    logical, intent(in) :: on
    integer :: i, step"""
MAIN = """\
end module
program main
  use fields
  implicit none
  integer :: i, step
  i = command_argument_count()
  f1 = btest(i, 0); f2 = btest(i, 1); mode = i/4
  allocate(c(n))
  a = 1; b = 1; c = 1; m = 1; s%u = 1; s%v = 1
  p => a; q => b
  !$omp target enter data map(to: m, s)"""
WEAKER = {"tofrom": ["to", "from"], "to": ["alloc"], "from": ["release"], "always, to": ["to"]}
SIDES = {
    "stale-host-read": {"host"},
    "lost-device-write": {"host", "device"},
    "stale-device-read": {"device"},
    "uninitialized-device-read": {"host", "device"},
    "ineffective-map": {"host", "device"},
    "not-present": {"absent"},
}


class Writer:
    """Random statements. A procedure calls only later ones, and no jump leaves a `target data` region."""

    def __init__(self, rng):
        self.rng = rng
        self.arrays = rng.sample(WHOLE, 2) + rng.sample(PARTS, rng.choice([0, 0, 2]))
        self.pointers = list(POINTERS) * (rng.random() < 0.5)

    def program(self):
        bodies = [self.block(0, 2, [], [])]
        bodies += [self.block(unit + 1, 2, ["on", ".not. on"], ["return"]) for unit in range(PROCEDURES)]
        main = bodies[0] + self.block(0, 2, [], [])
        for name in self.arrays[:2]:
            if self.rng.random() < 0.8:
                main = [self.mapping(name, "", main)]
        return [main + [Statement("print", name) for name in self.arrays], *bodies[1:]]

    def mapping(self, name, condition, body, kind=None):
        choice = self.rng.choice
        if (kind or choice(["data", "enter"])) == "data":
            how = choice(["tofrom", "tofrom", "tofrom", "to", "from", "alloc", "always, tofrom"])
            return Statement("data", name, how=how, condition=condition, body=body)
        how, closing = choice(["to", "to", "alloc", "always, to"]), choice(["from", "from", "release"])
        return Statement("enter", name, how=how, closing=closing, condition=condition, body=body)

    def block(self, unit, depth, tests, jumps):
        return [self.statement(unit, depth, tests, jumps) for _ in range(self.rng.randint(2, 2 + depth))]

    def statement(self, unit, depth, tests, jumps):
        rng = self.rng
        fixed = self.arrays + ["x", "y"] * 2 * bool(unit)
        name, source = rng.choices(fixed + self.pointers, k=2)
        test = rng.choice(tests if tests and rng.random() < 0.4 else FLAGS)
        clause = test if rng.random() < 0.15 else ""
        kinds = ["kernel"] * 5 + ["assign", "print"] * 2 + ["call"] * 3 * (unit < PROCEDURES) + jumps[-2:]
        kinds += ["point", "get", "swap"] * bool(self.pointers)
        kinds += ["if", "if", "if", "skip", "do", "do", "data", "enter"] * bool(depth)
        match kind := rng.choice(kinds):
            case "kernel" | "assign":
                source = rng.choice([name, source, ""])
                if kind == "assign":
                    return Statement(kind, name, source)
                how = rng.choice(["", "", "", "tofrom", "from", "to", "always, tofrom", "present, alloc"])
                return Statement(kind, name, source, "" if name in PARTS else how, condition=clause)
            case "print":
                return Statement(kind, name)
            case "call":
                condition = rng.choice([test, ".true.", ".false."])
                return Statement(
                    kind, name, source, condition=condition, callee=rng.randint(unit + 1, PROCEDURES)
                )
            case "point" | "get":
                return Statement(kind, rng.choice(POINTERS), source)
            case "swap":
                return Statement(kind)
            case "if" | "skip":
                body, otherwise = (self.block(unit, depth - 1, tests, jumps) for _ in range(2))
                has_else = kind == "if" and rng.random() < 0.4
                return Statement(kind, condition=test, body=body, otherwise=otherwise * has_else)
            case "do" if "step > 1" not in tests:
                tests = [*tests, "step == 1", "step > 1", "mod(step, 2) == 0"]
                return Statement(
                    kind, body=self.block(unit, depth - 1, tests, [*jumps, rng.choice(["exit", "cycle"])])
                )
            case "do" | "data" | "enter":
                kind = "enter" if kind == "enter" else "data"
                body = self.block(unit, depth - 1, tests, jumps if kind == "enter" else [])
                return self.mapping(rng.choice(fixed), clause, body, kind)
        return Statement(kind, condition=test)


def places(bodies):
    """Each statement, with the list that holds it."""
    for body in bodies:
        for statement in body:
            yield statement, body
            yield from places([statement.body, statement.otherwise])


def repair(program, rng):
    """Puts an update before each wrong read, with a condition if need be. A read that none helps goes."""
    runs = Runs(program)
    while runs.mistakes:
        mistake = next(iter(runs.mistakes))
        body = dict(places(program))[mistake.statement]
        index = body.index(mistake.statement)
        direction = {"host": "from", "device": "to"}.get(mistake.kind)
        for condition in ["", *rng.sample(FLAGS, 3)] if direction else []:
            body.insert(index, Statement("update", mistake.name, how=direction, condition=condition))
            after = Runs(program)
            if mistake not in after.mistakes and after.mistakes.keys() < runs.mistakes.keys():
                break
            del body[index]
        else:
            del body[index]
            after = Runs(program)
        runs = after
    prune(program, runs)


def prune(program, runs):
    """No run can bear out a warning about a statement that none reaches."""
    for statement, body in list(places(program)):
        if statement not in runs.reached:
            body.remove(statement)


def spoil(program, rng):
    """Makes the first of the possible slips that some run shows, if there is one."""
    slips = [(at, "condition", ".false.") for at, _ in places(program) if at.kind == "update"]
    for at, _ in places(program):
        for part in ("how", "closing") if at.kind != "update" else ():
            slips += [
                (at, part, how)
                for how in WEAKER.get(getattr(at, part), [])
                if part == "closing" or how != "release"
            ]
    for at, part, wrong in rng.sample(slips, len(slips)):
        right = getattr(at, part)
        setattr(at, part, wrong)
        if Runs(program).mistakes:
            if at.kind == "update":
                dict(places(program))[at].remove(at)
            return
        setattr(at, part, right)


def generate(number):
    rng = random.Random(number)
    program = Writer(rng).program()
    repair(program, rng)
    if number % 2:
        spoil(program, rng)
    return program


def element(name):
    return name.replace(":", "i") if ":" in name else f"{name}(i)"


def write(body, lines, indent):
    def add(*texts):
        lines.extend(indent + text for text in texts)

    for at in body:
        at.line = len(lines)
        clause = f" if({at.condition})" * bool(at.condition)
        match at.kind:
            case "kernel":
                clauses = f" map({at.how}: {at.name})" * bool(at.how) + clause.replace("(", "(target: ", 1)
                value = f"mod({element(at.source)} + {at.line}, 1000)" if at.source else at.line
                add(f"!$omp target teams distribute parallel do{clauses}", "do i = 1, n")
                add(f"  {element(at.name)} = {value}", "end do")
            case "assign":
                add(f"{at.name} = " + (f"mod({at.source} + {at.line}, 1000)" if at.source else str(at.line)))
            case "print":
                add(f"print '(i0)', maxval({at.name})")
            case "update":
                add(f"!$omp target update {at.how}({at.name}){clause}")
            case "point" | "get":
                add(f"{at.name} => " + (at.source if at.kind == "point" else f"view({at.source})"))
            case "swap":
                add("spare => p; p => q; q => spare")
            case "call":
                add(f"call work{at.callee}({at.name}, {at.source}, {at.condition})")
            case "return" | "exit" | "cycle":
                add(f"if ({at.condition}) {at.kind}")
            case _:
                opening, closing = {
                    "if": (f"if ({at.condition}) then", "end if"),
                    "skip": (f"if ({at.condition}) go to {at.line}", f"{at.line} continue"),
                    "do": ("do step = 1, 3", "end do"),
                    "data": (f"!$omp target data map({at.how}: {at.name}){clause}", "!$omp end target data"),
                    "enter": (
                        f"!$omp target enter data map({at.how}: {at.name}){clause}",
                        f"!$omp target exit data map({at.closing}: {at.name}){clause}",
                    ),
                }[at.kind]
                add(opening)
                write(at.body, lines, indent + "  ")
                if at.otherwise:
                    add("else")
                    write(at.otherwise, lines, indent + "  ")
                add(closing)


def source(program):
    """Also gives each statement its line, from which the values that it assigns are made."""
    lines = MODULE.splitlines()
    called = {at.callee for at, _ in places(program)}
    for unit in sorted(called - {0}):
        lines += PROCEDURE.format(unit).splitlines()
        write(program[unit], lines, "    ")
        lines.append("  end subroutine")
    lines += MAIN.splitlines()
    write(program[0], lines, "  ")
    return "\n".join([*lines, "end program\n"])


def is_borne_out(warning, runs):
    lines = {warning.span.line, *(note.span.line for note in warning.related)}
    variable = re.search(r"`([\w%]+)", warning.message)[1]

    def is_named(at):
        return at.line in lines or (at.kind == "kernel" and at.line + 2 in lines)

    meant = {
        array
        for (at, name), arrays in runs.meanings.items()
        for array in arrays
        if variable in (name.split("(")[0], array.split("(")[0])
    }
    is_about_unset = warning.code == "uninitialized-device-read"
    if is_about_unset and any(is_named(at) and array in meant for at, array in runs.unset_copied_back):
        return True
    return any(
        mistake.kind in SIDES.get(warning.code, ())
        and mistake.array in meant
        and is_named(mistake.statement)
        and (mistake.is_unset or not is_about_unset)
        for mistake in runs.mistakes
    )


class Judge:
    def __init__(self, folder):
        self.analysis, self.path = Analysis(folder), folder / "main.f90"

    def __call__(self, program):
        """Whether the program is faulty, its warnings and errors, and the contradictions among them."""
        self.analysis.set_buffer(self.path, source(program))
        warnings = [found for found in self.analysis.diagnostics(self.path) if found.severity != "hint"]
        runs = Runs(program)
        return bool(runs.mistakes), warnings, [found for found in warnings if not is_borne_out(found, runs)]


def shrink(program, judge):
    """Removes statements, constructs and clauses for as long as the first contradiction's code stays one."""
    was_faulty, _, contradictions = judge(program)
    if not contradictions:
        raise SystemExit("no warning contradicts this program's runs")
    code = contradictions[0].code

    def attempt(index, change):
        smaller = deepcopy(program)
        at, body = list(places(smaller))[index]
        if change == "remove" or (change == "unwrap" and at.body):
            body[body.index(at) : body.index(at) + 1] = at.body * (change == "unwrap")
        elif change == "clause" and at.condition and at.kind in ("kernel", "update", "data", "enter"):
            at.condition = ""
        else:
            return None
        if at.kind == "do" and change == "unwrap" and re.search("step|'exit|'cycle", repr(at.body)):
            return None
        runs = Runs(smaller)
        prune(smaller, runs)
        if runs.mistakes and not was_faulty:
            return None
        return smaller if code in [found.code for found in judge(smaller)[2]] else None

    for change in ("remove", "unwrap", "clause", "remove"):
        index = 0
        while index < len(list(places(program))):
            smaller = attempt(index, change)
            program, index = smaller or program, index + (not smaller)
    return program


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--print", action="store_true", help="print the first program's source instead")
    parser.add_argument(
        "--shrink", action="store_true", help="print what is left of it around a contradiction"
    )
    args = parser.parse_args()
    if args.print:
        return print(source(generate(args.first)), end="")
    totals = Counter()
    with TemporaryDirectory() as folder:
        judge = Judge(Path(folder))
        if args.shrink:
            return print(source(shrink(generate(args.first), judge)), end="")
        for number in range(args.first, args.first + args.count):
            is_faulty, warnings, contradictions = judge(generate(number))
            for found in contradictions:
                print(f"{number}: line {found.span.line + 1}: {found.message} [{found.code}]", flush=True)
            totals.update(
                {
                    "correct programs": int(not is_faulty),
                    "of them with a warning": int(not is_faulty and bool(warnings)),
                    "faulty programs": int(is_faulty),
                    "of them found": int(len(warnings) > len(contradictions)) * is_faulty,
                    "warnings": len(warnings),
                    "contradictions": len(contradictions),
                }
            )
    print(", ".join(f"{total} {what}" for what, total in totals.items()))
    raise SystemExit(bool(totals["contradictions"]))


if __name__ == "__main__":
    main()

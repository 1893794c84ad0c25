"""Executes the programs of `mapping.py` on a model of two memories, and notes each wrong read.

It follows OpenMP 5.2, section 5.8.3, and shares nothing with the analysis. An array's elements are equal,
so one number stands for each copy. A copy is stale if the array was written on the other side since.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

RUNS = 12
"""A program's number of arguments gives `f1`, `f2` and `mode`, in every combination."""
WHOLE = "a", "b", "c"
PARTS = "m(:, 1)", "m(:, 2)", "s%u", "s%v"
"""These are mapped from the start, since OpenMP forbids extending a mapping."""
CONDITIONS = {
    "f1": lambda v: v["f1"],
    "f2": lambda v: v["f2"],
    ".not. f1": lambda v: not v["f1"],
    ".not. f2": lambda v: not v["f2"],
    "f1 .and. f2": lambda v: v["f1"] and v["f2"],
    "f1 .or. f2": lambda v: v["f1"] or v["f2"],
    "mode == 0": lambda v: v["mode"] == 0,
    "mode /= 0": lambda v: v["mode"] != 0,
    "mode == 1": lambda v: v["mode"] == 1,
    "on": lambda v: v["on"],
    ".not. on": lambda v: not v["on"],
    "step == 1": lambda v: v["step"] == 1,
    "step > 1": lambda v: v["step"] > 1,
    "mod(step, 2) == 0": lambda v: v["step"] % 2 == 0,
    ".true.": lambda v: True,
    ".false.": lambda v: False,
    "": lambda v: True,
}


@dataclass(eq=False)
class Statement:
    kind: str
    name: str = ""
    source: str = ""
    """What an assignment reads, a pointer's new target, or a call's second argument."""
    how: str = ""
    """A map type, or the direction of an update."""
    closing: str = ""
    """The map type of `exit data`."""
    condition: str = ""
    callee: int = 0
    body: list = field(default_factory=list)
    otherwise: list = field(default_factory=list)
    line: int = 0


@dataclass(frozen=True)
class Mistake:
    kind: str
    """`host` or `device` for a read there, `absent`, or `aliased` for two names of one array in a kernel."""
    statement: Statement
    name: str
    array: str
    is_unset: bool = False


class Runs:
    """Every execution of a program, which is a list of bodies with the main program first."""

    def __init__(self, program):
        self.program, self.mistakes, self.reached, self.printed = program, {}, set(), []
        self.meanings = defaultdict(set)
        self.unset_copied_back = set()
        for flags in range(RUNS):
            self.start()
            self.block(program[0], {"f1": flags & 1, "f2": flags & 2, "mode": flags // 4})

    def start(self):
        self.writes = count(1)
        self.newest = dict.fromkeys(WHOLE + PARTS, 0)
        self.copies = {"host": dict.fromkeys(WHOLE + PARTS, (0, 1)), "device": dict.fromkeys(PARTS, (0, 1))}
        self.references = dict.fromkeys(WHOLE, 0) | dict.fromkeys(PARTS, 1)
        self.pointers = {"p": "a", "q": "b"}
        self.printed.append([])

    def array(self, at, name, scope):
        array = self.pointers.get(name) or scope.get(name, name)
        self.meanings[at, name].add(array)
        return array

    def read(self, side, at, name, array):
        write, value = self.copies[side][array]
        if write != self.newest[array]:
            self.mistakes[Mistake(side, at, name, array, write is None)] = None
        return value

    def assign(self, side, at, scope):
        value = self.read(side, at, at.source, self.array(at, at.source, scope)) if at.source else 0
        array = self.array(at, at.name, scope)
        self.newest[array] = next(self.writes)
        self.copies[side][array] = self.newest[array], None if value is None else (value + at.line) % 1000

    def copy(self, at, array, direction):
        host, device = self.copies.values()
        if direction == "to":
            device[array] = host[array]
        else:
            host[array] = device[array]
            if host[array][0] is None:
                self.unset_copied_back.add((at, array))

    def enter(self, at, array, how):
        is_new = not self.references[array]
        self.references[array] += 1
        if is_new:
            self.copies["device"][array] = None, None
            if "present" in how:
                self.mistakes[Mistake("absent", at, at.name, array)] = None
        if how.endswith(("to", "tofrom")) and (is_new or "always" in how):
            self.copy(at, array, "to")

    def leave(self, at, array, how):
        self.references[array] -= 1
        if how.endswith("from") and (not self.references[array] or "always" in how):
            self.copy(at, array, "from")

    def kernel(self, at, scope):
        maps = {at.source: "tofrom"} if at.source else {}
        maps[at.name] = at.how or "tofrom"
        arrays = {self.array(at, name, scope): how for name, how in maps.items()}
        if len(arrays) < len(maps):
            self.mistakes[Mistake("aliased", at, "", "")] = None
        for array, how in arrays.items():
            self.enter(at, array, how)
        self.assign("device", at, scope)
        for array, how in arrays.items():
            self.leave(at, array, how)

    def block(self, body, scope):
        """Gives `return`, `exit` or `cycle` if one of them ended it."""
        for at in body:
            self.reached.add(at)
            if jump := self.execute(at, scope):
                return jump

    def execute(self, at, scope):
        holds = CONDITIONS[at.condition](scope)
        array = at.name and self.array(at, at.name, scope)
        match at.kind:
            case "kernel" if holds:
                self.kernel(at, scope)
            case "kernel" | "assign":
                self.assign("host", at, scope)
            case "print":
                self.printed[-1].append(self.read("host", at, at.name, array))
            case "update" if holds and self.references[array]:
                self.copy(at, array, at.how)
            case "point" | "get":
                self.pointers[at.name] = self.array(at, at.source, scope)
            case "swap":
                self.pointers = {"p": self.pointers["q"], "q": self.pointers["p"]}
            case "call":
                dummies = {"x": array, "y": self.array(at, at.source, scope), "on": holds}
                self.block(self.program[at.callee], scope | dummies)
            case "if":
                return self.block(at.body if holds else at.otherwise, scope)
            case "skip" if not holds:
                return self.block(at.body, scope)
            case "do":
                for step in 1, 2, 3:
                    if (jump := self.block(at.body, scope | {"step": step})) in ("return", "exit"):
                        return jump if jump == "return" else None
            case "data" | "enter":
                if holds:
                    self.enter(at, array, at.how)
                jump = self.block(at.body, scope)
                if holds and not jump:
                    self.leave(at, array, at.closing or at.how)
                return jump
            case "return" | "exit" | "cycle" if holds:
                return at.kind

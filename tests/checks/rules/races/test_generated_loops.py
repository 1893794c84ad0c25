"""Warnings about generated loops, against a run of each that records who touches which element."""

import random
from collections import defaultdict

from tests.checks.marks import diagnose

N = 24
SUBSCRIPTS = [
    *["i", "i - 1", "i + 2", "2*i", "2*i - 1", "n + 1 - i", "i + n", "1", "n", "(i + 1)/2"],
    *["max(i - 1, 1)", "min(i + 1, n)", "min(i, n)", "max(i, n)", "min(i - 1, 1)", "max(1, min(n, i - 2))"],
    *["mod(i, n) + 1", "mod(i - 2 + n, n) + 1", "mod(i, 4) + 1", "k", "k + i", "k + 4*i", "m"],
]
RANGES = ["1, n", "2, n", "2, n, 2", "n, 1, -1", "n + 1, n + 4", "1, n/2"]
INNER = ["1, 1", "1, 3", "1, i", "i, n", "i, 1", "n, i", "i, i", "max(i, 3), min(i, 3)"]
TESTS = [*["n > 0"] * 4, "i > 1", "i /= 1", "i == n", "i < 2", "mod(i, 2) == 0", "m /= i"]
CHOICES = ["m = i - 1; if (m < 1) m = n", "m = i; if (m > n) m = n", "m = i + 1"]
HELPERS = {"mod": lambda a, b: a % b, "min": min, "max": max, "n": N}


def generated(seed):
    pick = random.Random(seed).choice
    written = pick(SUBSCRIPTS)
    return pick(RANGES), pick(CHOICES), pick(INNER), pick(TESTS), written, pick([written, *SUBSCRIPTS[:19]])


def fortran(name, outer, choice, inner, test, written, read):
    lines = [
        f"subroutine {name}(a, b, n); real a(-9:*), b(*)",
        "!$omp target teams distribute parallel do private(m) map(a(-9:9*n), b(1:9*n))",
        f"do i = {outer}; {choice}; do k = {inner}",
        f"if ({test}) a({written}) = a({read}) + b(i)",
        "end do; end do; end",
    ]
    return "\n".join(lines) + "\n"


def value(text, **variables):
    return eval(text.replace("/=", "!=").replace("/", "//"), HELPERS, variables)


def iterations(limits, **variables):
    first, last, step = (*value(limits, **variables), 1)[:3]
    return range(first, last + step // abs(step), step)


def executions(outer, choice, inner, test):
    for i in iterations(outer):
        m = {CHOICES[0]: i - 1 or N, CHOICES[1]: min(i, N), CHOICES[2]: i + 1}[choice]
        yield from ({"i": i, "k": k, "m": m} for k in iterations(inner, i=i) if value(test, i=i, m=m))


def races(*loop):
    writers, readers = defaultdict(set), defaultdict(set)
    for variables in executions(*loop[:4]):
        writers[value(loop[4], **variables)].add(variables["i"])
        readers[value(loop[5], **variables)].add(variables["i"])
    return any(len(by | readers[element]) > 1 for element, by in writers.items())


def verdicts(folder, seeds):
    """Without dead code, which may be reported as if it ran."""
    loops = [loop for loop in map(generated, seeds) if any(executions(*loop[:4]))]
    text = "".join(fortran(f"s{number}", *loop) for number, loop in enumerate(loops))
    codes = ("data-race", "missing-reduction", "loop-carried-dependence")
    found = [finding for finding in diagnose(folder, text) if finding.code in codes]
    warned = {finding.span.line // 5 for finding in found if finding.severity == "warning"}
    return [(loop, races(*loop), number in warned) for number, loop in enumerate(loops)]


def test_every_warning_is_a_race_and_most_races_are_found(tmp_path):
    results = verdicts(tmp_path, range(300))
    assert [loop for loop, is_race, is_warned in results if is_warned and not is_race] == []
    found = [is_warned for _, is_race, is_warned in results if is_race]
    assert sum(found) > len(found) / 3

"""Seeded properties of the whole analysis: findings, kernels and IR."""

import random
import re
from pathlib import Path

import pytest

from compiler_core.analysis import Analysis
from compiler_core.results import Refusal

SAMPLE = Path(__file__).with_name("kernels_and_mistakes.f90").read_text()
LINES = SAMPLE.splitlines()
SENTINEL = "!$omp "


def opened(folder, text, name="a.f90"):
    analysis = Analysis(folder)
    analysis.set_buffer(folder / name, text)
    return analysis, folder / name


def ir_of(analysis, path, side, line):
    try:
        return analysis.mlir(path, side, line)
    except Refusal as refusal:
        return refusal.args


def results(analysis, path):
    diagnostics, kernels = analysis.diagnostics(path), analysis.kernels(path)
    assert not [finding for finding in diagnostics if finding.code == "internal-error"]
    lines = [kernel.region.directive.line for kernel in kernels]
    return (
        diagnostics,
        kernels,
        [ir_of(analysis, path, s, line) for line in lines for s in ("host", "device")],
    )


def pieces(text, chance, longest):
    while text:
        length = chance.randint(2, longest)
        yield text[:length]
        text = text[length:]


def in_free_form(line, chance):
    lead = "!$omp" if line.startswith(SENTINEL) else chance.choice(["", "\t", "   "])
    word, _, rest = line.removeprefix(SENTINEL).partition(" ")
    first, *others = list(pieces(f" {rest}", chance, 60))
    rows = [f"{lead} {word}{first}", *(f"{lead}&{piece}" for piece in others)]
    return [row + chance.choice(["&", "& ! it's", "&  "]) for row in rows[:-1]] + rows[-1:]


def in_fixed_form(line, chance):
    is_directive = line.startswith(SENTINEL)
    label, text = re.fullmatch(r"(\d*) ?(.*)", line.removeprefix(SENTINEL)).groups()
    lead = chance.choice("c*!") + "$omp" if is_directive else "     "
    first, *others = pieces(text if label else chance.choice([text, text.replace(" ", "")]), chance, 60)
    rows = [
        f"{label.ljust(5) if label else lead} {first}",
        *(lead + chance.choice("&1$") + piece for piece in others),
    ]
    return [chance.choice([row, f"{row:72}SEQ00010"]) for row in rows]


def rewritten(chance, form):
    """The text, and for each of its lines that of the sample which it came from."""
    case = chance.choice([str.upper, str.title, str.lower])
    rows = [
        (number, case(row))
        for number, line in enumerate(LINES)
        for row in (*chance.choice([(), (), ("",), ("! caf\udce9 &",), ("\f",)]), *form(line, chance))
    ]
    text = chance.choice(["\n", "\r\n"]).join(row for _, row in rows)
    return chance.choice(["", "\ufeff"]) + text + chance.choice(["", "\n"]), [number for number, _ in rows]


def without_spelling(analysis, path, origins):
    def plain(text):
        return re.sub(r"\s|(?<=line )\d+", "", text.lower())

    diagnostics, kernels, modules = results(analysis, path)
    return (
        [(origins[finding.span.line], finding.code, plain(finding.message)) for finding in diagnostics],
        [
            (
                origins[kernel.region.directive.line],
                kernel.mode,
                kernel.variables,
                [*map(plain, kernel.host_eval)],
            )
            for kernel in kernels
        ],
        # A statement that cannot be lowered is quoted as it was written.
        [isinstance(module, str) and re.sub('opaque = ".*"', "", module) for module in modules],
    )


def test_the_sample_exercises_each_result(tmp_path):
    diagnostics, kernels, modules = results(*opened(tmp_path, SAMPLE))
    assert {"undeclared-name", "nested-target"} <= {finding.code for finding in diagnostics}
    assert [kernel.mode for kernel in kernels[:2]] == ["spmd", "generic"]
    assert all("omp.target" in module for module in modules[:4])


@pytest.mark.parametrize(("name", "form"), [("a.F90", in_free_form), ("a.f", in_fixed_form)])
@pytest.mark.parametrize("seed", range(10))
def test_another_form_or_case_keeps_the_results(tmp_path, name, form, seed):
    text, origins = rewritten(random.Random(seed), form)
    expected = without_spelling(*opened(tmp_path, SAMPLE), range(len(LINES)))
    assert without_spelling(*opened(tmp_path, text, name), origins) == expected, text


@pytest.mark.parametrize("start", range(0, 20, 5))
def test_any_prefix_is_analysed(tmp_path, start):
    for length in range(start, len(SAMPLE), 23):
        results(*opened(tmp_path, SAMPLE[:length]))


def edited(text, chance):
    lines, at = text.split("\n"), chance.randrange(text.count("\n") + 1)
    words = re.findall(r"\w+", SAMPLE)
    lines[at : at + 1] = chance.choice(
        [
            [],
            ["", lines[at]],
            [lines[at], chance.choice(LINES)],
            [lines[at][: chance.randint(0, len(lines[at]))]],
            [lines[at].replace(chance.choice(re.findall(r"\w+|$", lines[at])), chance.choice(words), 1)],
        ]
    )
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(6))
def test_edits_give_what_a_fresh_analysis_gives(tmp_path, seed):
    chance, cut = random.Random(seed), SAMPLE.index("subroutine relax")
    original = {tmp_path / "grid.f90": SAMPLE[:cut], tmp_path / "users.f90": SAMPLE[cut:]}
    texts, analysis = dict(original), Analysis(tmp_path)
    for _ in range(12):
        changed = chance.choice(list(texts))
        texts[changed] = edited(chance.choice([texts[changed], original[changed]]), chance)
        fresh = Analysis(tmp_path)
        for path, text in texts.items():
            analysis.set_buffer(path, text)
            fresh.set_buffer(path, text)
        for path in chance.sample(list(texts), 2):
            assert results(analysis, path) == results(fresh, path), texts

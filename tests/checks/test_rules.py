"""Each file `rules/FOLDER/*.f90` shows one thing about the rules of that folder, with its findings marked.

Errors and warnings of every rule count, and hints of the folder's own rules.
"""

from collections import Counter
from pathlib import Path

import pytest

from compiler_core.checks.registry import RULES
from compiler_core.rewrite.splicing import fixed_text
from tests.checks.marks import MARK, diagnose, marked, places

HERE = Path(__file__).parent
CASES = {f"{path.parent.name}/{path.stem}": path.read_text() for path in sorted(HERE.glob("rules/*/*.f90"))}


def counts(name, diagnostic):
    folder = RULES[diagnostic.code].__name__.split(".")[-2] if diagnostic.code in RULES else ""
    return diagnostic.severity != "hint" or name.startswith(f"{folder}/")


@pytest.mark.parametrize("name", CASES)
def test_the_findings_are_those_marked(tmp_path, name):
    found = [diagnostic for diagnostic in diagnose(tmp_path, CASES[name]) if counts(name, diagnostic)]
    assert places(found, hints=True) == marked(CASES[name])


@pytest.mark.parametrize("name", CASES)
def test_a_safe_fix_clears_its_finding_and_adds_none(tmp_path, name):
    text = MARK.sub("", CASES[name])
    found = diagnose(tmp_path, text)
    before = Counter(diagnostic.code for diagnostic in found)
    for diagnostic in found:
        if diagnostic.fix and diagnostic.fix.is_safe:
            left = diagnose(tmp_path, fixed_text(text, [diagnostic.fix])[0])
            after = Counter(other.code for other in left if other.severity != "hint")
            assert after[diagnostic.code] < before[diagnostic.code]
            assert set(after - before) <= {"reverse-offload"}


def test_letter_case_and_line_ends_change_nothing(tmp_path):
    for text in list(CASES.values())[::7]:
        shouted = MARK.sub("", text).upper().replace("\n", "\r\n")
        assert places(diagnose(tmp_path, shouted)) == places(diagnose(tmp_path, text))

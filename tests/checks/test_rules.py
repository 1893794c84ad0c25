from collections import Counter
from pathlib import Path

import pytest

from compiler_core.rewrite.splicing import fixed_text
from tests.checks.marks import MARK, diagnose, marked, places

VARIANTS = {
    f"{path.stem}-{number}": text
    for path in sorted((Path(__file__).parent / "variants").glob("*.f90"))
    for number, text in enumerate(path.read_text().split("! ---\n"), 1)
}


@pytest.mark.parametrize("name", VARIANTS)
def test_the_findings_are_those_marked(tmp_path, name):
    text = VARIANTS[name]
    assert places(diagnose(tmp_path, text), hints=name.startswith("hints")) == marked(text)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_safe_fix_clears_its_finding_and_adds_none(tmp_path, name):
    text = MARK.sub("", VARIANTS[name])
    found = diagnose(tmp_path, text)
    before = Counter(each.code for each in found)
    for each in (each for each in found if each.fix and each.fix.is_safe):
        after = Counter(
            d.code for d in diagnose(tmp_path, fixed_text(text, [each.fix])[0]) if d.severity != "hint"
        )
        assert after[each.code] < before[each.code]
        assert set(after - before) <= {"reverse-offload"}


def test_letter_case_and_line_ends_change_nothing(tmp_path):
    for text in list(VARIANTS.values())[::7]:
        shouted = MARK.sub("", text).upper().replace("\n", "\r\n")
        assert places(diagnose(tmp_path, shouted)) == places(diagnose(tmp_path, text))

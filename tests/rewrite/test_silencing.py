import tomllib

import pytest

from compiler_core.analysis import Analysis
from compiler_core.rewrite.silencing import with_rule_off
from compiler_core.rewrite.splicing import spliced

FREE = "subroutine s(x)\r\n{}  x = &\r\n    (1 +\r\nend\r\n"


@pytest.mark.parametrize(
    ("name", "text", "comment"),
    [
        ("a.f90", FREE.format(""), "  ! omp-lsp: ignore[syntax-error]\r\n"),
        ("a.f90", FREE.format("! omp-lsp: ignore[not-checked]\r\n"), "ignore[not-checked, syntax-error]\r\n"),
        (
            "a.f90",
            FREE.format("y = 1 ! omp-lsp: ignore[not-checked]\r\n"),
            "\n  ! omp-lsp: ignore[syntax-error]",
        ),
        (
            "a.f",
            "      subroutine s(x)\n     0x =\n     & (1 +\n      end\n",
            "\n! omp-lsp: ignore[syntax-error]\n",
        ),
    ],
)
def test_the_comment_silences_the_finding(tmp_path, name, text, comment):
    analysis, path = Analysis(tmp_path), tmp_path / name
    analysis.set_buffer(path, text)
    [found] = analysis.diagnostics(path)
    text = spliced(text, [analysis.ide.ignore_comment(path, found.span.line, found.code)])
    analysis.set_buffer(path, text)
    assert comment in text and analysis.diagnostics(path) == ()


@pytest.mark.parametrize(
    "text",
    [
        "",
        'arch = "sm_90"  # mine',
        '[rules]  # mine\r\nidle-threads = "off"\r\n[run]\r\nranks = 2\r\n',
        "[rules]\n'data-race' = 'error'  # mine\n",
        "rules = {}  # mine\n",
        'rules = { idle-threads = "off" }\n',
        'rules.idle-threads = "off"\n[run]\n',
        '[configurations.a.rules]\ndata-race = "error"\n',
    ],
)
def test_turning_a_rule_off_changes_nothing_else(text):
    new, old = with_rule_off(text, "data-race"), tomllib.loads(text)
    assert tomllib.loads(new) == {**old, "rules": {**old.get("rules", {}), "data-race": "off"}}
    assert new.count("# mine") == text.count("# mine")


@pytest.mark.parametrize("text", ["arch = ", "rules = 1"])
def test_a_configuration_with_a_mistake_is_left_alone(text):
    assert with_rule_off(text, "data-race") is None

import re

from omp_lsp.cli.arguments import parse
from tests.samples import SAXPY


def test_with_no_arguments_it_lists_the_commands_and_each_has_examples_that_parse(omp_lsp):
    status, out, err = omp_lsp("")
    commands = re.findall(r"^    (\w+)  ", err, re.MULTILINE)
    assert (status, out) == (2, "") and "check" in commands
    for command in commands:
        examples = re.findall(r"^  omp-lsp (.*)", omp_lsp(f"{command} --help").out, re.MULTILINE)
        assert {parse(example.split())[1].command for example in examples} == {command}


def test_a_configured_architecture_that_cannot_be_built_for_lists_those_that_can(omp_lsp):
    files = {"a.f90": SAXPY, "omp-lsp.toml": 'arch = "sm_60"'}
    for line in ("build a.f90 -o out", "ir a.f90 --stage llvm"):
        status, _, err = omp_lsp(line, files)
        assert status == 1 and "error: unknown architecture 'sm_60': use sm_70" in err

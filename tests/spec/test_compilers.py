"""The table of what compilers lack, against the compilers and against the rule that reads it."""

import subprocess

import pytest

from compiler_core.analysis import Analysis
from compiler_core.source.reader import source_file
from compiler_core.spec.compilers import COMPILERS
from compiler_core.spec.features import SINCE
from tests.checks.marks import diagnose
from tests.spec.features import DECLARATIONS, SAMPLES, STATEMENTS
from tests.tools import tool

COMMANDS = {
    "gfortran-12": "-fopenmp -S",
    "flang-22": "-fc1 -emit-llvm -fopenmp -fopenmp-version=60 -fopenmp-targets=nvptx64-nvidia-cuda",
}


def compiles(folder, compiler, text):
    (folder / "a.f90").write_text(text)
    command = [tool(compiler), *COMMANDS[compiler].split(), "a.f90"]
    return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def messages(folder, settings, text):
    (folder / "omp-lsp.toml").write_text(settings)
    return [
        (found.severity, found.message)
        for found in diagnose(folder, text)
        if found.code == "compiler-support"
    ]


def test_every_feature_has_a_sample_and_every_vendor_s_row_a_source():
    assert set(SINCE).union(*(compiler.lacks for compiler in COMPILERS.values())) <= set(SAMPLES)
    assert all(row.source or not row.lacks for name, row in COMPILERS.items() if name not in COMMANDS)


@pytest.mark.parametrize("compiler", COMMANDS)
def test_a_compiler_rejects_exactly_what_it_is_said_to_lack(tmp_path, compiler):
    lacks = COMPILERS[compiler].lacks
    # A `requires` holds for its whole file, so declarations cannot share one.
    alone = [feature for feature in SAMPLES if feature in lacks or feature in DECLARATIONS]
    assert {feature for feature in alone if not compiles(tmp_path, compiler, SAMPLES[feature])} == lacks
    assert compiles(tmp_path, compiler, "".join(SAMPLES[name] for name in STATEMENTS if name not in lacks))


@pytest.mark.parametrize("compiler", [name for name, row in COMPILERS.items() if row.lacks])
def test_the_rule_warns_of_those_samples(tmp_path, compiler):
    (tmp_path / "omp-lsp.toml").write_text(f'compilers = ["{compiler}"]')
    analysis, warned = Analysis(tmp_path), set()
    for feature, text in SAMPLES.items():
        analysis.set_buffer(tmp_path / "a.f90", text)
        found = {(found.code, found.severity) for found in analysis.diagnostics(tmp_path / "a.f90")}
        warned |= {feature} if ("compiler-support", "warning") in found else set()
    more = {"device_num in device"} if compiler == "crayftn" else set()
    assert warned == COMPILERS[compiler].lacks | more


def test_a_stated_version_gives_one_hint_for_each_newer_feature(tmp_path):
    text = SAMPLES["loop"] + SAMPLES["parallel loop"] + SAMPLES["declare mapper"] + SAMPLES["reverse"]
    assert messages(tmp_path, "", text) == []
    assert messages(tmp_path, 'openmp_version = "4.5"', text) == [
        ("hint", "OpenMP 4.5 lacks the `loop` directive; that came with 5.0"),
        ("hint", "OpenMP 4.5 lacks the `declare mapper` directive; that came with 5.0"),
        ("hint", "OpenMP 4.5 lacks the `reverse` directive; that came with 6.0"),
    ]
    assert len(messages(tmp_path, 'openmp_version = "5.2"', text)) == 1


@pytest.mark.parametrize("compiler", COMMANDS)
def test_the_first_compiler_s_macros_are_its_own(tmp_path, compiler):
    names = [macro.partition("=")[0] for macro in COMPILERS[compiler].macros]
    (tmp_path / "a.F90").write_text(f"print *, {', '.join(names)}\n")
    (tmp_path / "omp-lsp.toml").write_text(f'compilers = ["{compiler}", "ifx"]')
    theirs = subprocess.check_output([tool(compiler), "-fopenmp", "-E", "a.F90"], cwd=tmp_path, text=True)
    [ours] = source_file(Analysis(tmp_path).db, tmp_path / "a.F90").statements
    assert "".join(ours.text.split()) in "".join(theirs.split())

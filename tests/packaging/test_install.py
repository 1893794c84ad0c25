"""What `make dist` built, used as a newcomer would: outside the checkout, and without the [cuda] extra.

Run them with `make test-dist`. `OTHER_PYTHONS` may name more interpreters to install the wheel for.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
from zipfile import ZipFile

import pytest
from lsprotocol import types

from compiler_core import __version__
from compiler_core.project.files import FIXED_SUFFIXES, FREE_SUFFIXES
from tests.docs.pages import CHECKOUT, only_block
from tests.samples import NESTED, SAXPY
from tests.server.editor import FULL_CAPABILITIES, Editor, codes
from tests.tools import tool

WHEEL = CHECKOUT / f"dist/omp_lsp-{__version__}-py3-none-any.whl"
SDIST = CHECKOUT / f"dist/omp_lsp-{__version__}.tar.gz"

# The kind comes from a module that is packaged as Fortran source.
GOOD = SAXPY.replace("implicit none", "use iso_fortran_env").replace("real ::", "real(real64) ::")


def test_the_wheel_holds_the_data_files_and_the_licence():
    core = (CHECKOUT / "compiler_core").rglob("*.*")
    data = {file.relative_to(CHECKOUT).as_posix() for file in core if file.suffix not in (".py", ".pyc")}
    with ZipFile(WHEEL) as archive:
        assert {*data, f"omp_lsp-{__version__}.dist-info/licenses/LICENSE"} <= set(archive.namelist())


def test_the_extension_bundles_this_wheel():
    with ZipFile(CHECKOUT / "dist/omp-lsp.vsix") as archive:
        bundled = [archive.read(name) for name in archive.namelist() if name.endswith(".whl")]
    assert bundled == [WHEEL.read_bytes()]


@pytest.mark.parametrize("python", [sys.executable, *os.environ.get("OTHER_PYTHONS", "").split()])
async def test_the_installed_command_checks_lowers_builds_runs_and_serves(python, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    subprocess.run([python, "-m", "venv", ".venv"], check=True)
    subprocess.run([".venv/bin/pip", "install", "--quiet", "--no-compile", WHEEL], check=True)
    program = str(tmp_path / ".venv/bin/omp-lsp")
    (tmp_path / "good.f90").write_text(GOOD)
    (tmp_path / "bad.f90").write_text(NESTED)
    (tmp_path / "heat.f90").write_text((CHECKOUT / "examples/heat.f90").read_text())

    def omp_lsp(line):
        return subprocess.check_output([program, *line.split()], text=True)

    assert omp_lsp("--version") == f"omp-lsp {__version__}\n"
    assert re.search("ptxas +not found", omp_lsp("doctor"))
    assert [finding["code"] for finding in json.loads(omp_lsp("check . --format json"))] == ["nested-target"]
    assert "omp.loop_nest" in omp_lsp("ir good.f90 --line 5")
    omp_lsp("build good.f90 -o out")
    [kernel] = json.loads((tmp_path / "out/manifest.json").read_text())["kernels"]
    ptx = (tmp_path / "out" / kernel["files"]["asm"]).read_text()
    assert f".entry {kernel['name']}" in ptx and ".f64" in ptx
    assert kernel["unresolved"] == []
    assert omp_lsp("run heat.f90 --device cpu") == "centre: 25.00\n"

    monkeypatch.setattr(sys, "executable", str(tmp_path / ".venv/bin/python"))  # What the editor starts.
    editor = Editor(tmp_path, tmp_path / ".home")
    await editor.start(FULL_CAPABILITIES, [tmp_path], None)
    try:
        assert codes(await editor.open("bad.f90", NESTED)) == [("nested-target", 3)]
        assert await editor.open("good.f90", GOOD) == []
        hover = await editor.hover("good.f90", 4, 10)
        assert hover.contents.kind == types.MarkupKind.Markdown and "SPMD" in hover.contents.value
        assert (await editor.command("buildKernel", "good.f90", 4))["name"] == kernel["name"]
    finally:
        await editor.stop()


def commit_all(folder):
    git = [tool("git"), "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for line in ("init --quiet", "add .", "commit --quiet --no-gpg-sign -m all"):
        subprocess.run([*git, *line.split()], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def test_the_manual_s_pre_commit_hook_stops_a_warning_in_any_fortran_file(tmp_path):
    """pre-commit clones a repository made of the source distribution, and installs from that."""
    with tarfile.open(SDIST) as archive:
        archive.extractall(tmp_path, filter="data")
    clone, project = tmp_path / f"omp_lsp-{__version__}", tmp_path / "project"
    configuration = re.sub("repo: .*", f"repo: {clone}", only_block("command-line.md", "yaml"))
    configuration = re.sub("rev: .*", f"rev: {commit_all(clone)}", configuration)
    project.mkdir()
    faulty = {f"a{suffix.upper()}" for suffix in FIXED_SUFFIXES | FREE_SUFFIXES}
    files = {".pre-commit-config.yaml": configuration, "good.f90": GOOD, "a.txt": NESTED}
    for name, text in (files | dict.fromkeys(faulty, NESTED)).items():
        (project / name).write_text(text)
    commit_all(project)

    def pre_commit(*arguments):
        command = [sys.executable, "-m", "pre_commit", "run", *arguments]
        environment = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "hooks")}
        return subprocess.run(command, cwd=project, env=environment, stdout=subprocess.PIPE, text=True)

    passed = pre_commit("--files", "good.f90", "a.txt")
    assert passed.returncode == 0 and "Passed" in passed.stdout, passed.stdout
    failed = pre_commit("--all-files")
    assert failed.returncode == 1
    assert set(re.findall(r"^(\S+):4:\d+: warning\[nested-target\]", failed.stdout, re.MULTILINE)) == faulty

"""Installs into an empty environment outside the checkout, without the [cuda] extra."""

import json
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.samples import NESTED, SAXPY
from tests.tools import tool

CHECKOUT = Path(__file__).parents[2]


def pip(environment, *arguments):
    python = environment / "bin/python"
    subprocess.run([sys.executable, "-m", "pip", "--quiet", "--python", python, *arguments], check=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder


def wheel(folder):
    """Built by way of the source distribution, so that is tested too."""
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, CHECKOUT], check=True
    )
    [built] = folder.glob("*.whl")
    core = (CHECKOUT / "compiler_core").rglob("*.*")
    data = {file.relative_to(CHECKOUT).as_posix() for file in core if file.suffix not in (".py", ".pyc")}
    with ZipFile(built) as archive:
        assert data <= set(archive.namelist())
    return built


def git_url(_):
    tool("git")
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout; get one with: git clone")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_installed_command_checks_builds_and_serves(environment, tmp_path, package):
    pip(environment, "install", "--no-compile", package(tmp_path))
    # The kind comes from a module that is packaged as Fortran source.
    good = SAXPY.replace("implicit none", "use iso_fortran_env").replace("real ::", "real(real64) ::")
    (tmp_path / "good.f90").write_text(good)
    (tmp_path / "bad.f90").write_text(NESTED)

    def omp_lsp(line, given=b""):
        command = [environment / "bin/omp-lsp", *line.split()]
        return subprocess.run(command, cwd=tmp_path, input=given, stdout=subprocess.PIPE).stdout

    try:
        assert [each["code"] for each in json.loads(omp_lsp("check . --format json"))] == ["nested-target"]
        omp_lsp("build good.f90 -o out")
        [kernel] = json.loads((tmp_path / "out/manifest.json").read_text())["kernels"]
        ptx = (tmp_path / "out" / kernel["files"]["asm"]).read_text()
        assert f".entry {kernel['name']}" in ptx and ".f64" in ptx
        assert kernel["unresolved"] == []

        body = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
        assert b"omp-lsp.buildKernel" in omp_lsp(
            "--stdio", b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
        )
    finally:
        pip(environment, "uninstall", "--yes", "omp-lsp")

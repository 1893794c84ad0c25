import json
import shutil
from pathlib import Path

import pytest

from compiler_core import __version__
from omp_lsp.cli import run
from tests.docs.pages import CHECKOUT
from tests.surface.surface import PINNED, surface
from tests.tools import tool

RELEASED = Path(__file__).with_name("release-0.1.0")
"""A project, and the files that version 0.1.0 made of it. Never edit them."""


def test_nothing_public_vanishes_or_arrives_unnoticed():
    found = surface()
    assert sorted(PINNED - found) == [], "users depend on these"
    assert sorted(found - PINNED) == [], "python -m tests.surface.surface >> tests/surface/surface.txt"


def test_the_extension_has_the_server_s_version():
    assert json.loads((CHECKOUT / "vscode-extension/package.json").read_text())["version"] == __version__


def cut_to(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict):
        return {key: cut_to(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


@pytest.fixture
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "project"))


def test_a_released_configuration_means_what_it_did(released, capsys):
    assert run(["check", ".", "--format", "json"]) == 0
    old, new = json.loads(Path("check.json").read_text()), json.loads(capsys.readouterr().out)
    for finding in old:
        del finding["message"], finding["related"]
    assert old and cut_to(old, new) == old


def test_a_launcher_written_for_a_released_manifest_still_works(released):
    tool("ptxas")
    assert run(["build", "src/kernels.F", "-o", "out"]) == 0
    old, new = (json.loads(Path(folder, "manifest.json").read_text()) for folder in (".", "out"))
    for kernel in (*old["kernels"], *new["kernels"]):
        kernel["resources"] = {key: type(figure) for key, figure in kernel["resources"].items()}
    assert old["kernels"] and cut_to(old, new) == old
    assert all(Path("out", name).is_file() for kernel in old["kernels"] for name in kernel["files"].values())

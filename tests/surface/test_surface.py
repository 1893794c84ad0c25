import json
import shutil
from pathlib import Path

import pytest

from compiler_core import __version__
from omp_lsp.cli import run
from tests.docs.pages import CHECKOUT
from tests.surface.surface import PINNED, surface
from tests.tools import tool

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("release-*"))
"""Each holds a project, and the files that its version made of it. Never edit them."""


def test_nothing_public_vanishes_or_arrives_unnoticed():
    found = surface()
    assert sorted(PINNED - found) == [], "users depend on these"
    assert sorted(found - PINNED) == [], "python -m tests.surface.surface >> tests/surface/surface.txt"


@pytest.mark.parametrize(
    "released", sorted(HERE.glob("release-*/surface.txt")), ids=lambda path: path.parent.name
)
def test_no_released_name_is_struck_from_the_list(released):
    assert sorted(set(released.read_text().splitlines()) - PINNED) == []


def test_the_extension_has_the_server_s_version():
    assert json.loads((CHECKOUT / "vscode-extension/package.json").read_text())["version"] == __version__


def cut_to(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict):
        return {key: cut_to(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def enter_a_copy(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "project"))


def name_of(path):
    return path.relative_to(HERE).as_posix()


@pytest.mark.parametrize("release", RELEASES, ids=name_of)
def test_a_released_configuration_means_what_it_did(release, tmp_path, monkeypatch, capsys):
    enter_a_copy(release, tmp_path, monkeypatch)
    assert run(["check", ".", "--format", "json"]) == 0
    old, new = json.loads(Path("check.json").read_text()), json.loads(capsys.readouterr().out)
    for finding in old:
        del finding["message"], finding["related"]
    assert old and cut_to(old, new) == old


@pytest.mark.parametrize("listing", sorted(HERE.glob("release-*/kernels.json")), ids=name_of)
def test_a_released_list_of_kernels_reads_the_same(listing, tmp_path, monkeypatch, capsys):
    enter_a_copy(listing.parent, tmp_path, monkeypatch)
    assert run(["kernels", "src", "--format", "json"]) == 0
    old, new = json.loads(listing.read_text()), json.loads(capsys.readouterr().out)
    for variable in (variable for kernel in old for variable in kernel["variables"]):
        del variable["reason"]
    assert old and cut_to(old, new) == old


@pytest.mark.parametrize("manifest", sorted(HERE.glob("release-*/manifest*.json")), ids=name_of)
def test_a_launcher_written_for_a_released_manifest_still_works(manifest, tmp_path, monkeypatch):
    """`manifest.json` is for the configured architecture, and `manifest-ARCH.json` for another."""
    tool("ptxas")
    enter_a_copy(manifest.parent, tmp_path, monkeypatch)
    arch = manifest.stem.partition("-")[2]
    assert (
        run(["build", "-o", "out", *map(str, Path("src").iterdir()), *(["--arch", arch] if arch else [])])
        == 0
    )
    old, new = (json.loads(path.read_text()) for path in (manifest, Path("out/manifest.json")))
    for kernel in (*old["kernels"], *new["kernels"]):
        kernel["resources"] = {key: type(figure) for key, figure in kernel["resources"].items()}
    assert old["kernels"] and cut_to(old, new) == old
    assert all(Path("out", name).is_file() for kernel in old["kernels"] for name in kernel["files"].values())

"""The workspace and the cache change, or fail, under a running server."""

import os
import resource
import shutil

import pytest

from omp_lsp.scheduling.documents import path_of
from tests.samples import NESTED, SAXPY
from tests.server.probes import SIZES, USER, codes, command, hover
from tests.server.wire import SERVER
from tests.tools import tool


def shown_ir(wire, uri):
    return path_of(wire.reply(command(wire, "showDeviceIR", uri))["result"]["uri"])


def test_the_disk_may_change_in_any_way(connect, project):
    def changed(*paths):
        wire.notify(
            "workspace/didChangeWatchedFiles", changes=[{"uri": p.as_uri(), "type": 2} for p in paths]
        )
        return codes(wire, uri)

    (project / "up").symlink_to(project)
    (project / "loop.f90").symlink_to("loop.f90")
    os.mkfifo(project / "pipe.f90")
    (old := project / "été 1").mkdir()
    (old / "sizes.f90").write_text(SIZES.replace("width", "height"))
    wire, uri, broken = connect(project), (project / "user.f90").as_uri(), ["undeclared-name"]
    wire.open(uri, USER)
    assert codes(wire, uri) == broken
    wire.open("untitled:Untitled-1", USER + SAXPY)
    assert codes(wire, "untitled:Untitled-1") == broken
    assert (
        "omp.target" in wire.reply(command(wire, "showDeviceIR", "untitled:Untitled-1", 10))["result"]["text"]
    )

    old.rename(project / ".hidden")
    assert changed(old) == []
    (new := project / "new").mkdir()
    branch = [new / f"m{n}.f90" for n in range(1000)]
    for n, path in enumerate(branch):
        path.write_text(f"module {'sizes' if n == 999 else path.stem}\nend\n")
    assert changed(*branch) == broken
    for kind in ("begin", "end"):
        wire.wait(lambda message, kind=kind: message.get("params", {}).get("value", {}).get("kind") == kind)

    branch[0].write_text("module m0\nuse sizes\ninteger :: width\nend\n")
    branch[999].write_text("module sizes\nuse m0\nend\n")
    assert changed(branch[0], branch[999]) == []


def test_a_file_s_name_need_not_be_utf_8(connect, project):
    (sizes := project / "caf\udce9.f90").write_text(SIZES)
    wire, uri = connect(project), (project / "user.f90").as_uri()
    wire.open(uri, USER)
    assert codes(wire, uri) == []
    wire.open(sizes.as_uri(), SIZES.replace("width", "height") + SAXPY)
    assert codes(wire, uri) == ["undeclared-name"]
    assert wire.reply(command(wire, "buildKernel", sizes.as_uri(), 7))["result"]["line"] == 8


def test_the_folder_that_the_server_started_in_may_go(connect, project, tmp_path, monkeypatch):
    (start := tmp_path / "build").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir(start)
        wire, uri = connect(project), (project / "a.f90").as_uri()
    start.rmdir()
    wire.open(uri, SAXPY + NESTED)
    assert wire.reply(command(wire, "buildKernel", uri))["result"]["line"] == 5
    assert codes(wire, uri) == ["nested-target"]


def test_what_cannot_be_read_is_unknown_and_a_read_only_cache_is_passed_over(connect, project, tmp_path):
    (project / "sizes.f90").write_text(SIZES.replace("width", "height"))
    (project / "omp-lsp.toml").write_text("")
    (project / "closed").mkdir()
    for path in project.iterdir():
        path.chmod(0)
    (cache := tmp_path / "cache/omp-lsp").mkdir(0o500, parents=True)
    # Permissions do not bind root.
    lowered = [tool("setpriv"), "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []
    wire, uri = connect(project, cache.parent, [*lowered, *SERVER]), (project / "a.f90").as_uri()
    wire.open(uri, SAXPY + USER)
    assert codes(wire, uri) == []
    assert not shown_ir(wire, uri).is_relative_to(cache)

    (project / "sizes.f90").chmod(0o600)
    wire.notify("textDocument/didSave", textDocument={"uri": (project / "sizes.f90").as_uri()})
    assert codes(wire, uri) == ["undeclared-name"]


def test_two_servers_share_a_cache_that_is_damaged_and_deleted(connect, project, tmp_path):
    def build_in_both():
        requests = [command(wire, "buildKernel", uri) for wire in wires]
        first, second = (wire.reply(pair)["result"] for wire, pair in zip(wires, requests, strict=True))
        assert first == second and all(map(os.path.getsize, first["files"].values()))

    cache, uri = tmp_path / "omp-lsp", (project / "a.f90").as_uri()
    (project / "a.f90").write_text(SAXPY)
    wires = [connect(project, tmp_path), connect(project, tmp_path)]
    build_in_both()
    for file in filter(os.path.isfile, cache.rglob("*")):
        file.write_bytes(b"")
    wires[0] = connect(project, tmp_path)
    build_in_both()
    shutil.rmtree(cache)
    build_in_both()
    assert cache.stat().st_mode & 0o777 == 0o700


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_without_a_cache_folder_ir_still_shows_and_a_full_disk_costs_one_request(connect, project):
    (project / "file").write_text("")
    wire, uri = connect(project, cache=project / "file"), (project / "a.f90").as_uri()
    wire.open(uri, SAXPY)
    shutil.rmtree(shown_ir(wire, uri).parent.parent)  # As the system does after some days.
    shown = shown_ir(wire, uri)
    assert shown.parent.parent.stat().st_mode & 0o777 == 0o700
    text = shown.read_text()

    resource.prlimit(wire.process.pid, resource.RLIMIT_FSIZE, (100, 100))
    assert wire.reply(command(wire, "showDeviceIR", uri))["error"]["message"] == f"{shown}: File too large"
    assert (list(shown.parent.iterdir()), shown.read_text()) == ([shown], text)
    assert hover(wire, uri)["result"]


@pytest.mark.parametrize("target", ["my prøject/.store/sizes.txt", "outside/sizes.f90"])
@pytest.mark.parametrize("first", [SIZES, "module other\nend\n"])
def test_a_link_follows_its_target(connect, project, target, first):
    (real := project.parent / target).parent.mkdir()
    real.write_text(first)
    (project / "sizes.f90").symlink_to(real)
    wire, uri = connect(project), (project / "user.f90").as_uri()
    wire.open(uri, USER)
    assert codes(wire, uri) == []
    real.write_text(SIZES.replace("width", "height"))
    wire.notify("workspace/didChangeWatchedFiles", changes=[{"uri": real.as_uri(), "type": 2}])
    assert codes(wire, uri) == ["undeclared-name"]
    real.write_text(SIZES)
    wire.notify("textDocument/didSave", textDocument={"uri": uri})
    assert codes(wire, uri) == []

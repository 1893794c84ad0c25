"""Faults of our own, messages that no editor should send, and random edits."""

import sys

from tests.samples import NESTED, SAXPY
from tests.server.probes import SIZES, USER, codes, hover
from tests.server.replay import INTERNAL_ERROR, replay
from tests.server.wire import Wire

FAULTY_SERVER = """
from compiler_core.analysis import Analysis
from compiler_core.checks.rules.races import data_race
from omp_lsp.cli import main

def check(db, unit, real=data_race.check):
    print("noise", flush=True)
    return 1 / 0 if unit.name == "nested" else real(db, unit)

data_race.check = check
Analysis.regions = lambda *_: [][0]
main()
"""


def test_a_fault_of_our_own_costs_one_rule_in_one_procedure_or_one_request(project):
    racing = SAXPY.replace("y(i) = a*x(i) + y(i)", "a = x(i); y(i) = a")
    with Wire([sys.executable, "-c", FAULTY_SERVER, "--stdio"]) as wire:
        wire.initialize(project)
        wire.open(uri := (project / "a.f90").as_uri(), NESTED + racing)
        found = [
            (diagnostic["code"], diagnostic["range"]["start"]["line"]) for diagnostic in wire.diagnostics(uri)
        ]
        assert found == [("internal-error", 0), ("nested-target", 3), ("data-race", 14)]
        assert wire.ask("textDocument/codeLens", textDocument={"uri": uri})["error"]["code"] == INTERNAL_ERROR
        assert wire.ask("textDocument/foldingRange", textDocument={"uri": uri})["result"]
        assert all(word in wire.log() for word in ("Traceback", "ZeroDivisionError", "IndexError", "noise"))


def test_every_wrong_request_gets_an_error_and_the_next_an_answer(connect, project):
    wire, uri = connect(), (project / "a.f90").as_uri()
    wire.open(uri, NESTED)
    assert hover(wire, uri)["error"]["code"] == -32002
    assert wire.ask("initialize")["error"]["code"] == -32602
    wire.initialize(project)
    wire.open(uri, SAXPY)
    assert codes(wire, uri) == []

    for body, code in [
        (b"{", -32700),
        (b"", -32700),
        (b"\xff", -32700),
        (b"[" * 10**5, -32700),
        (b"[]", -32600),
    ]:
        wire.frame(body)
        assert wire.reply(None)["error"]["code"] == code
    wire.write(b"noise\r\n\r\nContent-Length: 3\r\n\r\n{ longer than it says }")
    assert wire.reply(None)["error"]["code"] == -32700
    for message, code in [
        ({"method": "no/such"}, -32601),
        ({"method": "textDocument/hover", "params": {"position": 1}}, -32602),
        ({"method": "textDocument/hover"}, -32602),
        ({"method": "workspace/executeCommand", "params": {"command": "no"}}, -32602),
        ({"method": "initialize", "params": {"capabilities": {}}}, -32600),
        ({"method": "shutdown", "jsonrpc": "1.0"}, -32600),
        ({"method": ["shutdown"]}, -32600),
    ]:
        wire.send(id="wrong", **message)
        assert wire.reply("wrong")["error"]["code"] == code, message
    assert hover(wire, uri, -1)["error"]["code"] == -32602

    wire.send(id=77, result=None)
    wire.send()
    wire.notify("$/cancelRequest", id=77)
    for method in ("$/cancelRequest", "textDocument/didOpen", "no/such"):
        wire.notify(method)
    for other in ((project / "closed.f90").as_uri(), "git:/a.f90", "file:///%00", ""):
        wire.versions[other] = 1
        wire.change(other, (0, 0), (0, 0), "x")
        for method in ("didSave", "didClose"):
            wire.notify(f"textDocument/{method}", textDocument={"uri": other})
        assert hover(wire, other)["result"] is None
    wire.change(uri, (900, 900), (901, 0), NESTED + "! \ud800")
    assert codes(wire, uri) == ["nested-target"]
    assert hover(wire, uri, 900, 900)["result"] is None
    assert hover(wire, uri)["result"]
    assert wire.unclaimed == []

    wire.send(id="last", method="shutdown")
    assert wire.reply("last")["result"] is None
    assert hover(wire, uri)["error"]["code"] == -32600
    wire.send(method="exit")
    assert wire.process.wait() == 0


def test_random_edits_give_what_a_fresh_analysis_gives(project):
    for name, text in {"user": USER + SAXPY + NESTED, "sizes": SIZES}.items():
        (project / f"{name}.f90").write_text(text)
    run = replay(project, edits=150, seed=0, per_session=30)
    assert run.faults == []
    assert run.counts["compared"] >= 10

"""References and callers in more files than a search remembers, while the user types."""

import sys
import time
from contextlib import suppress

import pytest

from compiler_core.analysis import Analysis
from compiler_core.query import Cancelled
from omp_lsp.protocol import searches
from omp_lsp.scheduling import scheduler
from tests.server.wire import position

FILES = 40
# Each file is slow enough for the search to be interrupted, and to report several times.
SERVER = """
import time
from compiler_core.xref.progressive import Search
from omp_lsp.cli import main
from omp_lsp.protocol import searches
from omp_lsp.scheduling import scheduler

searches.FILES_REMEMBERED, searches.SECONDS_A_REPORT, scheduler.TURN_SECONDS = {}, 0.05, 0
next_file = Search.next_file
Search.next_file = lambda search: time.sleep(0.01) or next_file(search)
main()
"""
MAIN = "subroutine fail\nend\n"


@pytest.mark.parametrize(("remembered", "token"), [(5, "parts"), (100, None)], ids=["wide", "narrow"])
def test_a_search_ends_while_its_file_is_typed_in(connect, tmp_path, remembered, token):
    for number in range(FILES):
        (tmp_path / f"f{number}.f90").write_text(f"subroutine s{number}\ncall fail\ncall fail\nend\n")
    wire = connect(tmp_path, command=[sys.executable, "-c", SERVER.format(remembered), "--stdio"])
    wire.open(uri := (tmp_path / "main.f90").as_uri(), MAIN)
    at = {"textDocument": {"uri": uri}, "position": position(0, 12)}
    [item] = wire.ask("textDocument/prepareCallHierarchy", **at)["result"]

    def while_typing(method, **params):
        identifier = wire.start(method, partialResultToken=token, **params)
        while not any(message.get("id") == identifier for message in wire.unclaimed):
            wire.change(uri, (0, 0), (0, 0), "\n")
            wire.diagnostics(uri)
            wire.ask("textDocument/hover", **at)
            time.sleep(0.03)
        found = wire.reply(identifier)["result"]
        reports = [message["params"] for message in wire.unclaimed if message.get("method") == "$/progress"]
        parts = [report["value"] for report in reports if report["token"] == token]
        assert (len(parts) > 1 and not found) if token else found
        assert any(f"of {FILES + 1} files" in str(report) for report in reports)
        wire.unclaimed.clear()
        wire.change(uri, (0, 0), (10**6, 0), MAIN)
        return found + [item for part in parts for item in part]

    places = while_typing("textDocument/references", **at, context={"includeDeclaration": True})
    assert len(places) == len(set(map(str, places))) == 2 * FILES + 1
    assert [place["range"]["start"]["line"] for place in places if place["uri"] == uri] == [0]
    callers = while_typing("callHierarchy/incomingCalls", item=item)
    assert [len(caller["fromRanges"]) for caller in callers] == [2] * FILES


def test_a_file_that_always_takes_longer_than_a_turn_is_finished(tmp_path):
    class SlowFile:
        files_found = 1

        def next_file(self):
            time.sleep(1.2 * scheduler.TURN_SECONDS)
            if analysis.db.should_cancel():
                raise Cancelled
            return ["found"]

    analysis, work = Analysis(tmp_path, should_cancel=lambda: True), searches._Work(None, None, None)
    for _ in range(10):
        with suppress(Cancelled):
            assert work._next_file(analysis, SlowFile()) == ["found"]
            return
    pytest.fail("every try was cancelled")

import io
import sys

import pytest

from compiler_core.results import Diagnostic, Span
from omp_lsp.cli.terminal import Progress, Terminal


@pytest.fixture
def screen(monkeypatch):
    """Makes a terminal on a stream of its own."""

    def opened(is_tty=True, **variables):
        for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
            monkeypatch.delenv(name, raising=False)
        for name, value in {"TERM": "xterm", **variables}.items():
            monkeypatch.setenv(name, value)
        stream = io.StringIO()
        stream.isatty = lambda: is_tty
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            return Terminal(), stream

    return opened


@pytest.mark.parametrize(
    ("is_tty", "variables", "shown"),
    [
        (True, {}, "\x1b[1;31mno\x1b[0m"),
        (True, {"NO_COLOR": "1"}, "\x1b[1mno\x1b[0m"),
        (True, {"TERM": "dumb"}, "no"),
        (True, {"TTY_COMPATIBLE": "0"}, "no"),
        (False, {}, "no"),
        (False, {"FORCE_COLOR": "1"}, "\x1b[1;31mno\x1b[0m"),
    ],
)
def test_colour_follows_the_stream_and_the_environment(screen, is_tty, variables, shown):
    terminal, stream = screen(is_tty, **variables)
    terminal.say(("no", "bold red"))
    assert stream.getvalue() == f"{shown}\n"


def test_text_cannot_act_on_the_terminal(screen):
    terminal, stream = screen()
    terminal.say("a\x1b[2J\r\x9bb")
    assert stream.getvalue() == "a\ufffd[2J\ufffd\ufffdb\n"


def test_carets_and_columns_count_cells(screen, tmp_path):
    (path := tmp_path / "a.f90").write_text("s = '\u6c34e\u0301' // x\n", "utf-8")
    terminal, stream = screen(is_tty=False)
    terminal.diagnostic(Diagnostic(Span(path, 0, 13, 0, 14), "error", "undeclared-name", "what"))
    terminal.table([("\u6c34", "a"), ("abc", "b")])
    assert stream.getvalue().split("\n")[2:] == [f"      | {' ' * 13}^", "", "  \u6c34   a", "  abc  b", ""]


def test_progress_gives_way_to_output_and_leaves_no_trace(screen):
    terminal, stream = screen(NO_COLOR="1")
    with Progress(terminal, "Checking", 2) as bar:
        for name in bar.over("ab"):
            terminal.say(name)
    left = [line.rpartition("\r\x1b[K")[2] for line in stream.getvalue().split("\n")]
    assert left == ["a", "b", ""] and "1/2 Checking" in stream.getvalue()


def test_a_pipe_gets_no_progress(screen):
    terminal, stream = screen(is_tty=False)
    with Progress(terminal, "Checking", 2) as bar:
        bar.advance()
    assert not stream.getvalue()

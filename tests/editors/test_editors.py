"""Real editors, each set up as the manual says. Run them with `make test-other-editors`."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from tests.docs.pages import only_block
from tests.tools import tool

HERE = Path(__file__).parent
PATIENCE_SECONDS = 120


def configure(file, language):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(only_block("other-editors.md", language))
    return file


def assert_built(home):
    [ptx] = home.glob(".cache/omp-lsp/**/*.ptx")
    assert ".target sm_90" in ptx.read_text() and ".entry __omp_offloading_" in ptx.read_text()


def neovim(home, source):
    configure(home / ".config/nvim/init.lua", "lua")
    script = f"autocmd VimEnter * ++nested luafile {HERE / 'neovim.lua'}"
    return [tool("nvim"), "--headless", source, "-c", script]


def eglot(home, source):
    # Emacs 30's Eglot does not decode its own URIs as UTF-8, whatever the server.
    source = source.parent.rename(home / "my project") / source.name
    return [
        tool("emacs"),
        "--batch",
        "-l",
        configure(home / "init.el", "elisp"),
        source,
        "-l",
        HERE / "eglot.el",
    ]


@pytest.mark.parametrize("editor", [neovim, eglot])
def test_a_scripted_editor_fixes_hovers_builds_and_shows_ir(editor, home, source, environment):
    done = subprocess.run(
        editor(home, source), env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=300
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    seen = json.loads(done.stdout)
    assert "lost-device-write" in seen["code"] and seen["marked"] == "y(i)"
    assert "map(to: x) map(tofrom: y)" in seen["fixed"]
    assert "SPMD" in seen["hover"] and "omp.target" in seen["hover"]
    assert "Built saxpy" in seen["built"]
    assert "omp.is_target_device = true" in seen["ir"] and "omp.loop_nest" in seen["ir"]
    assert_built(home)


class Screen:
    """A terminal of our own, for an editor that cannot be scripted."""

    def __init__(self, home, environment):
        self._tmux, self._home, self._environment = tool("tmux"), home, environment

    def tmux(self, *arguments):
        command = [self._tmux, "-S", "socket", *arguments]
        return subprocess.check_output(command, cwd=self._home, env=self._environment, text=True)

    def press(self, keys, until):
        self.tmux("send-keys", *keys.split())
        return self.wait_for(until)

    def wait_for(self, text):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in (screen := self.tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, f"{text!r} is not on the screen:\n{screen}"
            time.sleep(0.1)
        return screen

    def choose(self, title, until):
        """A code action. The menu opens below the cursor, with its first row chosen."""
        rows = self.press("Space a", until=title).splitlines()
        status = next(row for row in rows if " sel " in row)
        cursor = int(status.split()[-1].partition(":")[0])
        steps = next(index for index, row in enumerate(rows[cursor:]) if title in row)
        return self.press("Down " * steps + "Enter", until)


def test_helix_fixes_hovers_builds_and_shows_ir(home, source, environment):
    configure(home / ".config/helix/languages.toml", "toml")
    helix, screen = tool("hx"), Screen(home, environment)
    screen.tmux("new-session", "-d", "-x200", "-y70", "-c", source.parent, helix, f"{source.name}:7:20")
    try:
        screen.wait_for("(lost-device-write)")
        screen.choose("Change to map(tofrom: y)", until="map(to: x) map(tofrom: y)")
        assert "omp.target" in screen.press("5G 10l Space k", until="SPMD")
        screen.press("j", until=" sel  6:")
        screen.choose("Build", until="Built saxpy")
        assert_built(home)
        assert "omp.loop_nest" in screen.choose("device IR", until="omp.is_target_device = true")
    finally:
        screen.tmux("kill-server")

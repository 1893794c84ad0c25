"""Follows each page as a reader would, in a folder that has a copy of examples/.

A `console` block's commands must print what is shown, where `...` stands for any text. With nothing shown,
they must succeed. A `diff` block is applied to the Fortran file that the reader has made.
"""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest

from tests.docs.pages import CHECKOUT, PAGES, blocks
from tests.tools import tool

MEASUREMENTS = re.compile(r"\d+(?= registers)|\d+% occupancy.*|\d+\.\d{3}(?= ms|$)", re.MULTILINE)


def normalised(text):
    """Times and registers differ between machines, and a table's widths with them."""
    return re.sub(r"(?<=\S) +", " ", MEASUREMENTS.sub("N", text)).rstrip()


def shows(shown, printed):
    parts = re.split(r"(?:^\.\.\.(?:\n|\Z)|\.\.\.)", normalised(shown), flags=re.MULTILINE)
    return bool(re.fullmatch(".*".join(map(re.escape, parts)), normalised(printed), re.DOTALL))


def run_console(folder, text):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    environment = {**os.environ, "PATH": path, "FORCE_COLOR": ""}
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        if " registers" in shown:
            tool("ptxas")
        done = subprocess.run(
            command, shell=True, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        printed = done.stdout.decode()
        is_right = done.returncode in (0, 1) and shows(shown, printed) if shown else done.returncode == 0
        assert is_right, f"$ {command}\n{printed}\nThe status was {done.returncode}. The page shows:\n{shown}"


def apply_diff(folder, text):
    [file] = folder.glob("*.f90")
    old, new = ("".join(line[1:] + "\n" for line in text.splitlines() if line[:1] != sign) for sign in "+-")
    source = file.read_text()
    assert source.count(old) == 1
    file.write_text(source.replace(old, new))


STEPS = {"console": run_console, "diff": apply_diff}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "console" in dict(blocks(page))], ids=lambda page: page.name
)
def test_the_commands_print_what_the_page_shows(page, tmp_path):
    shutil.copytree(CHECKOUT / "examples", tmp_path / "examples")
    (tmp_path / ".git").mkdir()
    for language, text in blocks(page):
        if language in STEPS:
            STEPS[language](tmp_path, text)


@pytest.mark.parametrize(
    ("shown", "fits"),
    [
        ("...\nb 40 registers\n...\n", True),
        ("a\n...\nb ...\nc\n", True),
        ("a\nb 32 registers\n", False),
        ("...\nc\na\n...\n", False),
        ("a\nb 32 bytes\nc\n", False),
    ],
)
def test_only_what_is_left_out_may_differ(shown, fits):
    assert shows(shown, "a\nb  32 registers\nc\n") == fits

"""Runs a program as a user would: with `omp-lsp run`, or built by another compiler."""

import os
import subprocess
import sys

from tests.tools import tool

ENVIRONMENT = {"GREETING": "good day", "TZ": "XYZ-5:30"}


def output_of(compiler, source, folder, stdin=b"", arguments=()):
    """It runs in `folder/compiler`, which holds nothing else."""
    work = folder / compiler
    work.mkdir()
    if compiler == "omp-lsp":
        command = [sys.executable, "-m", "omp_lsp", "run", source, "--device", "cpu", "--"]
    else:
        command = [folder / f"{compiler}.exe"]
        subprocess.run([tool(compiler), "-w", source, "-o", *command], cwd=folder, check=True)
    done = subprocess.run(
        [*command, *arguments], input=stdin, capture_output=True, cwd=work, env=os.environ | ENVIRONMENT
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().splitlines()

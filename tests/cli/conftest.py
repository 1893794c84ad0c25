import json
from pathlib import Path
from typing import NamedTuple

import pytest

from omp_lsp.cli import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def omp_lsp(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in an empty folder, after writing the given files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def omp_lsp(line, files=None):
        for name, text in (files or {}).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode(errors="surrogateescape"))
        try:
            status = run(line.split())
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, *capsys.readouterr())

    return omp_lsp

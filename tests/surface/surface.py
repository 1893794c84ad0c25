"""Every name that users' scripts and editors may depend on, found by asking the product.

Run as a module, it prints those that surface.txt lacks. Append them there; a released line never goes.
"""

import json
import subprocess
import sys
import tempfile
from argparse import _SubParsersAction
from pathlib import Path

import compiler_core
from compiler_core.codegen.arch import AMD_PROCESSORS, PTX_VERSIONS
from compiler_core.project.options import KEYS
from compiler_core.spec.codes import DEFAULT_SEVERITY
from omp_lsp.cli.arguments import _parser
from omp_lsp.protocol.server import Server
from omp_lsp.serve import FEATURES
from omp_lsp.workers.worker import Worker
from tests.docs.pages import CHECKOUT
from tests.samples import NESTED, REFUSED, SAXPY

PINNED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())


def _command_line(parser):
    yield f"command {parser.prog}"
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for subparser in action.choices.values():
                yield from _command_line(subparser)
        for flag in action.option_strings:
            yield f"flag {parser.prog} {flag}"
            yield from (f"flag {parser.prog} {flag} {choice}" for choice in action.choices or ())


def _keys(value, path):
    """With the type of each value, as in `json check[].line: int`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")
    else:
        yield f"json {path}: {type(value).__name__}"


def _json(folder):
    def omp_lsp(line):
        command = [sys.executable, "-m", "omp_lsp", *line.split()]
        return subprocess.run(command, cwd=folder, capture_output=True).stdout

    (folder / "a.f90").write_text(SAXPY + REFUSED + NESTED)
    for name in ("check", "kernels"):
        yield from _keys(json.loads(omp_lsp(f"{name} a.f90 --format json")), name)
    omp_lsp("build a.f90 --arch gfx90a -o .")  # Its binary and its resources need no vendor's tools.
    yield from _keys(json.loads((folder / "manifest.json").read_text()), "manifest")


def _protocol():
    server = Server(Worker())
    for feature in FEATURES:
        feature.register(server)
    yield from (f"lsp-command {name}" for name in server.protocol.fm.commands)
    yield from (f"lsp-method {name}" for name in server.protocol.fm.features if "omp-lsp/" not in name)


def _extension():
    offered = json.loads((CHECKOUT / "vscode-extension/package.json").read_text())["contributes"]
    yield from (f"vscode-command {command['command']}" for command in offered["commands"])
    yield from (f"vscode-setting {name}" for name in offered["configuration"]["properties"])


def surface():
    with tempfile.TemporaryDirectory() as folder:
        return {
            *_command_line(_parser()),
            *_json(Path(folder)),
            *_protocol(),
            *_extension(),
            *(f"setting {key}" for key in KEYS),
            *(f"arch {name}" for name in (*PTX_VERSIONS, *AMD_PROCESSORS)),
            *(f"diagnostic {code}" for code in DEFAULT_SEVERITY),
            *(f"python compiler_core.{name}" for name in compiler_core.__all__),
        }


if __name__ == "__main__":
    sys.stdout.writelines(f"{line}\n" for line in sorted(surface() - PINNED))

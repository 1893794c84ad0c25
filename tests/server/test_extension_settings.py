import json
from pathlib import Path

from compiler_core.project.options import KEYS, Settings


def test_the_extension_offers_the_settings_of_the_configuration_file():
    package = json.loads((Path(__file__).parents[2] / "vscode-extension/package.json").read_text())
    offered = package["contributes"]["configuration"]["properties"]
    del offered["omp-lsp.serverPath"], offered["omp-lsp.navigation"]
    defaults = json.loads(json.dumps({f"omp-lsp.{key}": getattr(Settings(), key) for key in KEYS}))
    assert {name: setting["default"] for name, setting in offered.items()} == defaults

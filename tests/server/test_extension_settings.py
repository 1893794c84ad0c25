import json
from pathlib import Path

from compiler_core.project.options import DEFAULTS


def test_the_extension_offers_the_settings_of_the_configuration_file():
    package = json.loads((Path(__file__).parents[2] / "vscode-extension/package.json").read_text())
    offered = package["contributes"]["configuration"]["properties"]
    for name in ("serverPath", "navigation", "configuration", "checkWorkspace"):
        del offered[f"omp-lsp.{name}"]
    defaults = json.loads(json.dumps({f"omp-lsp.{key}": value for key, value in DEFAULTS.items()}))
    assert {name: setting["default"] for name, setting in offered.items()} == defaults

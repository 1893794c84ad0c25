"""What the tests of faults ask a server over the wire."""

from tests.server.wire import position

USER = "subroutine user(x)\n  use sizes\n  implicit none\n  real :: x\n  x = width\nend subroutine user\n"
SIZES = "module sizes\n  integer, parameter :: width = 4\nend module sizes\n"


def codes(wire, uri):
    found = wire.diagnostics(uri)
    assert "internal-error" not in str(found), found
    return [diagnostic["code"] for diagnostic in found]


def hover(wire, uri, line=4, column=10):
    return wire.ask("textDocument/hover", textDocument={"uri": uri}, position=position(line, column))


def command(wire, name, uri, line=4):
    arguments = [{"uri": uri, "line": line, "arch": "cpu"}]
    return wire.start("workspace/executeCommand", command=f"omp-lsp.{name}", arguments=arguments)

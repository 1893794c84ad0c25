import pytest

from tests.server.editor import FULL_CAPABILITIES, Editor
from tests.server.wire import SERVER, Wire


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """Shared, so that only the first server builds the grammar's tables."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my prøject"
    folder.mkdir()
    return folder


@pytest.fixture
async def start(project, home):
    """Starts an editor on the project. Every test also checks that its server then exits cleanly."""
    editors = []

    async def start(capabilities=FULL_CAPABILITIES, folders=(project,), settings=None):
        editors.append(editor := Editor(project, home))
        await editor.start(capabilities, folders, settings)
        return editor

    yield start
    for editor in editors:
        await editor.stop()


@pytest.fixture
async def editor(start):
    return await start()


@pytest.fixture
def connect(home):
    """Starts a server on the bare wire. Its log must show no fault of ours."""
    wires = []

    def connect(folder=None, cache=home / "cache", command=SERVER, **env):
        wires.append(wire := Wire(command, {"XDG_CACHE_HOME": str(cache), "TMPDIR": str(home), **env}))
        if folder:
            wire.initialize(folder, checks_workspace=False)
        return wire

    yield connect
    for wire in wires:
        with wire:
            assert "internal error" not in wire.log()

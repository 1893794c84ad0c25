import pytest
from lsprotocol import types

from tests.samples import NEEDS_MACRO, NESTED, SAXPY
from tests.server.editor import FULL_CAPABILITIES, codes, span, until

USER = "subroutine user(x)\n  use sizes\n  implicit none\n  real :: x\n  x = width\nend subroutine user\n"
SIZES = "module sizes\n  integer, parameter :: width = 4\nend module sizes\n"


async def test_a_half_typed_statement_is_one_diagnostic_and_costs_nothing_else(editor):
    assert await editor.open("a.f90", SAXPY + "subroutine other(x)\n\nend subroutine\n") == []
    assert codes(await editor.edit("a.f90", span(10, 0, 10, 0), "x = (1 +")) == [("syntax-error", 10)]
    assert len(await editor.lenses("a.f90")) == 3
    assert (await editor.hover("a.f90", 4, 10)).contents.value.count("omp.target") >= 2
    assert await editor.edit("a.f90", span(10, 8, 10, 8), " 2)") == []


async def test_a_burst_of_edits_ends_on_the_last_and_never_goes_back(editor):
    await editor.open("a.f90", NESTED)
    for _ in range(40):
        editor.type("a.f90", span(0, 0, 0, 0), "\n")
    assert codes(await editor.edit("a.f90", span(0, 0, 0, 0), "\n")) == [("nested-target", 44)]
    assert all(
        codes(published.diagnostics) == [("nested-target", published.version + 2)]
        for published in editor.published
    )
    versions = [published.version for published in editor.published]
    assert versions == sorted(set(versions))
    assert await editor.after("a.f90", editor.close, "a.f90") == []


@pytest.mark.parametrize(("encoding", "width"), [("utf-8", 6), ("utf-16", 3), ("utf-32", 2)])
async def test_positions_count_in_the_negotiated_units(start, encoding, width):
    editor = await start({**FULL_CAPABILITIES, "general": {"positionEncodings": [encoding]}})
    assert editor.capabilities.position_encoding == encoding
    text = "program p\r\nimplicit none\r\n! \f\r\ninteger :: n\r\nprint *, 'é😀', n\r\nend\r\n"
    assert await editor.open("a.f90", text) == []
    column = len("print *, '', ") + width
    [found] = await editor.edit("a.f90", span(4, column, 4, column + 1), "nope")
    assert (found.code, found.range) == ("undeclared-name", span(4, column, 4, column + 4))


async def test_a_finding_that_needs_a_caller_follows_and_stays_through_an_edit(editor, project):
    kernel = "subroutine total(a, s)\nreal a(9)\n!$omp target\ns = a(1)\n!$omp end target\nend\n"
    caller = "real a(9)\na = 1\ncall total(a, s)\nprint *, s\nend\n"
    (project / "kernel.f90").write_text(kernel)
    (project / "main.f90").write_text(caller)
    [elsewhere] = await editor.open("main.f90", caller)
    assert (elsewhere.range.start.line, elsewhere.message[:13]) == (2, "kernel.f90:4:")

    def latest(name):
        return codes(editor.latest(name))

    assert await editor.open("kernel.f90", kernel) == []
    await until(lambda: (latest("kernel.f90"), latest("main.f90")) == ([("lost-scalar-write", 3)], []))
    assert codes(await editor.edit("kernel.f90", span(0, 0, 0, 0), "\n")) == [("lost-scalar-write", 3)]
    await until(lambda: latest("kernel.f90") == [("lost-scalar-write", 4)])


async def test_a_dependant_follows_the_buffer_and_the_disk(editor, project):
    (project / "lib").mkdir()
    (project / "lib/sizes.f90").write_text(SIZES)
    broken = [("undeclared-name", 4)]
    assert await editor.open("user.f90", USER) == []
    await editor.open("lib/sizes.f90", SIZES)
    assert (
        codes(await editor.after("user.f90", editor.type, "lib/sizes.f90", span(1, 24, 1, 24), "x")) == broken
    )
    assert await editor.after("user.f90", editor.close, "lib/sizes.f90") == []

    assert [registration.method for registration in editor.registrations] == [
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES
    ]
    renamed = SIZES.replace("width", "height")
    assert codes(await editor.after("user.f90", editor.save_outside, "lib/sizes.f90", renamed)) == broken
    assert await editor.after("user.f90", editor.save_outside, "lib/sizes.f90", None) == []


async def test_settings_hold_from_the_first_diagnostics_and_change_without_a_restart(start):
    editor = await start(settings={"defines": ["_SIZE=4"], "serverPath": "omp-lsp"})
    assert await editor.open("a.F90", NEEDS_MACRO) == []
    assert codes(await editor.after("a.F90", editor.configure, {})) == [("undefined-macro", 2)]
    assert {published.uri for published in editor.published} == {editor.uri("a.F90")}


async def test_a_mistake_in_the_configuration_shows_there_until_it_is_mended(editor, project):
    (project / "omp-lsp.toml").write_text('\narch = "volta"\n')
    await editor.open("a.f90", SAXPY)
    await until(lambda: len(editor.published) == 2)
    assert editor.published[1].uri == editor.uri("omp-lsp.toml")
    assert codes(editor.published[1].diagnostics) == [("invalid-configuration", 1)]
    assert await editor.after("omp-lsp.toml", editor.save_outside, "omp-lsp.toml", 'arch = "sm_90"') == []


async def test_each_folder_is_a_project_and_so_is_a_file_outside_them(start, project):
    for name in ("one", "two", "outside"):
        (project / name / "src").mkdir(parents=True)
    (project / "one/sizes.f90").write_text(SIZES)
    for name in ("two", "outside/src"):
        (project / name / "sizes.f90").write_text(SIZES.replace("width", "height"))
    editor = await start(folders=[project / "one", project / "two"])
    assert await editor.open("one/src/user.f90", USER) == []
    assert codes(await editor.open("two/src/user.f90", USER)) == [("undeclared-name", 4)]
    assert codes(await editor.open("outside/src/user.f90", USER)) == [("undeclared-name", 4)]

    event = types.WorkspaceFoldersChangeEvent(
        added=[], removed=[types.WorkspaceFolder(editor.uri("two"), "two")]
    )
    remove = editor.client.workspace_did_change_workspace_folders
    assert await editor.after("two/src/user.f90", remove, types.DidChangeWorkspaceFoldersParams(event)) == []


async def test_a_mistake_in_an_included_file_shows_on_the_including_line(editor, project):
    (project / "part.inc").write_text("\n\n\n\nx = (1 +\n")
    [found] = await editor.open("a.f90", "program p\ninclude 'part.inc'\nend\n")
    assert codes([found]) == [("syntax-error", 1)]
    places = [(note.location.uri, note.location.range.start.line) for note in found.related_information]
    assert (editor.uri("part.inc"), 4) in places


async def test_a_mistake_in_the_users_own_settings_is_told_once_and_stands_in_no_file(start):
    editor = await start(settings={"arch": "volta"})
    await editor.open("a.f90", SAXPY)
    for _ in range(2):
        await editor.edit("a.f90", span(0, 0, 0, 0), "\n")
    await until(lambda: editor.client.messages)
    [told] = editor.client.messages
    assert "editor's settings" in told.message and "volta" in told.message
    assert {published.uri for published in editor.published} == {editor.uri("a.f90")}

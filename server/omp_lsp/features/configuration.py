"""Learns the editor's folders and its `omp-lsp.*` settings, and asks it to watch the files."""

from collections.abc import Mapping
from concurrent.futures import wait
from pathlib import Path

from lsprotocol import types

from omp_lsp.features.hints import refresh_hints
from omp_lsp.features.lenses import refresh_lenses
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import path_of
from omp_lsp.scheduling.scheduler import Change
from omp_lsp.scheduling.workspace import Settings, Workspace

SECTION = "omp-lsp"
_REPLY_SECONDS = 5
_NOT_FOR_THE_ANALYSIS = ("serverPath", "navigation", "checkWorkspace")


def register(server: Server) -> None:
    server.feature(types.INITIALIZED)(initialized)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(did_change_folders)
    server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(did_change_settings)


def initialized(server: Server, _: types.InitializedParams) -> None:
    if not server.workspace.folders and server.workspace.root_uri:
        server.workspace.add_folder(types.WorkspaceFolder(server.workspace.root_uri, "root"))
    did_change_folders(server, None)
    if server.client_offers("workspace.did_change_watched_files.dynamic_registration"):
        # A file of any name can be included, and a deleted folder is reported without its files.
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watch]))


def did_change_folders(server: Server, _: types.DidChangeWorkspaceFoldersParams | None) -> None:
    folders = list(_folders(server))
    settings = _pull_settings(server) if server.client_offers("workspace.configuration") else None

    def apply(workspace: Workspace) -> None:
        """As one change, so that no folder is checked without its settings."""
        workspace.set_folders(folders)
        if settings:
            settings(workspace)

    server.scheduler.change(apply)


def did_change_settings(server: Server, params: types.DidChangeConfigurationParams) -> None:
    if server.client_offers("workspace.configuration"):
        server.scheduler.change(_pull_settings(server))
    else:
        section = _table(params.settings).get(SECTION)
        server.scheduler.change(lambda workspace: _apply(server, workspace, {None: section}))
    refresh_lenses(server)
    refresh_hints(server)


def _pull_settings(server: Server) -> Change:
    scopes: list[tuple[Path | None, str | None]] = [(None, None), *_folders(server).items()]
    items = [types.ConfigurationItem(scope_uri=uri, section=SECTION) for _, uri in scopes]
    reply = server.workspace_configuration(types.ConfigurationParams(items))

    def apply(workspace: Workspace) -> None:
        # The analysis waits here. Without the user's macros, its first diagnostics would be false.
        if not wait([reply], _REPLY_SECONDS).done:
            reply.add_done_callback(lambda _: server.scheduler.change(apply))
        elif not reply.exception():
            sections = zip(scopes, reply.result() or (), strict=False)
            _apply(server, workspace, {folder: section for (folder, _), section in sections})

    return apply


def _apply(server: Server, workspace: Workspace, sections: Mapping[Path | None, object]) -> None:
    general = section if isinstance(section := sections.get(None), dict) else {}
    server.navigates = general.get("navigation") is not False
    server.checks_workspace = general.get("checkWorkspace") is not False
    workspace.set_settings({folder: _table(section) for folder, section in sections.items()})


def _folders(server: Server) -> dict[Path, str]:
    return {path: folder.uri for folder in server.workspace.folders.values() if (path := path_of(folder.uri))}


def _table(value: object) -> Settings:
    items = value.items() if isinstance(value, dict) else ()
    return {key: item for key, item in items if key not in _NOT_FOR_THE_ANALYSIS}

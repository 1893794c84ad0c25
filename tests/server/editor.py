"""A pytest-lsp client with an editor's vocabulary."""

import asyncio
import os
import sys

from lsprotocol import types
from lsprotocol.converters import get_converter
from pytest_lsp import ClientServerConfig

FULL_CAPABILITIES = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "codeLens": {},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
        "publishDiagnostics": {
            "versionSupport": True,
            "relatedInformation": True,
            "codeDescriptionSupport": True,
        },
    },
    "window": {"showDocument": {"support": True}, "workDoneProgress": True},
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True},
    },
}
PATIENCE_SECONDS = 60
ONLY_OPEN_FILES = {"checkWorkspace": False}
"""The check of the workspace costs a second process, so a test has it only if it asks."""


def span(line, column, end_line, end_column):
    return types.Range(types.Position(line, column), types.Position(end_line, end_column))


def codes(diagnostics):
    return [(diagnostic.code, diagnostic.range.start.line) for diagnostic in diagnostics]


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.01)


class Editor:
    def __init__(self, project, home):
        self.project = project
        self.home = home
        self.published = []
        self.registrations = []
        self._versions = {}

    async def start(self, capabilities, folders, settings):
        env = {**os.environ, "HOME": str(self.home), "XDG_CACHE_HOME": str(self.home / "cache")}
        command = [sys.executable, "-m", "omp_lsp", "--stdio"]
        self.client = await ClientServerConfig(command, server_env=env).start()
        self.process = self.client._server
        self.client.protocol.fm.features.update(
            {
                types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: self.published.append,
                "omp-lsp/kernelsChanged": lambda _: None,
                types.CLIENT_REGISTER_CAPABILITY: lambda params: self.registrations.extend(
                    params.registrations
                ),
            }
        )
        self.client.set_configuration(ONLY_OPEN_FILES | (settings or {}), section="omp-lsp")
        params = types.InitializeParams(
            capabilities=get_converter().structure(capabilities, types.ClientCapabilities),
            workspace_folders=[types.WorkspaceFolder(folder.as_uri(), folder.name) for folder in folders],
        )
        self.capabilities = (await self.client.initialize_session(params)).capabilities
        if "workspace" not in capabilities:
            self.configure(settings)

    async def stop(self):
        if self.process.returncode is None:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self.client.shutdown_session()
            assert self.process.returncode == 0
        await self.client.stop()

    def uri(self, name):
        return (self.project / name).as_uri()

    async def open(self, name, text):
        self._versions[name] = 1
        item = types.TextDocumentItem(self.uri(name), "fortran", 1, text)
        return await self.after(
            name, self.client.text_document_did_open, types.DidOpenTextDocumentParams(item)
        )

    def type(self, name, where, text):
        """Edit without waiting for the server."""
        self._versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(version=self._versions[name], uri=self.uri(name))
        change = types.TextDocumentContentChangePartial(range=where, text=text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def edit(self, name, where, text):
        return await self.after(name, self.type, name, where, text)

    def close(self, name):
        del self._versions[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self._document(name)))

    def save_outside(self, name, text):
        """Another program writes a file, or deletes it if `text` is None, and the editor notices."""
        path = self.project / name
        if text is None:
            path.unlink()
            kind = types.FileChangeType.Deleted
        else:
            kind = types.FileChangeType.Changed if path.exists() else types.FileChangeType.Created
            path.write_text(text)
        event = types.FileEvent(path.as_uri(), kind)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    def configure(self, settings):
        settings = ONLY_OPEN_FILES | (settings or {})
        self.client.set_configuration(settings, section="omp-lsp")
        self.client.workspace_did_change_configuration(
            types.DidChangeConfigurationParams({"omp-lsp": settings})
        )

    async def after(self, name, action, *arguments):
        """The first diagnostics for the file's newest version that follow an action."""
        seen = len(self.published)
        action(*arguments)
        wanted = self.uri(name), self._versions.get(name)

        def fresh():
            return [
                published
                for published in self.published[seen:]
                if (published.uri, published.version) == wanted
            ]

        await until(fresh)
        diagnostics = list(fresh()[0].diagnostics)
        assert not [diagnostic for diagnostic in diagnostics if diagnostic.code == "internal-error"]
        return diagnostics

    def latest(self, name):
        """The file's diagnostics as the editor shows them now."""
        return next((sent.diagnostics for sent in reversed(self.published) if sent.uri == self.uri(name)), ())

    async def hover(self, name, line, column):
        params = types.HoverParams(self._document(name), types.Position(line, column))
        return await self.client.text_document_hover_async(params)

    async def lenses(self, name):
        return await self.client.text_document_code_lens_async(types.CodeLensParams(self._document(name)))

    async def actions(self, name, line, diagnostics=(), **context):
        where, context = span(line, 0, line, 0), types.CodeActionContext(list(diagnostics), **context)
        params = types.CodeActionParams(text_document=self._document(name), range=where, context=context)
        return await self.client.text_document_code_action_async(params)

    async def command(self, command, name, line, **options):
        return await self.execute(f"omp-lsp.{command}", [{"uri": self.uri(name), "line": line, **options}])

    async def execute(self, command, arguments):
        params = types.ExecuteCommandParams(command=command, arguments=arguments)
        return await self.client.workspace_execute_command_async(params)

    def _document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

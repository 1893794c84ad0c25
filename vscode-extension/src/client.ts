import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  ExecuteCommandRequest,
  LanguageClient,
  LSPErrorCodes,
  ResponseError,
  type ShowDocumentResult,
} from "vscode-languageclient/node";
import { writtenSettings } from "./settings";

interface BuiltKernel {
  files: { asm: string };
}

export function createClient(server: string, outputChannel: vscode.LogOutputChannel): LanguageClient {
  const client: LanguageClient = new LanguageClient(
    "omp-lsp",
    { command: server, args: ["--stdio"], options: { cwd: homedir() } },
    {
      documentSelector: [
        { scheme: "file", language: "FortranFreeForm" },
        { scheme: "file", language: "FortranFixedForm" },
      ],
      outputChannel,
      middleware: {
        executeCommand: (command, given: unknown[]) => execute(client, command, given),
        window: { showDocument: ({ uri }) => showBeside(vscode.Uri.parse(uri)) },
        workspace: {
          configuration: ({ items }) =>
            items.map(({ scopeUri }) => writtenSettings(scopeUri ? vscode.Uri.parse(scopeUri) : undefined)),
        },
      },
    },
  );
  return client;
}

/** A lens names its kernel. The palette and key bindings mean the one at the cursor. */
async function execute(client: LanguageClient, command: string, given: unknown[]): Promise<unknown> {
  const editor = vscode.window.activeTextEditor;
  const cursor = editor && {
    uri: client.code2ProtocolConverter.asUri(editor.document.uri),
    line: editor.selection.active.line,
  };
  try {
    const target = { ...cursor, ...(given[0] as object | undefined) };
    const result: unknown = await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [target] });
    if (command === "omp-lsp.buildKernel") {
      await showBeside(vscode.Uri.file((result as BuiltKernel).files.asm));
    }
    return result;
  } catch (error) {
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestFailed) {
      return undefined; // The server has already said why.
    }
    throw error;
  }
}

/** The protocol cannot ask for a second column, and IR is read next to its source. */
async function showBeside(uri: vscode.Uri): Promise<ShowDocumentResult> {
  await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
  return { success: true };
}

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  type DidChangeWatchedFilesParams,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  type TextDocumentIdentifier,
} from "vscode-languageclient/node";
import { FORTRAN } from "./editors";
import { writtenSettings } from "./settings";

export interface Hooks {
  execute(command: string, given: unknown): Promise<unknown>;
  /** The server has been told of a change to one document or, with no URI, to anything. */
  changed(uri?: string): void;
  crashed(): void;
}

/** Files whose change on disk can change a kernel. A build writes many others. */
const ANALYSED = /\.(f\w*|h|inc|toml|json)$|\/[^/.]*$/i;

class Client extends LanguageClient {
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { commandLinks: true };
  }

  /** The library's own messages have no button that helps, so they go only to the log. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export function createClient(program: string, outputChannel: vscode.LogOutputChannel, hooks: Hooks): LanguageClient {
  return new Client(
    "omp-lsp",
    { command: program, args: ["--stdio"], options: { cwd: homedir() } },
    {
      documentSelector: FORTRAN,
      outputChannel,
      initializationFailedHandler: () => false,
      markdown: { isTrusted: { enabledCommands: ["omp-lsp.showDeviceIR", "omp-lsp.showHostIR"] } },
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue }),
        closed: () => {
          hooks.crashed();
          return { action: CloseAction.DoNotRestart };
        },
      },
      middleware: {
        executeCommand: (command, given: unknown[]) => hooks.execute(command, given[0]),
        sendNotification: async (type, next, params) => {
          await next(type, params);
          announce(hooks, typeof type === "string" ? type : type.method, params);
        },
        workspace: {
          configuration: ({ items }) =>
            items.map(({ scopeUri }) => writtenSettings(scopeUri ? vscode.Uri.parse(scopeUri) : undefined)),
        },
      },
    },
  );
}

function announce(hooks: Hooks, method: string, params: unknown): void {
  if (method.startsWith("textDocument/")) {
    hooks.changed((params as { textDocument: TextDocumentIdentifier }).textDocument.uri);
  } else if (method === "workspace/didChangeWatchedFiles") {
    if ((params as DidChangeWatchedFilesParams).changes.some(({ uri }) => ANALYSED.test(uri) && !uri.includes("/.git/"))) {
      hooks.changed();
    }
  } else if (method.startsWith("workspace/")) {
    hooks.changed();
  }
}

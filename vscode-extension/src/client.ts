import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  type DidChangeWatchedFilesParams,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
} from "vscode-languageclient/node";
import { FORTRAN } from "./editors";
import { lacksGrammar } from "./fortran";
import { writtenSettings } from "./settings";

export interface Hooks {
  /** Undefined for a command that needs nothing but the server. */
  execute(command: string, given: unknown): Promise<unknown> | undefined;
  /** The server has been told of a change. */
  changed(): void;
  crashed(): void;
}

/** Files whose change on disk can change a kernel. A build writes many others. */
const ANALYSED = /\.(f\w*|h|inc|toml|json)$|\/[^/.]*$/i;

const HOVER_LINKS = ["omp-lsp.showDeviceIR", "omp-lsp.showHostIR", "omp-lsp.showDataMovement", "omp-lsp.buildKernel"];

class Client extends LanguageClient {
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { commandLinks: true, programOutput: true, plainColours: lacksGrammar() };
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
      markdown: { isTrusted: { enabledCommands: HOVER_LINKS } },
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue }),
        closed: () => {
          hooks.crashed();
          return { action: CloseAction.DoNotRestart };
        },
      },
      middleware: {
        executeCommand: (command, given: unknown[], next) => hooks.execute(command, given[0]) ?? (next(command, given) as unknown),
        sendNotification: async (type, next, params) => {
          await next(type, params);
          announce(hooks, typeof type === "string" ? type : type.method, params);
        },
        window: {
          // The library would open an explanation as text, in the place of the source.
          showDocument: async ({ uri }) => {
            await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(uri), vscode.ViewColumn.Beside);
            return { success: true };
          },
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
  const files = method === "workspace/didChangeWatchedFiles" && (params as DidChangeWatchedFilesParams).changes;
  if (files ? files.some(({ uri }) => ANALYSED.test(uri) && !uri.includes("/.git/")) : /^(textDocument|workspace)\//.test(method)) {
    hooks.changed();
  }
}

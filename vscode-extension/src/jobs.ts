/** Builds and runs: with progress, a Cancel button, and failures in Problems. */
import * as vscode from "vscode";
import { ExecuteCommandRequest, LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import type { Subscriptions } from "./editors";
import type { Failure, Target } from "./protocol";
import type { Server } from "./server";

export class Jobs {
  private readonly problems = vscode.languages.createDiagnosticCollection("omp-lsp jobs");
  private readonly output = vscode.window.createOutputChannel("omp-lsp program");

  constructor(private readonly server: Server) {}

  register(): Subscriptions {
    const forget = ({ uri }: vscode.TextDocument): void => {
      this.problems.delete(uri);
    };
    return [
      this.problems,
      this.output,
      vscode.workspace.onDidCloseTextDocument(forget),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length) {
          forget(document);
        }
      }),
    ];
  }

  async build(target: Target): Promise<unknown> {
    const built = await this.send<{ files: { asm: string } }>("omp-lsp.buildKernel", "Building the kernel", target);
    if (built) {
      this.server.changed(target.uri);
      const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      await vscode.window.showTextDocument(vscode.Uri.file(built.files.asm), options);
    }
    return built;
  }

  async run(target: Target): Promise<unknown> {
    if (!vscode.workspace.isTrusted) {
      void offerTrust();
      return undefined;
    }
    const ran = await this.send<{ output: string }>("omp-lsp.runProgram", "Running the program", target);
    if (ran) {
      this.output.replace(ran.output);
      this.output.show(true);
    }
    return ran;
  }

  /** Undefined if it is cancelled, or if it fails, which the server tells the user itself. */
  private async send<R>(command: string, title: string, target: Target): Promise<R | undefined> {
    this.problems.clear();
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    try {
      return await vscode.window.withProgress(options, async (_, token) =>
        this.server.running?.sendRequest<R>(ExecuteCommandRequest.method, { command, arguments: [target] }, token),
      );
    } catch (error) {
      const expected: number[] = [LSPErrorCodes.RequestFailed, LSPErrorCodes.RequestCancelled];
      if (!(error instanceof ResponseError && expected.includes(error.code))) {
        throw error;
      }
      this.report((error.data ?? {}) as Failure);
      return undefined;
    }
  }

  private report({ notes = [] }: Failure): void {
    const entries = notes.flatMap<[vscode.Uri, vscode.Diagnostic[]]>(({ uri, range: { start, end }, message }) => {
      const file = vscode.Uri.parse(uri);
      const range = new vscode.Range(start.line, start.character, end.line, end.character);
      // A program with errors is not run, and those are listed already.
      const isListed = vscode.languages
        .getDiagnostics(file)
        .some((each) => each.severity === vscode.DiagnosticSeverity.Error && each.range.isEqual(range));
      return isListed ? [] : [[file, [Object.assign(new vscode.Diagnostic(range, message), { source: "omp-lsp" })]]];
    });
    this.problems.set(entries);
    if (notes.length) {
      void vscode.commands.executeCommand("workbench.panel.markers.view.focus");
    }
  }
}

async function offerTrust(): Promise<void> {
  if (await vscode.window.showErrorMessage("omp-lsp runs no program in an untrusted workspace.", "Manage Trust")) {
    await vscode.commands.executeCommand("workbench.trust.manage");
  }
}

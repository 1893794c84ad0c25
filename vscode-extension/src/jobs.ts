/** Builds and runs: with progress, a Cancel button, output as it comes, and failures in Problems. */
import * as path from "node:path";
import * as vscode from "vscode";
import { ExecuteCommandRequest, LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { counted, inert, messageOf, type Subscriptions } from "./editors";
import type { Failure, Ran, Target } from "./protocol";
import { isDisconnected, type Server } from "./server";

/** A job's result, or in a few words why it has none. */
type Ending<R> = { result: R } | { reason: string };

export class Jobs {
  private readonly problems = vscode.languages.createDiagnosticCollection("omp-lsp jobs");
  private readonly output = vscode.window.createOutputChannel("omp-lsp program");
  private readonly builds = new Map<string, Promise<unknown>>();
  /** There is one at a time, since they share the panel. */
  private running: { request: string; name: string; ended: Promise<unknown> } | undefined;
  private isAtLineStart = true;

  constructor(private readonly server: Server) {}

  register(): Subscriptions {
    const forget = ({ uri }: vscode.TextDocument): void => {
      this.problems.delete(uri);
    };
    return [
      this.problems,
      this.output,
      this.server.onProgramOutput(this.print.bind(this)),
      vscode.workspace.onDidCloseTextDocument(forget),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length) {
          forget(document);
        }
      }),
    ];
  }

  /** The second click of a double click joins the first. */
  build(target: Target): Promise<unknown> {
    const request = JSON.stringify(target);
    const ended = this.builds.get(request) ?? this.buildAndOpen(target).finally(() => this.builds.delete(request));
    this.builds.set(request, ended);
    return ended;
  }

  async run(command: string, target: Target): Promise<unknown> {
    if (!vscode.workspace.isTrusted) {
      void offerTrust();
      return undefined;
    }
    const request = `${command} ${target.uri}`;
    if (this.running && this.running.request !== request) {
      void vscode.window.showInformationMessage(`${inert(this.running.name)} is still running. Wait for it, or cancel it.`);
      return undefined;
    }
    const name = path.posix.basename(vscode.Uri.parse(target.uri).path);
    this.running ??= { request, name, ended: this.runAndShow(command, target, name).finally(() => (this.running = undefined)) };
    return this.running.ended;
  }

  private async buildAndOpen(target: Target): Promise<unknown> {
    const ending = await this.send<{ files: { asm: string } }>("omp-lsp.buildKernel", "Building the kernel", target);
    if (!("result" in ending)) {
      return undefined;
    }
    this.server.kernelsChanged();
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    await vscode.window.showTextDocument(vscode.Uri.file(ending.result.files.asm), options);
    return ending.result;
  }

  private async runAndShow(command: string, target: Target, name: string): Promise<unknown> {
    const manner = command === "omp-lsp.runWithChecks" ? " with checks" : "";
    this.output.clear();
    this.print(`== Running ${vscode.workspace.asRelativePath(vscode.Uri.parse(target.uri))}${manner}\n`);
    this.output.show(true);
    const ending = await this.send<Ran>(command, "Running the program", target);
    const how = "result" in ending ? described(ending.result) : ending.reason;
    this.print(`${this.isAtLineStart ? "" : "\n"}== ${name} ${how}\n`);
    this.server.changed(); // The picture shows what the run copied.
    return "result" in ending ? ending.result : undefined;
  }

  private print(text: string): void {
    this.output.append(text);
    this.isAtLineStart = text.endsWith("\n");
  }

  /** The server itself tells the user of a failure. */
  private async send<R>(command: string, title: string, target: Target): Promise<Ending<R>> {
    this.problems.clear();
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    try {
      const result = await vscode.window.withProgress(options, async (_, token) =>
        this.server.running?.sendRequest<R>(ExecuteCommandRequest.method, { command, arguments: [target] }, token),
      );
      return result ? { result } : { reason: "was not started, because the server is not running" };
    } catch (error) {
      if (isDisconnected(error)) {
        return { reason: "was ended, because the server stopped" };
      }
      if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) {
        return { reason: "was cancelled" };
      }
      if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestFailed) {
        this.report((error.data ?? {}) as Failure);
      } else {
        void vscode.window.showErrorMessage(`${title} failed. The log of omp-lsp says why.`);
      }
      return { reason: `was not started:\n${messageOf(error)}` };
    }
  }

  private report({ notes = [] }: Failure): void {
    const entries = notes.flatMap<[vscode.Uri, vscode.Diagnostic[]]>(({ uri, range: { start, end }, message }) => {
      const file = vscode.Uri.parse(uri);
      const range = new vscode.Range(start.line, start.character, end.line, end.character);
      // A program with errors is not run, and those are listed already.
      const isListed = vscode.languages
        .getDiagnostics(file)
        .some((shown) => shown.severity === vscode.DiagnosticSeverity.Error && shown.range.intersection(range));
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

function described({ exitCode, device, findings }: Ran): string {
  const found = findings === undefined ? "" : `, with ${counted(findings, "finding")}`;
  return `ended with status ${String(exitCode)} on ${device}${found}`;
}

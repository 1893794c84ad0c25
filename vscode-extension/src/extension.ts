import * as vscode from "vscode";
import { type LanguageClient, State } from "vscode-languageclient/node";
import { createClient } from "./client";
import { findServer } from "./findServer";

let client: LanguageClient | undefined;
let starting = Promise.resolve();

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("omp-lsp", { log: true });
  // Starts are queued, so that two quick changes of a setting do not leave two servers.
  const restart = (): void => {
    starting = starting.then(() => start(log)).catch((error: unknown) => void offerHelp(error));
  };
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("omp-lsp.restartServer", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("omp-lsp.serverPath")) {
        restart();
      } else if (change.affectsConfiguration("omp-lsp") && client?.isRunning()) {
        void client.sendNotification("workspace/didChangeConfiguration", { settings: null });
      }
    }),
  );
  restart();
}

export async function deactivate(): Promise<void> {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) {
    await stopping.dispose();
  }
}

async function start(log: vscode.LogOutputChannel): Promise<void> {
  await deactivate();
  const server = await findServer();
  log.info(`Starting ${server}`);
  client = createClient(server, log);
  client.onDidChangeState(({ newState }) =>
    vscode.commands.executeCommand("setContext", "omp-lsp.running", newState === State.Running),
  );
  await client.start();
}

async function offerHelp(error: unknown): Promise<void> {
  const message = error instanceof Error ? error.message : String(error);
  const choice = await vscode.window.showErrorMessage(message, "Set Server Path", "Try Again");
  if (choice === "Set Server Path") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "omp-lsp.serverPath");
  } else if (choice === "Try Again") {
    await vscode.commands.executeCommand("omp-lsp.restartServer");
  }
}

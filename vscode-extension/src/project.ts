/** The status bar's configuration and its warning of what is not seen, and the command that writes omp-lsp.toml. */
import * as vscode from "vscode";
import { sourceEditor, type Subscriptions } from "./editors";
import { type Place, PROJECT } from "./protocol";
import type { Server } from "./server";
import { updateSetting } from "./settings";

const PICK = "omp-lsp.pickConfiguration";
const EXPLAIN = "omp-lsp.explainUnseen";
const SET_UP = "omp-lsp.setUpProject";
const FILE = "omp-lsp.toml";

export function registerProject(server: Server): Subscriptions {
  const configuration = vscode.window.createStatusBarItem("configuration", vscode.StatusBarAlignment.Right, 100);
  Object.assign(configuration, { name: "Offload Configuration", tooltip: "The configuration that omp-lsp analyses", command: PICK });
  const unseen = vscode.window.createStatusBarItem("unseen", vscode.StatusBarAlignment.Right, 101);
  Object.assign(unseen, { name: "Offload Coverage", text: "$(eye-closed) Partly checked", command: EXPLAIN });
  let sentences: string[] = [];
  const refresher = server.refresher(async () => {
    const uri = sourceEditor()?.document.uri.toString();
    const found = uri ? await server.ask(PROJECT, { uri }) : null;
    sentences = found?.unseen ?? [];
    configuration.text = `$(settings) ${found?.configuration ?? ""}`;
    unseen.tooltip = sentences.join("\n");
    configuration[found?.configuration ? "show" : "hide"]();
    unseen[sentences.length ? "show" : "hide"]();
  });
  return [
    configuration,
    unseen,
    vscode.commands.registerCommand(PICK, () => pick(server)),
    vscode.commands.registerCommand(SET_UP, () => setUp(server)),
    vscode.commands.registerCommand(EXPLAIN, async () => {
      // A modal message is plain text, so no name in it can become a link.
      const options = { modal: true, detail: sentences.join("\n\n") };
      if (await vscode.window.showInformationMessage("omp-lsp did not see all of this file.", options, `Set Up ${FILE}`)) {
        await setUp(server);
      }
    }),
    vscode.window.onDidChangeActiveTextEditor(refresher.soon),
    server.onDidChange(refresher.soon),
  ];
}

async function pick(server: Server): Promise<void> {
  const file = sourceEditor()?.document.uri;
  const found = file && (await server.ask(PROJECT, { uri: file.toString() }));
  if (!file || !found?.configuration) {
    void vscode.window.showInformationMessage(`Name configurations in ${FILE}, as in [configurations.gpu].`);
    return;
  }
  const items = found.configurations.map((label) => ({ label, description: label === found.configuration ? "current" : "" }));
  const choice = await vscode.window.showQuickPick(items, { placeHolder: "Configuration to analyse" });
  if (choice) {
    await updateSetting(file, "configuration", choice.label);
  }
}

/** Opens the project's omp-lsp.toml, after having it written if there is none. */
export async function setUp(server: Server, place?: Place): Promise<void> {
  const uri = place?.uri ?? (sourceEditor()?.document.uri ?? vscode.workspace.workspaceFolders?.[0]?.uri)?.toString();
  if (uri === undefined) {
    return;
  }
  const request = { command: "omp-lsp.init", arguments: [{ uri, line: place?.line ?? 0 }] };
  // The server has shown the reason for a failure.
  const written = await server.running?.sendRequest<{ uri: string }>("workspace/executeCommand", request).catch(() => undefined);
  if (written) {
    await vscode.window.showTextDocument(vscode.Uri.parse(written.uri));
  }
}

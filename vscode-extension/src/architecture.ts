/** The status bar's architecture, which is the one in force for the file. */
import * as vscode from "vscode";
import { sourceEditor, type Subscriptions } from "./editors";
import { ARCHITECTURES } from "./protocol";
import type { Server } from "./server";
import { updateSetting } from "./settings";

const PICK = "omp-lsp.pickArchitecture";

export function registerArchitecture(server: Server): Subscriptions {
  const item = vscode.window.createStatusBarItem("architecture", vscode.StatusBarAlignment.Right, 99);
  Object.assign(item, { name: "Offload Architecture", tooltip: "The architecture that omp-lsp builds for", command: PICK });
  const refresher = server.refresher(async () => {
    const uri = sourceEditor()?.document.uri.toString();
    const found = uri && (await server.ask(ARCHITECTURES, { uri }));
    if (found) {
      item.text = `$(chip) ${found.current}`;
      item.show();
    } else {
      item.hide();
    }
  });
  return [
    item,
    vscode.commands.registerCommand(PICK, () => pick(server)),
    vscode.window.onDidChangeActiveTextEditor(refresher.soon),
    server.onDidChange(refresher.soon),
  ];
}

async function pick(server: Server): Promise<void> {
  const file = sourceEditor()?.document.uri;
  const found = file && (await server.ask(ARCHITECTURES, { uri: file.toString() }));
  if (!found) {
    return;
  }
  if (found.fixedBy) {
    const message = `omp-lsp.toml sets the architecture to ${found.current}, and wins over the editor's setting.`;
    if (await vscode.window.showInformationMessage(message, "Open omp-lsp.toml")) {
      await vscode.window.showTextDocument(vscode.Uri.parse(found.fixedBy));
    }
    return;
  }
  const items = found.choices.map((label) => ({ label, description: label === found.current ? "current" : "" }));
  const choice = await vscode.window.showQuickPick(items, { placeHolder: "Architecture to build kernels for" });
  if (choice) {
    await updateSetting(file, "arch", choice.label);
  }
}

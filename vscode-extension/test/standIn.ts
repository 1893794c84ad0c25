/** Stands in for Modern Fortran, which no package registry has. Like it, this extension starts the real fortls. */
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

export async function activate(): Promise<void> {
  const documentSelector = ["FortranFreeForm", "FortranFixedForm"].map((language) => ({ scheme: "file", language }));
  const cwd = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  const server = { command: "fortls", args: ["--disable_autoupdate", "--nthreads=1"], options: { cwd } };
  await new LanguageClient("fortls", server, { documentSelector }).start();
}

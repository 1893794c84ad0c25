import * as vscode from "vscode";

/**
 * The `omp-lsp.*` settings that the user has written for a folder.
 *
 * Defaults are left out, or they would hide the flags that the server finds in the build system.
 */
export function writtenSettings(scope: vscode.Uri | undefined): Record<string, unknown> {
  const settings = vscode.workspace.getConfiguration("omp-lsp", scope);
  const isWritten = (key: string): boolean => {
    const found = settings.inspect(key);
    return (found?.workspaceFolderValue ?? found?.workspaceValue ?? found?.globalValue) !== undefined;
  };
  const keys = Object.keys(settings).filter(isWritten);
  return Object.fromEntries(keys.map((key) => [key, settings.get(key)]));
}

/** Writes a setting as near to a file as there is a place for it. */
export async function updateSetting(file: vscode.Uri, key: string, value: string): Promise<void> {
  const { WorkspaceFolder, Workspace, Global } = vscode.ConfigurationTarget;
  const elsewhere = vscode.workspace.workspaceFolders ? Workspace : Global;
  const level = vscode.workspace.getWorkspaceFolder(file) ? WorkspaceFolder : elsewhere;
  await vscode.workspace.getConfiguration("omp-lsp", file).update(key, value, level);
}

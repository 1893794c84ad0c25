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

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import which from "which";

const PROGRAM = "omp-lsp";

/** The part of the Python extension's API that names the active interpreter. */
interface PythonApi {
  environments: { getActiveEnvironmentPath(folder?: vscode.Uri): { path: string } };
}

/** The server's path: from the setting, else the active Python environment, else PATH. */
export async function findServer(): Promise<string> {
  // In an untrusted workspace VS Code hides the workspace's value: see `restrictedConfigurations`.
  const configured = vscode.workspace.getConfiguration("omp-lsp").get<string>("serverPath");
  const found = configured
    ? await which(expand(configured), { nothrow: true })
    : await which(PROGRAM, { nothrow: true, path: (await searchPath()).join(path.delimiter) });
  if (found) {
    return found;
  }
  throw new Error(
    configured
      ? `The setting omp-lsp.serverPath is "${configured}", which is not a program that can be run.`
      : "The omp-lsp server is not in the active Python environment or on PATH. " +
          "Install it with pip from a clone of omp-lsp, or give its path.",
  );
}

function expand(configured: string): string {
  if (configured.startsWith("~/")) {
    return path.join(homedir(), configured.slice(2));
  }
  const isBareName = path.basename(configured) === configured;
  return isBareName ? configured : path.resolve(trustedFolder()?.fsPath ?? homedir(), configured);
}

async function searchPath(): Promise<string[]> {
  const folders = [...(await pythonFolders()), ...(process.env.PATH ?? "").split(path.delimiter)];
  return folders.filter((folder) => path.isAbsolute(folder));
}

async function pythonFolders(): Promise<string[]> {
  // A workspace can choose its own environment, and so the programs in it.
  const python = vscode.workspace.isTrusted && vscode.extensions.getExtension<PythonApi>("ms-python.python");
  if (!python) {
    return [];
  }
  const active = (await python.activate()).environments.getActiveEnvironmentPath(trustedFolder()).path;
  // The path names either the interpreter or the environment's folder.
  return [path.dirname(active), active].flatMap((folder) =>
    ["", "bin", "Scripts"].map((below) => path.join(folder, below)),
  );
}

function trustedFolder(): vscode.Uri | undefined {
  return vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri : undefined;
}

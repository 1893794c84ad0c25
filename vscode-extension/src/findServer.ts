import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import which from "which";

const PROGRAM = "omp-lsp";

/** The part of the Python extension's API that names the active interpreter. */
interface PythonApi {
  environments: { getActiveEnvironmentPath(folder?: vscode.Uri): { path: string } };
}

export class NotInstalled extends Error {}

/** The server's path: from the setting, else the active Python environment, else PATH, else our own copy. */
export async function findServer(privateProgram: string | undefined): Promise<string> {
  // In an untrusted workspace VS Code hides the workspace's value: see `restrictedConfigurations`.
  const configured = vscode.workspace.getConfiguration("omp-lsp").get<string>("serverPath");
  const found = configured
    ? await which(expand(configured), { nothrow: true })
    : ((await findPrograms([PROGRAM]))[0] ?? privateProgram);
  if (found) {
    return found;
  }
  throw configured
    ? new Error(`The setting omp-lsp.serverPath is "${configured}", which is not a program that can be run.`)
    : new NotInstalled(
        "omp-lsp needs its language server. Install it into a private Python environment? " +
          "pip will download the packages that it depends on.",
      );
}

/** Those that exist. A bare name is looked for in the active Python environment, then on PATH. */
export async function findPrograms(names: string[]): Promise<string[]> {
  const options = { nothrow: true, path: (await searchPath()).join(path.delimiter) } as const;
  const found = await Promise.all(names.map((name) => which(name, options)));
  return found.filter((program) => program !== null);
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

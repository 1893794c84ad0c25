/** The wheel that the extension carries, installed into a Python environment that nothing else uses. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { findPrograms } from "./findServer";

const PYTHONS = ["python3", "python", "python3.13", "python3.12", "python3.11"];
const VERSION_CHECK = "import sys; sys.exit(sys.version_info < (3, 11))";

export class PrivateServer {
  readonly program: string;
  private readonly wheel: string;
  private readonly environment: string;
  private readonly scripts: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const folder = context.asAbsolutePath("out/wheel");
    const [name = ""] = fs.readdirSync(folder);
    this.wheel = path.join(folder, name);
    // Named after the wheel, so that a new version of the extension does not keep an old server.
    this.environment = path.join(context.globalStorageUri.fsPath, "servers", path.parse(name).name);
    this.scripts = path.join(this.environment, process.platform === "win32" ? "Scripts" : "bin");
    this.program = path.join(this.scripts, "omp-lsp");
  }

  async install(): Promise<void> {
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing omp-lsp", cancellable: true };
    await vscode.window.withProgress(options, async (progress, token) => {
      const cancelled = new AbortController();
      token.onCancellationRequested(() => {
        cancelled.abort();
      });
      const succeeds = (message: string, program: string, ...args: string[]): Promise<boolean> => {
        progress.report({ message });
        return this.succeeds(program, args, cancelled.signal);
      };
      const pip = (message: string, wanted: string): Promise<boolean> =>
        succeeds(message, path.join(this.scripts, "python"), "-m", "pip", "install", "--no-input", wanted);

      const python = await this.python(cancelled.signal);
      await fs.promises.rm(path.dirname(this.environment), { recursive: true, force: true });
      const isInstalled =
        (await succeeds("making an environment", python, "-m", "venv", this.environment)) &&
        (await pip("the server", this.wheel));
      if (!isInstalled) {
        await fs.promises.rm(this.environment, { recursive: true, force: true });
        throw new Error(`The omp-lsp server was not installed${token.isCancellationRequested ? "" : "; the log says why"}.`);
      }
      if (!(await pip("NVIDIA's tools (cancel to do without)", `${this.wheel}[cuda]`))) {
        this.log.warn("NVIDIA's tools did not install. Builds still write PTX, but no cubin.");
      }
    });
  }

  private async python(signal: AbortSignal): Promise<string> {
    for (const python of await findPrograms(PYTHONS)) {
      if (await this.succeeds(python, ["-c", VERSION_CHECK], signal)) {
        return python;
      }
    }
    throw new Error("omp-lsp needs Python 3.11 or later, and none is in the active Python environment or on PATH.");
  }

  private async succeeds(python: string, args: string[], signal: AbortSignal): Promise<boolean> {
    this.log.info([python, ...args].join(" "));
    // With -I, Python imports nothing from the current folder or PYTHONPATH.
    const child = spawn(python, ["-I", ...args], { cwd: homedir(), signal });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk: Buffer) => {
        this.log.info(chunk.toString().trimEnd());
      });
    }
    const [status] = await (once(child, "close") as Promise<unknown[]>).catch((error: unknown) => [error]);
    if (status instanceof Error) {
      this.log.error(status.message);
    }
    return status === 0;
  }
}

/**
 * The wheel that the extension carries, installed into a Python environment that nothing else uses.
 *
 * All windows share the environments, and one cannot be moved. So each installation has a new folder, which counts once
 * it has a mark, and which is removed only when no window has used it for a long time.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { findPrograms } from "./findServer";

const PYTHONS = ["python3", "python", "python3.13", "python3.12", "python3.11"];
const VERSION_CHECK = "import sys; sys.exit(sys.version_info < (3, 11))";

const MARK = "whole";
const DAY_MS = 24 * 3600 * 1000;
const UNUSED_MS = 14 * DAY_MS;

const script = (environment: string, name: string): string =>
  path.join(environment, ...(process.platform === "win32" ? ["Scripts", `${name}.exe`] : ["bin", name]));

export class PrivateServer {
  private readonly wheel: string;
  private readonly home: string;
  /** Of the wheel, so that a new version of the extension does not keep an old server. */
  private readonly prefix: string;
  private installing: Promise<void> | undefined;
  private found: string | undefined;

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const folder = context.asAbsolutePath("out/wheel");
    const [name = ""] = fs.readdirSync(folder);
    this.wheel = path.join(folder, name);
    this.home = path.join(context.globalStorageUri.fsPath, "servers");
    this.prefix = path.join(this.home, `${path.parse(name).name}-`);
    // A window on a remote machine can stay open for weeks.
    setInterval(() => void this.markAsUsed(), DAY_MS).unref();
  }

  /** The program of the newest whole environment. */
  async find(): Promise<string | undefined> {
    this.found = await this.newest();
    await this.markAsUsed();
    return this.found && script(this.found, "omp-lsp");
  }

  private async markAsUsed(): Promise<void> {
    if (this.found) {
      await fs.promises.utimes(this.found, new Date(), new Date()).catch(() => undefined); // It may be read-only.
    }
  }

  /** Another window may have done it since this one made the offer. */
  install(): Promise<void> {
    this.installing ??= (async () => {
      const known = await this.newest();
      if (!known || !(await this.succeeds(script(known, "python"), ["-c", "import omp_lsp.serve"]))) {
        await this.installAnew();
        await this.removeUnused();
      }
    })().finally(() => (this.installing = undefined));
    return this.installing;
  }

  private async environments(): Promise<string[]> {
    const names = await fs.promises.readdir(this.home).catch(() => []);
    return names.sort().map((name) => path.join(this.home, name));
  }

  private async newest(): Promise<string | undefined> {
    const own = (await this.environments()).filter((folder) => folder.startsWith(this.prefix));
    return own.filter((folder) => fs.existsSync(path.join(folder, MARK))).at(-1);
  }

  private async removeUnused(): Promise<void> {
    for (const folder of await this.environments()) {
      const status = fs.statSync(folder, { throwIfNoEntry: false });
      if (status && Date.now() - status.mtimeMs > UNUSED_MS) {
        await fs.promises.rm(folder, { recursive: true, force: true });
      }
    }
  }

  private async installAnew(): Promise<void> {
    const environment = `${this.prefix}${String(Date.now())}`;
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
        succeeds(message, script(environment, "python"), "-m", "pip", "install", "--no-input", wanted);

      const python = await this.python(cancelled.signal);
      const isInstalled =
        (await succeeds("making an environment", python, "-m", "venv", environment)) &&
        (await pip("the server", this.wheel));
      if (!isInstalled) {
        await fs.promises.rm(environment, { recursive: true, force: true });
        throw new Error(`The omp-lsp server was not installed${token.isCancellationRequested ? "" : "; the log says why"}.`);
      }
      if (!(await pip("NVIDIA's tools (cancel to do without)", `${this.wheel}[cuda]`))) {
        this.log.warn("NVIDIA's tools did not install. Builds still write PTX, but no cubin.");
      }
      await fs.promises.writeFile(path.join(environment, MARK), "");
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

  private async succeeds(python: string, args: string[], signal?: AbortSignal): Promise<boolean> {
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

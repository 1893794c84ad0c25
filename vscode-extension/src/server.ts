/** Starts the server, starts it again, and offers help when that fails. */
import * as vscode from "vscode";
import { ErrorCodes, type LanguageClient, LSPErrorCodes, type RequestType, ResponseError } from "vscode-languageclient/node";
import { createClient, type Hooks } from "./client";
import { messageOf } from "./editors";
import { findServer, NotInstalled } from "./findServer";
import type { PrivateServer } from "./privateServer";
import { Refresher } from "./refresher";
import { ServerHelp } from "./serverHelp";

/** A second crash within this time is not mended by starting again. */
const CRASH_MEMORY_MS = 180_000;

export class Server {
  private readonly changes = new vscode.EventEmitter<void>();
  /** Answers may now differ. */
  readonly onDidChange = this.changes.event;
  private readonly kernelChanges = new vscode.EventEmitter<void>();
  readonly onKernelsChanged = this.kernelChanges.event;
  private readonly output = new vscode.EventEmitter<string>();
  readonly onProgramOutput = this.output.event;
  readonly help: ServerHelp;
  isStarting = true;
  private client: LanguageClient | undefined;
  private starting: Promise<void> | undefined;
  private lastCrash = 0;

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly privateServer: PrivateServer,
    private readonly execute: Hooks["execute"],
  ) {
    this.help = new ServerHelp({
      install: () => privateServer.install().then(this.restart, this.fail.bind(this)),
      restart: this.restart,
      showLog: () => {
        log.show();
      },
    });
  }

  get running(): LanguageClient | undefined {
    return this.client?.isRunning() ? this.client : undefined;
  }

  /** Undefined while there is no server. */
  async ask<P extends object, R>(type: RequestType<P, R, void>, params: P): Promise<R | undefined> {
    return this.running?.sendRequest<R>(type.method, params);
  }

  /** A refresh that an edit overtakes ends quietly, since that edit asks for another. */
  refresher(refresh: () => Promise<void>): Refresher {
    return new Refresher(refresh, (error) => {
      if (!isOvertaken(error)) {
        this.log.error(messageOf(error));
      }
    });
  }

  changed(): void {
    this.changes.fire();
  }

  kernelsChanged(): void {
    this.kernelChanges.fire();
  }

  /** Starts are queued, so that two quick changes of a setting do not leave two servers. */
  readonly restart = (): void => {
    const isFirst = !this.starting;
    this.starting = Promise.resolve(this.starting)
      .then(() => this.start())
      .catch((error: unknown) => {
        this.fail(error, !isFirst);
      });
  };

  async stop(): Promise<void> {
    const stopping = this.running;
    this.client = undefined;
    void vscode.commands.executeCommand("setContext", "omp-lsp.running", false);
    // One that hangs is killed, and should not keep the next from starting.
    await stopping?.dispose().catch((error: unknown) => {
      this.log.warn(messageOf(error));
    });
  }

  private async start(): Promise<void> {
    this.isStarting = true;
    this.help.clear();
    await this.stop();
    const own = await this.privateServer.find();
    const program = await findServer(own);
    this.log.info(`Starting ${program}`);
    const client = createClient(program, this.log, {
      execute: this.execute,
      changed: this.changed.bind(this),
      crashed: () => {
        if (this.client === client) {
          this.recover();
        }
      },
    });
    client.onNotification("omp-lsp/kernelsChanged", this.kernelsChanged.bind(this));
    client.onNotification("omp-lsp/programOutput", ({ text }: { text: string }) => {
      this.output.fire(text);
    });
    await client.start().catch(() => {
      throw new (program === own ? NotInstalled : Error)(`The omp-lsp server ${program} did not start.`);
    });
    this.client = client;
    await vscode.commands.executeCommand("setContext", "omp-lsp.running", true);
    this.isStarting = false;
    this.changed();
    this.kernelsChanged();
  }

  private recover(): void {
    const isRepeated = Date.now() - this.lastCrash < CRASH_MEMORY_MS;
    this.lastCrash = Date.now();
    this.client = undefined;
    if (isRepeated) {
      void this.stop();
      this.fail(new Error("The omp-lsp server keeps stopping."));
    } else {
      this.restart();
    }
  }

  private fail(problem: unknown, isAskedFor = true): void {
    this.isStarting = false;
    this.help.report(problem, isAskedFor);
    this.kernelsChanged();
  }
}

/** Whatever replaces the edit, or the server, asks again. */
export function isOvertaken(error: unknown): boolean {
  return isDisconnected(error) || (error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified);
}

export function isDisconnected(error: unknown): boolean {
  const codes: number[] = [ErrorCodes.PendingResponseRejected, ErrorCodes.ConnectionInactive, ErrorCodes.MessageWriteError];
  return error instanceof ResponseError && codes.includes(error.code);
}

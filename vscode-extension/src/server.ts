/** Starts the server, starts it again, and offers help when that fails. */
import * as vscode from "vscode";
import { type LanguageClient, LSPErrorCodes, type RequestType, ResponseError } from "vscode-languageclient/node";
import { createClient, type Hooks } from "./client";
import { inert, messageOf } from "./editors";
import { findServer, NotInstalled } from "./findServer";
import type { PrivateServer } from "./privateServer";
import { Refresher } from "./refresher";

/** A second crash within this time is not mended by starting again. */
const CRASH_MEMORY_MS = 180_000;

export class Server {
  private readonly changes = new vscode.EventEmitter<string | undefined>();
  /** Answers about one document or, with no URI, about any may now differ. */
  readonly onDidChange = this.changes.event;
  private client: LanguageClient | undefined;
  private starting = Promise.resolve();
  private lastCrash = 0;

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly privateServer: PrivateServer,
    private readonly execute: Hooks["execute"],
  ) {}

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

  changed(uri?: string): void {
    this.changes.fire(uri);
  }

  /** Starts are queued, so that two quick changes of a setting do not leave two servers. */
  readonly restart = (): void => {
    this.starting = this.starting
      .then(() => this.start())
      .catch((error: unknown) => void this.offerHelp(error));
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
    await this.stop();
    const program = await findServer(this.privateServer.program);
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
    await client.start().catch(() => {
      throw new Error(`The omp-lsp server ${program} did not start.`);
    });
    this.client = client;
    await vscode.commands.executeCommand("setContext", "omp-lsp.running", true);
    this.changed();
  }

  private recover(): void {
    const isRepeated = Date.now() - this.lastCrash < CRASH_MEMORY_MS;
    this.lastCrash = Date.now();
    this.client = undefined;
    if (isRepeated) {
      void this.stop();
      void this.offerHelp(new Error("The omp-lsp server keeps stopping."));
    } else {
      this.restart();
    }
  }

  private async offerHelp(error: unknown): Promise<void> {
    const actions = {
      Install: () => this.privateServer.install().then(this.restart, (failure: unknown) => this.offerHelp(failure)),
      "Try Again": this.restart,
      "Show Log": () => {
        this.log.show();
      },
      "Set Server Path": () => vscode.commands.executeCommand("workbench.action.openSettings", "omp-lsp.serverPath"),
    };
    const first = error instanceof NotInstalled ? "Install" : "Show Log";
    const choice = await vscode.window.showErrorMessage(inert(messageOf(error)), first, "Try Again", "Set Server Path");
    if (choice) {
      await actions[choice]();
    }
  }
}

export function isOvertaken(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified;
}

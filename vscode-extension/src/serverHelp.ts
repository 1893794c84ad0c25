/** Says that there is no server, in a message and in the status bar, and offers what may help. */
import * as vscode from "vscode";
import { inert, isFortran, messageOf, type Subscriptions } from "./editors";
import { NotInstalled } from "./findServer";

const OFFER = "omp-lsp.offerHelp";
const SETTING = "omp-lsp.serverPath";

export interface Remedies {
  install(): Promise<void>;
  restart(): void;
  showLog(): void;
}

export class ServerHelp {
  private readonly item = vscode.window.createStatusBarItem("server", vscode.StatusBarAlignment.Right, 102);
  private problem: unknown;
  /** A folder may hold Fortran that its owner never opens. */
  private waitsForFortran = false;
  private withdraw: (() => void) | undefined;

  constructor(private readonly remedies: Remedies) {}

  register(): Subscriptions {
    const backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
    Object.assign(this.item, { name: "omp-lsp Server", text: "$(warning) omp-lsp: no server", command: OFFER, backgroundColor });
    return [
      this.item,
      vscode.commands.registerCommand(OFFER, () => void this.offer()),
      vscode.commands.registerCommand("omp-lsp.showLog", this.remedies.showLog.bind(this.remedies)),
      vscode.workspace.onDidOpenTextDocument((document) => {
        if (this.waitsForFortran && isFortran(document)) {
          void this.offer();
        }
      }),
    ];
  }

  report(problem: unknown, isAskedFor: boolean): void {
    this.problem = problem;
    this.item.tooltip = messageOf(problem);
    this.item.show();
    this.waitsForFortran = !isAskedFor && !vscode.workspace.textDocuments.some(isFortran);
    if (!this.waitsForFortran) {
      void this.offer();
    }
  }

  clear(): void {
    this.waitsForFortran = false;
    this.item.hide();
    this.withdraw?.();
  }

  private async offer(): Promise<void> {
    this.waitsForFortran = false;
    this.withdraw?.();
    const message = inert(messageOf(this.problem));
    if (vscode.workspace.getConfiguration().get(SETTING)) {
      await this.showUntilCorrected(message);
      return;
    }
    const actions = {
      Install: this.remedies.install.bind(this.remedies),
      "Try Again": this.remedies.restart.bind(this.remedies),
      "Show Log": this.remedies.showLog.bind(this.remedies),
      "Set Server Path": () => vscode.commands.executeCommand("workbench.action.openSettings", SETTING),
    };
    const first = this.problem instanceof NotInstalled ? "Install" : "Show Log";
    const choice = await vscode.window.showErrorMessage(message, first, "Try Again", "Set Server Path");
    if (choice) {
      await actions[choice]();
    }
  }

  /** The setting is corrected elsewhere, and a progress message is the only kind that an extension can take back. */
  private showUntilCorrected(message: string): Thenable<void> {
    const links = [
      `[Set Server Path](command:workbench.action.openSettings?${encodeURIComponent(JSON.stringify([SETTING]))})`,
      "[Try Again](command:omp-lsp.restartServer)",
      "[Show Log](command:omp-lsp.showLog)",
    ];
    const options = { location: vscode.ProgressLocation.Notification, title: `${message} ${links.join(" · ")}`, cancellable: true };
    return vscode.window.withProgress(options, (progress, token) => {
      progress.report({ increment: 100 }); // A full bar stands still.
      return new Promise<void>((resolve) => {
        this.withdraw = resolve;
        token.onCancellationRequested(resolve);
      });
    });
  }
}

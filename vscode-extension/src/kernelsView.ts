/** The Explorer's list of the workspace's kernels: by file, or ranked by findings or registers. */
import * as path from "node:path";
import * as vscode from "vscode";
import { counted, REVEAL, type Subscriptions } from "./editors";
import { type Kernel, KERNELS, type Kernels } from "./protocol";
import type { Server } from "./server";

/** A file's URI, one of its kernels, or something to click. */
type Row = string | Kernel | vscode.TreeItem;

const VIEW = "omp-lsp.kernels";
const MODES = { spmd: "SPMD", generic: "generic" };

/** The greatest comes first. */
const RANKS = {
  File: undefined,
  Findings: ({ findings: { errors, warnings, hints } }: Kernel) => 1e6 * errors + 1e3 * warnings + hints,
  Registers: ({ build }: Kernel) => build?.registers ?? 0,
};

export class KernelsView implements vscode.TreeDataProvider<Row> {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view = vscode.window.createTreeView(VIEW, { treeDataProvider: this });
  /** Undefined while there is no server. */
  private found: Kernels | undefined;
  private filter = "";
  private order: keyof typeof RANKS = "File";

  constructor(private readonly server: Server) {}

  register(): Subscriptions {
    const refresher = this.server.refresher(() => this.refresh());
    this.redraw();
    return [
      this.view,
      this.view.onDidChangeVisibility(refresher.soon),
      this.server.onKernelsChanged(refresher.within),
      vscode.commands.registerCommand("omp-lsp.filterKernels", this.askForFilter.bind(this)),
      vscode.commands.registerCommand("omp-lsp.sortKernels", () => this.askForOrder()),
    ];
  }

  getChildren(row?: Row): Row[] {
    const kernels = this.matching();
    if (row) {
      return kernels.filter(({ uri }) => uri === row);
    }
    const rank = RANKS[this.order];
    const rows = rank ? kernels.sort((a, b) => rank(b) - rank(a)) : new Set(kernels.map(({ uri }) => uri));
    return [...this.offers(), ...rows];
  }

  getTreeItem(row: Row): vscode.TreeItem {
    if (row instanceof vscode.TreeItem) {
      return row;
    }
    if (typeof row === "string") {
      const file = new vscode.TreeItem(vscode.Uri.parse(row), vscode.TreeItemCollapsibleState.Expanded);
      return Object.assign(file, { id: row, description: true, iconPath: vscode.ThemeIcon.File });
    }
    const facts = factsOf(row);
    const ranked = this.order === "File" ? facts : [...facts.slice(1), fileOf(row)];
    return Object.assign(new vscode.TreeItem(labelOf(row)), {
      description: ranked.join(" · "),
      tooltip: [fileOf(row), factsOf({ ...row, build: null }), row.obstacle ?? [], row.build?.summary ?? [], row.build?.remarks ?? []].flat().join("\n"),
      iconPath: iconOf(row),
      contextValue: "kernel",
      command: { command: REVEAL, title: "Go to Kernel", arguments: [row] },
    });
  }

  private matching(): Kernel[] {
    const words = this.filter.toLowerCase().split(" ");
    return (this.found?.kernels ?? []).filter((kernel) => {
      const text = [labelOf(kernel), fileOf(kernel), ...factsOf(kernel)].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }

  private offers(): vscode.TreeItem[] {
    const offer = (title: string, icon: string, command: string): vscode.TreeItem[] => [
      Object.assign(new vscode.TreeItem(title), { iconPath: new vscode.ThemeIcon(icon), command: { title, command } }),
    ];
    if (!this.found) {
      return this.server.isStarting ? [] : offer("Set up the server...", "debug-start", "omp-lsp.restartServer");
    }
    return this.found.unseen.length ? offer("Turn them on in omp-lsp.toml...", "gear", "omp-lsp.setUpProject") : [];
  }

  /** Listing kernels costs lowering them, so nothing is asked while the view is closed. */
  private async refresh(): Promise<void> {
    if (this.view.visible) {
      this.found = await this.server.ask(KERNELS, {});
      this.redraw();
    }
  }

  private redraw(): void {
    const [all, shown] = [this.found?.kernels.length ?? 0, this.matching().length];
    this.view.description = this.filter ? `${String(shown)} of ${String(all)} match "${this.filter}"` : all ? String(all) : "";
    this.view.message = this.sentences().join(" ");
    this.changes.fire(undefined);
  }

  private sentences(): string[] {
    if (!this.found) {
      return [this.server.isStarting ? "Searching for kernels..." : "The omp-lsp server is not running."];
    }
    const { kernels, isSearching, unseen } = this.found;
    const sentences = unseen.map((sentence) => `${sentence.charAt(0).toUpperCase()}${sentence.slice(1).replaceAll("`", "")}.`);
    if (isSearching) {
      sentences.unshift("Searching for kernels...");
    } else if (!kernels.length && !unseen.length) {
      sentences.push("This workspace has no target regions.");
    } else if (this.order === "Registers" && kernels.some(({ build }) => !build)) {
      sentences.push("Only a kernel that has been built has registers.");
    }
    return sentences;
  }

  private askForFilter(): void {
    const box = vscode.window.createInputBox();
    Object.assign(box, { value: this.filter, placeholder: "Words to find, such as a name, generic or warning" });
    box.onDidChangeValue((value) => {
      this.filter = value.trim();
      this.redraw();
    });
    box.onDidAccept(box.hide.bind(box));
    box.onDidHide(box.dispose.bind(box));
    box.show();
  }

  private async askForOrder(): Promise<void> {
    const choice = await vscode.window.showQuickPick(Object.keys(RANKS), { placeHolder: "Sort the kernels by" });
    this.order = (choice ?? this.order) as keyof typeof RANKS;
    this.redraw();
  }
}

const labelOf = ({ procedure, line }: Kernel): string => `${procedure}:${String(line + 1)}`;
const fileOf = ({ uri }: Kernel): string => path.posix.basename(vscode.Uri.parse(uri).path);

function factsOf({ mode, obstacle, findings, build }: Kernel): string[] {
  const counts = Object.entries(findings)
    .filter(([, count]) => count)
    .map(([plural, count]) => counted(count, plural.slice(0, -1)));
  return [MODES[mode], ...(obstacle ? ["cannot be built"] : []), ...counts, ...(build ? [build.figures] : [])];
}

function iconOf({ findings, obstacle }: Kernel): vscode.ThemeIcon {
  if (findings.errors) {
    return new vscode.ThemeIcon("error", new vscode.ThemeColor("problemsErrorIcon.foreground"));
  }
  if (findings.warnings) {
    return new vscode.ThemeIcon("warning", new vscode.ThemeColor("problemsWarningIcon.foreground"));
  }
  return new vscode.ThemeIcon(obstacle ? "circle-slash" : "symbol-event");
}

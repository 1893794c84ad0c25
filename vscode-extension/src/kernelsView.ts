/** The Explorer's list of the workspace's kernels, by file. */
import * as vscode from "vscode";
import { REVEAL, type Subscriptions } from "./editors";
import { type Kernel, KERNELS } from "./protocol";
import type { Server } from "./server";

/** A file's URI, or one of its kernels. */
type Row = string | Kernel;

const VIEW = "omp-lsp.kernels";
const EMPTY = "No target regions were found. If macros switch them off, the gear above writes an omp-lsp.toml that turns them on.";
const MODES = { spmd: "SPMD", generic: "generic" };

export class KernelsView implements vscode.TreeDataProvider<Row> {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view = vscode.window.createTreeView(VIEW, { treeDataProvider: this });
  private readonly files = new Map<string, Kernel[]>();
  /** The files to ask about again. Undefined stands for the whole workspace. */
  private readonly outdated = new Set<string | undefined>([undefined]);

  constructor(private readonly server: Server) {}

  register(): Subscriptions {
    const refresher = this.server.refresher(() => this.refresh());
    return [
      this.view,
      this.view.onDidChangeVisibility(refresher.soon),
      this.server.onDidChange((uri) => {
        this.outdated.add(uri);
        refresher.soon();
      }),
    ];
  }

  getChildren(row?: Row): Row[] {
    return typeof row === "string" ? (this.files.get(row) ?? []) : [...this.files.keys()].sort();
  }

  getTreeItem(row: Row): vscode.TreeItem {
    if (typeof row === "string") {
      const file = new vscode.TreeItem(vscode.Uri.parse(row), vscode.TreeItemCollapsibleState.Expanded);
      return Object.assign(file, { id: row, description: true, iconPath: vscode.ThemeIcon.File });
    }
    const facts = factsOf(row);
    return Object.assign(new vscode.TreeItem(`${row.procedure}:${String(row.line + 1)}`), {
      description: facts.join(" · "),
      tooltip: facts.join("\n"),
      iconPath: iconOf(row),
      contextValue: "kernel",
      command: { command: REVEAL, title: "Go to Kernel", arguments: [row] },
    });
  }

  /** A large workspace takes long to analyse, so nothing is asked while the view is closed. */
  private async refresh(): Promise<void> {
    if (!this.view.visible) {
      return;
    }
    const asked = this.outdated.has(undefined) ? [undefined] : [...this.outdated];
    this.outdated.clear();
    try {
      await vscode.window.withProgress({ location: { viewId: VIEW } }, () =>
        Promise.all(asked.map((uri) => this.update(uri))),
      );
    } finally {
      this.view.message = this.files.size ? undefined : EMPTY;
      this.changes.fire(undefined);
    }
  }

  private async update(uri: string | undefined): Promise<void> {
    const kernels = await this.server.ask(KERNELS, { uri }).catch((error: unknown) => {
      this.outdated.add(uri);
      throw error;
    });
    if (uri) {
      this.files.delete(uri);
    } else {
      this.files.clear();
    }
    for (const kernel of kernels ?? []) {
      const file = vscode.Uri.parse(kernel.uri).toString(); // Python and VS Code escape different characters.
      this.files.set(file, [...(this.files.get(file) ?? []), kernel]);
    }
  }
}

function factsOf({ mode, unsupported, findings, resources }: Kernel): string[] {
  const counts = Object.entries(findings)
    .filter(([, count]) => count)
    .map(([plural, count]) => `${String(count)} ${count === 1 ? plural.slice(0, -1) : plural}`);
  return [MODES[mode], ...counts, ...(unsupported ? ["cannot be built"] : []), ...(resources ? [resources] : [])];
}

function iconOf({ findings, unsupported }: Kernel): vscode.ThemeIcon {
  if (findings.errors) {
    return new vscode.ThemeIcon("error", new vscode.ThemeColor("problemsErrorIcon.foreground"));
  }
  if (findings.warnings) {
    return new vscode.ThemeIcon("warning", new vscode.ThemeColor("problemsWarningIcon.foreground"));
  }
  return new vscode.ThemeIcon(unsupported ? "circle-slash" : "symbol-event");
}

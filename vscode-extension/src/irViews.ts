/** The IR pane's documents. A URI names a side and a stage, and the pane decides which kernel that shows. */
import * as vscode from "vscode";
import { lineRange, type Subscriptions } from "./editors";
import type { Side, Stage } from "./protocol";

export const SCHEME = "omp-lsp-ir";

export interface View {
  side: Side;
  stage: Stage;
}

export const STAGES: Record<Stage, { label: string; detail: string; suffix: string; comment: string }> = {
  pft: { label: "PFT", detail: "The tree of constructs", suffix: "pft", comment: "!" },
  mlir: { label: "MLIR", detail: "The omp and fir dialects", suffix: "mlir", comment: "//" },
  llvm: { label: "LLVM IR", detail: "Before the runtime is linked in", suffix: "ll", comment: ";" },
  asm: { label: "Assembly", detail: "PTX on NVIDIA; the device only", suffix: "s", comment: "//" },
};

export function uriOf({ side, stage }: View): vscode.Uri {
  // The host has no assembly, so it shows the stage before.
  const { suffix } = STAGES[side === "host" && stage === "asm" ? "llvm" : stage];
  return vscode.Uri.from({ scheme: SCHEME, path: `/${SCHEME}/${side}.${suffix}` });
}

/** The same view, as one side of a diff. */
export function compared(uri: vscode.Uri): vscode.Uri {
  return uri.with({ query: "compared" });
}

/** The two sides number their values differently, which would mark nearly every line. */
export function withoutNumbers(ir: string): string {
  return ir.replaceAll(/%\d+\b/g, "%_").replaceAll(/(%[\w.$-]+?)_\d+(?![\w.$-])/g, "$1");
}

export function viewOf({ path }: vscode.Uri): View {
  const stage = (Object.keys(STAGES) as Stage[]).find((name) => path.endsWith(`.${STAGES[name].suffix}`));
  return { side: path.includes("/host.") ? "host" : "device", stage: stage ?? "mlir" };
}

export function panes(): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((editor) => editor.document.uri.scheme === SCHEME);
}

export function isLeftOfDiff(uri: vscode.Uri): boolean {
  return vscode.window.tabGroups.all.some(
    ({ activeTab }) => activeTab?.input instanceof vscode.TabInputTextDiff && activeTab.input.original.path === uri.path,
  );
}

export function openView(view: View, column?: vscode.ViewColumn): Promise<void> {
  return replacePane((options) => vscode.window.showTextDocument(uriOf(view), options), column);
}

/** The pane's title bar and lenses pass its URI to these. From the palette they mean a visible pane. */
export function registerViewCommands(): Subscriptions {
  const commands = Object.entries({ switchSide, chooseStage, compareSides }).map(([name, act]) =>
    vscode.commands.registerCommand(`omp-lsp.${name}`, (given?: vscode.Uri) => {
      const uri = given?.scheme === SCHEME ? given : panes()[0]?.document.uri;
      return act(uri ? viewOf(uri) : { side: "device", stage: "mlir" });
    }),
  );
  return [
    ...commands,
    ...registerStatusItems(),
    vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, { provideCodeLenses }),
  ];
}

function links({ side, stage }: View): [string, string][] {
  return Object.entries({
    "omp-lsp.switchSide": side === "host" ? "Switch to device" : "Switch to host",
    "omp-lsp.chooseStage": `Stage: ${STAGES[stage].label}`,
    "omp-lsp.compareSides": "Compare host and device",
  });
}

/** The title bar's buttons are hidden while the source has the focus. */
function provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
  return links(viewOf(uri)).map(([command, title]) => new vscode.CodeLens(lineRange(0), { title, command, arguments: [uri] }));
}

/** The lenses scroll away. These stay for as long as a pane is visible. */
function registerStatusItems(): Subscriptions {
  const items = [0, 1, 2].map((at) => vscode.window.createStatusBarItem(`pane${String(at)}`, vscode.StatusBarAlignment.Right, 202 - at));
  const update = (): void => {
    const [pane] = panes();
    const shown = pane ? links(viewOf(pane.document.uri)) : [];
    for (const [at, item] of items.entries()) {
      const [command, text] = shown[at] ?? [];
      Object.assign(item, { name: "IR Pane", command, text: text ?? "" });
      item[pane ? "show" : "hide"]();
    }
  };
  return [...items, vscode.window.onDidChangeVisibleTextEditors(update)];
}

function switchSide({ side, stage }: View): Promise<void> {
  return openView({ side: side === "host" ? "device" : "host", stage });
}

async function chooseStage({ side }: View): Promise<void> {
  const items = Object.entries(STAGES).map(([stage, { label, detail }]) => ({
    label,
    description: detail,
    stage: stage as Stage,
  }));
  const { stage } = (await vscode.window.showQuickPick(items, { placeHolder: "Stage to show" })) ?? {};
  if (stage) {
    await openView({ side: stage === "asm" ? "device" : side, stage });
  }
}

function compareSides({ stage }: View): Promise<void> {
  const host = uriOf({ side: "host", stage });
  const device = uriOf({ ...viewOf(host), side: "device" });
  return replacePane((options) =>
    vscode.commands.executeCommand("vscode.diff", compared(host), compared(device), undefined, options),
  );
}

/** Opens in the place of the present pane, or else beside the source. */
async function replacePane(open: (options: vscode.TextDocumentShowOptions) => Thenable<unknown>, column = vscode.ViewColumn.Beside): Promise<void> {
  const paneTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter(isPane));
  const viewColumn = paneTabs()[0]?.group.viewColumn ?? column;
  await open({ viewColumn, preserveFocus: true, preview: false });
  await vscode.window.tabGroups.close(
    paneTabs().filter((tab) => tab.group.viewColumn === viewColumn && !tab.isActive && !tab.isPinned),
    true,
  );
}

function isPane({ input }: vscode.Tab): boolean {
  const uri =
    input instanceof vscode.TabInputTextDiff ? input.modified : input instanceof vscode.TabInputText && input.uri;
  return uri && uri.scheme === SCHEME;
}

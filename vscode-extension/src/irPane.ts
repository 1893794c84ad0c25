/** Keeps the visible IR up to date with the kernel at the cursor, and links the lines of the two. */
import * as vscode from "vscode";
import { cursorOf, editorsOf, isFortran, lineAfter, lineRange, messageOf, reveal, sourceEditor, type Subscriptions } from "./editors";
import { compared, isLeftOfDiff, openView, panes, SCHEME, STAGES, uriOf, type View, viewOf, withoutNumbers } from "./irViews";
import { type Place, PREVIEW, type Preview, type Side, type Target } from "./protocol";
import type { Refresher } from "./refresher";
import { isOvertaken, type Server } from "./server";

type Answer = Preview | { problem: string };

/** VS Code does not restore a document that has no file. */
interface Saved {
  view: View;
  column: vscode.ViewColumn | undefined;
  kernel: Target;
}

interface Content {
  /** The lines above the body: what it shows, and any problem. */
  headings: string[];
  body: string;
  /** The title of the last good IR, if that is the body. */
  goodTitle?: string;
  /** Counted with the headings. Absent when the body is left over from before a problem. */
  sourceLines?: (number | null)[];
  revision: number;
}

const SAVED = "omp-lsp.irPane";
const NO_KERNEL = "Put the cursor in a target region to see its IR.";

export class IrPane implements vscode.TextDocumentContentProvider, vscode.DocumentSymbolProvider {
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  private readonly matching = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.selectionHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.selectionHighlightForeground"),
  });
  private readonly outdated = vscode.window.createTextEditorDecorationType({ opacity: "0.4" });
  private readonly refresher: Refresher;
  private readonly contents = new Map<string, Content>();
  /** The kernel that is shown. */
  private kernel: (Target & { lastLine: number }) | undefined;
  /** Where the cursor has gone, which may be in another kernel. */
  private cursor: Place | undefined;
  private linkedLine: number | null | undefined;
  /** Counts the changes that outdate an answer. */
  private revision = 0;
  private restoring = Promise.resolve();

  constructor(
    private readonly server: Server,
    private readonly state: vscode.Memento,
  ) {
    this.refresher = server.refresher(() => this.refresh());
  }

  register(): Subscriptions {
    const provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);
    this.restoring = this.restore();
    return [
      provider,
      this.matching,
      this.outdated,
      this.server.onDidChange(() => {
        this.revision++;
        this.refresher.soon();
      }),
      vscode.workspace.onDidChangeTextDocument(this.edited.bind(this)),
      vscode.languages.registerDocumentSymbolProvider({ scheme: SCHEME }, this),
      vscode.window.onDidChangeVisibleTextEditors(this.refresher.soon),
      vscode.window.onDidChangeActiveTextEditor((editor) => editor && this.moved(editor, false)),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) =>
        this.moved(textEditor, kind === vscode.TextEditorSelectionChangeKind.Mouse),
      ),
    ];
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    // A diff that opens on a placeholder ends up scrolled past its end. Assembly is slow, and is never in a diff.
    if (this.kernel && this.server.running && !this.contents.has(uri.path) && viewOf(uri).stage !== "asm") {
      await this.update(uri);
    }
    const { headings, body } = this.contents.get(uri.path) ?? { headings: ["Compiling..."], body: "" };
    const { stage } = viewOf(uri);
    const shown = uri.query && stage !== "pft" ? withoutNumbers(body) : body;
    return headings.map((heading) => `${STAGES[stage].comment} ${heading.replaceAll(/\s+/g, " ")}\n`).join("") + shown;
  }

  /** Sticky scroll keeps the first line of a symbol in view, so each heading starts one that has no end. */
  provideDocumentSymbols(document: vscode.TextDocument): vscode.DocumentSymbol[] {
    const { end } = document.lineAt(document.lineCount - 1).range;
    return (this.contents.get(document.uri.path)?.headings ?? []).reduceRight<vscode.DocumentSymbol[]>((children, name, line) => {
      const symbol = new vscode.DocumentSymbol(name, "", vscode.SymbolKind.Module, lineRange(line).with({ end }), lineRange(line));
      return [Object.assign(symbol, { children })];
    }, []);
  }

  /** Gives what the server's command of the same name gives. */
  async show(side: Side, target: Target): Promise<{ uri: string; text: string } | undefined> {
    const [pane] = panes();
    const uri = uriOf({ side, stage: target.stage ?? (pane ? viewOf(pane.document.uri).stage : "mlir") });
    const { revision } = this;
    const answer = await this.ask(viewOf(uri), target);
    if (!answer) {
      void vscode.window.showInformationMessage(NO_KERNEL);
      return undefined;
    }
    this.linkedLine = undefined;
    this.follow(target, uri, answer, revision);
    await openView(viewOf(uri));
    this.decorate();
    return "text" in answer ? { uri: uri.toString(), text: answer.text } : undefined;
  }

  private async restore(): Promise<void> {
    const saved = this.state.get<Saved>(SAVED);
    if (saved) {
      this.kernel = { ...saved.kernel, lastLine: saved.kernel.line };
      await vscode.workspace.openTextDocument(vscode.Uri.parse(saved.kernel.uri)).then(
        () => openView(saved.view, saved.column),
        () => undefined, // Its file is gone.
      );
    }
  }

  private async refresh(): Promise<void> {
    await this.restoring;
    await this.catchUp();
    const [pane] = panes();
    const { kernel } = this;
    await this.state.update(SAVED, pane && kernel && { view: viewOf(pane.document.uri), column: pane.viewColumn, kernel });
  }

  private async catchUp(): Promise<void> {
    if (!this.server.running) {
      return;
    }
    const uris = panes().map((pane) => pane.document.uri);
    const editor = sourceEditor();
    const cursor = this.kernel ? this.cursor : editor && cursorOf(editor);
    if (uris[0] && cursor && !this.isInKernel(cursor)) {
      const { revision } = this;
      const answer = await this.ask(viewOf(uris[0]), cursor);
      if (answer && revision === this.revision) {
        this.linkedLine = cursor.line;
        this.follow(cursor, uris[0], answer, revision);
      }
    }
    for (const uri of uris) {
      await this.update(uri);
    }
    this.decorate();
  }

  private async update(uri: vscode.Uri): Promise<void> {
    const { kernel, revision } = this;
    if (this.contents.get(uri.path)?.revision !== revision) {
      const answer = kernel && (await this.ask(viewOf(uri), kernel));
      if (revision === this.revision) {
        this.store(uri, answer ?? { problem: NO_KERNEL }, revision);
      }
    }
  }

  private async ask(view: View, { uri, line, arch }: Target): Promise<Answer | null | undefined> {
    try {
      return await this.server.ask(PREVIEW, { uri, line, arch, ...view });
    } catch (error) {
      return isOvertaken(error) ? { problem: "Compiling..." } : { problem: messageOf(error) };
    }
  }

  private isInKernel({ uri, line }: Place): boolean {
    return this.kernel?.uri === uri && this.kernel.line <= line && line <= this.kernel.lastLine;
  }

  /** Turns to another kernel, given an answer about it that was asked for at `revision`. */
  private follow(target: Target, uri: vscode.Uri, answer: Answer, revision: number): void {
    this.kernel = { ...target, lastLine: target.line };
    this.cursor = undefined;
    this.contents.clear();
    this.revision++;
    this.store(uri, answer, revision + 1);
    this.refresher.soon();
  }

  /** Half-typed code is seldom valid, so the last good IR stays below a problem. */
  private store(uri: vscode.Uri, answer: Answer, revision: number): void {
    const old = this.contents.get(uri.path);
    if ("text" in answer) {
      this.kernel &&= { ...this.kernel, line: answer.kernelLine, lastLine: answer.lastLine };
    }
    if (answer.problem && old?.goodTitle) {
      const { goodTitle, body } = old;
      this.contents.set(uri.path, { headings: [goodTitle, `Out of date. ${answer.problem}`], goodTitle, body, revision });
    } else if ("text" in answer) {
      // With no good IR to keep, one that has an opaque call is better than none.
      const headings = [answer.title, ...(answer.problem ? [`Incomplete. ${answer.problem}`] : [])];
      const sourceLines = [...headings.map(() => null), ...answer.sourceLines];
      const goodTitle = answer.problem ? undefined : answer.title;
      this.contents.set(uri.path, { headings, goodTitle, body: answer.text, sourceLines, revision });
    } else {
      this.contents.set(uri.path, { headings: [answer.problem], body: "", revision });
    }
    this.changes.fire(uriOf(viewOf(uri)));
    this.changes.fire(compared(uri));
  }

  private edited(edit: vscode.TextDocumentChangeEvent): void {
    if (edit.document.uri.scheme === SCHEME) {
      this.decorate();
      if (edit.contentChanges.some(({ range }) => range.start.line < 2)) {
        panes().forEach(redrawStickyLines);
      }
    } else if (this.kernel?.uri === edit.document.uri.toString()) {
      this.kernel.line = lineAfter(this.kernel.line, edit);
      this.kernel.lastLine = lineAfter(this.kernel.lastLine, edit);
    }
  }

  private async moved(editor: vscode.TextEditor, isClick: boolean): Promise<void> {
    if (editor !== vscode.window.activeTextEditor) {
      return;
    }
    const cursor = cursorOf(editor);
    if (isFortran(editor.document)) {
      this.cursor = cursor;
      this.linkedLine = cursor.uri === this.kernel?.uri ? cursor.line : undefined;
      this.decorate();
      this.refresher.soon();
    } else if (editor.document.uri.scheme === SCHEME) {
      const line = this.contents.get(editor.document.uri.path)?.sourceLines?.[cursor.line];
      this.linkedLine = line;
      this.decorate();
      if (isClick && editor.selection.isEmpty && this.kernel && typeof line === "number") {
        await reveal({ uri: this.kernel.uri, line }, true);
      }
    }
  }

  private decorate(): void {
    const linked = this.linkedLine ?? NaN;
    let isLinked = false;
    for (const pane of panes()) {
      const { sourceLines, headings = [] } = this.contents.get(pane.document.uri.path) ?? {};
      const lines = sourceLines?.flatMap((source, at) => (source === linked ? [at] : [])) ?? [];
      pane.setDecorations(this.outdated, sourceLines ? [] : [new vscode.Range(headings.length, 0, pane.document.lineCount, 0)]);
      this.highlight(pane, lines);
      isLinked ||= lines.length > 0;
    }
    const sources = isLinked && this.kernel ? editorsOf(this.kernel.uri) : [];
    for (const editor of vscode.window.visibleTextEditors.filter(({ document }) => isFortran(document))) {
      this.highlight(editor, sources.includes(editor) ? [linked] : []);
    }
  }

  private highlight(editor: vscode.TextEditor, lines: number[]): void {
    editor.setDecorations(this.matching, lines.map(lineRange));
    const run = longestRun(lines);
    // The two sides of a diff scroll together, so only one may lead.
    const isFollower = isLeftOfDiff(editor.document.uri);
    if (run && !isFollower && editor !== vscode.window.activeTextEditor) {
      editor.revealRange(run, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }
}

/** VS Code misses a change to their text, but not one to their numbers. */
function redrawStickyLines(pane: vscode.TextEditor): void {
  const { lineNumbers } = pane.options;
  const { Off, On } = vscode.TextEditorLineNumbersStyle;
  pane.options = { lineNumbers: lineNumbers === Off ? On : Off };
  pane.options = { lineNumbers };
}

/** A statement's constants are far above the rest of its IR. */
function longestRun(lines: number[]): vscode.Range | undefined {
  let longest: vscode.Range | undefined;
  let first = 0;
  for (const [at, line] of lines.entries()) {
    first = lines[at - 1] === line - 1 ? first : line;
    if (!longest || line - first > longest.end.line - longest.start.line) {
      longest = new vscode.Range(first, 0, line, 0);
    }
  }
  return longest;
}

/** What the views share in dealing with editors of Fortran. */
import * as vscode from "vscode";
import type { Place } from "./protocol";

export type Subscriptions = vscode.ExtensionContext["subscriptions"];

export const FORTRAN = ["file", "untitled"].flatMap((scheme) =>
  ["FortranFreeForm", "FortranFixedForm"].map((language) => ({ scheme, language })),
);

/** Takes a `Place`. For the views' links, so the palette does not list it. */
export const REVEAL = "omp-lsp.reveal";

export function isFortran(document: vscode.TextDocument): boolean {
  return vscode.languages.match(FORTRAN, document) > 0;
}

/** The active editor of Fortran or, while a view of ours has the focus, a visible one. */
export function sourceEditor(): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (editor) => editor && isFortran(editor.document),
  );
}

export function cursorOf(editor: vscode.TextEditor): Place {
  return { uri: editor.document.uri.toString(), line: editor.selection.active.line };
}

export function editorsOf(uri: string): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((editor) => editor.document.uri.toString() === uri);
}

export function lineRange(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

/** Puts the cursor on a line, in the column that already shows its file. */
export async function reveal({ uri, line }: Place, preserveFocus = false): Promise<void> {
  const viewColumn = (editorsOf(uri)[0] ?? sourceEditor())?.viewColumn ?? vscode.ViewColumn.One;
  const selection = lineRange(line);
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { viewColumn, selection, preserveFocus });
}

/** Where a line is after an edit. Text typed at its very start pushes it down. */
export function lineAfter(line: number, { contentChanges }: vscode.TextDocumentChangeEvent): number {
  return contentChanges.reduce((at, { range, text }) => {
    const isAbove = range.end.line < at || (range.end.line === at && range.end.character === 0);
    return isAbove ? at + text.split("\n").length - 1 - (range.end.line - range.start.line) : at;
  }, line);
}

/** VS Code would make a link of Markdown in a message, even to a command. */
export function inert(message: string): string {
  return message.replaceAll("](", "] (");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

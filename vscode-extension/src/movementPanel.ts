/** Shows the data movement of the procedure at the cursor, and follows the cursor and edits. */
import * as vscode from "vscode";
import { cursorOf, isFortran, lineAfter, reveal, type Subscriptions } from "./editors";
import { movementPage } from "./movementPage";
import { DATA_MOVEMENT, type Place } from "./protocol";
import type { Refresher } from "./refresher";
import type { Server } from "./server";

const VIEW = "omp-lsp.dataMovement";

export class MovementPanel implements vscode.WebviewPanelSerializer {
  private readonly refresher: Refresher;
  private readonly media: vscode.Uri;
  private panel: vscode.WebviewPanel | undefined;
  private place: Place | undefined;
  /** A click may lead into a callee. The picture stays, until the user moves the cursor from there. */
  private clicked: Place | undefined;

  constructor(
    private readonly server: Server,
    private readonly context: vscode.ExtensionContext,
  ) {
    this.refresher = server.refresher(() => this.refresh());
    this.media = vscode.Uri.joinPath(context.extensionUri, "media");
  }

  register(): Subscriptions {
    return [
      vscode.window.registerWebviewPanelSerializer(VIEW, this),
      this.server.onDidChange(this.refresher.soon),
      vscode.window.onDidChangeActiveTextEditor(this.follow.bind(this, false)),
      vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
        this.follow(kind === vscode.TextEditorSelectionChangeKind.Keyboard || kind === vscode.TextEditorSelectionChangeKind.Mouse);
      }),
      vscode.workspace.onDidChangeTextDocument((edit) => {
        if (this.place?.uri === edit.document.uri.toString()) {
          this.place.line = lineAfter(this.place.line, edit);
        }
      }),
    ];
  }

  show(place: Place): Promise<void> {
    [this.place, this.clicked] = [place, undefined];
    if (this.panel) {
      this.panel.reveal(undefined, true);
    } else {
      this.adopt(vscode.window.createWebviewPanel(VIEW, "Data Movement", { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true }));
    }
    return this.refresher.now();
  }

  /** After a reload of the window. */
  deserializeWebviewPanel(panel: vscode.WebviewPanel): Promise<void> {
    this.place ??= this.context.workspaceState.get(VIEW);
    this.adopt(panel);
    return this.refresher.now();
  }

  private adopt(panel: vscode.WebviewPanel): void {
    this.panel = panel;
    panel.webview.options = { enableScripts: true, localResourceRoots: [this.media] };
    panel.webview.onDidReceiveMessage(({ uri, line }: Place) => {
      this.clicked = { uri: vscode.Uri.parse(uri).toString(), line };
      return reveal(this.clicked);
    });
    panel.onDidChangeViewState(this.refresher.soon);
    panel.onDidDispose(() => (this.panel = undefined));
  }

  private follow(isByHand: boolean): void {
    const editor = vscode.window.activeTextEditor;
    const cursor = editor && isFortran(editor.document) && cursorOf(editor);
    if (cursor && (isByHand || cursor.uri !== this.clicked?.uri)) {
      [this.place, this.clicked] = [cursor, undefined];
      this.refresher.soon();
    }
  }

  private async refresh(): Promise<void> {
    const { place } = this;
    const movement = place && this.panel?.visible ? await this.server.ask(DATA_MOVEMENT, place) : undefined;
    if (this.panel && movement !== undefined) {
      const { webview } = this.panel;
      const uriOf = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(this.media, name)).toString();
      webview.html = movementPage(movement, { style: uriOf("movement.css"), script: uriOf("movement.js"), cspSource: webview.cspSource });
      await this.context.workspaceState.update(VIEW, place);
    }
  }
}

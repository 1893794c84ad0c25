/** Shows the data movement of the procedure at the cursor, and follows the cursor and edits. */
import * as vscode from "vscode";
import { cursorOf, isFortran, REVEAL, type Subscriptions } from "./editors";
import { movementPage } from "./movementPage";
import { DATA_MOVEMENT, type Place } from "./protocol";
import type { Refresher } from "./refresher";
import type { Server } from "./server";

export class MovementPanel {
  private readonly refresher: Refresher;
  private panel: vscode.WebviewPanel | undefined;
  private place: Place | undefined;

  constructor(
    private readonly server: Server,
    private readonly media: vscode.Uri,
  ) {
    this.refresher = server.refresher(() => this.refresh());
  }

  register(): Subscriptions {
    const follow = (): void => {
      const editor = vscode.window.activeTextEditor;
      if (editor && isFortran(editor.document)) {
        this.place = cursorOf(editor);
        this.refresher.soon();
      }
    };
    return [
      this.server.onDidChange(this.refresher.soon),
      vscode.window.onDidChangeActiveTextEditor(follow),
      vscode.window.onDidChangeTextEditorSelection(follow),
    ];
  }

  show(place: Place): Promise<void> {
    this.place = place;
    if (this.panel) {
      this.panel.reveal(undefined, true);
    } else {
      this.panel = vscode.window.createWebviewPanel(
        "omp-lsp.dataMovement",
        "Data Movement",
        { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
        { enableCommandUris: [REVEAL], localResourceRoots: [this.media] },
      );
      this.panel.onDidChangeViewState(this.refresher.soon);
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    return this.refresher.now();
  }

  private async refresh(): Promise<void> {
    const { place } = this;
    const movement = place && this.panel?.visible ? await this.server.ask(DATA_MOVEMENT, place) : undefined;
    if (place && this.panel && movement !== undefined) {
      const { webview } = this.panel;
      const uri = webview.asWebviewUri(vscode.Uri.joinPath(this.media, "movement.css")).toString();
      webview.html = movementPage(place.uri, movement, { uri, cspSource: webview.cspSource });
    }
  }
}

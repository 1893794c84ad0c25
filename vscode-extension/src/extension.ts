import * as vscode from "vscode";
import { registerArchitecture } from "./architecture";
import { cursorOf, REVEAL, reveal, sourceEditor } from "./editors";
import { registerEditing } from "./fortran";
import { IrPane } from "./irPane";
import { registerViewCommands } from "./irViews";
import { Jobs } from "./jobs";
import { KernelsView } from "./kernelsView";
import { MovementPanel } from "./movementPanel";
import { PrivateServer } from "./privateServer";
import { registerProject, setUp } from "./project";
import type { Place, Target } from "./protocol";
import { Server } from "./server";

let active: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("omp-lsp", { log: true });
  const server = (active = new Server(log, new PrivateServer(context, log), execute));
  const pane = new IrPane(server, context.workspaceState);
  const jobs = new Jobs(server);
  const movement = new MovementPanel(server, context);
  const commands: Record<string, (target: Target) => Promise<unknown>> = {
    "omp-lsp.showDeviceIR": (target) => pane.show("device", target),
    "omp-lsp.showHostIR": (target) => pane.show("host", target),
    "omp-lsp.buildKernel": (target) => jobs.build(target),
    "omp-lsp.runProgram": (target) => jobs.run("omp-lsp.runProgram", target),
    "omp-lsp.runWithChecks": (target) => jobs.run("omp-lsp.runWithChecks", target),
    "omp-lsp.init": (target) => setUp(server, target),
    "omp-lsp.showDataMovement": (target) => movement.show(target),
  };

  function execute(command: string, given: unknown): Promise<unknown> | undefined {
    return commands[command] && executeAt(command, given);
  }

  /** A lens or a row of the Kernels view names its kernel. The palette and key bindings mean the cursor's. */
  async function executeAt(command: string, given: unknown): Promise<unknown> {
    const editor = sourceEditor();
    const { uri, line, stage, arch } = { ...(editor && cursorOf(editor)), ...(given as Partial<Target> | undefined) };
    if (uri === undefined || line === undefined) {
      return undefined;
    }
    const file = vscode.Uri.parse(uri);
    if (!vscode.workspace.textDocuments.some((open) => open.uri.toString() === file.toString())) {
      await reveal({ uri, line });
    }
    return commands[command]?.({ uri: file.toString(), line, stage, arch });
  }

  context.subscriptions.push(
    log,
    ...[server.help, pane, jobs, movement, new KernelsView(server)].flatMap((part) => part.register()),
    ...registerViewCommands(),
    ...registerArchitecture(server),
    ...registerEditing(),
    ...registerProject(server),
    vscode.commands.registerCommand(REVEAL, (place: Place) => reveal(place)),
    vscode.commands.registerCommand("omp-lsp.showDataMovement", (given) => execute("omp-lsp.showDataMovement", given)),
    vscode.commands.registerCommand("omp-lsp.restartServer", server.restart),
    vscode.workspace.onDidGrantWorkspaceTrust(server.restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("omp-lsp.serverPath")) {
        server.restart();
      } else if (change.affectsConfiguration("omp-lsp")) {
        void server.running?.sendNotification("workspace/didChangeConfiguration", { settings: null });
      }
    }),
  );
  void vscode.commands.executeCommand("setContext", "omp-lsp.active", true);
  server.restart();
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}

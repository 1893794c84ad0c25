/** Real VS Code with the packaged extension: code-server on loopback, shown in headless Chromium. */
import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { setTimeout } from "node:timers/promises";
import { chromium, type Page } from "playwright-core";
import which from "which";

/** Long, since a machine may be loaded. Every wait ends as soon as its condition holds. */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 300_000);

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "[mlir]": { "editor.stickyScroll.enabled": true },
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
  "security.workspace.trust.startupPrompt": "never",
  "window.restoreWindows": "preserve", // Or the file in the address would replace the editors at a reload.
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.editor.languageDetection": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

const OFFLINE_BROWSER = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export interface Session {
  page: Page;
  /** A copy of examples/, which is the open folder. */
  project: string;
  /** All of the editor's state is below it. */
  home: string;
}

export interface Setup {
  /** Folders that the editor finds on PATH. */
  path?: string[];
  isTrusted?: boolean;
  opensFile?: boolean;
  settings?: object;
  /** Further folders of the workspace, below the home folder. */
  folders?: string[];
  /** Further packages to install. */
  extensions?: string[];
  /** Files to add to the home folder, which holds `examples` and `extensions`. */
  files?: Record<string, string>;
}

export const PATH = (process.env.PATH ?? "").split(path.delimiter);

/** A text that starts with `#!` can be run. */
export function write(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
}

/** Opens examples/heat.f90 and its folder. */
export async function withEditor(setup: Setup, use: (session: Session) => Promise<void>): Promise<void> {
  const home = fs.mkdtempSync(path.join(tmpdir(), "omp-lsp-"));
  const project = path.join(home, "examples");
  fs.cpSync("../examples", project, { recursive: true });
  for (const [name, text] of Object.entries(setup.files ?? {})) {
    write(path.join(home, name), text);
  }
  const workspace = path.join(home, "both.code-workspace");
  write(workspace, JSON.stringify({ folders: ["examples", ...(setup.folders ?? [])].map((folder) => ({ path: folder })) }));
  const opened: Record<string, string> = setup.folders ? { workspace } : { folder: project };
  const file = setup.opensFile === false ? undefined : path.join(project, "heat.f90");
  try {
    await serve(home, setup, (address) =>
      browse(address, home, opened, file, (page) => use({ page, project, home })),
    );
  } finally {
    fs.rmSync(home, { recursive: true, maxRetries: 10 });
  }
}

async function serve(home: string, setup: Setup, use: (address: string) => Promise<void>): Promise<void> {
  const program = path.resolve("..", process.env.CODE_SERVER ?? which.sync("code-server"));
  const env = {
    // What pip needs to reach its index.
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /^PIP_|_CA_|^SSL_|_proxy$/i.test(name))),
    // code-server needs the Node that was installed beside it.
    PATH: [path.dirname(program), ...(setup.path ?? PATH)].join(path.delimiter),
    HOME: home,
    EXTENSIONS_GALLERY: "{}",
    VSCODE_CLI: "1", // Keeps a login shell's PATH from replacing ours.
  };
  const state = ["--user-data-dir", path.join(home, "data"), "--extensions-dir", path.join(home, "extensions")];
  write(path.join(home, "data/User/settings.json"), JSON.stringify({ ...SETTINGS, ...setup.settings }));
  const packages = [path.resolve("../dist/omp-lsp.vsix"), ...(setup.extensions ?? [])];
  execFileSync(program, [...state, ...packages.flatMap((file) => ["--install-extension", file])], { env });

  const unwanted = ["telemetry", "update-check", "proxy", ...(setup.isTrusted === false ? [] : ["workspace-trust"])];
  const quiet = unwanted.map((what) => `--disable-${what}`);
  // A process group of its own, because extension hosts outlive the browser.
  const server = spawn(program, [...state, ...quiet, "--bind-addr", "127.0.0.1:0", "--auth", "none"], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const address = await new Promise<string>((resolve, reject) => {
      server.stdout.on("data", (chunk: Buffer) => {
        const found = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(chunk.toString())?.[1];
        if (found) {
          resolve(found);
        }
      });
      server.on("exit", () => {
        reject(new Error("code-server did not start"));
      });
    });
    await use(address);
  } finally {
    if (server.pid && server.exitCode === null) {
      process.kill(-server.pid, "SIGKILL");
    }
  }
}

async function browse(
  address: string,
  home: string,
  opened: Record<string, string>,
  file: string | undefined,
  use: (page: Page) => Promise<void>,
): Promise<void> {
  const browser = await chromium.launch({ executablePath: which.sync("chromium"), args: OFFLINE_BROWSER });
  try {
    const context = await browser.newContext({ viewport: { width: 1600, height: 900 } });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const payload = JSON.stringify(file ? [["openFile", `vscode-remote://${address}${file}`]] : []);
    const query = new URLSearchParams({ ...opened, payload });
    // On a loaded machine VS Code gives up on its extension host, and only a reload starts another.
    for (let attempt = 0; attempt < 4 && !isActivated(home); attempt++) {
      await page.goto(`http://${address}/?${query.toString()}`);
      const deadline = Date.now() + PATIENCE_MS / 3;
      while (Date.now() < deadline && !isActivated(home)) {
        await setTimeout(200);
      }
    }
    await use(page);
  } finally {
    await browser.close();
  }
}

/** The extension opens its log as it starts. */
function isActivated(home: string): boolean {
  const logs = fs.readdirSync(path.join(home, "data/logs"), { recursive: true, encoding: "utf8" });
  return logs.some((name) => name.includes("omp-lsp"));
}

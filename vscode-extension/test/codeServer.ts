/** Real VS Code with the packaged extension: code-server on loopback, shown in headless Chromium. */
import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { chromium, type Page } from "playwright-core";
import which from "which";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
  "workbench.colorTheme": "Default Dark Modern",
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

/** Open `file` and its folder, with all of the editor's state kept below `home`. */
export async function withEditor(home: string, file: string, use: (page: Page) => Promise<void>): Promise<void> {
  const program = process.env.CODE_SERVER ?? which.sync("code-server");
  // code-server needs the Node that was installed beside it.
  const PATH = [path.dirname(program), process.env.PATH].join(path.delimiter);
  // VSCODE_CLI keeps a login shell's PATH from replacing ours.
  const env = { PATH, HOME: home, EXTENSIONS_GALLERY: "{}", VSCODE_CLI: "1" };
  const state = ["--user-data-dir", path.join(home, "data"), "--extensions-dir", path.join(home, "extensions")];
  fs.mkdirSync(path.join(home, "data/User"), { recursive: true });
  fs.writeFileSync(path.join(home, "data/User/settings.json"), JSON.stringify(SETTINGS));
  execFileSync(program, [...state, "--install-extension", path.resolve("../dist/omp-lsp.vsix")], { env });

  const quiet = ["telemetry", "update-check", "workspace-trust", "proxy"].map((what) => `--disable-${what}`);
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
    await browse(address, file, use);
  } finally {
    if (server.pid && server.exitCode === null) {
      process.kill(-server.pid, "SIGKILL");
    }
  }
}

async function browse(address: string, file: string, use: (page: Page) => Promise<void>): Promise<void> {
  const browser = await chromium.launch({ executablePath: which.sync("chromium"), args: OFFLINE_BROWSER });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
    page.setDefaultTimeout(60_000);
    const payload = JSON.stringify([["openFile", `vscode-remote://${address}${file}`]]);
    const query = new URLSearchParams({ folder: path.dirname(file), payload });
    await page.goto(`http://${address}/?${query.toString()}`);
    await use(page);
  } finally {
    await browser.close();
  }
}

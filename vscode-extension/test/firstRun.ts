/** A user with no server opens a workspace that they do not trust, in two windows, and later the server crashes. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import type { Locator, Page } from "playwright-core";
import { PATH, type Setup } from "./codeServer";
import type { Steps } from "./editor";
import { clickLine, insist, kernelRow, lens, message, openKernels, palette, source, status, until } from "./workbench";

export const SETUP: Setup = {
  path: PATH.filter((folder) => !fs.existsSync(path.join(folder, "omp-lsp"))),
  isTrusted: false,
  settings: { "workbench.colorTheme": "Default Light Modern" },
  files: {
    "examples/.vscode/settings.json": JSON.stringify({ "omp-lsp.serverPath": "./server.sh" }),
    "examples/server.sh": '#!/bin/sh\ntouch "$0.ran"\n',
  },
};

/** The private environment is below the test's own home folder, so no other server matches. */
function serverIn(home: string): number {
  return Number(execFileSync("pgrep", ["--oldest", "--full", `${home}/.*/omp-lsp --stdio`], { encoding: "utf8" }));
}

const offer = (page: Page): Locator => message(page, /needs its language server/).getByRole("button", { name: "Install" });
const secondWindow = (page: Page): Page => page.context().pages()[1] ?? page;

export const STEPS: Steps = {
  async offer({ page }) {
    await offer(page).waitFor();
    await page.context().newPage().then((second) => second.goto(page.url()));
    await offer(secondWindow(page)).waitFor();
  },
  async offerAgain({ page }) {
    await palette(page, "Notifications: Clear All Notifications");
    await offer(page).waitFor({ state: "detached" });
    await status(page, /no server/).click();
  },
  async install({ page }) {
    await offer(page).click();
    // NVIDIA's tools are a large download, and optional.
    const tools = message(page, /NVIDIA's tools/).getByRole("button", { name: "Cancel" });
    await until(async () => {
      if (await tools.isVisible()) {
        await tools.click({ timeout: 10_000 });
      }
      return lens(page, "Show device IR").isVisible();
    });
  },
  async untrusted({ page, project }) {
    await clickLine(source(page), /end module/);
    await palette(page, "omp-lsp: Run Program");
    await message(page, /runs no program in an untrusted workspace/).waitFor();
    assert.ok(!fs.existsSync(path.join(project, "server.sh.ran")));
  },
  async crash({ page, home }) {
    const first = serverIn(home);
    process.kill(first, "SIGKILL");
    await until(() => serverIn(home) !== first);
    await openKernels(page);
    await kernelRow(page, /relax/).waitFor();
    process.kill(serverIn(home), "SIGKILL");
    await message(page, /keeps stopping/).getByRole("button", { name: "Try Again" }).waitFor();
  },
  async restart({ page }) {
    await lens(page, "Show device IR").waitFor({ state: "detached" });
    await message(page, /keeps stopping/).getByRole("button", { name: "Try Again" }).click();
    await lens(page, "Show device IR").waitFor();
    assert.equal(await status(page, /no server/).count(), 0);
  },
  async secondWindow({ page, home }) {
    const servers = path.join(home, "data/User/globalStorage/omp-lsp.omp-lsp/servers");
    const made = (): number[] => fs.readdirSync(servers).map((name) => fs.statSync(path.join(servers, name, "pyvenv.cfg")).mtimeMs);
    const [before, second] = [made(), secondWindow(page)];
    await insist(() => status(second, /no server/).click(), offer(second));
    await offer(second).click();
    await lens(second, "Show device IR").waitFor();
    assert.deepEqual(made(), before);
  },
};

/** A user with no server opens a workspace that they do not trust, and later the server crashes. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { PATH, type Setup } from "./codeServer";
import type { Steps } from "./editor";
import { clickLine, coloured, kernelRow, lens, message, openKernels, palette, source, until } from "./workbench";

export const SETUP: Setup = {
  path: PATH.filter((folder) => !fs.existsSync(path.join(folder, "omp-lsp"))),
  isTrusted: false,
  settings: { "workbench.colorTheme": "Default Light Modern" },
  files: {
    "examples/.vscode/settings.json": JSON.stringify({ "omp-lsp.serverPath": "./server.sh" }),
    "examples/server.sh": '#!/bin/sh\ntouch "$0.ran"\n',
    // Stands in for Modern Fortran: the same language id and scope, and a directive is a comment.
    "extensions/other.fortran-1.0.0/package.json": JSON.stringify({
      publisher: "other",
      name: "fortran",
      version: "1.0.0",
      engines: { vscode: "*" },
      contributes: {
        languages: [{ id: "FortranFreeForm", extensions: [".f90"] }],
        grammars: [{ language: "FortranFreeForm", scopeName: "source.fortran.free", path: "./grammar.json" }],
      },
    }),
    "extensions/other.fortran-1.0.0/grammar.json": JSON.stringify({
      scopeName: "source.fortran.free",
      patterns: [
        { name: "comment.line", match: "!.*" },
        { name: "keyword.control", match: "subroutine" },
      ],
    }),
  },
};

/** The private environment is below the test's own home folder, so no other server matches. */
function serverIn(home: string): number {
  return Number(execFileSync("pgrep", ["--oldest", "--full", `${home}/.*/omp-lsp --stdio`], { encoding: "utf8" }));
}

export const STEPS: Steps = {
  async besideAnotherGrammar({ page }) {
    await coloured(source(page), "subroutine");
    await coloured(source(page), "collapse");
  },
  async offer({ page }) {
    await message(page, /needs its language server/).getByRole("button", { name: "Install" }).waitFor();
  },
  async install({ page }) {
    await message(page, /needs its language server/).getByRole("button", { name: "Install" }).click();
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
  },
};

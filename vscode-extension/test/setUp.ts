/** A user whose kernels are behind macros writes omp-lsp.toml, adds to it, and picks a configuration. */
import * as fs from "node:fs";
import * as path from "node:path";
import type { Page } from "playwright-core";
import type { Setup } from "./codeServer";
import type { Steps } from "./editor";
import * as see from "./workbench";
import { choose, clickLine, editor, line, palette, status } from "./workbench";

const HIDDEN = `subroutine hidden(a)
  real :: a(9)
#ifdef USE_GPU
  !$omp target map(a)
  a = 1
  !$omp end target
#endif
end subroutine
`;

export const SETUP: Setup = { opensFile: false, files: { "examples/hidden.F90": HIDDEN } };

/** The Explorer's rows move as omp-lsp.toml comes and goes. */
const openHidden = (page: Page): Promise<void> =>
  see.insist(() => page.getByRole("treeitem", { name: "hidden.F90" }).first().click(), status(page, /Partly checked/));

export const STEPS: Steps = {
  async beforeAnyFile({ page }) {
    await palette(page, "Explorer: Focus on Kernels View");
    await page.getByText("Searching for kernels...").waitFor();
    await page.getByText("1 target region is switched off; define USE_GPU.").waitFor();
    await see.kernelRow(page, /Turn them on/).waitFor();
    await palette(page, "View: Focus Problems (Errors, Warnings, Infos)");
    await page.locator(".markers-panel", { hasText: /cooling\.f90/ }).waitFor();
    await palette(page, "View: Toggle Panel Visibility");
  },
  async unseen({ page }) {
    await openHidden(page);
  },
  async quickFix({ page }) {
    const fix = page.locator(".action-widget .monaco-list-row", { hasText: /Write omp-lsp.toml, with USE_GPU/ });
    await see.insist(async () => {
      await clickLine(editor(page, "hidden.F90"), /omp target map/);
      await page.keyboard.press("Control+.");
    }, fix);
    await page.keyboard.press("Enter");
    await line(editor(page, "omp-lsp.toml"), /"USE_GPU"/).waitFor();
  },
  async gear({ page, project }) {
    await palette(page, "View: Close All Editor Groups");
    fs.rmSync(path.join(project, "omp-lsp.toml"));
    await palette(page, "Explorer: Focus on Kernels View");
    await page.getByRole("tree", { name: "Kernels" }).hover();
    await page.getByRole("button", { name: "Write omp-lsp.toml" }).click();
    await line(editor(page, "omp-lsp.toml"), /"USE_GPU"/).waitFor();
  },
  async configuration({ page, project }) {
    fs.writeFileSync(path.join(project, "omp-lsp.toml"), '[configurations.host]\n[configurations.offload]\ndefines = ["USE_GPU"]\n');
    await openHidden(page);
    await status(page, /^\s*host\s*$/).click();
    await choose(page, /Configuration/, "offload");
    await status(page, /^\s*offload\s*$/).waitFor();
    await status(page, /Partly checked/).waitFor({ state: "hidden" });
  },
  async coloursFollow({ page, project }) {
    await see.coloured(editor(page, "hidden.F90"), "map");
    fs.writeFileSync(path.join(project, "omp-lsp.toml"), "");
    // A skipped line is one comment.
    await see.coloured(editor(page, "hidden.F90"), "!$omp end target");
  },
};

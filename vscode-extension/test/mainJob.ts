/** A user with a server on PATH mends, studies, builds and runs examples/heat.f90. */
import assert from "node:assert/strict";
import * as path from "node:path";
import type { Page } from "playwright-core";
import { type Setup, write } from "./codeServer";
import type { Steps } from "./editor";
import * as see from "./workbench";
import { choose, clickLine, editor, lens, line, message, palette, retype, source, until } from "./workbench";

const DIRECTIVE = "!$omp target teams distribute parallel do collapse(2) map(to: old) map(tofrom: new)";
const MARKUP = "<img src=x><b>";

export const SETUP: Setup = {
  files: {
    "examples/endless.f90": "program endless\n  do\n  end do\nend program\n",
    "examples/markup.f90": `subroutine markup(a, s)
  real :: a(20)
  character(*) :: s
  !$omp target enter data map(to: a(1:index(s, '${MARKUP}')))
end subroutine
`,
  },
};

const button = (page: Page, name: string): Promise<void> => page.getByRole("button", { name }).click();
const problem = (page: Page, text: RegExp): Promise<void> => page.locator(".markers-panel", { hasText: text }).waitFor();

async function open(page: Page, name: string): Promise<void> {
  await palette(page, "View: Close All Editor Groups");
  await palette(page, "Explorer: Focus on Folders View");
  await page.locator(".explorer-folders-view").getByText(name).click();
  await editor(page, name).locator(".view-line").first().click();
}

async function revert(page: Page): Promise<void> {
  await clickLine(source(page), /end subroutine/);
  await palette(page, "File: Revert File");
  await page.locator(".tab.dirty").waitFor({ state: "detached" });
}

function configure(project: string, settings: object): void {
  write(path.join(project, ".vscode/settings.json"), JSON.stringify(settings));
}

export const STEPS: Steps = {
  async lens({ page }) {
    await lens(page, "Show device IR").waitFor();
    await see.coloured(source(page), "collapse");
    assert.equal(await page.locator(".squiggly-error").count(), 0);
  },
  async squiggle({ page }) {
    await retype(page, /omp target.*tofrom: new/, DIRECTIVE.replace("!$omp", "! $omp"));
    await source(page).locator(".squiggly-warning").first().waitFor();
  },
  async fix({ page }) {
    await see.insist(() => page.keyboard.press("Control+."), page.locator(".action-widget").getByText("Write !$omp"));
    await page.keyboard.press("Enter");
    await line(source(page), /!\$omp target.*tofrom: new/).waitFor();
    await source(page).locator(".squiggly-warning").first().waitFor({ state: "detached" });
  },
  async hover({ page }) {
    await see.hoverOn(source(page), /tofrom: new/, /SPMD kernel.*Device IR.*omp\.target/s);
    await see.coloured(page.locator(".monaco-hover"), "omp.target");
    await page.keyboard.press("Escape");
  },
  async pane({ page }) {
    await see.insist(() => lens(page, "Show device IR").click(), line(editor(page, "device.mlir"), /omp\.target/));
  },
  async diff({ page }) {
    await lens(page, "Compare host and device").click();
    await page.locator(".monaco-diff-editor .line-insert").first().waitFor();
    await clickLine(source(page), /0\.25_dp/);
    await until(async () => /%_\s=\sarith\.addf/.test(await see.highlighted(page.locator(".editor.modified"))));
    await see.insist(() => lens(page, "Show device IR").click(), lens(page, "Compare host and device"));
  },
  async paneFollowsEdit({ page }) {
    await retype(page, /0\.25_dp/, "new(i, j) = 0.125_dp*old(i, j)");
    await line(editor(page, "device.mlir"), /constant 0\.125/).waitFor();
  },
  async paneFollowsCursor({ page }) {
    await clickLine(source(page), /0\.125_dp/);
    await until(async () => /arith\.mulf/.test(await see.highlighted(editor(page, "device.mlir"))));
    await clickLine(source(page), /change = max/);
    await until(async () => /math\.absf/.test(await see.highlighted(editor(page, "device.mlir"))));
  },
  async clickJumps({ page }) {
    await clickLine(editor(page, "device.mlir"), /omp\.teams/);
    await until(async () => /reduction\(max/.test(await see.highlighted(source(page))));
    await page.keyboard.press("Control+1");
    await see.status(page, /Ln 27,/).waitFor();
  },
  async paneOutlivesFault({ page }) {
    await retype(page, /reduction\(max/, "!$omp targ");
    await editor(page, "device.mlir").locator(".view-line [class*=TextEditorDecorationType]").first().waitFor();
    await revert(page);
  },
  async stages({ page }) {
    await clickLine(source(page), /0\.25_dp/);
    const stages = [
      ["PFT", "device.pft", /new\(i, j\) =/],
      ["Assembly", "device.s", /\.b64|\.f64/],
      ["LLVM IR", "device.ll", /double/],
    ] as const;
    for (const [stage, name, shown] of stages) {
      await palette(page, "omp-lsp: Choose IR Stage");
      await choose(page, /Stage to show/, stage);
      await until(async () => shown.test(await see.highlighted(editor(page, name))));
    }
    await see.coloured(editor(page, "device.ll"), "double");
  },
  async host({ page }) {
    await editor(page, "device.ll").click();
    await button(page, "Switch IR Between Host and Device");
    await line(editor(page, "host.ll"), /%/).waitFor();
    await editor(page, "host.ll").click();
    await palette(page, "View: Close All Editors in Group");
  },
  async architecture({ page }) {
    await see.status(page, /sm_80/).click();
    await choose(page, /Architecture/, "sm_90");
    await see.status(page, /sm_90/).waitFor();
  },
  async build({ page }) {
    await clickLine(source(page), /0\.25_dp/);
    await palette(page, "omp-lsp: Build Offload Kernel");
    await line(editor(page, ".ptx"), /\.target sm_90/).waitFor();
    await see.coloured(editor(page, ".ptx"), ".target");
  },
  async kernels({ page }) {
    await see.openKernels(page);
    await see.kernelRow(page, /relax:12.*SPMD.*sm_90/).waitFor();
    await see.kernelRow(page, /cooling:19.*warning/).click({ position: { x: 60, y: 8 } });
    await editor(page, "cooling.f90").waitFor();
    await see.status(page, /Ln 19,/).waitFor();
  },
  async picture({ page }) {
    await palette(page, "omp-lsp: Show Data Movement");
    const launch = see.picture(page).locator("section a", { hasText: "launch" });
    await see.insist(() => launch.click(), see.status(page, /Ln 10,/));
  },
  async textStaysText({ page }) {
    await open(page, "markup.f90");
    await palette(page, "omp-lsp: Show Data Movement");
    await see.picture(page).getByText(MARKUP).first().waitFor();
    assert.equal(await see.picture(page).locator("img").count(), 0);
  },
  async cancel({ page }) {
    await open(page, "endless.f90");
    await palette(page, "omp-lsp: Run Program");
    await see.status(page, /Running endless.*On /).waitFor();
    await message(page, /Running the program/).getByRole("button", { name: "Cancel" }).click();
    await see.status(page, /Running endless/).waitFor({ state: "detached" });
  },
  async run({ page }) {
    await open(page, "heat.f90");
    await palette(page, "omp-lsp: Run Program");
    await line(page.locator(".output-view"), /centre: 25\.00/).waitFor();
  },
  async failedBuild({ page }) {
    await retype(page, /0\.25_dp/, "sync all");
    await palette(page, "omp-lsp: Build Offload Kernel");
    await problem(page, /sync all.*omp-lsp.*Ln 15/is);
    await revert(page);
  },
  async untitled({ page }) {
    await palette(page, "File: New Untitled Text File");
    await editor(page, "Untitled-1").waitFor();
    await palette(page, "Change Language Mode");
    await choose(page, /Language Mode/, "Fortran");
    await editor(page, "Untitled-1").click();
    await page.keyboard.insertText("!$omp target\nx = 1.5\n!$omp end target\nend\n");
    await see.insist(() => lens(page, "Show host IR").click(), line(editor(page, "host.mlir"), /omp\.target/));
  },
  async setting({ page, project }) {
    configure(project, { "omp-lsp.defines": ["1st"] });
    await problem(page, /invalid-configuration/);
  },
  async brokenServer({ page, project }) {
    write(path.join(project, "broken.sh"), "#!/bin/sh\nexit 1\n");
    configure(project, { "omp-lsp.serverPath": "./broken.sh" });
    await message(page, /did not start/).getByRole("button", { name: "Show Log" }).waitFor();
  },
  async missingServer({ page, project }) {
    configure(project, { "omp-lsp.serverPath": "/no/such/omp-lsp" });
    await message(page, /is not a program/).getByRole("button", { name: "Set Server Path" }).waitFor();
  },
};

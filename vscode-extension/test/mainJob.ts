/** A user with a server on PATH mends, studies, builds and runs examples/heat.f90. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import type { Page } from "playwright-core";
import { type Setup, write } from "./codeServer";
import type { Steps } from "./editor";
import * as see from "./workbench";
import { choose, clickLine, editor, lens, line, message, palette, retype, source, until } from "./workbench";

const DIRECTIVE = "!$omp target teams distribute parallel do collapse(2) map(to: old) map(tofrom: new)";
const MARKUP = "<img src=x><b>";
const WASTEFUL_LOOP = "do k = 1, 3\n!$omp target\nb = a\n!$omp end target\nend do\n";

export const SETUP: Setup = {
  files: {
    "examples/endless.f90": "program endless\n  print *, 'started'\n  do\n  end do\nend program\n",
    "examples/old.f": "      x = 1\n     & + 2\n      end\n",
    "examples/wasteful.f90": `real :: a(99), b(99)\na = 1\n${WASTEFUL_LOOP.repeat(2)}print *, b(1)\nend\n`,
    "examples/new.cuf": "",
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

const printed = (page: Page, text: RegExp): Promise<void> => line(page.locator(".output-view"), text).waitFor();

async function open(page: Page, name: string): Promise<void> {
  await palette(page, "View: Close All Editor Groups");
  await palette(page, "Explorer: Focus on Folders View");
  await page.locator(".explorer-folders-view").getByText(name).click();
  await editor(page, name).click();
  await page.keyboard.press("Control+Home");
}

async function save(page: Page): Promise<void> {
  await page.keyboard.press("Control+s");
  await page.locator(".tab.dirty").waitFor({ state: "detached" });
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
    for (const word of ["collapse", "implicit", "subroutine", "0.25_dp"]) {
      await see.coloured(source(page), word);
    }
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
    const hover = page.locator(".monaco-hover:visible");
    const [box, heading] = [await hover.boundingBox(), await hover.locator("strong", { hasText: "Host IR" }).boundingBox()];
    assert.ok(box && heading && heading.y + heading.height < box.y + box.height, "the IR starts on the first screen");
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
  async paneKeepsItsName({ page }) {
    await editor(page, "device.mlir").locator(".sticky-widget", { hasText: /largest_change,\sline\s27/ }).waitFor();
    await see.status(page, /Stage: MLIR/).waitFor();
  },
  async clickJumps({ page }) {
    await clickLine(editor(page, "device.mlir"), /omp\.teams/);
    await until(async () => /reduction\(max/.test(await see.highlighted(source(page))));
    await page.keyboard.press("Control+1");
    await see.status(page, /Ln 27,/).waitFor();
  },
  async paneOutlivesFault({ page }) {
    await retype(page, /change = max/, "change = max(change,");
    await editor(page, "device.mlir").locator(".sticky-widget", { hasText: /Out\sof\sdate.*syntax/ }).waitFor();
    await line(editor(page, "device.mlir"), /math\.absf/).waitFor();
    await retype(page, /reduction\(max/, "!$omp targ");
    await editor(page, "device.mlir").locator(".sticky-widget", { hasText: /Put\sthe\scursor/ }).waitFor();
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
  async amdColours({ page }) {
    await see.status(page, /sm_90/).first().click();
    await choose(page, /Architecture/, "gfx90a");
    await see.status(page, /^\s*gfx90a/).waitFor();
    await clickLine(source(page), /change = max/);
    await palette(page, "omp-lsp: Build Offload Kernel");
    await see.coloured(editor(page, ".s"), ".amdgcn_target");
    await clickLine(source(page), /change = max/);
  },
  async kernels({ page }) {
    await see.openKernels(page);
    await see.kernelRow(page, /relax:12.*SPMD.*sm_90/).waitFor();
    await palette(page, "omp-lsp: Sort Kernels");
    await choose(page, /Sort/, "Findings");
    await until(async () => {
      const rows = await see.kernelRow(page, /./).allInnerTexts();
      return /^w+-+$/.test(rows.map((row) => (row.includes("warning") ? "w" : "-")).join(""));
    });
    await palette(page, "omp-lsp: Filter Kernels");
    await page.getByPlaceholder(/Words to find/).fill("COOL warning");
    await page.keyboard.press("Enter");
    await see.kernelRow(page, /relax/).waitFor({ state: "detached" });
    await see.kernelRow(page, /cooling:19.*warning/).click({ position: { x: 60, y: 8 } });
    await editor(page, "cooling.f90").waitFor();
    await see.status(page, /Ln 19,/).waitFor();
  },
  async picture({ page }) {
    await palette(page, "omp-lsp: Show Data Movement");
    const launch = see.picture(page).locator("section .row", { hasText: "launch" });
    await see.insist(() => launch.click(), see.status(page, /Ln 10,/));
  },
  async needless({ page }) {
    await open(page, "wasteful.f90");
    await palette(page, "omp-lsp: Show Data Movement");
    await see.picture(page).locator("section").nth(1).locator(".from.needless").waitFor();
  },
  async explain({ page }) {
    await open(page, "cooling.f90");
    await palette(page, "Go to Next Problem (Error, Warning, Info)");
    await page.keyboard.press("Escape");
    await see.codeAction(page, /Explain lost-device-write/);
    await see.picture(page).getByText("Default severity").waitFor();
  },
  async turnOff({ page, project }) {
    await open(page, "cooling.f90");
    await see.hoverOn(editor(page, "cooling.f90"), /plate\(i, j\) = plate/, /lost-device-write/, "plate");
    await page.locator(".monaco-hover:visible a.code-link").click();
    await see.picture(page).getByText("Default severity").waitFor();
    await open(page, "cooling.f90");
    await line(editor(page, "cooling.f90"), /plate\(i, j\) = plate/).getByText("plate", { exact: true }).first().click();
    await see.codeAction(page, /Turn lost-device-write off/);
    await until(() => fs.readFileSync(path.join(project, "omp-lsp.toml"), "utf8").includes("lost-device-write"));
    fs.rmSync(path.join(project, "omp-lsp.toml"));
  },
  async reload({ page }) {
    await open(page, "heat.f90");
    await see.insist(() => lens(page, "Show device IR").click(), editor(page, "device.mlir"));
    await palette(page, "Go to Line/Column...");
    await page.keyboard.type("50\n");
    await palette(page, "View: Move Editor Group Right");
    await palette(page, "omp-lsp: Show Data Movement");
    await see.picture(page).locator("summary", { hasText: /call relax.*1 launch/s }).first().click();
    await see.picture(page).locator(".launch:visible").waitFor();
    await Promise.all([page.waitForEvent("load"), palette(page, "Developer: Reload Window")]);
    await line(editor(page, "device.mlir"), /omp\.target|func\.func/).waitFor();
    await see.picture(page).locator(".launch:visible").waitFor();
  },
  async writing({ page }) {
    await open(page, "new.cuf");
    await page.keyboard.type("program dot", { delay: 100 });
    await page.keyboard.type("\nx = max(1");
    await line(editor(page, "new.cuf"), /^program dot$/).waitFor();
    await page.keyboard.press("Control+/");
    await line(editor(page, "new.cuf"), /^! x = max\(1\)$/).waitFor();
    await save(page);
    await open(page, "old.f");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Control+/");
    await line(editor(page, "old.f"), /^! +& \+ 2/).waitFor();
    await save(page);
  },
  async textStaysText({ page }) {
    await open(page, "markup.f90");
    await palette(page, "omp-lsp: Show Data Movement");
    await see.picture(page).getByText(MARKUP).first().waitFor();
    assert.equal(await see.picture(page).locator("img").count(), 0);
  },
  async cancel({ page }) {
    await open(page, "endless.f90");
    await lens(page, "Run program").dblclick();
    await printed(page, /started/);
    assert.equal(await message(page, /Running the program/).count(), 1);
    await message(page, /Running the program/).getByRole("button", { name: "Cancel" }).click();
    for (const text of [/== Running endless\.f90/, /== endless\.f90 was cancelled/, /started/]) {
      await printed(page, text);
    }
    await see.status(page, /Running endless/).waitFor({ state: "detached" });
  },
  async restartInRun({ page }) {
    await lens(page, "Run program").click();
    await see.status(page, /Running endless.*On /).waitFor();
    await palette(page, "omp-lsp: Restart Server");
    await printed(page, /was ended, because the server stopped/);
    assert.equal(await message(page, /Pending response/).count(), 0);
  },
  async run({ page }) {
    await open(page, "heat.f90");
    await palette(page, "omp-lsp: Run Program");
    await printed(page, /centre: 25\.00/);
    await printed(page, /== heat\.f90 ended with status 0/);
  },
  async checkedRun({ page }) {
    await open(page, "cooling.f90");
    await lens(page, "Run with checks").click();
    await printed(page, /== cooling\.f90 ended with status 0.*, with \d findings/);
    await clickLine(editor(page, "cooling.f90"), /plate = 100/);
    await palette(page, "omp-lsp: Show Data Movement");
    await see.picture(page).locator("section").getByText("last run: 100 copies, 200 MB").waitFor();
    await palette(page, "View: Focus Problems (Errors, Warnings, Infos)");
    await problem(page, /in the last run, .*omp-lsp run/);
  },
  async failedBuild({ page }) {
    await open(page, "heat.f90");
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
    await message(page, /did not start/).getByRole("link", { name: "Show Log" }).waitFor();
  },
  async missingServer({ page, project }) {
    configure(project, { "omp-lsp.serverPath": "/no/such/omp-lsp" });
    await message(page, /is not a program/).getByRole("link", { name: "Set Server Path" }).waitFor();
  },
  async correctedServer({ page, project }) {
    configure(project, {});
    await message(page, /is not a program/).waitFor({ state: "detached" });
    await see.status(page, /no server/).waitFor({ state: "detached" });
  },
};

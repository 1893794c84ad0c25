/** Does a user's main job in real VS Code, and leaves a screenshot of each step in build/screenshots. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import type { Locator, Page } from "playwright-core";
import { withEditor } from "./codeServer";

const SCREENSHOTS = path.resolve("../build/screenshots");

const editor = (page: Page, suffix: string): Locator => page.locator(`.monaco-editor[data-uri$="${suffix}"]`);
const lens = (page: Page, title: string): Locator => page.locator(".codelens-decoration a", { hasText: title }).first();
const message = (page: Page, text: RegExp): Locator => page.locator(".notification-toast", { hasText: text });
const directive = (page: Page): Locator => editor(page, "heat.f90").getByText(/omp\starget\steams/).first();

async function palette(page: Page, command: string): Promise<void> {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(`>${command}`);
  await page.locator(".quick-input-list-entry", { hasText: command }).first().click();
}

function configure(project: string, settings: object): void {
  fs.mkdirSync(path.join(project, ".vscode"), { recursive: true });
  fs.writeFileSync(path.join(project, ".vscode/settings.json"), JSON.stringify(settings));
}

const STEPS: Record<string, (page: Page, project: string) => Promise<void>> = {
  async lens(page) {
    await lens(page, "Show device IR").waitFor();
    await palette(page, "View: Toggle Primary Side Bar Visibility");
    assert.equal(await page.locator(".squiggly-error").count(), 0);
  },
  async hover(page) {
    await directive(page).hover({ position: { x: 100, y: 8 } });
    await page.locator(".monaco-hover", { hasText: /SPMD kernel.*Host IR.*Device IR.*omp\.target/s }).waitFor();
    // A span of its own means that the MLIR grammar has coloured it.
    await page.locator(".monaco-hover span").getByText("omp.target", { exact: true }).first().waitFor();
  },
  async hoverScrolled(page) {
    await page.locator(".monaco-hover").getByText("omp.target").first().hover();
    await page.locator(".monaco-hover").getByText("arith.addf").first().scrollIntoViewIfNeeded();
  },
  async squiggle(page) {
    await page.keyboard.press("Escape");
    await editor(page, "heat.f90").getByText(/integer\s::\si,\sj/).first().click();
    await page.keyboard.press("End");
    await page.keyboard.type(", (");
    await page.locator(".squiggly-error").waitFor();
  },
  async deviceIR(page) {
    await palette(page, "File: Revert File");
    await page.locator(".squiggly-error").waitFor({ state: "detached" });
    await lens(page, "Show device IR").click();
    await editor(page, "heat-12.device.mlir").getByText("omp.target").first().waitFor();
  },
  async hostIRAtCursor(page) {
    await directive(page).click({ position: { x: 100, y: 8 } });
    await palette(page, "omp-lsp: Show Host IR");
    await editor(page, "heat-12.host.mlir").waitFor();
  },
  async build(page) {
    await lens(page, "Build offload kernel").click();
    await message(page, /Built relax.*sm_80/).waitFor();
    await editor(page, ".ptx").getByText(/\.target\ssm_80/).waitFor();
  },
  async setting(page, project) {
    configure(project, { "omp-lsp.defines": ["1st"] });
    await palette(page, "Problems: Focus on Problems View");
    await page.locator(".markers-panel", { hasText: "invalid-configuration" }).waitFor();
  },
  async missingServer(page, project) {
    configure(project, { "omp-lsp.serverPath": "/no/such/omp-lsp" });
    await message(page, /is not a program/).getByText("Set Server Path").waitFor();
  },
};

async function main(): Promise<void> {
  const home = fs.mkdtempSync(path.join(tmpdir(), "omp-lsp-"));
  const project = path.join(home, "examples");
  fs.cpSync("../examples", project, { recursive: true });
  try {
    await withEditor(home, path.join(project, "heat.f90"), async (page) => {
      for (const [name, step] of Object.entries(STEPS)) {
        await step(page, project).finally(() => page.screenshot({ path: path.join(SCREENSHOTS, `${name}.png`) }));
        console.log(`ok ${name}`);
      }
    });
  } finally {
    fs.rmSync(home, { recursive: true, maxRetries: 5 });
  }
}

void main();

/** Takes the manual's pictures, in docs/images, from the real editor. */
import type { Page } from "playwright-core";
import { withEditor } from "./codeServer";
import * as see from "./workbench";

const SETTINGS = {
  "[FortranFreeForm]": { "editor.wordWrap": "on", "editor.wrappingIndent": "deepIndent" },
  "breadcrumbs.enabled": false,
  "editor.fontSize": 13,
  "editor.occurrencesHighlight": "off",
  "window.commandCenter": false,
  "workbench.activityBar.location": "hidden",
};

async function take(page: Page, name: string, height: number): Promise<void> {
  const top = (await page.locator(".part.editor").boundingBox())?.y ?? 0;
  const clip = { x: 0, y: top, width: page.viewportSize()?.width ?? 0, height };
  await page.screenshot({ path: `../docs/images/${name}.png`, clip, animations: "disabled" });
}

/** Drags the hover's top right corner, as a user does to read more of it. */
async function enlargeHover(page: Page, x: number, y: number): Promise<void> {
  const box = await page.locator(".monaco-resizable-hover:visible").boundingBox();
  if (box) {
    await page.mouse.move(box.x + box.width / 2, box.y + box.height - 10);
    await page.mouse.move(box.x + box.width - 1, box.y + 1);
    await page.mouse.down();
    await page.mouse.move(x, y, { steps: 5 });
    await page.mouse.up();
  }
}

void withEditor({ settings: SETTINGS }, async ({ page }) => {
  await see.lens(page, "Show device IR").waitFor();
  await see.coloured(see.source(page), "collapse");
  await see.palette(page, "View: Toggle Primary Side Bar Visibility");
  await page.setViewportSize({ width: 1180, height: 860 });
  await see.hoverOn(see.source(page), /reduction\(max/, /SPMD kernel/);
  await enlargeHover(page, 1040, 80);
  await take(page, "hover", 660);

  await page.keyboard.press("Escape");
  await page.setViewportSize({ width: 1500, height: 560 });
  const pane = see.editor(page, "device.mlir");
  await see.insist(() => see.lens(page, "Show device IR").click(), pane);
  await see.clickLine(see.source(page), /0\.25_dp/);
  await see.until(async () => /arith\.addf/.test(await see.highlighted(pane)));
  await page.mouse.move(0, 0);
  await take(page, "ir-pane", 500);

  await see.palette(page, "View: Close All Editor Groups");
  await page.setViewportSize({ width: 1500, height: 620 });
  await see.openKernels(page);
  await see.kernelRow(page, /cooling:10/).click({ position: { x: 60, y: 8 } });
  await see.editor(page, "cooling.f90").waitFor();
  await see.palette(page, "omp-lsp: Run with Checks");
  await see.line(page.locator(".output-view"), /ended with status/).waitFor();
  await see.palette(page, "View: Toggle Panel Visibility");
  await see.palette(page, "omp-lsp: Show Data Movement");
  await see.picture(page).getByText("last run: 100 copies").waitFor();
  await page.mouse.move(0, 0);
  await take(page, "data-movement", 560);
});

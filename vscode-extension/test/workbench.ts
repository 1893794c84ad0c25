/** What a user sees and does in the window. */
import { setTimeout } from "node:timers/promises";
import type { FrameLocator, Locator, Page } from "playwright-core";
import { PATIENCE_MS } from "./codeServer";

export const editor = (page: Page, suffix: string): Locator => page.locator(`.monaco-editor[data-uri$="${suffix}"]`);
export const source = (page: Page): Locator => editor(page, "heat.f90");
export const message = (page: Page, text: RegExp): Locator => page.locator(".notification-toast", { hasText: text });
export const picture = (page: Page): FrameLocator => page.frameLocator("iframe.webview").frameLocator("#active-frame");
export const status = (page: Page, text: RegExp): Locator => page.locator(".statusbar-item", { hasText: text });

export const lens = (page: Page, title: string | RegExp): Locator =>
  page.locator(".codelens-decoration a", { hasText: title }).first();

export const kernelRow = (page: Page, text: RegExp): Locator =>
  page.getByRole("tree", { name: "Kernels" }).locator(".monaco-list-row", { hasText: text });

/** The editor draws spaces as no-break spaces, so a pattern's spaces match either. */
export const line = (within: Locator, text: RegExp): Locator =>
  within.locator(".view-line", { hasText: new RegExp(text.source.replaceAll(" ", "\\s")) }).first();

/** Does `act` again until `outcome` appears: a window that is still settling drops keys and closes menus. */
export async function insist(act: () => Promise<unknown>, outcome: Locator): Promise<void> {
  await until(async () => {
    await act();
    await outcome.waitFor({ timeout: 10_000 });
    return true;
  });
}

export async function until(condition: () => Promise<boolean> | boolean): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      if (await condition()) {
        return;
      }
    } catch (error) {
      cause = error;
    }
    await setTimeout(100);
  }
  throw new Error(`Never true: ${condition.toString()}`, { cause });
}

export async function palette(page: Page, command: string): Promise<void> {
  const input = page.locator(".quick-input-box input");
  await until(async () => {
    // An open palette keeps its list, and so misses a command that has been enabled since.
    if (await input.isVisible()) {
      await page.keyboard.press("Escape");
    }
    await page.keyboard.press("F1");
    await input.fill(`>${command}`, { timeout: 10_000 });
    await entry(page, command).click({ timeout: 10_000 });
    return true;
  });
}

/** With the whole side bar to itself, since a list draws only the rows that fit. */
export async function openKernels(page: Page, section = "examples"): Promise<void> {
  await palette(page, "Explorer: Focus on Kernels View");
  await page.getByRole("button", { name: new RegExp(`Explorer Section: .*${section}`) }).click();
}

/** Chooses from the list that asks `question`. */
export async function choose(page: Page, question: RegExp, label: string): Promise<void> {
  await page.getByPlaceholder(question).fill(label);
  await entry(page, label).click();
}

const entry = (page: Page, label: string): Locator =>
  page.locator(".quick-input-list-entry", { has: page.getByText(label, { exact: true }) }).first();

export async function clickLine(within: Locator, text: RegExp): Promise<void> {
  await line(within, text).click({ position: { x: 60, y: 8 } });
}

/** Puts `text` in the place of a line, which must be in view. */
export async function retype(page: Page, old: RegExp, text: string): Promise<void> {
  await clickLine(source(page), old);
  await page.keyboard.press("End");
  await page.keyboard.press("Shift+Home");
  await page.keyboard.insertText(text);
  await page.keyboard.press("Home");
}

export async function hoverOn(within: Locator, text: RegExp, shown: RegExp, word?: string): Promise<void> {
  const page = within.page();
  await insist(
    async () => {
      await page.mouse.move(0, 0);
      const place = word ? line(within, text).getByText(word, { exact: true }).first() : line(within, text);
      await place.hover(word ? {} : { position: { x: 100, y: 8 } });
    },
    page.locator(".monaco-hover:visible", { hasText: shown }),
  );
}

/** The text of the lines that are marked as matching the other side's cursor. */
export function highlighted(within: Locator): Promise<string> {
  return within.evaluate((element) => {
    const marks = [...element.querySelectorAll(".view-overlays [class*=TextEditorDecorationType]")];
    const tops = marks.map((mark) => mark.parentElement?.style.top);
    const lines = [...element.querySelectorAll<HTMLElement>(".view-line")].filter(({ style }) => tops.includes(style.top));
    return lines.map((each) => each.innerText.replaceAll("\u00a0", " ")).join("\n");
  });
}

const inColour = (within: Locator, word: string): Locator =>
  within.locator("span[class*=mtk]:not(.mtk1)").getByText(word, { exact: true }).first();

export const isColoured = (within: Locator, word: string): Promise<boolean> => inColour(within, word).isVisible();

/** Waits for a word to have a colour of its own. */
export async function coloured(within: Locator, word: string): Promise<void> {
  await inColour(within, word).waitFor();
}

/** Chooses from the light bulb's menu at the cursor. */
export async function codeAction(page: Page, title: string | RegExp): Promise<void> {
  const row = page.locator(".action-widget .monaco-list-row", { hasText: title });
  await insist(() => page.keyboard.press("Control+."), row);
  const box = await row.boundingBox();
  // The menu ignores the mouse until it has moved.
  await page.mouse.move((box?.x ?? 0) + 50, (box?.y ?? 0) + 10, { steps: 3 });
  await row.click();
}

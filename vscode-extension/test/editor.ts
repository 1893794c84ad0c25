/** Uses the packaged extension in real VS Code, and leaves a screenshot of each step in build/screenshots. */
import * as path from "node:path";
import * as beside from "./beside";
import { type Session, type Setup, withEditor } from "./codeServer";
import * as firstRun from "./firstRun";
import * as mainJob from "./mainJob";
import * as setUp from "./setUp";

const SCREENSHOTS = path.resolve("../build/screenshots");

export type Steps = Record<string, (session: Session) => Promise<void>>;

const SCENARIOS: Record<string, { SETUP: Setup; STEPS: Steps }> = { mainJob, setUp, beside, firstRun };

/** The arguments, if there are any, name the scenarios. */
async function main(wanted: string[]): Promise<void> {
  for (const [scenario, { SETUP, STEPS }] of Object.entries(SCENARIOS)) {
    if (wanted.length && !wanted.includes(scenario)) {
      continue;
    }
    await withEditor(SETUP, async (session) => {
      for (const [name, step] of Object.entries(STEPS)) {
        const started = Date.now();
        await step(session).finally(() => session.page.screenshot({ path: path.join(SCREENSHOTS, `${name}.png`) }));
        console.log(`ok ${scenario} ${name} (${((Date.now() - started) / 1000).toFixed(1)} s)`);
      }
    });
  }
}

void main(process.argv.slice(2));

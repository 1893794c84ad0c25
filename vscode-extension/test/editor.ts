/** Uses the packaged extension in real VS Code, and leaves a screenshot of each step in build/screenshots. */
import * as path from "node:path";
import * as beside from "./beside";
import { type Session, type Setup, withEditor } from "./codeServer";
import * as firstRun from "./firstRun";
import * as mainJob from "./mainJob";
import * as setUp from "./setUp";

const SCREENSHOTS = path.resolve("../build/screenshots");

export type Steps = Record<string, (session: Session) => Promise<void>>;

type Scenarios = Record<string, { SETUP: Setup; STEPS: Steps }>;

/** The two run side by side, since each spends much of its time waiting. */
const LANES: Scenarios[] = [{ mainJob }, { setUp, beside, firstRun }];

async function play(scenarios: Scenarios, wanted: string[]): Promise<void> {
  for (const [scenario, { SETUP, STEPS }] of Object.entries(scenarios)) {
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

// The arguments, if there are any, name the scenarios. A failure lets the other lane end, and stop its editor.
for (const lane of LANES) {
  play(lane, process.argv.slice(2)).catch((error: unknown) => {
    console.error(error);
    process.exitCode = 1;
  });
}

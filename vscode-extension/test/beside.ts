/** A user of Modern Fortran and fortls opens two folders that have settings of their own, and fixed form. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import type { Setup } from "./codeServer";
import type { Steps } from "./editor";
import * as see from "./workbench";
import { editor, lens, source } from "./workbench";

const OLD = `      SUBROUTINE OLD(A)
      REAL A(9)
#ifdef GPU
C$OMP TARGET
C$OMP+ MAP(A)
      A(1) = 1
C$OMP END TARGET
#endif
      END
`;

/** The same language ids and scope as the real one, and a directive is a comment. */
const standIn = (): Record<string, string> => ({
  "extensions/other.fortran-1.0.0/package.json": JSON.stringify({
    publisher: "other",
    name: "fortran",
    version: "1.0.0",
    engines: { vscode: "^1.91.0" },
    main: "./main.js",
    activationEvents: ["onLanguage:FortranFreeForm"],
    contributes: {
      languages: [{ id: "FortranFreeForm", extensions: [".f90"] }],
      grammars: [{ language: "FortranFreeForm", scopeName: "source.fortran.free", path: "./grammar.json" }],
    },
  }),
  "extensions/other.fortran-1.0.0/main.js": fs.readFileSync("out/standIn.js", "utf8"),
  "extensions/other.fortran-1.0.0/grammar.json": JSON.stringify({
    scopeName: "source.fortran.free",
    patterns: [
      { name: "comment.line", match: "!.*" },
      { name: "keyword.control", match: "subroutine" },
    ],
  }),
});

const REAL = process.env.MODERN_FORTRAN;

export const SETUP: Setup = {
  folders: ["legacy"],
  extensions: REAL ? [REAL] : [],
  settings: { "omp-lsp.navigation": false, "fortran.fortls.disableAutoupdate": true, "fortran.linter.compiler": "Disabled" },
  files: {
    ...(REAL ? {} : standIn()),
    "examples/off.F": OLD,
    "legacy/on.F": OLD,
    "legacy/.vscode/settings.json": JSON.stringify({ "omp-lsp.extra_defines": ["GPU"] }),
  },
};

export const STEPS: Steps = {
  async theirGrammar({ page }) {
    await lens(page, "Show device IR").waitFor();
    await see.coloured(source(page), "subroutine");
    await see.coloured(source(page), "collapse");
    // The stand-in gives it no colour, and nor do we.
    assert.equal(await see.isColoured(source(page), "implicit"), Boolean(REAL));
  },
  async bothHovers({ page }) {
    await see.hoverOn(source(page), /0\.25_dp/, /^(?=.*REAL\(dp\))(?=.*map\(tofrom\))(?!.*real\(dp\))/s, "new");
    await page.keyboard.press("Escape");
  },
  async eachFolder({ page }) {
    await see.openKernels(page, "Workspace");
    await see.kernelRow(page, /relax:12/).waitFor();
    await page.getByText("1 target region is switched off; define GPU.").waitFor();
    await see.kernelRow(page, /old:4/).click({ position: { x: 60, y: 8 } });
  },
  async fixedForm({ page }) {
    await editor(page, "on.F").waitFor();
    await see.coloured(editor(page, "on.F"), "MAP");
    await see.insist(() => lens(page, "Show device IR").click(), see.line(editor(page, "device.mlir"), /old, line 4/));
  },
};

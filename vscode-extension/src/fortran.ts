/**
 * Editing support for ordinary Fortran, where no other extension gives it.
 *
 * A grammar or a configuration in package.json would replace Modern Fortran's. So comments and brackets are set at
 * run time, and the colours are the server's semantic tokens.
 */
import * as vscode from "vscode";
import type { Subscriptions } from "./editors";

interface Manifest {
  contributes?: { grammars?: { language?: string }[]; languages?: { id: string; configuration?: string }[] };
}

const contributions = (): Manifest["contributes"][] =>
  vscode.extensions.all.map((extension) => (extension.packageJSON as Manifest).contributes);

export function lacksGrammar(): boolean {
  return !contributions().some((given) => given?.grammars?.some(({ language }) => language === "FortranFreeForm"));
}

export function registerEditing(): Subscriptions {
  // In column 6, a `!` would continue a statement. VS Code can keep it in column 1 since 1.101.
  const atMargin = Number(vscode.version.split(".")[1]) > 100 ? { comment: "!", noIndent: true } : "!";
  const comments = { FortranFreeForm: "!", FortranFixedForm: atMargin as string };
  const isConfigured = (language: string): boolean =>
    contributions().some((given) => given?.languages?.some(({ id, configuration }) => id === language && configuration));
  return Object.entries(comments)
    .filter(([language]) => !isConfigured(language))
    .map(([language, lineComment]) =>
      vscode.languages.setLanguageConfiguration(language, {
        comments: { lineComment },
        brackets: [
          ["(", ")"],
          ["[", "]"],
        ],
      }),
    );
}

"""Replays random edits through the server, watches for internal errors, and compares with a fresh analysis.

python -m tests.server.replay FOLDER... --edits 10000 --seed 1 --keep FOLDER_FOR_REPRODUCERS
"""

import argparse
import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

from compiler_core.analysis import Analysis
from omp_lsp.common.text import printable
from tests.server.wire import Wire, position

EDITS_A_SESSION = 100
FRAGMENTS = (
    *" \t\n\n&!;'\"(),:=%*/+-.#_019aixé😀",
    *("&\n", "\r\n", "::", "=>", "(:)", "(/", "end", "end do\n", "contains\n", "implicit none\n", "block\n"),
    *("#if 0\n", "#else\n", "#endif\n", "#define n 4\n", "do i = 1, n\n", "subroutine s(a)\n", "return\n"),
    *(f"!$omp {name}\n" for name in ("target", "end target", "parallel do", "declare target", "atomic")),
    *(" collapse(2)", " map(to: a)", " nowait", " default(none)", " reduction(+: i)", ", pointer", " teams"),
)  # fmt: skip
ABOUT_A_FILE = ("codeLens", "inlayHint", "documentSymbol", "foldingRange", "semanticTokens/full")
REQUESTS = (
    *("hover", "hover", "completion", "definition", "documentHighlight", "signatureHelp", "prepareRename"),
    *("prepareCallHierarchy", "codeAction", "references", "rename", *ABOUT_A_FILE),
    *("omp-lsp/dataMovement", *["omp-lsp/preview"] * 4),
)
FURTHER_PARAMETERS = {
    "codeAction": {"context": {"diagnostics": []}},
    "references": {"context": {"includeDeclaration": True}},
    "rename": {"newName": "renamed"},
}
INTERNAL_ERROR = -32603


def random_edit(text, chance):
    """The start and end of what is replaced, and what replaces it. Directives get more than their share."""
    lines = [match.span() for match in re.finditer(r".*\n?", text)]
    directives = [line for line in lines if "$omp" in text[slice(*line)].lower()]
    words = [match.span() for match in re.finditer(r"\w+", text)] or lines
    first, last = chance.choice(directives if directives and chance.random() < 0.3 else lines)
    at = chance.randint(first, last)
    word = chance.choice([word for word in words if first <= word[0] < last] or words)
    return chance.choice(
        [
            (at, at, chance.choice(FRAGMENTS)),
            (first, first, chance.choice(FRAGMENTS)),
            (at, min(len(text), at + chance.choice((1, 1, 2, 8, 200))), ""),
            (at, max(at, last - 1), ""),
            (first, last, ""),
            (first, first, text[slice(*chance.choice(lines))]),
            (first, first, text[chance.choice(lines)[0] :][: chance.randint(1, 400)]),
            (*word, text[slice(*chance.choice(words))]),
            (*word, text[slice(*chance.choice(words))]),
        ]
    )


def place(text, offset):
    *above, line = re.split(r"\r\n|\r|\n", text[:offset])
    return len(above), len(line)


def question(method, uri, at, chance):
    """The method's full name, and its parameters."""
    if method.startswith("omp-lsp/"):
        side = chance.choice(("host", "device"))
        return method, {"uri": uri, "line": at["line"], "side": side, "stage": "llvm"}
    start, end = (position(0, 0), position(10**6, 0)) if method in ABOUT_A_FILE else (at, at)
    params = {"textDocument": {"uri": uri}, "position": at, "range": {"start": start, "end": end}}
    return f"textDocument/{method}", params | FURTHER_PARAMETERS.get(method, {})


class Replay:
    def __init__(self, wire, fresh, root, chance, keep=None):
        """`fresh` is a second server, which forgets the folder after each comparison."""
        self.wire, self.fresh, self.root, self.chance, self.keep = wire, fresh, root, chance, keep
        self.counts, self.faults, self.texts, self.history = Counter(), [], {}, []

    def session(self, paths, edits):
        """Edits files that are open together. Most edits are soon undone, so that the text stays Fortran."""
        self.texts = {path: printable(path.read_text("utf-8-sig", "surrogateescape")) for path in paths}
        self.history = []
        for path, text in self.texts.items():
            self.wire.open(path.as_uri(), text)
        undo, compared = [], {self.chance.randrange(edits), edits - 1}
        for number in range(edits):
            if self.chance.random() < len(undo) / (len(undo) + 3):
                self.edit(*undo.pop())
            else:
                path = self.chance.choice(paths)
                undo.append(self.edit(path, *random_edit(self.texts[path], self.chance)))
            if number in compared:
                self.compare()
        self.close(self.wire)

    def close(self, wire):
        for path in self.texts:
            wire.notify("textDocument/didClose", textDocument={"uri": path.as_uri()})
        for cleared in ({"uri": path.as_uri(), "diagnostics": []} for path in self.texts):
            wire.wait(lambda message, cleared=cleared: message.get("params") == cleared)

    def edit(self, path, start, end, new):
        """Gives the edit that undoes it."""
        text, uri = self.texts[path], path.as_uri()
        if text[start - 1 : start + 1] == "\r\n" or text[end - 1 : end + 1] == "\r\n":
            start, end, new = 0, len(text), text[:start] + new + text[end:]  # No position lies in a CRLF.
        self.texts[path] = text[:start] + new + text[end:]
        self.wire.change(uri, place(text, start), place(text, end), new)
        self.history.append((str(path), start, end, new))
        self.counts["edits"] += 1
        if self.chance.random() < 0.2:
            self.answer(
                self.wire, self.chance.choice(REQUESTS), uri, position(*place(self.texts[path], start))
            )
        if self.chance.random() < 0.6:  # Otherwise the next edit overtakes the analysis.
            self.published(self.wire, uri)
            self.counts["analysed"] += 1
        return path, start, start + len(new), text[start:end]

    def answer(self, wire, method, uri, at):
        name, params = question(method, uri, at, self.chance)
        reply = wire.ask(name, **params)
        self.counts["requests"] += wire is self.wire
        if reply.get("error", {}).get("code") == INTERNAL_ERROR or "internal error" in json.dumps(reply):
            self.fault(f"{method} at {at} in {uri}: {reply}")
        found = reply.get("result", reply.get("error"))
        return found["data"] if method == "semanticTokens/full" and "result" in reply else found

    def published(self, wire, uri):
        found = wire.diagnostics(uri)
        wire.unclaimed.clear()
        for diagnostic in found:
            if diagnostic["code"] == "internal-error":
                self.fault(diagnostic["message"])
        return found

    def view(self, wire, uri, kernel):
        """All that an editor shows of a file, and the hover of one kernel."""
        wire.change(uri, (0, 0), (0, 0), "")
        shown = {"diagnostics": self.published(wire, uri)}
        shown |= {method: self.answer(wire, method, uri, position(0, 0)) for method in ABOUT_A_FILE}
        if isinstance(lenses := shown["codeLens"], list) and lenses:
            shown["hover"] = self.answer(wire, "hover", uri, lenses[kernel % len(lenses)]["range"]["start"])
        return shown

    def compare(self):
        folder = [{"uri": self.root.as_uri(), "name": "root"}]
        self.fresh.notify("workspace/didChangeWorkspaceFolders", event={"added": folder, "removed": []})
        for path, text in self.texts.items():
            self.fresh.open(path.as_uri(), text)
        for path in self.texts:
            kernel = self.chance.randrange(10**6)
            got, wanted = (self.view(wire, path.as_uri(), kernel) for wire in (self.wire, self.fresh))
            self.counts["compared"] += 1
            if differing := [name for name in wanted if got.get(name) != wanted[name]]:
                self.fault(f"{path} differs from a fresh analysis in {differing}", got=got, wanted=wanted)
        self.close(self.fresh)
        self.fresh.notify("workspace/didChangeWorkspaceFolders", event={"added": [], "removed": folder})

    def fault(self, description, **evidence):
        if description not in self.faults:
            self.faults.append(description)
            if self.keep:
                folder = self.keep / f"{self.root.name}-{self.counts['edits']}"
                folder.mkdir(parents=True, exist_ok=True)
                for name, value in {"fault": description, "edits": self.history, **evidence}.items():
                    (folder / f"{name}.json").write_text(json.dumps(value, indent=1))
                for path, text in self.texts.items():
                    (folder / path.name).write_text(text, newline="")


def replay(root, edits, seed, sizes=range(12_000), keep=None, per_session=EDITS_A_SESSION):
    chance = random.Random(f"{seed} {root.name}")
    files = Analysis(root).fortran_files(root)
    files = [file for file in files if file.stat().st_size < sizes.stop]
    chosen = [file for file in files if file.stat().st_size in sizes]
    with Wire(patience=600) as wire, Wire(patience=600) as fresh:
        wire.initialize(root, checks_workspace=False)
        fresh.initialize(None, checks_workspace=False)
        run = Replay(wire, fresh, root, chance, keep)
        while (left := edits - run.counts["edits"]) > 0:
            first = chance.choice(chosen)
            run.session(list(dict.fromkeys([first, _partner(first, files, chance)])), min(left, per_session))
        run.faults += filter(None, (wire.log(), fresh.log()))
    return run


def _partner(path, files, chance):
    """A file that is named after a module which `path` uses, else a neighbour."""
    used = re.findall(r"use\s+(\w+)", path.read_text("latin-1").lower())
    modules = [file for file in files if file.stem.lower() in used]
    return chance.choice(modules or [file for file in files if file.parent == path.parent])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--edits", type=int, default=1000, help="in each folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bytes", type=int, nargs=2, default=(0, 12_000), help="the files' least and most")
    parser.add_argument("--keep", type=Path, help="where to save the text that shows a fault")
    arguments = parser.parse_args()
    faults = 0
    for root in map(Path.absolute, arguments.folders):
        run = replay(root, arguments.edits, arguments.seed, range(*arguments.bytes), arguments.keep)
        print(root, dict(run.counts), f"{len(run.faults)} faults", *run.faults, sep="\n  ", flush=True)
        faults += len(run.faults)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

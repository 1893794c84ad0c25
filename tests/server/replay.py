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
from omp_lsp.documents import Document
from omp_lsp.faults import diagnose
from omp_lsp.features.diagnostics import anchored
from omp_lsp.interpreter import start_deep_thread, tune_collector
from omp_lsp.text import printable, split_lines
from omp_lsp.workspace import Workspace
from tests.server.wire import Wire, position

EDITS_A_SESSION = 100
FRAGMENTS = (
    *" \t\n\n&!;'\"(),:=%*/+-.#_019aixé😀",
    *("&\n", "\r\n", "::", "=>", "(:)", "(/", "end", "end do\n", "contains\n", "implicit none\n", "block\n"),
    *("#if 0\n", "#else\n", "#endif\n", "#define n 4\n", "do i = 1, n\n", "subroutine s(a)\n", "return\n"),
    *(f"!$omp {each}\n" for each in ("target", "end target", "parallel do", "declare target", "atomic")),
    *(" collapse(2)", " map(to: a)", " nowait", " default(none)", " reduction(+: i)", ", pointer", " teams"),
)  # fmt: skip
REQUESTS = (
    *("hover", "hover", "completion", "definition", "documentHighlight", "signatureHelp", "prepareRename"),
    *("prepareCallHierarchy", "codeAction", "codeLens", "inlayHint", "documentSymbol", "foldingRange"),
    "semanticTokens/full",
)
INTERNAL_ERROR = -32603


def random_edit(text, chance):
    """The start and end of what is replaced, and what replaces it. Directives get more than their share."""
    lines = [each.span() for each in re.finditer(r".*\n?", text)]
    directives = [each for each in lines if "$omp" in text[slice(*each)].lower()]
    words = [each.span() for each in re.finditer(r"\w+", text)] or lines
    first, last = chance.choice(directives if directives and chance.random() < 0.3 else lines)
    at = chance.randint(first, last)
    word = chance.choice([each for each in words if first <= each[0] < last] or words)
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


class Replay:
    def __init__(self, wire, root, chance, keep=None):
        self.wire, self.root, self.chance, self.keep = wire, root, chance, keep
        self.counts, self.faults, self.texts = Counter(), [], {}

    def session(self, paths, edits):
        """Edits files that are open together. Most edits are soon undone, so that the text stays Fortran."""
        self.texts = {path: printable(path.read_text("utf-8-sig", "surrogateescape")) for path in paths}
        for path, text in self.texts.items():
            self.wire.open(path.as_uri(), text)
        undo, compared = [], self.chance.randrange(edits)
        for number in range(edits):
            if self.chance.random() < len(undo) / (len(undo) + 3):
                self.edit(*undo.pop())
            else:
                path = self.chance.choice(paths)
                undo.append(self.edit(path, *random_edit(self.texts[path], self.chance)))
            if number == compared:
                self.compare()
        self.compare()
        for path in paths:
            self.wire.notify("textDocument/didClose", textDocument={"uri": path.as_uri()})

    def edit(self, path, start, end, new):
        """Gives the edit that undoes it."""
        text, uri = self.texts[path], path.as_uri()
        if text[start - 1 : start + 1] == "\r\n" or text[end - 1 : end + 1] == "\r\n":
            start, end, new = 0, len(text), text[:start] + new + text[end:]  # No position lies in a CRLF.
        self.texts[path] = text[:start] + new + text[end:]
        self.wire.change(uri, place(text, start), place(text, end), new)
        self.counts["edits"] += 1
        if self.chance.random() < 0.1:
            self.request(uri, position(*place(self.texts[path], start)))
        if self.chance.random() < 0.6:  # Otherwise the next edit overtakes the analysis.
            self.published(path)
        return path, start, start + len(new), text[start:end]

    def request(self, uri, at):
        method, self.counts["requests"] = self.chance.choice(REQUESTS), self.counts["requests"] + 1
        params = {"textDocument": {"uri": uri}, "position": at, "range": {"start": at, "end": at}}
        if method == "codeAction":
            params["context"] = {"diagnostics": []}
        reply = self.wire.ask(f"textDocument/{method}", **params)
        if reply.get("error", {}).get("code") == INTERNAL_ERROR or "internal error" in json.dumps(reply):
            self.fault(f"{method} at {at} in {uri}: {reply}")

    def published(self, path):
        found = self.wire.diagnostics(path.as_uri())
        self.wire.unclaimed.clear()
        self.counts["analysed"] += 1
        for each in found:
            if each["code"] == "internal-error":
                self.fault(each["message"])
        return found

    def compare(self):
        fresh = Workspace(lambda: False, lambda done, total: None)
        fresh.set_folders([self.root])
        for path, text in self.texts.items():
            fresh.put(Document(path.as_uri(), path, 0, split_lines(text)))
        for path in self.texts:
            self.wire.change(path.as_uri(), (0, 0), (0, 0), "")
            got = [(e["code"], e["range"]["start"]["line"], e["message"]) for e in self.published(path)]
            found = (anchored(each, path) for each in diagnose(fresh.analysis(path), path))
            wanted = [(each.code, each.span.line, printable(each.message)) for each in found]
            self.counts["compared"] += 1
            if got != wanted:
                self.fault(f"{path} differs from a fresh analysis: {set(got) ^ set(wanted)}")

    def fault(self, description):
        if description not in self.faults:
            self.faults.append(description)
            if self.keep:
                folder = self.keep / f"{self.root.name}-{self.counts['edits']}"
                folder.mkdir(parents=True, exist_ok=True)
                (folder / "fault.txt").write_text("\n".join([description, *map(str, self.texts)]))
                for path, text in self.texts.items():
                    (folder / path.name).write_text(text, newline="")


def replay(root, edits, seed, most_bytes=12_000, keep=None, per_session=EDITS_A_SESSION):
    chance = random.Random(f"{seed} {root.name}")
    files = [each for each in Analysis(root).fortran_files(root) if each.stat().st_size <= most_bytes]
    with Wire(patience=600) as wire:
        wire.initialize(root)
        run = Replay(wire, root, chance, keep)
        while (left := edits - run.counts["edits"]) > 0:
            first = chance.choice(files)
            run.session(list(dict.fromkeys([first, _partner(first, files, chance)])), min(left, per_session))
        if log := wire.log():
            run.faults.append(log)
    return run


def _partner(path, files, chance):
    """A file that is named after a module which `path` uses, else a neighbour."""
    used = re.findall(r"use\s+(\w+)", path.read_text("latin-1").lower())
    modules = [each for each in files if each.stem.lower() in used]
    return chance.choice(modules or [each for each in files if each.parent == path.parent])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--edits", type=int, default=1000, help="in each folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--most-bytes", type=int, default=12_000, help="larger files are left out")
    parser.add_argument("--keep", type=Path, help="where to save the text that shows a fault")
    arguments = parser.parse_args()
    faults = 0
    for root in map(Path.absolute, arguments.folders):
        run = replay(root, arguments.edits, arguments.seed, arguments.most_bytes, arguments.keep)
        print(root, dict(run.counts), f"{len(run.faults)} faults", *run.faults, sep="\n  ", flush=True)
        faults += len(run.faults)
    return bool(faults)


if __name__ == "__main__":
    tune_collector()
    sys.exit(start_deep_thread(main).result())

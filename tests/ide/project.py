"""Small projects whose sources mark a place as `«name»` and the cursor as `‸`. `; ` ends a line."""

import re

from compiler_core.analysis import Analysis
from compiler_core.ide.api import Position, edges
from compiler_core.results import Span


class Project:
    def __init__(self, folder, source, name="a.f90", **others):
        """Only the first file is open. `b_f90=` makes `b.f90`."""
        self.folder, self.path, self.marks, self.cursor = folder, folder / name, [], None
        self.analysis = Analysis(folder)
        self.ide = self.analysis.ide
        for key, text in others.items():
            path = folder / key.replace("_", ".")
            path.write_text(self._unmarked(path, text))
        self.analysis.set_buffer(self.path, self._unmarked(self.path, source))
        self.marks.sort()

    def _unmarked(self, path, source):
        lines = source.replace("; ", "\n").split("\n")
        for number, line in enumerate(lines):
            for count, mark in enumerate(re.finditer("[«»‸]", line)):
                column = mark.start() - count
                if mark[0] == "‸":
                    self.cursor = Position(path, number, column)
                elif mark[0] == "«":
                    start = column
                else:
                    self.marks.append(Span(path, number, start, number, column))
        return re.sub("[«»‸]", "", "\n".join(lines)) + "\n"

    def references(self, at, with_declaration=True):
        search = self.ide.references(at, with_declaration)
        return sorted(set(everything(search)))

    def callers(self, at):
        return edges(everything(self.ide.callers(at)))

    def edited(self, edits):
        """The text of each file that the edits change."""
        files = {}
        for edit in sorted(edits, key=lambda edit: edit.span, reverse=True):
            span = edit.span
            lines = files.setdefault(span.path.name, self.analysis.text(span.path).split("\n"))
            lines[span.line] = (
                lines[span.line][: span.column] + edit.text + lines[span.line][span.end_column :]
            )
        return {name: "\n".join(lines) for name, lines in files.items()}


def everything(search):
    return [item for found in iter(search.next_file, None) for item in found] if search else []


def start_of(span):
    return Position(span.path, span.line, span.column)

"""`Ide`, which has a method for each question that an editor may ask. `Analysis.ide` gives one.

The server imports the records of the answers from here too, so the folders of `ide` can change without it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from compiler_core.ide.annotations import hints, plain_code, tokens
from compiler_core.ide.annotations.hints import Hint
from compiler_core.ide.annotations.tokens import TREATMENTS, Token
from compiler_core.ide.completion import candidates, signatures
from compiler_core.ide.completion.candidates import Suggestion
from compiler_core.ide.completion.signatures import SignatureLabel
from compiler_core.ide.completion.unfinished import is_in_directive
from compiler_core.ide.hover import description
from compiler_core.ide.hover.description import Description
from compiler_core.ide.kernels import builds, launch, movement
from compiler_core.ide.kernels.builds import Fingerprint
from compiler_core.ide.kernels.launch import Launch
from compiler_core.ide.kernels.movement import Movement
from compiler_core.ide.kernels.picture import Item, Row
from compiler_core.ide.kernels.transfers import UNLESS_MAPPED, Transfer
from compiler_core.ide.navigation import calls, definitions, structure
from compiler_core.ide.navigation.calls import CallEdge, edges
from compiler_core.ide.navigation.definitions import Highlight
from compiler_core.ide.navigation.structure import OutlineItem
from compiler_core.pft.location import locate
from compiler_core.query import Database
from compiler_core.records import immutable
from compiler_core.results import Edit, Span
from compiler_core.rewrite import implicit_clauses
from compiler_core.rewrite.regrouping import Rewrite, regroupings
from compiler_core.rewrite.renaming import rename
from compiler_core.rewrite.renaming.rename import Replacement
from compiler_core.rewrite.silencing import ignore_comment
from compiler_core.source.inactive import inactive_lines
from compiler_core.survey.macro_search import offloading_files
from compiler_core.xref.progressive import Search
from compiler_core.xref.uses import Position

__all__ = [
    "TREATMENTS",
    "UNLESS_MAPPED",
    "CallEdge",
    "Description",
    "Fingerprint",
    "Ide",
    "Item",
    "Launch",
    "OutlineItem",
    "Position",
    "Row",
    "Search",
    "SignatureLabel",
    "Token",
    "Transfer",
    "edges",
]

T = TypeVar("T")


@immutable
class Ide:
    db: Database

    def definition(self, at: Position) -> Span | None:
        return definitions.definition(self.db, at)

    def references(self, at: Position, with_declaration: bool = True) -> Search[Span] | None:
        return definitions.references(self.db, at, with_declaration)

    def highlights(self, at: Position) -> list[Highlight]:
        return definitions.highlights(self.db, at)

    def file_symbols(self, path: Path) -> list[OutlineItem]:
        return structure.file_symbols(self.db, path)

    def workspace_symbols(self, wanted: str) -> list[tuple[OutlineItem, str]]:
        return structure.workspace_symbols(self.db, wanted)

    def folds(self, path: Path) -> list[tuple[int, int]]:
        return structure.folds(self.db, path)

    def name_to_rename(self, at: Position) -> Span:
        return locate(self.db, rename.renamable(self.db, at)[0].loc)

    def rename(self, at: Position, new: str, can_ask: bool = False) -> list[Replacement]:
        return rename.rename(self.db, at, new, can_ask)

    def inactive_lines(self, path: Path) -> tuple[range, ...]:
        return inactive_lines(self.db, path)

    def tokens(self, path: Path, lines: range) -> list[tuple[int, list[Token]]]:
        return list(tokens.tokens(self.db, path, lines))

    def coloured_lines(
        self, path: Path, lines: range, known: Mapping[int, Sequence[Token]]
    ) -> Iterator[tuple[int, Sequence[Token]]]:
        return plain_code.coloured_lines(self.db, path, lines, known)

    def launch(self, path: Path, line: int) -> Launch | None:
        return launch.launch(self.db, path, line)

    def movement(self, path: Path, line: int) -> Movement | None:
        return movement.movement(self.db, path, line)

    def fingerprint(self, path: Path, line: int) -> Fingerprint | None:
        return builds.fingerprint(self.db, path, line)

    def still_built(self, path: Path, built: Mapping[Fingerprint, T]) -> dict[int, T]:
        return builds.still_built(self.db, path, built)

    def offloading_files(self) -> list[Path]:
        """Those on disk that may hold a target directive, also behind a macro."""
        return offloading_files(self.db)

    def main_programs(self, path: Path, lines: range) -> list[Span]:
        return structure.main_programs(self.db, path, lines)

    def is_in_directive(self, at: Position) -> bool:
        return is_in_directive(self.db, at)

    def describe(self, at: Position) -> Description | None:
        return description.describe(self.db, at)

    def complete(self, at: Position) -> list[Suggestion]:
        return candidates.complete(self.db, at)

    def signatures(self, at: Position) -> list[SignatureLabel]:
        return signatures.signatures(self.db, at)

    def implicit_clauses(self, path: Path, lines: range) -> list[Hint]:
        return list(hints.hints(self.db, path, lines))

    def write_out_clauses(self, path: Path, line: int) -> Edit | None:
        return implicit_clauses.written_out(self.db, path, line)

    def ignore_comment(self, path: Path, line: int, code: str) -> Edit:
        return ignore_comment(self.db, path, line, code)

    def rewrites(self, path: Path, line: int) -> list[Rewrite]:
        edit = self.write_out_clauses(path, line)
        written_out = [Rewrite("Write out the implicit clauses", (edit,))] if edit else []
        return [*written_out, *regroupings(self.db, path, line)]

    def procedure_at(self, at: Position) -> OutlineItem | None:
        return calls.procedure_at(self.db, at)

    def callers(self, at: Position) -> Search[tuple[OutlineItem, Span]] | None:
        return calls.incoming(self.db, at)

    def callees(self, at: Position) -> list[CallEdge]:
        return calls.outgoing(self.db, at)

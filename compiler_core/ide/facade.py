"""The questions that an editor may ask, as `Analysis.ide` offers them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from compiler_core.ide import navigation, rename, structure
from compiler_core.ide.inactive import inactive_lines
from compiler_core.ide.navigation import Highlight, Position
from compiler_core.ide.structure import Item
from compiler_core.pft.location import locate
from compiler_core.query import Database
from compiler_core.results import Edit, Span

__all__ = ["Ide", "Item", "Position"]


@dataclass(frozen=True, slots=True)
class Ide:
    db: Database

    def definition(self, at: Position) -> Span | None:
        return navigation.definition(self.db, at)

    def references(self, at: Position, with_declaration: bool = True) -> list[Span]:
        return navigation.references(self.db, at, with_declaration)

    def highlights(self, at: Position) -> list[Highlight]:
        return navigation.highlights(self.db, at)

    def file_symbols(self, path: Path) -> list[Item]:
        return structure.file_symbols(self.db, path)

    def workspace_symbols(self, wanted: str) -> list[tuple[Item, str]]:
        return structure.workspace_symbols(self.db, wanted)

    def folds(self, path: Path) -> list[tuple[int, int]]:
        return structure.folds(self.db, path)

    def name_to_rename(self, at: Position) -> Span:
        return locate(self.db, rename.renamable(self.db, at)[0].loc)

    def rename(self, at: Position, new: str) -> list[Edit]:
        return rename.rename(self.db, at, new)

    def inactive_lines(self, path: Path) -> tuple[range, ...]:
        return inactive_lines(self.db, path)

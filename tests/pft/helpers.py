from pathlib import Path

from compiler_core.pft.location import Loc, locate
from compiler_core.pft.outline import file_units
from compiler_core.pft.units import specification, unit_tree
from compiler_core.project.workspace import open_workspace, set_buffer
from compiler_core.query import Database

EVERY_CONSTRUCT_PATH = Path(__file__).with_name("every_construct.f90")
EVERY_CONSTRUCT = EVERY_CONSTRUCT_PATH.read_text()


class File:
    """An unsaved file in an empty workspace."""

    def __init__(self, folder, text, name="a.f90"):
        self.db, self.path = Database(), folder / name
        open_workspace(self.db, folder)
        self.edit(text)

    def edit(self, text):
        set_buffer(self.db, self.path, text)
        return self

    @property
    def units(self):
        return file_units(self.db, self.path)

    def unit(self, name):
        return next(unit for unit in self.units if unit.name == name)

    def tree(self, name=""):
        return unit_tree(self.db, self.unit(name))

    def specification(self, name=""):
        return specification(self.db, self.unit(name))

    def results(self):
        return {unit: (specification(self.db, unit), unit_tree(self.db, unit)) for unit in self.units}

    def problems(self):
        """Each as its line, counted from 1, and its message."""
        return [
            (locate(self.db, Loc(unit, problem.index, problem.start, problem.end)).line + 1, problem.message)
            for unit, (_, tree) in self.results().items()
            for problem in tree.problems
        ]

from typing import get_args

from compiler_core.spec.clauses import CLAUSES
from compiler_core.spec.directives import DIRECTIVES
from compiler_core.spec.names import ClauseName, DirectiveName
from compiler_core.spec.restrictions import ONCE


def test_the_types_name_exactly_the_rows_of_the_tables():
    assert set(get_args(DirectiveName)) == DIRECTIVES.keys()
    assert set(get_args(ClauseName)) == CLAUSES.keys()
    assert CLAUSES.keys() >= ONCE

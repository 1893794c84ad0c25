import random

import pytest

from compiler_core.project.workspace import files_changed, open_workspace, set_buffer
from compiler_core.query import Database
from compiler_core.source.reader import source_file
from tests.source.reading import read, shown, write

HEADERS = {
    "macros.h": "#ifndef N\n#define N 7\n#endif\n      integer k",
    "open.h": "      call f(a, &",
    "more.h": "     & + 3\n#undef N",
}
LINES = [
    "      x = 1", "      y = N + F(2)", "   10 z = 'a!b' ! c", "      a = 1; b = __LINE__",
    "      c = 1 + &", "     & 2", "      s = 'a &", "", "c note", "! note", "      /* note", " */",
    "!$omp target &", "!$omp& map(a)", "!$omp target", "!$    x = N", "      KERNEL",
    "#define KERNEL !$omp target", "#ifdef GPU", "#define SHARE target", "!$omp SHARE",
    "#define N 4", "#define F(a) a + \\", "#undef N",
    "#ifdef N", "#if N > 5", "#else", "#endif", "#endif", '#include "macros.h"', '#include "open.h"',
    '#include "more.h"', '#include "missing.h"', "      include 'macros.h'",
    "\tw = 2", "      v = F(1, 2)", "      u = 1", "      t = 2",
]  # fmt: skip


def everything(file):
    statements = [
        (statement, file.span(index, -1), file.span(index, 4, 5), file.origins(index))
        for index, statement in enumerate(file.statements)
    ]
    return file.lines, statements, file.diagnostics, file.missing_headers, file.scanned.hidden_targets


def edited(text, chance):
    start = chance.randint(0, len(text))
    if chance.random() < 0.6:
        lines = text.split("\n")
        at = chance.randint(0, len(lines))
        lines[at : at + chance.randint(0, 2)] = chance.choices(LINES, k=chance.randint(0, 2))
        return "\n".join(lines)
    return text[:start] + chance.choice(["", *"\n\r &!#'x1(;\\"]) + text[start + chance.randint(0, 3) :]


@pytest.mark.parametrize("name", ["main.F90", "main.F"])
@pytest.mark.parametrize("seed", range(10))
def test_edits_give_what_a_fresh_reading_gives(tmp_path, name, seed):
    write(tmp_path, HEADERS)
    chance = random.Random(seed)
    db = Database()
    open_workspace(db, tmp_path)
    text = "\n".join(chance.choices(LINES, k=25))
    for _ in range(80):
        text = edited(text, chance)
        set_buffer(db, tmp_path / name, text)
        assert everything(source_file(db, tmp_path / name)) == everything(read(tmp_path, text, name)), text


@pytest.mark.parametrize("name", ["main.F90", "main.F"])
def test_an_edit_reads_only_the_lines_near_it(tmp_path, name):
    lines = ["#define N 4", *(f"      x{number} = N" for number in range(100))]
    db = Database()
    set_buffer(db, tmp_path / name, "\n".join(lines))
    before = source_file(db, tmp_path / name).statements
    set_buffer(db, tmp_path / name, "\n".join([*lines[:50], "      y = 1", *lines[50:]]))
    after = source_file(db, tmp_path / name).statements
    assert len(after) == 101
    assert len(set(map(id, after)) - set(map(id, before))) <= 3


def test_includes_stay_dependencies_after_an_edit_elsewhere(tmp_path):
    main, header = tmp_path / "main.F90", tmp_path / "n.h"
    db = Database()
    open_workspace(db, tmp_path)
    for number, definition in enumerate([None, "#define N 1", "#define N 2", None]):
        if definition:
            header.write_text(definition)
        else:
            header.unlink(missing_ok=True)
        files_changed(db, [header])
        for edit in ("", "z = 0"):
            set_buffer(db, main, f'#include "n.h"\nx = N\ny = 0\n{edit}')
            assert f"x = {number if definition else 'N'}" in shown(source_file(db, main))


def test_macros_do_not_leak_between_files(tmp_path):
    write(tmp_path, {"a.F90": "#define N 1\nx = N", "b.F90": "x = N"})
    db = Database()
    open_workspace(db, tmp_path)
    assert [shown(source_file(db, tmp_path / name)) for name in ("a.F90", "b.F90")] == [["x = 1"], ["x = N"]]

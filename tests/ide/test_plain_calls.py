"""References read only an excerpt of a file that merely calls a subroutine."""

import random

import pytest

from compiler_core.ide.navigation import definitions
from compiler_core.source.reader import source_file
from compiler_core.xref.plain_calls import plain_calls
from tests.ide.project import Project

OTHERS = {
    "on_h": "#ifndef ON; #define ON; #endif; /* Not now:; #define OFF; */",
    "uses_h": "      use other",
    "calls_h": "      call work",
    "other_f90": "module other; contains; subroutine work; end subroutine; end module",
    "plain_f90": "module plain; real x; end module",
}
PLAIN = {
    "b.F90": [
        "call «work»; CALL «Work»(1) ! work; if (x > 0) call «work»; 10 call «work»",
        "print *, 'call work'; call workers; call no_work",
        "call &;   ! work;   «work»(1, &;   2)",
        "call «wo&; &rk»",
        "print *, 'a&; &call work'",
        "!$ call «work»",
        '#include "on.h"; #ifdef ON; call «work»; #else; call work; #endif',
        '#include "on.h"; #ifdef OFF; call work; #endif',
        "/* Not now:; call work; */; call «work»",
        "#define work other; call work",
        "use plain; use other, only:; call «work»",
    ],
    "b.F": [
        "      CALL «WORK»; C     CALL WORK;    10 CALL«WORK»(1,;      &  2)",
        "      IF (X .GT. 0); C;      1 CALL «WORK»",
        "      CALL «WO RK»",
        "\tcall «work»; c$    call «work»",
        f"{'      X = 1':72}WORK0010",
    ],
}
OTHERWISE = [
    "use other; call work",
    "use plain;use other; call work",
    "!$ use other; call work",
    "include 'uses.h'; call work",
    "#define MODULES use other; MODULES; call work",
    "#define WITH_MPI(x) x; WITH_MPI(use other); call work",
    "#define PARALLEL; PARALLEL use other; call work",
    "#define TAKE use; TAKE other; call work",
    "#define USES include 'uses.h'; USES; call work",
    "\xa0use other; call work",
    "call work; contains; subroutine work; end subroutine",
    "external «work»; call «work»",
    "call «work»; call b(«work»)",
    "call «work»; #define GO call work; GO",
    'call «work»; #include "calls.h"',
    "call «work»; call «work»(",
]


def project(folder, name, body):
    text = f"      subroutine b; {body};       end"
    return Project(folder, "subroutine «‸work»; end", **OTHERS, **{name.replace(".", "_"): text})


def read_in_full(found):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(definitions, "plain_calls", lambda *_: None)
        return found.references(found.cursor)


@pytest.mark.parametrize(
    ("name", "body"), [(name, body) for name, bodies in PLAIN.items() for body in bodies]
)
def test_a_file_that_only_calls_is_not_read_in_full(tmp_path, name, body):
    found = project(tmp_path, name, body)
    spans = found.references(found.cursor)
    assert source_file.previous(found.analysis.db, tmp_path / name) is None
    assert spans == read_in_full(found)
    assert len(spans) == 1 + body.count("«")


@pytest.mark.parametrize("body", OTHERWISE)
def test_any_other_is(tmp_path, body):
    found = project(tmp_path, "b.F90", body)
    assert plain_calls(found.analysis.db, tmp_path / "b.F90", "work") is None


@pytest.mark.parametrize("plain", ["", "      CALL «WORK»; "])
@pytest.mark.parametrize(
    "split",
    [
        "      CALL «WO; C a comment; ;      &RK»",
        "      CALL «WO ! a comment;      &RK»",
        "      CALL «WO; #ifdef ON; #endif;      &RK»",
        f"{'      CALL':70}«WOABC00010;      &RK»",
        "\tCALL «WO; \t1RK»",
        "      CALL «WO; &RK»",
        "c$    CALL «WO; c$   &RK»",
    ],
)
def test_a_name_is_found_however_fixed_form_splits_it(tmp_path, plain, split):
    found = project(tmp_path, "b.F", plain + split)
    assert len(found.references(found.cursor)) == 2 + bool(plain)


def test_a_call_belongs_to_the_nearest_definition(tmp_path):
    (far := tmp_path / "far").mkdir()
    (far / "work.f90").write_text("subroutine work\nend\n")
    (far / "main.f90").write_text("call work\nend\n")
    found = project(tmp_path, "b.F90", "call «work»")
    assert found.references(found.cursor) == found.marks


@pytest.mark.parametrize("name", PLAIN)
def test_any_mixture_gives_what_a_full_reading_does(tmp_path, name):
    chance = random.Random(1)
    bodies = [*PLAIN[name], *OTHERWISE[:2] * name.endswith("90")]
    for number in range(25):
        (folder := tmp_path / str(number)).mkdir()
        found = project(folder, name, ";       end;       subroutine c; ".join(chance.sample(bodies, 3)))
        assert found.references(found.cursor) == read_in_full(found)

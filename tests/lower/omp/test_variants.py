"""Variants and threads' copies: valid MLIR, what is refused, and what the editor makes of a metadirective."""

import pytest

from compiler_core.results import Refusal
from tests.ide.project import Project
from tests.lower.mlir import accepted
from tests.runtime.running import PROGRAMS, compiled, run

LOOP = "do i = 1, 9; t = a(i); a(i) = t*t; end do"
MAYBE_KERNEL = "!$omp metadirective when(user={condition(gpu)}: target teams loop) otherwise(do private(k))"


@pytest.mark.parametrize("side", ["host", "device"])
@pytest.mark.parametrize("name", ["variants", "thread_copies", "later_directives", "concurrent"])
def test_mlir_accepts_it(analysed, name, side):
    analysis, path = analysed(PROGRAMS[name])
    assert "opaque" not in accepted(analysis.mlir(path, side))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("!$omp metadirective when(device={isa(avx)}: simd); " + LOOP, "`isa` in the selector `device`"),
        (
            "!$omp metadirective when(user={condition(i < 0)}: target simd) otherwise(target loop); " + LOOP,
            "`target loop` is not supported as a variant",
        ),
        ("!$omp threadprivate(i); !$omp target; a(1) = i; !$omp end target", "not supported in device code"),
        ("!$omp threadprivate(i); !$omp teams; a(1) = i; !$omp end teams", "`teams` cannot use it"),
        ("!$omp parallel copyin(i); !$omp end parallel", "`i` is not threadprivate"),
        (
            "interface; subroutine s; !$omp declare variant(t) match(construct={parallel}); end; "
            "end interface; call s",
            "`declare variant` in the interface body of `s`",
        ),
    ],
    ids=lambda text: text[:24],
)
def test_it_is_refused(tmp_path, source, words):
    try:
        said = run(tmp_path, f"real :: a(9); integer :: i = 0; {source}; end".replace("; ", "\n")).output
    except Refusal as refusal:
        said = refusal.notes[0].message
    assert words in said


def test_a_choice_by_architecture_is_not_built_for_another(tmp_path):
    source = f"""real a(9); !$omp target; !$omp metadirective when(device={{arch(nvptx)}}: teams loop); {LOOP}
        !$omp end target; end""".replace("; ", "\n")
    assert compiled(tmp_path, source, "sm_80").device.kernels[0].mode == "spmd"
    with pytest.raises(Refusal, match="only for NVIDIA"):
        compiled(tmp_path, source, "gfx90a")


@pytest.mark.parametrize(("name", "uses"), [("gpu", 2), ("k", 2)])
def test_the_other_variants_names_are_still_uses(tmp_path, name, uses):
    declarations = "real a(9); logical gpu; integer k".replace(f" {name}", f" ‸{name}")
    project = Project(tmp_path, f"{declarations}; {MAYBE_KERNEL}; {LOOP}; end")
    assert len(project.references(project.cursor)) == uses


def test_a_finding_in_a_variant_has_no_fix_that_lands_outside_it(tmp_path):
    project = Project(tmp_path, f"subroutine s(a, gpu); real a(9); logical gpu; {MAYBE_KERNEL}; {LOOP}; end")
    (finding,) = project.analysis.diagnostics(project.path)
    assert (finding.code, finding.fix) == ("data-race", None)
    assert project.ide.write_out_clauses(project.path, 3) is None
    assert not any(rewrite.edits for rewrite in project.ide.rewrites(project.path, 3))
    assert project.ide.launch(project.path, 3)

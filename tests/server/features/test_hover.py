from compiler_core.analysis import Analysis
from omp_lsp.features.hover import describe
from omp_lsp.protocol.markup import Markdown
from tests.samples import SAXPY


def test_a_fault_of_our_own_leaves_the_hover_its_summary(tmp_path, monkeypatch):
    (path := tmp_path / "a.f90").write_text(SAXPY)
    analysis = Analysis(tmp_path)
    monkeypatch.setattr(analysis, "excerpt", lambda *_: 1 / 0)
    first, *_, last = describe(Markdown(), analysis, *analysis.regions(path))
    assert first.startswith("**SPMD kernel** in `saxpy`")
    assert last.startswith("- line 5: internal error in omp-lsp: ZeroDivisionError")


def test_the_first_screen_has_a_line_for_each_treatment_and_the_ir_follows(tmp_path):
    names = [f"field_number_{number}" for number in range(30)]
    (path := tmp_path / "a.f90").write_text(
        "subroutine s(n)\n"
        + "".join(f"real(8) :: {name}(-1:n + {at}, -1:n + 2)\n" for at, name in enumerate(names))
        + f"!$omp target data map({names[0]})\n!$omp target private(t) map(from: x)\nt = n\nx = t\n"
        + "".join(f"{name} = 1\n" for name in names)
        + "!$omp end target\n!$omp end target data\nend\n"
    )
    analysis = Analysis(tmp_path)
    title, treatments, ir, *rest = describe(
        Markdown(), analysis, *analysis.regions(path), links=lambda _: "links"
    )
    assert title.splitlines()[1:] == ["links"]
    assert sorted(line.rstrip() for line in treatments.replace("\\", "").splitlines()) == [
        "**firstprivate** n",
        "**map(from)** x",
        "**map(tofrom)** field_number_0, field_number_1 and 28 more · 1 already on the device",
        "**private** t",
    ]
    assert ir == "**Host IR**"
    assert rest.index("**Device IR**") < rest.index("**Variables**")
    assert "Copies `8*(n + 3)*(n + 4)` bytes in and out" in rest[rest.index("**Variables**") + 1]

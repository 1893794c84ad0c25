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

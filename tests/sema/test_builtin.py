import re
import subprocess

import pytest

from compiler_core.analysis import Analysis
from compiler_core.pft.outline import file_units
from compiler_core.project.files import BUILTIN_MODULES
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import Constant, Procedure, Unknown
from compiler_core.sema.typed import Const
from tests.pft.helpers import File
from tests.tools import tool

MODULES = ["omp_lib", "iso_c_binding", "iso_fortran_env", "ieee_arithmetic", "ieee_features"]


def symbols(tmp_path, declarations):
    file = File(tmp_path, f"{declarations}\nend\n")
    return unit_scope(file.db, file.units[0]).symbols


@pytest.mark.parametrize("path", sorted(BUILTIN_MODULES.glob("*.f90")), ids=lambda path: path.stem)
def test_the_modules_are_clean(tmp_path, path):
    assert Analysis(tmp_path).diagnostics(path) == ()


@pytest.mark.parametrize("module", MODULES)
def test_everything_is_known(tmp_path, module):
    for symbol in symbols(tmp_path, f"use {module}").values():
        assert not isinstance(symbol, Unknown)
        if isinstance(symbol, Constant):
            assert symbol.value.type.is_known, symbol
        if isinstance(symbol, Procedure):
            assert all(dummy.type.is_known for dummy in symbol.signature.dummies), symbol.name


def test_the_users_flags_do_not_apply_to_them(tmp_path):
    (tmp_path / "omp-lsp.toml").write_text(
        'source_form = "fixed"\ndefines = ["value=1"]\nopenmp_version = 4.5'
    )
    found = symbols(tmp_path, "      use omp_lib\n      end\n      subroutine s")
    assert "value" in found["omp_set_num_threads"].signature.dummies[0].attributes
    assert found["openmp_version"].value.value == 201511


def shape_of(procedure):
    """What decides how it is called."""
    signature = procedure.signature
    dummies = [
        (
            dummy.name,
            dummy.type.category,
            dummy.type.kind,
            dummy.rank,
            dummy.attributes & {"value", "optional"},
        )
        for dummy in signature.dummies
    ]
    return dummies, signature.result and (signature.result.type.category, signature.result.type.kind)


def test_omp_lib_agrees_with_flang(tmp_path):
    (tmp_path / "theirs.f90").write_text("include 'omp_lib.h'\nend\n")
    flags = ["-fc1", "-fopenmp", "-E", "-P"]
    text = subprocess.check_output([tool("flang-22"), *flags, tmp_path / "theirs.f90"], text=True)
    analysis, path = Analysis(tmp_path), tmp_path / "expanded.f90"
    analysis.set_buffer(path, text)
    theirs = unit_scope(analysis.db, file_units(analysis.db, path)[0]).symbols
    ours = symbols(tmp_path, "use omp_lib")
    routines = {
        name for name, symbol in theirs.items() if isinstance(symbol, Procedure) and re.match("omp_", name)
    }
    assert len(routines) > 90
    assert routines - ours.keys() <= {"omp_control_tool"}
    # Our runtime has C's interface for `omp_init_allocator`, which programs cannot tell apart.
    for name in theirs.keys() & ours.keys() - {"openmp_version", "omp_init_allocator"}:
        if name in routines:
            assert shape_of(ours[name]) == shape_of(theirs[name]), name
        elif isinstance(theirs[name], Constant) and isinstance(theirs[name].value, Const):
            assert ours[name].value.value == theirs[name].value.value, name

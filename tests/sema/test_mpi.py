import pytest

from compiler_core.analysis import Analysis
from compiler_core.sema.missing import lacks
from compiler_core.sema.mpi import ADDRESS_ONLY, IN_PLACE, ROOT_ONLY, mpi_signature, mpi_symbols
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import Procedure, Unknown
from tests.pft.helpers import File

FORMS = ["use mpi", "use mpi_f08", "include 'mpif.h'", '#include "mpif.h"', "#include <mpif.h>"]


def scope_of(tmp_path, text):
    file = File(tmp_path, f"{text}\nend\n", "a.F90")
    return unit_scope(file.db, file.units[-1])


def messages(tmp_path, text):
    analysis, path = Analysis(tmp_path), tmp_path / "a.F90"
    analysis.set_buffer(path, text)
    return [found.message for found in analysis.diagnostics(path)]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_built_in(tmp_path, form):
    file = File(tmp_path, f"{form}\ninteger(mpi_offset_kind) s(mpi_status_size)\nend\n", "a.F90")
    scope = unit_scope(file.db, file.units[0])
    assert (scope.lookup("s").type.kind, scope.lookup("s").dims[0].upper.value) == (8, 5)
    assert "intent(out)" in scope.lookup("mpi_recv").signature.dummies[0].attributes
    assert lacks(file.db, file.path) == ()


@pytest.mark.parametrize("form", FORMS)
def test_only_names_that_are_not_mpis_are_undeclared(tmp_path, form):
    head = f"{form}\nimplicit none" if form.startswith("use") else f"implicit none\n{form}"
    (found,) = messages(
        tmp_path,
        f"""{head}
        real(8) :: a(2, 2)
        character(3) :: word
        integer :: e
        call mpi_bcast(word, 3, mpi_character, 0, mpi_comm_world, e)
        call mpi_allreduce(mpi_in_place, a(1, 2), 2, mpi_real8, mpi_sum, mpi_comm_world, ierror=e)
        call mpi_recv(a, 4, mpi_real8, 0, 0, mpi_comm_world, mpi_status_ignore, e)
        call mpi_finalize()
        call mpix_other(mpi_other, pmpi_wtime(), typo)
        if (mpi_comm_world /= mpi_comm_null) a = mpi_wtime()
        end
        """,
    )
    assert "`typo`" in found


@pytest.mark.parametrize(
    ("name", "dummy", "attributes"),
    [
        ("mpi_send", "buf", {"intent(in)"}),
        ("pmpi_recv", "buf", {"intent(out)"}),
        ("mpi_bcast", "buffer", {"intent(inout)"}),
        ("mpi_irecv", "buf", {"intent(out)", "asynchronous"}),
        ("mpi_send_init", "buf", {"intent(in)", "asynchronous", ADDRESS_ONLY}),
        ("mpi_allreduce", "recvbuf", {"intent(out)", IN_PLACE}),
        ("mpi_ireduce", "recvbuf", {"intent(out)", "asynchronous", IN_PLACE, ROOT_ONLY}),
        ("mpi_scatterv", "sendbuf", {"intent(in)", ROOT_ONLY}),
        ("mpi_neighbor_alltoall", "recvbuf", {"intent(out)"}),
        ("mpi_file_iread_at", "buf", {"intent(out)", "asynchronous"}),
        ("mpi_rget", "origin_addr", {"intent(out)", "asynchronous"}),
        ("mpi_get_address", "location", {ADDRESS_ONLY}),
        ("mpi_waitall", "array_of_requests", {"intent(inout)"}),
    ],
)
def test_what_a_call_does_with_an_argument(name, dummy, attributes):
    dummies = {found.name: found for found in mpi_signature(name).dummies}
    assert dummies[dummy].attributes == {"dummy", *attributes}


@pytest.mark.parametrize("name", ["mpi_other", "mpi_sum", "send", "p"])
def test_other_names_have_no_signature(name):
    assert mpi_signature(name) is None


def test_no_routine_repeats_an_argument():
    for symbol in mpi_symbols("mpi_f08").values():
        if isinstance(symbol, Procedure):
            names = [dummy.name for dummy in symbol.signature.dummies]
            assert len(set(names)) == len(names), symbol.name


def test_handles_are_integers_or_types(tmp_path):
    plain = scope_of(tmp_path, "use mpi, only: world => mpi_comm_world")
    assert plain.lookup("world").value.value == 0x44000000
    typed = scope_of(tmp_path, "use mpi_f08\ntype(mpi_comm) c")
    assert typed.lookup("c").type == typed.lookup("mpi_comm_world").value.type
    assert typed.lookup("c").type == typed.lookup("mpi_barrier").signature.dummies[0].type


@pytest.mark.parametrize(
    ("form", "name", "text"),
    [
        ("use mpi", "stub.f90", "module mpi\ninteger, parameter :: mpi_sum = 7\nend\n"),
        ("use mpi_f08", "stub.f90", "module mpi_f08\ninteger, parameter :: mpi_sum = 7\nend\n"),
        ("include 'mpif.h'", "mpif.h", "integer, parameter :: mpi_sum = 7\n"),
        ('#include "mpif.h"', "mpif.h", "integer, parameter :: mpi_sum = 7\n"),
    ],
)
def test_a_source_in_the_workspace_wins(tmp_path, form, name, text):
    (tmp_path / name).write_text(text)
    scope = scope_of(tmp_path, form)
    assert (scope.lookup("mpi_sum").value.value, scope.lookup("mpi_send")) == (7, None)


def test_rival_sources_are_not_passed_over(tmp_path):
    for name in "bc":
        (tmp_path / f"{name}.f90").write_text(f"module mpi\ninteger {name}\nend\n")
    found = scope_of(tmp_path, "use mpi").resolve("mpi_sum")
    assert isinstance(found, Unknown)
    assert "`exclude` all but one" in found.reason


def test_a_module_named_mpi_may_wrap_the_header(tmp_path):
    scope = scope_of(tmp_path, "module mpi\ninclude 'mpif.h'\nend\nuse mpi")
    assert scope.lookup("mpi_any_tag").value.value == -1

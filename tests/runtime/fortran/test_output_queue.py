"""Output that waits in the queue is the same, in the same order, and is not lost."""

from pathlib import Path

from tests.runtime.fortran.compilers import output_of
from tests.runtime.running import Ran, run

COUNT = "do i = 1, 5000\n print '(i0)', i\n end do\n"
COUNTED = "".join(f"{number}\n" for number in range(1, 5001))


def test_loops_write_what_gfortran_does(tmp_path):
    source = Path(__file__).with_name("loops.f90")
    assert output_of("omp-lsp", source, tmp_path) == output_of("gfortran", source, tmp_path)


def test_it_comes_before_a_kernels_output_and_a_crash(tmp_path):
    kernel = "!$omp target\n print '(a)', 'device'\n !$omp end target\n"
    ran = run(tmp_path, f"integer, pointer, volatile :: p => null()\n{COUNT}{kernel}{COUNT}p = 1\nend")
    assert ran.output.startswith(f"{COUNTED}device\n{COUNTED}the program crashed")


def test_it_comes_before_an_overflow_of_the_stack(tmp_path):
    deep = "recursive subroutine deep(x)\nreal :: w(900000)\nw(1) = x\ncall deep(w(1))\nx = w(1)\nend"
    ran = run(tmp_path, f"{COUNT}y = 1\ncall deep(y)\nprint *, y\ncontains\n{deep}\nend")
    assert ran.output.startswith(f"{COUNTED}the program crashed")


def test_that_of_a_reverse_offload_comes_before_what_the_kernel_does_next(tmp_path):
    source = f"""
        !$omp requires reverse_offload
        {COUNT}
        !$omp target
        !$omp target device(ancestor: 1)
        print '(a)', 'host'
        !$omp end target
        print '(a)', 'device'
        !$omp end target
        end
    """
    assert run(tmp_path, source).output == f"{COUNTED}host\ndevice\n"


def test_it_comes_before_what_the_c_library_writes_and_outlasts_its_exit(tmp_path):
    source = f"""
        interface
          subroutine c_write(file, text, size) bind(c, name='write')
            integer, value :: file
            character :: text(*)
            integer(8), value :: size
          end
          subroutine c_exit(status) bind(c, name='exit')
            integer, value :: status
          end
        end interface
        {COUNT}
        call c_write(1, 'C', 1_8)
        open (10, file='{tmp_path}/out')
        {COUNT.replace("print '(i0)',", "write (10, '(i0)')")}
        call c_exit(3)
        end
    """
    assert run(tmp_path, source) == Ran(3, f"{COUNTED}C")
    assert (tmp_path / "out").read_text() == COUNTED


def test_an_error_ends_the_run_at_its_line(tmp_path):
    ran = run(tmp_path, f"{COUNT}print '(i4)', 1.5\n{COUNT}end")
    assert ran.output == f"{COUNTED}main.f90:4: error: the format has `i` for an item of type real\n"
    assert ran.status == 2


def test_more_threads_than_handles_keep_their_records_whole(tmp_path):
    source = """
        use omp_lib
        !$omp parallel num_threads(70) private(i)
        print '(i0, 1x, i0)', omp_get_thread_num(), after_all()
        do i = 1, 100
          print '(i0, 1x, i0)', omp_get_thread_num(), i
        end do
        !$omp end parallel
        contains
        integer function after_all()
          !$omp barrier
          after_all = 0
        end function
        end
    """
    rows = [tuple(map(int, line.split())) for line in run(tmp_path, source).output.splitlines()]
    assert sorted(rows, key=lambda row: row[0]) == [(thread, i) for thread in range(70) for i in range(101)]

"""Valid offload modules of any size and shape, whose statements all differ."""

from collections.abc import Iterable

_KERNEL = """\
    !$omp target teams distribute parallel do collapse(3) private(t{n}) &
    !$omp   reduction(max: peak{n}) map(to: u{n}, w{n}) map(tofrom: v{n})
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          t{n} = v{n}(i, j, k)
{updates}\
          if (t{n} > 0) v{n}(i, j, k) = sqrt(t{n})
          peak{n} = max(peak{n}, t{n})
        end do
      end do
    end do
"""
_PROCEDURE = """\
  subroutine step_{n}(nx, ny, nz, u{n}, v{n}, w{n}, peak{n})
    integer, intent(in) :: nx, ny, nz
    real(dp), intent(in) :: u{n}(0:nx + 1, ny, nz), w{n}(:)
    real(dp), intent(inout) :: v{n}(nx, ny, nz), peak{n}
    real(dp) :: t{n}
    integer :: i, j, k
{kernels}\
  end subroutine step_{n}

"""
_UPDATE = (
    "          t{n} = t{n} + {k}.5_dp*(u{n}(i + 1, j, k) - u{n}(i - 1, j, k))/max(w{n}({w}), {m}.0_dp)\n"
)


def module(procedures: int, kernels: int = 1, statements: int = 30, repeats: bool = True) -> str:
    """With the defaults a procedure has 49 lines. Without `repeats`, each statement reads a new element."""

    def kernel(n: int, numbers: Iterable[int]) -> str:
        updates = (_UPDATE.format(n=n, k=k, m=n + k, w="k" if repeats else f"k + {k}") for k in numbers)
        return _KERNEL.format(n=n, updates="".join(updates))

    def procedure(n: int) -> str:
        starts = range(1, kernels * statements, statements)
        return _PROCEDURE.format(n=n, kernels="".join(kernel(n, range(k, k + statements)) for k in starts))

    return (
        "module generated\n  implicit none\n  integer, parameter :: dp = kind(1.0d0)\ncontains\n"
        + "".join(map(procedure, range(procedures)))
        + "end module generated\n"
    )


TEN_LINES = """\
program ten
  implicit none
  real :: a(100)
  integer :: i
  !$omp target teams distribute parallel do map(from: a)
  do i = 1, 100
    a(i) = 2.0 * i
  end do
  print *, sum(a)
end program
"""

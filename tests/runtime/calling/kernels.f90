module shapes
  use iso_c_binding
  implicit none
  type point
    integer(1) :: tag
    real(8) :: x, y
  end type
  type grid
    integer :: n
    real :: weights(2)
    real(8), allocatable :: cells(:)
    type(point) :: corner
  end type
  real :: offset = 1, table(3) = 0
  real, allocatable :: shared(:)
  !$omp declare target(offset, table, shared)
contains
  subroutine axpy(n, a, x, y)
    integer :: n, i
    real :: a, x(n), y(n)
    !$omp target teams distribute parallel do map(to: x)
    do i = 1, n
      y(i) = a*x(i) + y(i)
    end do
    !$omp target teams distribute parallel do map(to: x) map(from: y)
    do i = 1, n
      y(i) = -x(i)
    end do
  end subroutine

  subroutine total(x, s, largest)
    real(8) :: x(:, :), s, largest
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2) reduction(+: s) reduction(max: largest)
    do j = 1, size(x, 2)
      do i = 1, size(x, 1)
        s = s + j*x(i, j)
        largest = max(largest, x(i, j))
      end do
    end do
  end subroutine

  subroutine halo(is, ie, u, v)
    integer :: is, ie, i
    integer :: u(is - 2:ie + 2, 2), v(0:)
    !$omp target teams distribute parallel do
    do i = is, ie
      v(i - is) = u(i - 2, 2) + 100*i
    end do
  end subroutine

  subroutine deferred(a, p, lowest)
    integer, allocatable :: a(:, :)
    integer, pointer :: p(:)
    integer :: lowest
    !$omp target map(from: lowest)
    lowest = -99
    if (allocated(a)) lowest = 10*lbound(a, 1) + lbound(a, 2)
    p(1) = size(p)
    p(ubound(p, 1)) = 7
    !$omp end target
  end subroutine

  subroutine scalars(small, big, flag, z, wide, word, answer, is_odd, text)
    integer(1) :: small
    integer(8) :: big
    logical :: flag, is_odd
    complex :: z
    complex(8) :: wide, answer
    character(3) :: word, text
    real :: temporary
    !$omp target map(from: answer, is_odd, text) map(to: word)
    temporary = small
    answer = merge(z*wide, wide, flag) + temporary
    is_odd = mod(big, 2_8) /= 0
    text = word(2:3) // word(1:1)
    !$omp end target
  end subroutine

  subroutine copies(n, seed, input, part, scratch_used)
    integer :: n, seed(2), input(2), part(4), scratch(n), scratch_used
    !$omp target firstprivate(seed) private(scratch) map(to: input) map(from: part(2:3), scratch_used)
    scratch = 1
    seed = seed + input
    input = 0
    part(2:3) = seed
    scratch_used = sum(scratch)
    !$omp end target
  end subroutine

  subroutine maybe(x, scale, bias)
    real :: x(:)
    real, optional :: scale, bias(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(x)
      if (present(scale)) x(i) = scale*x(i)
      if (present(bias)) x(i) = x(i) + bias(i)
    end do
  end subroutine

  subroutine structures(g, points)
    type(grid) :: g
    type(point) :: points(:)
    integer :: i
    !$omp target map(g, g%cells)
    do i = 1, g%n
      g%cells(i) = g%weights(1)*points(i)%x + g%corner%y
      points(i)%tag = int(i, 1)
    end do
    g%weights(2) = 5
    g%corner%x = 9
    !$omp end target
  end subroutine

  subroutine globals(x)
    real :: x(3)
    !$omp target
    x = offset + table + shared(2)
    table = 2*table
    !$omp end target
  end subroutine

  subroutine on_device(address, y)
    type(c_ptr) :: address
    real :: y(4)
    real, pointer :: x(:)
    !$omp target is_device_ptr(address) has_device_addr(y) private(x)
    call c_f_pointer(address, x, [4])
    y = x + 1
    x = 0
    !$omp end target
  end subroutine

  subroutine overlapping(from, to)
    real, pointer :: from(:), to(:)
    !$omp target
    to(1) = 50
    to(2) = from(2)
    !$omp end target
  end subroutine

  subroutine rows(n, m, a, sums, teams, league)
    integer :: n, m, a(n, m), sums(m), teams, league, i, j, s
    !$omp target teams distribute num_teams(teams) private(s) map(from: league)
    do j = 1, m
      block
        use omp_lib
        if (j == 1) league = omp_get_num_teams()
      end block
      s = 0
      !$omp parallel do reduction(+: s)
      do i = 1, n
        s = s + a(i, j)
      end do
      sums(j) = twice(s)
    end do
  end subroutine

  integer function twice(k)
    !$omp declare target
    integer :: k
    twice = 2*k
  end function

  subroutine columns(n, m, x, on_heap)
    integer :: n, m, j, x(m), on_stack(n)
    integer, allocatable :: on_heap(:)
    !$omp target teams distribute parallel do private(on_stack, on_heap)
    do j = 1, m
      on_stack = j
      on_heap = 1
      on_stack(x(j)) = 0
      on_heap(x(j)) = 0
      x(j) = sum(on_stack) + sum(on_heap)
    end do
  end subroutine

  subroutine talks(double, x_extent1, x)
    integer :: double, x_extent1, x(double)
    !$omp target
    print *, double, x_extent1, x(1)
    !$omp end target
  end subroutine
end module

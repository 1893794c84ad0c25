! How variables cross into target regions. Each failure stops with a number of its own.
module m
  implicit none
  type grid
    integer :: n = 2
    real, allocatable :: cells(:), spare(:)
  end type
  !$omp declare mapper(cells_only: grid :: g) map(g, g%cells)
  integer, allocatable :: resident(:)
  !$omp declare target(resident)
contains
  subroutine set_up()
    !$omp declare target
    allocate(resident(3), source=5)
  end subroutine

  subroutine repoint(p, at)
    integer, pointer :: p(:)
    integer, target :: at(:)
    p => at
  end subroutine

  subroutine shapes(n, a, b, total, scale, extra)
    integer :: n, a(0:n - 1, 2), b(n:), total, work(n), i
    integer, optional :: scale, extra(:)
    n = 1
    !$omp target teams distribute parallel do private(work) reduction(+: total)
    do i = 0, ubound(a, 1)
      work = i
      a(i, 2) = sum(work) + b(lbound(b, 1) + i)
      if (present(scale)) total = total + scale
      if (present(extra)) total = total + extra(2)
    end do
  end subroutine

  subroutine arguments()
    integer :: n, a(3, 2), total
    n = 3
    total = 0
    call shapes(n, a, [10, 20, 30], total)
    if (any(a(:, 2) /= [10, 23, 36]) .or. total /= 0) error stop 1
    n = 3
    call shapes(n, a, [10, 20, 30], total, 1, [5, 100])
    if (total /= 303) error stop 2
  end subroutine

  subroutine copies()
    type(grid) :: g
    integer :: i, x, seen(40)
    integer, allocatable :: heap(:)
    allocate(g%cells(3))
    x = 7
    !$omp target teams distribute parallel do default(private) firstprivate(x) shared(seen) map(from: seen)
    do i = 1, 40
      seen(i) = x + size(g%cells) + g%n + merge(100, 0, allocated(g%spare))
    end do
    if (any(seen /= 12)) error stop 3
    heap = [1, 2]
    !$omp target firstprivate(heap) map(from: x)
    heap = [heap, 3]
    x = sum(heap)
    !$omp end target
    if (x /= 6 .or. size(heap) /= 2) error stop 4
  end subroutine

  subroutine descriptors()
    integer, target :: values(4)
    integer, pointer :: p(:)
    integer, allocatable :: counted
    integer :: total, i
    values = [1, 2, 3, 4]
    !$omp target private(p) map(from: total)
    call set_up()
    call repoint(p, values(3:))
    total = sum(resident) + p(1)
    !$omp end target
    allocate(counted, source=0)
    !$omp target teams distribute parallel do reduction(+: counted)
    do i = 1, resident(1)
      counted = counted + i
    end do
    if (total /= 18 .or. counted /= 15) error stop 5
  end subroutine

  subroutine components()
    type(grid) :: g, many(2)
    allocate(g%cells(2), g%spare(2), many(2)%cells(3), source=1.0)
    !$omp target
    many(2)%cells(3) = g%spare(1) + g%n
    !$omp end target
    !$omp target map(mapper(cells_only), tofrom: g)
    g%cells = 4
    !$omp end target
    associate (last => g%cells(2:))
      !$omp target
      last(1) = last(1) + 1
      !$omp end target
    end associate
    if (many(2)%cells(3) /= 3 .or. any(g%cells /= [4, 5])) error stop 6
  end subroutine

  subroutine across_teams(n)
    integer :: n, i, j, bins(0:n), last, hits(n, n)
    bins = 1
    hits = 0
    !$omp target teams distribute parallel do collapse(2) reduction(+: bins(1:2))
    do i = 1, n
      do j = i, n
        bins(1 + mod(j, 2)) = bins(1 + mod(j, 2)) + 1
      end do
    end do
    !$omp target parallel reduction(+: bins(4), bins(6))
    !$omp taskgroup
    !$omp loop bind(parallel)
    do i = 1, n
      bins(4) = bins(4) + 1
      bins(6) = bins(6) + i
    end do
    !$omp end taskgroup
    !$omp end target parallel
    if (any(bins(4:6) /= [8, 1, 29])) error stop 8
    !$omp target teams distribute lastprivate(last)
    !$omp tile sizes(2, 4)
    do j = 1, n
      do i = n, 1, -1
        hits(i, j) = hits(i, j) + 1
        last = 10 * j + i
      end do
    end do
    if (any(bins(:3) /= [1, 13, 17, 1]) .or. any(hits /= 1) .or. last /= 71) error stop 7
  end subroutine
end module

program main
  use m
  call arguments()
  call copies()
  call descriptors()
  call components()
  call across_teams(7)
  print '(a)', 'ok'
end program

! Each kernel needs more stack or heap than a GPU gives by default.
module deep
contains
  recursive integer function depth(n) result(r)
    !$omp declare target
    integer :: n, w(16)
    w = n
    r = 0
    if (n == 0) return
    w(mod(n, 16) + 1) = depth(n - 1)
    r = sum(w) - 15*n + 1
  end

  integer function automatic(n, i)
    !$omp declare target
    integer :: n, i, w(n)
    w = [(i + k, k = 1, n)]
    automatic = w(1 + mod(i, n))
  end

  subroutine explicit_shape(s, n, nz, col)
    integer :: s(n), col(nz)
    !$omp target teams distribute parallel do private(col) map(from: s)
    do i = 1, n
      do k = 1, nz
        col(k) = i + k
      end do
      s(i) = col(1 + mod(i, nz))
    end do
  end

  subroutine for_each_team(s, n, nz)
    integer :: s(n), col(nz)
    !$omp target teams distribute private(col) map(from: s)
    do i = 1, n
      !$omp parallel do
      do k = i, i + 40
        col(k) = i + k
      end do
      s(i) = col(i + 1)
    end do
  end
end

program thread_memory
  use deep
  integer, parameter :: n = 3000
  integer, allocatable :: col(:)
  integer :: s(n), large(50000), r

  levels = 60
  !$omp target map(from: r)
  r = depth(levels)
  !$omp end target
  if (r /= 60) error stop 'recursion'

  nz = 900
  !$omp target teams distribute parallel do map(from: s)
  do i = 1, n
    s(i) = automatic(nz, i)
  end do
  call expect(nz, 'automatic')

  do nz = 100, 20100, 20000
    allocate (col(nz))
    call explicit_shape(s, n, nz, col)
    call expect(nz, 'explicit shape')
    !$omp target teams distribute parallel do private(col) map(from: s)
    do i = 1, n
      do k = 1, size(col)
        col(k) = i + k
      end do
      s(i) = col(1 + mod(i, size(col)))
    end do
    call expect(nz, 'allocatable')
    deallocate (col)
  end do

  !$omp target teams distribute parallel do private(large) map(from: s)
  do i = 1, n
    do k = 1, size(large)
      large(k) = i + k
    end do
    s(i) = large(1 + mod(i, size(large)))
  end do
  call expect(size(large), 'large')

  call for_each_team(s, 50, 200000)
  if (any(s(:50) /= [(2*j + 1, j = 1, 50)])) error stop 'for each team'
  print '(a)', 'ok'
contains
  subroutine expect(extent, what)
    integer :: extent
    character(*) :: what
    if (any(s /= [(j + 1 + mod(j, extent), j = 1, n)])) error stop what
    s = 0
  end
end

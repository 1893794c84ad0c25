! Short loop bodies, which a GPU runs in columns and with 32-bit offsets unless an array rules that out.
program light_loops
  integer, parameter :: nx = 70, ny = 5, nz = 203
  integer, target :: u(0:nx + 1, 0:ny + 1, 0:nz + 1), v(2*nx, ny, nz), expected(nx, ny, nz)
  integer :: far(3, 2), total
  integer(1) :: small

  u = reshape([(mod(i*7, 1001), i = 1, size(u))], shape(u))
  expected = u(:nx - 1, 1:ny, 1:nz) + 2*u(1:nx, 2:, 1:nz) - u(1:nx, 1:ny, :nz - 1)
  v = 0
  !$omp target data map(to: u) map(tofrom: v)
  call stencil(u, v(:nx, :, :))
  !$omp end target data
  if (any(v(:nx, :, :) /= expected) .or. any(v(nx + 1:, :, :) /= 0)) error stop 'unit strides'
  v = 0
  !$omp target data map(to: u) map(tofrom: v)
  call stencil(u, v(2::2, :, nz:1:-1))
  !$omp end target data
  if (any(v(2::2, :, nz:1:-1) /= expected) .or. any(v(1::2, :, :) /= 0)) error stop 'other strides'

  do j = -1999999999, -1999999998
    !$omp target teams distribute parallel do
    do i = 1000001, 1000003
      far(i - 1000000, j + 2000000000) = i + j
    end do
  end do
  if (far(3, 2) /= 1000003 - 1999999998 .or. far(1, 1) /= 1000001 - 1999999999) error stop 'far subscripts'

  total = 0
  !$omp target teams distribute parallel do reduction(+: total)
  do i = -2000000000, 2000000000, 40000000
    total = total + 1 + i/40000000
  end do
  !$omp target teams distribute parallel do reduction(+: total)
  do small = 100, -100, -1
    total = total + 1 + small
  end do
  if (total /= 101 + 201) error stop 'wide steps'

  last = 0
  total = 0
  !$omp target parallel do collapse(2) schedule(monotonic: dynamic) firstprivate(last) reduction(+: total)
  do k = 1, nz
    do i = 1, 300
      if (k < last) total = total + 1 + u(i/5, 1, k - 1)
      last = k
    end do
  end do
  if (total /= 0) error stop 'monotonic'
  print '(a)', 'ok'
contains
  subroutine stencil(from, to)
    integer :: from(0:, 0:, 0:), to(:, :, :)
    !$omp target teams distribute parallel do collapse(3) num_teams(2)
    do k = nz, 1, -1
      do j = 1, ny
        do i = 1, nx
          to(i, j, k) = to(i, j, k) + from(i - 1, j, k) + 2*from(i, j + 1, k) - from(i, j, k - 1)
        end do
      end do
    end do
  end
end

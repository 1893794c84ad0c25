! Arrays that are too large for a copy on each thread, and loops that need the copy all the same.
program large_reductions
  integer :: h(100000), twice(600)
  real :: weights(20000)
  real(8), allocatable :: top(:, :)

  h = 7
  !$omp target teams distribute parallel do reduction(+: h)
  do i = 1, 300000
    h(1 + mod(i, 100000)) = h(1 + mod(i, 100000)) + 1
    if (i <= 5) h(i) = 2 + h(i) - i
  end do
  if (any(h(:6) /= [11, 10, 9, 8, 7, 10]) .or. any(h(7:) /= 10)) error stop 'constant size'

  weights = 0
  !$omp target teams distribute parallel do reduction(+: weights)
  do i = 1, 2*size(weights)
    if (i > ubound(weights, 1)) cycle
    weights(min(i, size(weights))) = (weights(min(i, size(weights))) + 0.5d0*i) + 1
  end do
  if (any(weights /= [(0.5*i + 1, i = 1, 20000)])) error stop 'inquiries and kinds'

  do n = 3, 303, 300
    allocate (top(0:n - 1, 2), source=-1d0)
    call highest(top(:, 2), n)
    !$omp target teams distribute parallel do private(k) reduction(max: top)
    do i = 0, 10*n - 1
      k = lbound(top, 1) + mod(i, size(top, 1))
      top(k, 1) = max(top(k, 1), dble(i))
    end do
    if (any(top(:, 1) /= [(9*n + i, i = 0, n - 1)])) error stop 'allocatable'
    if (any(top(1::2, 2) /= -1) .or. any(top(0::2, 2) /= 5)) error stop 'with gaps'
    deallocate (top)
  end do

  twice = 1
  !$omp target parallel do reduction(+: twice)
  do i = 1, 600
    twice(i) = twice(i) + i
    twice(i) = twice(i)*2
  end do
  if (any(twice /= [(2*i + 1, i = 1, 600)])) error stop 'not an update'
  print '(a)', 'ok'
contains
  subroutine highest(v, count)
    real(8) :: v(0:)
    integer :: count
    !$omp target teams distribute parallel do reduction(+: v)
    do k = 0, 3*count - 1
      if (mod(mod(k, count), 2) == 0) v(mod(k, size(v))) = v(mod(k, size(v))) + 2
    end do
  end
end

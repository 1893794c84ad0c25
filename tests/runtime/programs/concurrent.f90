! `do concurrent` under `loop`: several indices, a mask, `cycle`, and each kind of locality.
program concurrent
  implicit none
  integer, parameter :: n = 37, m = 5
  integer :: a(n, m), i, j, total, largest, t, base, work(2), limit
  logical :: any_odd

  a = 0
  i = -7
  !$omp target teams loop
  do concurrent (j=1:m, i=n:1:-2)
    a(i, j) = 100*j + i
  end do
  if (i /= -7 .or. a(n, m) /= 537 .or. any(a(2::2, :) /= 0) .or. count(a > 0) /= 19*m) error stop 1

  total = 1
  largest = 0
  limit = 3
  any_odd = .false.
  !$omp target teams loop
  rows: do concurrent (integer(8) :: k=1:n, j=1:m, j <= limit) reduce(+: total) reduce(MAX: largest) &
    reduce(.or.: any_odd) local(t, work)
    if (a(k, j) == 0) cycle rows
    t = a(k, j)
    work = [t, 1]
    total = total + work(2)
    largest = max(largest, work(1))
    any_odd = any_odd .or. mod(t, 2) == 1
  end do rows
  if (total /= 58 .or. largest /= 337 .or. .not. any_odd) error stop 2

  base = 10
  work = [1, 2]
  !$omp target
  !$omp teams
  !$omp loop
  do concurrent (j=1:m) local_init(base, work)
    base = base + j
    work(2) = work(2) + base
    !$omp loop
    do concurrent (i=1:n)
      a(i, j) = work(2) + i
    end do
  end do
  !$omp end teams
  !$omp end target
  if (base /= 10 .or. work(2) /= 2) error stop 3
  do j = 1, m
    if (any(a(:, j) /= [(12 + j + i, i=1, n)])) error stop 4
  end do

  total = 0
  !$omp parallel loop num_threads(3)
  do concurrent (i=1:n, j=2:1)
    a(i, j) = 0
  end do
  !$omp parallel loop num_threads(3)
  do concurrent (i=1:n, j=1:2) reduce(+: total)
    total = total + a(i, j)
  end do
  if (total /= sum(a(:, :2)) .or. any(a == 0)) error stop 5
  print '(a)', 'ok'
end program

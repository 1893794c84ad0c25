! The first three programs are correct, and close to mistakes.
program t1
  implicit none
  integer, parameter :: n = 1000
  integer :: a(n), b(n), i, s, idx(n), m
  a = 1
  !$omp target map(tofrom: a)
  do i = 2, n
    a(i) = a(i) + a(i - 1)
  end do
  !$omp end target
  !$omp target teams distribute parallel do map(from: b) lastprivate(s)
  do i = 1, n
    s = i
    b(i) = s
  end do
  print *, s, b
  m = 0
  !$omp target teams distribute parallel do map(tofrom: m)
  do i = 1, n
    !$omp atomic compare
    if (a(i) > m) m = a(i)
  end do
  print *, m
  !$omp target teams loop
  do i = 1, n
    if (i /= 1) a(i) = a(i) - a(1)
  end do
  !$omp target data map(alloc: b) map(tofrom: a)
  !$omp target teams distribute parallel do
  do i = 1, n/2
    b(i) = 1
    b(n + 1 - i) = 2
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    a(i) = b(i)
  end do
  !$omp end target data
  !$omp target teams distribute parallel do map(from: b)
  do i = 1, n
    if (i == 1) then
      b(i) = 0
    else
      b(i) = a(i - 1)
    end if
  end do
  print *, b
  !$omp target teams distribute parallel do map(from: b)
  do i = 1, n, 2
    b(i) = 0
    b(i + 1) = 1
  end do
  print *, b
  !$omp target map(from: b)
  b(1) = 0
  b(n) = 0
  !$omp parallel do
  do i = 2, n - 1
    b(i) = 1
  end do
  !$omp end target
  print *, b
end program

subroutine s(a, n, first, found, count, list)
  integer :: a(n), first, found, count, list(n)
  !$omp target teams distribute parallel do map(first, found, count) private(k)
  do i = 1, n
    if (i == 1) first = a(i)
    if (a(i) < 0) found = 1
    !$omp atomic capture
    count = count + 1
    k = count
    !$omp end atomic
    list(k) = i
  end do
end subroutine

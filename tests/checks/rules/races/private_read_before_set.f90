subroutine s(a, n, c, d)
  real :: a(n), w(2)
  !$omp target teams distribute parallel do private(c, d, t, u, v, w, last)
  do i = 1, n
    t = t + a(i)  ! expect: uninitialized-private
    call scale(a(i), c)  ! expect: uninitialized-private
    if (a(i) > 0) u = 1
    if (a(i) > 0) a(i) = u
    if (a(i) > 1) v = 1
    if (a(i) <= 1) v = 2
    do k = 1, 2
      if (k > 1) a(i) = last
      last = k
      w(k) = k
    end do
    call set(d)
    a(i) = v + w(1) + d
  end do
end subroutine
subroutine scale(x, c)
  x = x*c
end subroutine
subroutine set(x)
  x = 1
end subroutine

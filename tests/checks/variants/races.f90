subroutine s(x, n, top, low, total, p)
  real :: x(n)
  type pair
    real :: sum
  end type
  type(pair) :: p
  !$omp target teams loop map(top, low, total)
  do i = 1, n
    top = max(top, x(i))  ! expect: missing-reduction
    if (x(i) < low) low = x(i)  ! expect: missing-reduction
    p%sum = p%sum + x(i)  ! expect: missing-reduction
    call add(total, x(i))
  end do
end subroutine
subroutine add(s, x)
  s = s + x  ! expect: missing-reduction
end subroutine
! ---
subroutine s(g, n, total)
  real :: g(n, n)
  !$omp target map(total)
  !$omp teams reduction(+: total)
  !$omp distribute
  do j = 1, n
    !$omp parallel do
    do i = 1, n
      total = total - g(i, j)  ! expect: missing-reduction
    end do
  end do
  !$omp end teams
  !$omp end target
end subroutine
! ---
subroutine s(g, rows, n, total)
  real :: g(n, n), rows(n)
  !$omp target teams distribute private(t)
  do j = 1, n
    t = 0
    !$omp parallel do reduction(+: t)
    do i = 1, n
      t = t + g(i, j)
    end do
    rows(j) = t
  end do
  !$omp target teams map(total)
  !$omp loop reduction(+: total)
  do j = 1, n
    total = total + rows(j)
  end do
  !$omp end target teams
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = 1, n
      rows(j) = rows(j) + g(i, j)  ! expect: missing-reduction
    end do
  end do
end subroutine
! ---
subroutine s(key, h, x, y, n)
  integer :: key(n), h(8)
  real :: x(n), y(n)
  !$omp target teams loop
  do i = 1, n
    h(key(i)) = h(key(i)) + 1  ! expect: missing-reduction
    y(key(i)) = y(key(i)) + x(i)
  end do
end subroutine
! ---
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
! ---
module m
  real :: scratch
  !$omp declare target(scratch)
contains
  subroutine fill(w, i)
    real :: w(3)
    w = i  ! expect: data-race
  end subroutine
  subroutine put(a, i)
    real :: a(:)
    scratch = 2*i  ! expect: data-race
    a(i) = scratch
  end subroutine
  subroutine s(a, b, n)
    real :: a(n), b(n), w(3)
    !$omp target teams loop
    do i = 1, n
      call fill(w, i)
      b(i) = sum(w)
      call put(a, i)
    end do
  end subroutine
end module
! ---
subroutine s(a, n, last)
  real :: a(n, n), last
  !$omp target teams distribute private(t)
  do j = 1, n
    !$omp parallel do
    do i = 1, n
      if (a(i, j) > 0) then
        t = a(i, j)  ! expect: data-race
        a(i, j) = t*t
      end if
    end do
  end do
  !$omp target teams loop map(last)
  do j = 1, n
    last = a(1, j)  ! expect: data-race
  end do
end subroutine
! ---
subroutine s(a, b, n)
  use omp_lib
  real :: a(n), b(n)
  !$omp target parallel private(me)
  me = omp_get_thread_num()
  a(me + 1) = 0
  !$omp single
  b(1) = b(1) + 1
  !$omp end single
  !$omp critical
  b(2) = b(2) + 1
  !$omp end critical
  b(3) = b(3) + 1  ! expect: missing-reduction
  !$omp end target parallel
end subroutine
! ---
subroutine s(u, v, n)
  real :: u(n, n), v(n*n)
  !$omp target teams loop collapse(2)
  do j = 2, n - 1
    do i = 2, n - 1
      u(i, j) = u(i, j - 1) + u(i + 1, j)  ! expect: loop-carried-dependence
    end do
  end do
  !$omp target teams loop
  do j = 2, n
    do i = 1, n
      u(i, j) = u(i, j - 1)  ! expect: loop-carried-dependence
    end do
  end do
  !$omp target teams loop private(left)
  do i = 2, n
    left = i - 1
    if (v(i) > 0) v(i) = v(left)  ! expect: loop-carried-dependence
  end do
  !$omp target teams loop
  do i = 1, n
    v(i) = v(n + 1 - i)  ! expect: loop-carried-dependence
  end do
  !$omp target teams loop
  do i = 1, n
    v(i) = v(i)/v(1)  ! expect: loop-carried-dependence
  end do
  !$omp target teams loop
  do j = 2, n
    u(:, j) = u(:, j - 1)  ! expect: loop-carried-dependence
  end do
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = 1, n
      u(i, j) = u(j, i)  ! expect: loop-carried-dependence
    end do
  end do
end subroutine
! ---
! None of these loops carries a dependence.
subroutine s(u, v, n, k, colour)
  real :: u(n, n), v(n*n)
  integer :: colour
  !$omp target teams loop
  do j = 1, n
    do i = 2, n
      u(i, j) = u(i - 1, j)
    end do
  end do
  !$omp target teams loop collapse(2)
  do j = 2, n - 1
    do i = 2, n - 1
      if (mod(i + j, 2) == colour) u(i, j) = u(i - 1, j) + u(i, j + 1)
    end do
  end do
  !$omp target teams loop
  do j = 2, n - 1
    do i = 2 + mod(j, 2), n - 1, 2
      u(i, j) = u(i, j - 1)
    end do
  end do
  !$omp target teams loop
  do i = 1, n
    v(2*i) = v(2*i - 1)
    u(i, k) = u(n + 1 - i, k - 1)
  end do
  !$omp target teams loop
  do i = 2, n
    v(i) = v(i)/v(1)
  end do
  !$omp target teams loop
  do i = 1, n/2
    v(i) = v(n + 1 - i)
  end do
  !$omp target teams loop
  do i = k + 1, n
    u(i, :) = u(i, :) - u(k, :)
  end do
  !$omp target teams loop
  do j = 1, n
    do i = 1, j - 1
      u(i, j) = u(j, i)
    end do
  end do
end subroutine
! ---
subroutine tally(hits)
  integer :: hits
  !$omp critical  ! expect: cross-team-critical
  hits = hits + 1
  !$omp end critical
end subroutine
subroutine s(hits, each)
  integer :: hits, each(9)
  !$omp target teams distribute parallel do map(hits)
  do i = 1, 99
    call tally(hits)
  end do
  !$omp target teams distribute
  do j = 1, 9
    !$omp parallel do
    do i = 1, 99
      !$omp critical
      each(j) = each(j) + 1
      !$omp end critical
    end do
  end do
end subroutine
! ---
subroutine rows(a, n)
  real :: a(n)
  !$omp parallel do  ! expect: missing-distribute
  do i = 1, n
    a(i) = a(i) + 1
  end do
end subroutine
subroutine s(a, n)
  real :: a(n)
  !$omp target teams
  call rows(a, n)
  !$omp end target teams
  !$omp target teams
  do i = 1, n  ! expect: missing-distribute
    a(i) = 2*a(i)
  end do
  !$omp end target teams
  !$omp target teams num_teams(1)
  !$omp parallel do
  do i = 1, n
    a(i) = 2*a(i)
  end do
  !$omp end target teams
end subroutine
! ---
subroutine s(a, n, total)
  real :: a(n)
  !$omp target teams reduction(+: total)
  !$omp parallel do reduction(+: total)  ! expect: missing-distribute
  do i = 1, n
    total = total + a(i)
  end do
  !$omp end target teams
end subroutine
! ---
subroutine s(a, n, c, d)
  real :: a(n), w(2)
  !$omp target teams distribute parallel do private(c, d, t, u, v, w, last)
  do i = 1, n
    t = t + a(i)  ! expect: uninitialized-private
    call scale(a(i), c)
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
  x = x*c  ! expect: uninitialized-private
end subroutine
subroutine set(x)
  x = 1
end subroutine
! ---
subroutine s(a, n)
  real :: a(n, n)
  !$omp target teams distribute private(c)
  do j = 1, n
    c = j
    !$omp parallel do private(c)
    do i = 1, n
      a(i, j) = c  ! expect: uninitialized-private
    end do
  end do
end subroutine
! ---
subroutine work(x)
  real, save :: buffer(3)  ! expect: device-saved-local
  real :: table(2) = [1, 2]
  buffer = x
  x = buffer(1) + table(1)
end subroutine
subroutine s(a)
  real :: a(99)
  !$omp target teams loop
  do i = 1, 99
    call work(a(i))
  end do
end subroutine
